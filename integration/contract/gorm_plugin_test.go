package contract_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	gormpostgres "gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/dbsl/gormdbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// pluginRows is a batch that the plugin takes.
const pluginRows = 600

type (
	shopper struct {
		gorm.Model
		Name     string `gorm:"unique;size:12"`
		Visits   *int   `gorm:"check:visits >= 0"`
		Raw      namedBytes
		Hooks    string `gorm:"-"`
		Baskets  []basket
		Labels   []*label `gorm:"many2many:shopper_labels"`
		Parent   *shopper
		ParentID *uint
	}
	basket struct {
		ID, ShopperID uint
		Total         float64
	}
	label struct {
		Code string `gorm:"primaryKey"`
	}
	document struct {
		Body string `gorm:"type:jsonb"`
	}
	placed struct {
		ID int
		At location `gorm:"type:text"`
	}
)

func (*location) Scan(any) error { return nil }

func (s *shopper) BeforeCreate(*gorm.DB) error { s.Hooks += "before "; return nil }
func (s *shopper) AfterCreate(*gorm.DB) error  { s.Hooks += fmt.Sprint("after ", s.ID); return nil }

func shoppers(n int) []shopper {
	return Mapped(IDs(1, n), func(i int) shopper { return shopper{Name: Spell(i), Raw: namedBytes(Spell(i))[:i%2]} })
}

// diary is a logger that keeps the statements.
type diary struct {
	logger.Interface
	lines []string
}

func (d *diary) Trace(_ context.Context, _ time.Time, statement func() (string, int64), err error) {
	text, rows := statement()
	d.lines = append(d.lines, fmt.Sprint(text, rows, err))
}

func openGORM(t *testing.T, pool *sql.DB) *gorm.DB {
	t.Helper()
	now := func() time.Time { return time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC) }
	config := &gorm.Config{Logger: logger.Discard, NowFunc: now, TranslateError: true}
	db, err := gorm.Open(gormpostgres.New(gormpostgres.Config{Conn: pool}), config)
	Must(t, err)
	return db
}

// pluginCase is a call of GORM, with the number of array statements that it should make.
type pluginCase struct {
	arrays int
	// run returns the models and the result.
	run func(db *gorm.DB) (any, *gorm.DB)
}

func creating[T any](arrays int, models func() []T, scope func(*gorm.DB) *gorm.DB) pluginCase {
	return pluginCase{arrays, func(db *gorm.DB) (any, *gorm.DB) {
		rows := models()
		return rows, scope(db).Create(&rows)
	}}
}

func pluginCases() map[string]pluginCase {
	plain := func(db *gorm.DB) *gorm.DB { return db }
	with := func(c clause.Expression) func(*gorm.DB) *gorm.DB {
		return func(db *gorm.DB) *gorm.DB { return db.Clauses(c) }
	}
	changed := func(change func(rows []shopper)) func() []shopper {
		return func() []shopper {
			rows := shoppers(pluginRows)
			change(rows)
			return rows
		}
	}
	fresh := changed(func([]shopper) {})
	accounts := func() []account {
		return Mapped(IDs(1, pluginRows), func(i int) account { return []account{emptyAccount(0), fullAccount(uint(i%4/3*i*1000), "ab")}[i%2] })
	}
	byName := []clause.Column{{Name: "name"}}
	counting := clause.OnConflict{Columns: byName, DoUpdates: clause.Assignments(map[string]any{"visits": gorm.Expr("shoppers.visits + ?", 2)})}
	stored := changed(func(rows []shopper) { rows[7].Name = "stored" })
	return map[string]pluginCase{
		"create":    creating(1, fresh, plain),
		"few rows":  creating(0, func() []shopper { return shoppers(100) }, plain),
		"every tag": creating(1, accounts, plain),
		"select":    creating(1, fresh, func(db *gorm.DB) *gorm.DB { return db.Select("Name") }),
		"omit":      creating(1, accounts, func(db *gorm.DB) *gorm.DB { return db.Omit("ID", "Stock") }),
		"prepared":  creating(1, fresh, func(db *gorm.DB) *gorm.DB { return db.Session(&gorm.Session{PrepareStmt: true}) }),
		"dry run":   creating(0, fresh, func(db *gorm.DB) *gorm.DB { return db.Session(&gorm.Session{DryRun: true}) }),
		"only JSON": creating(1, func() []document {
			return Mapped(IDs(1, pluginRows), func(i int) document { return document{Spell(i)} })
		}, plain),
		"SQL value": creating(0, func() []placed { return make([]placed, pluginRows) }, plain),
		"returning": creating(1, accounts, with(clause.Returning{Columns: []clause.Column{{Name: "tags"}, {Name: "read"}, {Name: "id"}}})),
		"star":      creating(0, fresh, with(clause.Returning{})),
		"upsert":    creating(1, stored, with(counting)),
		"key twice": creating(0, changed(func(rows []shopper) { rows[7].Name = "1" }), with(counting)),
		"duplicate": creating(0, stored, plain),
		"too long":  creating(0, changed(func(rows []shopper) { rows[7].Name = "thirteen long" }), plain),
		"check":     creating(0, changed(func(rows []shopper) { rows[7].Visits = new(-1) }), plain),
		"given ids": creating(1, changed(func(rows []shopper) {
			for i := range rows {
				rows[i].ID, rows[i].ParentID = uint(i+1), new(uint(pluginRows))
			}
		}), with(clause.OnConflict{DoNothing: true})),
		"few, none skipped": creating(0, func() []shopper { return shoppers(9) }, with(clause.OnConflict{DoNothing: true})),
		"few, the last skipped": creating(0, func() []shopper { return append(shoppers(9), shopper{Name: "stored"}) },
			with(clause.OnConflict{DoNothing: true})),
		"few, one too long": creating(0, func() []shopper { return append(shoppers(9), shopper{Name: "thirteen long"}) },
			with(clause.OnConflict{DoNothing: true})),
		"few SQL values": creating(0, func() []placed { return []placed{{ID: 4}, {ID: 5}} }, with(clause.OnConflict{DoNothing: true})),
		"associations": creating(4, changed(func(rows []shopper) {
			for i := range rows {
				rows[i].Baskets, rows[i].Labels = []basket{{Total: 0.1}, {Total: float64(i)}}, []*label{{Spell(i)}, {"all"}}
			}
		}), plain),
		"batches": {2, func(db *gorm.DB) (any, *gorm.DB) {
			rows := shoppers(2*pluginRows + 5)
			return rows, db.CreateInBatches(rows, pluginRows)
		}},
		"save": {1, func(db *gorm.DB) (any, *gorm.DB) {
			db.Create(new(fullAccount(3000, "old")))
			rows := accounts()
			return rows, db.Save(rows)
		}},
		"save where rows would go one by one": {0, func(db *gorm.DB) (any, *gorm.DB) {
			rows := Mapped(shoppers(pluginRows), func(s shopper) *shopper { return &s })
			rows[7].ID = 1
			return rows, db.Save(rows)
		}},
	}
}

func TestGORMPluginChangesNoOutcome(t *testing.T) {
	t.Parallel()
	arrays := 0
	count := dbsl.WithHook(func(ctx context.Context, _ string) (context.Context, func(*dbsl.Report, error)) {
		return ctx, func(r *dbsl.Report, _ error) { arrays += int(min(r.RowsWritten, 1)) }
	})
	ours, theirs := Postgres.Open(t, count), Postgres.Open(t)
	plugged, plain := openGORM(t, ours.DB), openGORM(t, theirs.Plain)
	Must(t, plugged.Use(gormdbsl.New()))
	tables := []string{"shoppers", "baskets", "labels", "shopper_labels", "documents", "placeds", "accounts"}
	for _, db := range []*gorm.DB{plugged, plain} {
		Must(t, db.AutoMigrate(&shopper{}, &basket{}, &document{}, &placed{}))
		Must(t, db.Exec("CREATE TABLE accounts"+strings.Replace(accountColumns, "id BIGINT", "id BIGSERIAL", 1)).Error)
	}
	for name, c := range pluginCases() {
		t.Run(name, func(t *testing.T) {
			outcome := func(f *Fixture, db *gorm.DB) []string {
				f.Setup("TRUNCATE "+strings.Join(tables, ", ")+" RESTART IDENTITY", "INSERT INTO shoppers (name, visits) VALUES ('stored', 1)")
				log := &diary{Interface: logger.Discard}
				models, result := c.run(db.Session(&gorm.Session{Logger: log}))
				text, err := json.MarshalIndent(models, "", "")
				Must(t, err)
				lines := slices.Concat(log.lines, []string{fmt.Sprint(result.RowsAffected, result.Error), string(text)})
				for _, table := range tables {
					lines = append(lines, QueryRows(t, f.Plain, "SELECT t::text FROM "+table+" t ORDER BY 1")...)
				}
				return strings.Split(strings.Join(lines, "\n"), "\n")
			}
			arrays = 0
			WantSameRows(t, "the log, the result, the models and the tables", outcome(ours, plugged), outcome(theirs, plain))
			if arrays != c.arrays {
				t.Errorf("%d array statements wrote rows, want %d", arrays, c.arrays)
			}
		})
	}
}

func TestGORMPluginGivesEachModelItsOwnID(t *testing.T) {
	type g struct {
		ID   int
		Name string
	}
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		if f.Backend == cli_ini.Db2 {
			t.Skip("the back end has no use for GORM's PostgreSQL dialect")
		}
		f.TableG()
		if err := openGORM(t, f.Plain).Use(gormdbsl.New()); err == nil {
			t.Error("the plugin took another driver's pool")
		}
		db := openGORM(t, f.DB)
		Must(t, db.Use(gormdbsl.New()))
		many := Mapped(IDs(1, pluginRows), func(i int) g { return g{Name: Spell(i)} })
		Must(t, db.Table("g").Create(many).Error)
		f.WantRows("SELECT id, name FROM g ORDER BY id", Mapped(many, func(row g) string { return fmt.Sprint(row.ID, "|", row.Name) })...)

		few := []g{{Name: "1"}, {Name: "a"}, {ID: -1, Name: "b"}, {Name: "a"}, {Name: "c"}}
		Must(t, db.Table("g").Clauses(clause.OnConflict{DoNothing: true}).Create(few).Error)
		wantElements(t, few, fmt.Sprintf("[{0 1} {%d a} {-1 b} {0 a} {%d c}]", pluginRows+2, pluginRows+4))
	})
}

func TestGORMPluginTranslatesTheErrorOfABatchTooLargeForGORM(t *testing.T) {
	t.Parallel()
	f := Postgres.Open(t)
	db := openGORM(t, f.DB)
	Must(t, db.Use(gormdbsl.New()))
	Must(t, db.AutoMigrate(&shopper{}))
	rows := append(shoppers(10_000), shopper{Name: "5"})
	if err := db.Create(rows).Error; !errors.Is(err, gorm.ErrDuplicatedKey) || rows[0].ID != 0 {
		t.Errorf("got %v, and the id %d", err, rows[0].ID)
	}
	f.WantCount("shoppers", 0)
}

// UpdateAll names the id as the conflict's column even beside OnConstraint, which is what counts.
func TestGORMPluginUpsertsOnANamedConstraint(t *testing.T) {
	t.Parallel()
	f := Postgres.Open(t)
	db := openGORM(t, f.DB)
	Must(t, db.Use(gormdbsl.New()))
	Must(t, db.AutoMigrate(&shopper{}))
	f.Setup("INSERT INTO shoppers (id, name, visits) VALUES (99999, '5', 1)")
	rows := shoppers(10_000) // too many for GORM's own statement to step in
	Must(t, db.Clauses(clause.OnConflict{OnConstraint: "uni_shoppers_name", UpdateAll: true}).Create(rows).Error)
	f.WantCount("shoppers WHERE visits IS NULL", len(rows))
}

func TestGORMPluginNumbersTheRowsOfGORMsOwnStatement(t *testing.T) {
	t.Parallel()
	type row struct {
		ID   int
		Name string
		Seen time.Time
	}
	const columns = " (id serial PRIMARY KEY, seen timestamp, name %s UNIQUE)"
	skip := clause.OnConflict{DoNothing: true}
	never := clause.OnConflict{
		Columns: []clause.Column{{Name: "name"}}, DoUpdates: clause.AssignmentColumns([]string{"seen"}),
		Where: clause.Where{Exprs: []clause.Expression{gorm.Expr("excluded.name::text = (SELECT ?::text)", "none")}},
	}
	f := Postgres.Open(t)
	f.Setup("CREATE DOMAIN code AS int NOT NULL")
	db := openGORM(t, f.DB)
	Must(t, db.Use(gormdbsl.New()))
	for _, c := range []struct {
		table, alias, nameType string
		conflict               clause.OnConflict
		rows                   int
		// route is that of the array statement, if there is one.
		route string
	}{
		{"texts", "", "varchar(9)", skip, 4, ""},
		{"numbers", "", "smallint", skip, 4, ""},
		{"domains", "", "code", skip, 4, ""},
		{"conditions", "", "text", never, 4, ""},
		{"singles", "", "text", never, pluginRows, ""},
		{"many", "", "text", skip, pluginRows, dbsl.RouteMemoryTable},
		{"line", "", "text", skip, 4, dbsl.RouteMemoryTable}, // also the name of a built-in type
		{"aliased", " AS a", "text", skip, 4, dbsl.RouteMemoryTable},
	} {
		f.Setup("CREATE TABLE "+c.table+fmt.Sprintf(columns, c.nameType), "INSERT INTO "+c.table+" VALUES (-1, NULL, '1'), (-3, NULL, '3')")
		rows := Mapped(IDs(1, c.rows), func(i int) row { return row{Name: Spell(i)} })
		var report dbsl.Report
		Must(t, db.WithContext(dbsl.WithReport(Background, &report)).Table(c.table+c.alias).Clauses(c.conflict).Create(rows).Error)
		if report.Route != c.route {
			t.Errorf("%s: the route is %q, want %q", c.table, report.Route, c.route)
		}
		written := slices.DeleteFunc(rows, func(r row) bool { return r.ID == 0 })
		f.WantRows("SELECT id, name FROM "+c.table+" WHERE id > 0 ORDER BY id", Mapped(written, func(r row) string { return fmt.Sprint(r.ID, "|", r.Name) })...)
		f.WantCount(c.table, c.rows)
	}
}

// pgx encodes a value by its marker's type, so a month is its name in text but its number in a domain over text.
func TestGORMPluginKeepsTheDomainOfANumberedRow(t *testing.T) {
	t.Parallel()
	type word string
	creates := []func(*gorm.DB) string{
		createSkipping(1, 0), createSkipping(20260425, 20260426), createSkipping(new(1), new(0)),
		createSkipping[word]("1", `\x41`), createSkipping("1", "0"),
	}
	f := Postgres.Open(t)
	alone, plugged := openGORM(t, f.DB), openGORM(t, f.DB)
	Must(t, plugged.Use(gormdbsl.New()))
	compare := func(table string, create func(*gorm.DB) string) {
		outcomeOn := func(db *gorm.DB) []string {
			f.Setup("DELETE FROM "+table, "ALTER SEQUENCE "+table+"_id_seq RESTART")
			outcome := create(db.Table(table))
			return append(QueryRows(t, f.Plain, "SELECT id, v::text FROM "+table+" ORDER BY id"), outcome)
		}
		WantSameRows(t, table, outcomeOn(plugged), outcomeOn(alone))
	}
	for _, base := range []string{"text", "bool", "date", "jsonb", "bytea", "int"} {
		f.Setup("CREATE DOMAIN over_" + base + " AS " + base)
		for _, column := range []string{base, "over_" + base} {
			f.Setup("CREATE TABLE t_" + column + " (id serial PRIMARY KEY, v " + column + " UNIQUE)")
			for _, create := range creates {
				compare("t_"+column, create)
			}
		}
	}
	compare("t_over_text", createSkipping(time.April, time.May))
}

// createSkipping creates three rows and spells the outcome. The duplicate comes last, so that GORM alone gives the right ids.
func createSkipping[T any](first, second T) func(*gorm.DB) string {
	type row struct {
		ID int
		V  T
	}
	return func(db *gorm.DB) string {
		rows := []row{{V: first}, {V: second}, {V: first}}
		result := db.Clauses(clause.OnConflict{DoNothing: true}).Create(rows)
		return fmt.Sprintf("%T: %d rows, ids %d %d %d, %v", first, result.RowsAffected, rows[0].ID, rows[1].ID, rows[2].ID, result.Error)
	}
}
