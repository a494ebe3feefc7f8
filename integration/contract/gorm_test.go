package contract_test

import (
	"context"
	"database/sql"
	"reflect"
	"slices"
	"testing"
	"time"

	gormpostgres "gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"
	"gorm.io/gorm/schema"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// account has a field for each of GORM's rules.
type account struct {
	gorm.Model
	Name     string
	Once     string         `gorm:"<-:create"`
	Later    string         `gorm:"<-:update"`
	Never    string         `gorm:"<-:false"`
	Read     string         `gorm:"->"`
	Blind    string         `gorm:"->:false;<-"`
	Skipped  string         `gorm:"-"`
	Born     int64          `gorm:"autoCreateTime"`
	Milli    uint64         `gorm:"autoUpdateTime:milli"`
	Nano     int64          `gorm:"autoCreateTime:nano"`
	Seen     *time.Time     `gorm:"autoUpdateTime"`
	Stock    int16          `gorm:"default:5"`
	Rate     float32        `gorm:"default:0.5"`
	Active   *bool          `gorm:"default:true"`
	Status   sql.NullString `gorm:"default:'a\\;b'"`
	Token    string         `gorm:"default:lower('T')"`
	Optional string         `gorm:"default:null"`
	Quoted   string         `gorm:"serializer:json"`
	Tags     []string       `gorm:"serializer:json"`
	Home     *Item          `gorm:"serializer:json;not null"`
	Packed   Item           `gorm:"serializer:gob"`
	Due      int64          `gorm:"serializer:unixtime"`
}

// The table has no defaults where GORM brings its own.
const accountColumns = ` (id BIGINT PRIMARY KEY, created_at TIMESTAMPTZ, updated_at TIMESTAMPTZ, deleted_at TIMESTAMPTZ,
	name TEXT, once TEXT, later TEXT, never TEXT, read TEXT, blind TEXT, born BIGINT, milli BIGINT, nano BIGINT, seen TIMESTAMPTZ,
	stock SMALLINT, rate REAL, active BOOLEAN, status TEXT, token TEXT DEFAULT lower('T'), optional TEXT,
	quoted TEXT, tags TEXT, home TEXT, packed BYTEA, due TIMESTAMPTZ)`

func emptyAccount(id uint) account { return account{Model: gorm.Model{ID: id}} }

// fullAccount sets every field, to values that differ with the text.
func fullAccount(id uint, text string) account {
	n := int64(len(text))
	day := time.Date(2001, 2, int(n), 0, 0, 0, 0, time.UTC)
	return account{
		gorm.Model{ID: id, CreatedAt: day, UpdatedAt: day},
		text, text, text, text, text, text, text, n, uint64(n), n, &day, int16(n), float32(n), new(false),
		sql.NullString{String: text, Valid: true},
		text, text, text,
		[]string{text},
		&Item{V: text},
		Item{V: text},
		n,
	}
}

// accountsIn reads a table with the clock's readings as "now", since the two writers read it apart.
func accountsIn(table string) string {
	clock := func(column, seconds string) string {
		return "CASE WHEN abs(" + seconds + " - extract(epoch FROM now())) < 3600 THEN 'now' ELSE CAST(" + column + " AS TEXT) END, "
	}
	stamp := func(column string) string { return clock(column, "extract(epoch FROM "+column+")") }
	return "SELECT id, " + stamp("created_at") + stamp("updated_at") + stamp("seen") +
		clock("born", "born") + clock("milli", "milli / 1e3") + clock("nano", "nano / 1e9") +
		"deleted_at, name, once, later, never, read, blind, stock, rate, active, status, token, optional, quoted, tags, home, packed, due FROM " +
		table + " ORDER BY id"
}

func TestModelsAreStoredAsGORMStoresThem(t *testing.T) {
	t.Parallel()
	pg := Postgres.Open(t, dbsl.WithFieldTag("gorm"))
	db, err := gorm.Open(gormpostgres.New(gormpostgres.Config{Conn: pg.Plain}), &gorm.Config{Logger: logger.Discard})
	Must(t, err)
	saveEach := func(rows []account) (err error) {
		for i := 0; err == nil && i < len(rows); i++ { // GORM would overwrite the times of creation, even with zeros
			err = db.Table("theirs").Omit("created_at", "born", "nano").Save(&rows[i]).Error
		}
		return err
	}
	for _, f := range []*Fixture{pg, pg.With(t, dbsl.WithFieldTag("gorm"), dbsl.WithMemoryTable(false))} {
		for _, form := range []func([]account) any{func(a []account) any { return a }, func(a []account) any { return slices.Values(a) }} {
			f.Setup("DROP TABLE IF EXISTS ours, theirs", "CREATE TABLE ours"+accountColumns, "CREATE TABLE theirs"+accountColumns)
			compare := func(statement string, byGORM func([]account) error, rows ...account) {
				t.Helper()
				before := slices.Clone(rows)
				f.Exec(statement, form(rows)).Writes(len(rows))
				if !reflect.DeepEqual(rows, before) {
					t.Error("the rows have changed")
				}
				Must(t, byGORM(rows))
				f.WantRows(accountsIn("ours"), QueryRows(t, f.Plain, accountsIn("theirs"))...)
			}
			compare("INSERT INTO ours FROM TABLE ?", func(rows []account) error { return db.Table("theirs").Create(rows).Error },
				emptyAccount(1), fullAccount(2, "a"), fullAccount(3, "a"), fullAccount(4, "a"), fullAccount(5, "a"))
			compare("MODIFY ours FROM TABLE ?", func(rows []account) error { return db.Table("theirs").Save(rows).Error },
				emptyAccount(2), fullAccount(3, "bb"), emptyAccount(6), fullAccount(7, "bb"))
			compare("UPDATE ours FROM TABLE ?", saveEach, emptyAccount(4), fullAccount(5, "ccc"))

			var read account
			Must(t, db.Table("ours").Take(&read, 5).Error)
			if read.Quoted != "ccc" || read.Packed.V != "ccc" || read.Due != 3 {
				t.Errorf("GORM reads %+v", read)
			}
			f.WantQuery("SELECT o.id FROM ours o JOIN TABLE(?) AS k ON k.quoted = o.quoted AND k.tags = o.tags", []any{form([]account{fullAccount(9, "ccc")})}, "5")
		}
	}
}

type (
	secret   string
	location struct{ X, Y int }
)

func (secret) Value(context.Context, *schema.Field, reflect.Value, any) (any, error) {
	return "***", nil
}
func (location) GormValue(context.Context, *gorm.DB) clause.Expr { return gorm.Expr("'here'") }

func TestWhatOnlyGORMCanSerializeIsRefused(t *testing.T) {
	type model struct {
		ID int
		A  string `gorm:"serializer:mine"`
		B  secret
		C  location
	}
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE m (id INTEGER, a VARCHAR(20), b VARCHAR(20), c VARCHAR(20))")
		f = f.With(t, dbsl.WithFieldTag("gorm"))
		for _, field := range []string{"A", "B", "C"} {
			f.Exec("INSERT INTO m (id, "+field+") FROM TABLE ? REJECT LIMIT 5", []model{{ID: 1}, {ID: 2}}).Fails("field "+field, "column list")
		}
		f.Exec("INSERT INTO m (id) FROM TABLE ?", []model{{ID: 1}}).Writes(1)
	})
}

func TestOnlyChangedOverlooksGORMsClock(t *testing.T) {
	type model struct {
		ID        int
		V         string
		CreatedAt time.Time
		UpdatedAt int64
	}
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE m (id INTEGER NOT NULL PRIMARY KEY, v VARCHAR(9), created_at TIMESTAMP, updated_at BIGINT)",
			"INSERT INTO m VALUES (1, 'a', '2001-02-03 00:00:00', 7), (2, 'a', '2001-02-03 00:00:00', 7)")
		f = f.With(t, dbsl.WithFieldTag("gorm"))
		f.Exec("MODIFY m FROM TABLE ? ONLY CHANGED", []model{{ID: 1, V: "a"}, {ID: 2, V: "b"}, {ID: 3, V: "c"}}).Affects(2)
		f.WantRows("SELECT id FROM m WHERE updated_at > 7 ORDER BY id", "2", "3")
		f.WantRows("SELECT id FROM m WHERE created_at > '2001-02-03 00:00:00'", "3")
	})
}
