package random_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

// feature is a way in which the table of featureTable is not bare.
type feature struct {
	name string
	// on is the one back end that has it, or "" for DuckDB and PostgreSQL.
	on cli_ini.Backend
	// columns follow the table's own, and ddl its CREATE TABLE.
	columns string
	ddl     []string
	// rowByRow names the statements that it sends row by row.
	rowByRow string
	// without names the statements that are left out.
	without string
}

func (ft feature) lacking(statements string) feature {
	ft.without = statements
	return ft
}

func pgTrigger(name, when, attributes, body, rowByRow string) feature {
	return feature{name: name, on: cli_ini.Postgres, rowByRow: rowByRow, ddl: []string{
		"CREATE FUNCTION @_f() RETURNS trigger LANGUAGE plpgsql " + attributes + " AS $$ BEGIN " + body + " END $$",
		"CREATE TRIGGER g " + strings.Replace(when, " FOR", " ON @ FOR", 1) + " EXECUTE FUNCTION @_f()",
	}}
}

const (
	beforeWrites = "BEFORE INSERT OR UPDATE FOR EACH ROW"
	countsRows   = "NEW.version := (SELECT count(*) FROM @); RETURN NEW;"
	logsRows     = "INSERT INTO @_log (entry) SELECT concat(TG_OP, count(*), sum(n)) FROM @; RETURN COALESCE(NEW, OLD);"

	merging  = " accept lookup nothing upsert constant natural modify merge"
	updating = " upsert constant natural modify update add merge"
	all      = "insert generated delete" + merging + updating
)

var features = []feature{
	{name: "bare"},
	{name: "sequence", columns: ", serial BIGINT DEFAULT nextval('@_s')"},
	{name: "check", columns: ", CHECK (n <> 13)"},
	{name: "foreign key and index", on: cli_ini.Postgres, ddl: []string{
		"CREATE TABLE @_parent AS SELECT i AS id FROM generate_series(0, 9999) AS i WHERE i <> 13", "ALTER TABLE @_parent ADD PRIMARY KEY (id)",
		"ALTER TABLE @ ADD FOREIGN KEY (n) REFERENCES @_parent, ADD FOREIGN KEY (version) REFERENCES @_parent", "CREATE INDEX ON @ (n)",
	}},
	{name: "today", on: cli_ini.DuckDB, columns: ", since DATE DEFAULT today(), until DATE DEFAULT last_day(today())"},
	{name: "self reference", on: cli_ini.Postgres, columns: ", FOREIGN KEY (parent) REFERENCES @ (id)", rowByRow: "delete merge"},
	{name: "cascading self reference", on: cli_ini.Postgres, columns: ", FOREIGN KEY (parent) REFERENCES @ (id) ON DELETE CASCADE", rowByRow: "delete merge"},
	// Within one transaction the engine still sees a reference that is gone, unlike the oracle's single rows.
	{name: "self reference", on: cli_ini.DuckDB, columns: ", FOREIGN KEY (parent) REFERENCES @ (id)", rowByRow: "merge", without: "delete modify update upsert"},
	{name: "child table", on: cli_ini.Postgres, ddl: []string{"CREATE TABLE @_child () INHERITS (@)", "INSERT INTO @_child (id, code) VALUES (0, 'c3')"}, rowByRow: "delete" + merging + updating},
	{name: "exclusion", on: cli_ini.Postgres, columns: ", EXCLUDE (n WITH =) WHERE (n = 13)", rowByRow: "delete" + merging + updating},
	{name: "statement trigger", on: cli_ini.DuckDB, rowByRow: updating, without: "nothing upsert constant natural merge", ddl: []string{
		"CREATE TRIGGER g AFTER UPDATE ON @ FOR EACH STATEMENT INSERT INTO @_log (entry) VALUES ('update')",
	}},
	pgTrigger("version trigger", beforeWrites, "", "IF TG_OP = 'UPDATE' THEN NEW.version = OLD.version + 1; ELSE NEW.version := -NEW.n; END IF; RETURN NEW;", ""),
	pgTrigger("raising trigger", beforeWrites, "", "IF NEW.n = 13 THEN RAISE 'unlucky'; ELSIF NEW.n = 14 THEN RAISE SQLSTATE 'ZZ001'; END IF; RETURN NEW;", ""),
	pgTrigger("key trigger", "BEFORE INSERT FOR EACH ROW", "", "NEW.code := left(NEW.code, 2); RETURN NEW;", "natural modify"),
	pgTrigger("dropping trigger", beforeWrites, "", "IF NEW.n % 3 = 0 THEN RETURN NULL; END IF; RETURN NEW;", merging+updating).
		lacking("accept modify"), // the oracle would count a dropped row as skipped
	pgTrigger("counting trigger", "BEFORE INSERT FOR EACH ROW", "", countsRows, merging),
	pgTrigger("stable trigger", "BEFORE INSERT FOR EACH ROW", "STABLE", countsRows, "insert generated"+merging),
	pgTrigger("update trigger", "BEFORE UPDATE FOR EACH ROW", "", logsRows, updating),
	pgTrigger("trigger for one column", "BEFORE UPDATE OF parent FOR EACH ROW", "", logsRows, "upsert modify update"),
	pgTrigger("delete trigger", "BEFORE DELETE FOR EACH ROW", "", "IF OLD.n = 13 THEN RAISE 'unlucky'; END IF; RETURN OLD;", ""),
	pgTrigger("after trigger", "AFTER INSERT OR UPDATE OR DELETE FOR EACH ROW", "", logsRows, all),
	pgTrigger("statement trigger", "AFTER INSERT OR UPDATE OR DELETE FOR EACH STATEMENT", "", logsRows, all),
	pgTrigger("clashing trigger", "AFTER INSERT FOR EACH ROW", "", "INSERT INTO @_other (code) VALUES ('n' || NEW.n); RETURN NEW;", "insert generated"+merging),
}

const firstDrawnID = 1_000_000

func (ft feature) twins(f *Fixture) *Twins {
	tw := f.Twins(append([]string{
		"CREATE SEQUENCE @_s START 1000", "CREATE SEQUENCE @_ids START " + Spell(firstDrawnID), "CREATE SEQUENCE @_entries",
		"CREATE TABLE @_log (place BIGINT DEFAULT nextval('@_entries'), entry VARCHAR)",
		"CREATE TABLE @_other (code VARCHAR UNIQUE, n INTEGER)",
		"INSERT INTO @_other VALUES ('c1', 1), ('c2', 2), ('c5', 5)",
		"CREATE TABLE @ (id INTEGER DEFAULT nextval('@_ids') PRIMARY KEY, code VARCHAR UNIQUE, parent INTEGER, n INTEGER, version INTEGER DEFAULT 0" + ft.columns + ")",
		"INSERT INTO @ (id, code, n) VALUES (1, 'c1', 1), (2, 'c2', 2), (4, 'c4', 4)",
	}, ft.ddl...)...)
	tw.Relatives = []string{"_other", "_entered"}
	// A rolled-back entry has used its number, so only the order is compared.
	tw.Both("CREATE VIEW @_entered AS SELECT row_number() OVER (ORDER BY place), entry FROM @_log")
	return tw
}

// featureRow has the columns that the statements supply.
type featureRow struct {
	ID     int
	Code   *string
	Parent *int
	N      int
}

// featureStatement is an array statement with the fields of featureRow that its markers take.
type featureStatement struct {
	name, sql string
	fields    []int
}

const (
	insertFeatures = "INSERT INTO @ (id, code, parent, n) VALUES (?, ?, ?, ?)"
	updateFeatures = "UPDATE @ SET code = ?, parent = ?, n = ? WHERE id = ?"
	// constantField stands for a scalar.
	constantField = 4
)

var featureStatements = []featureStatement{
	{"insert", insertFeatures, []int{0, 1, 2, 3}},
	{"generated", "INSERT INTO @ (code, parent, n) VALUES (?, ?, ?)", []int{1, 2, 3}},
	{"accept", insertFeatures + Accept, []int{0, 1, 2, 3}},
	{"lookup", "INSERT INTO @ (id, n) VALUES (?, (SELECT n FROM @_other WHERE code = ?))", []int{0, 1}},
	{"nothing", insertFeatures + " ON CONFLICT (id) DO NOTHING", []int{0, 1, 2, 3}},
	{"upsert", insertFeatures + " ON CONFLICT (id) DO UPDATE SET parent = excluded.parent, n = excluded.n" +
		" WHERE (@.parent, @.n) IS DISTINCT FROM (excluded.parent, excluded.n)", []int{0, 1, 2, 3}},
	{"constant", "INSERT INTO @ (id, n) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET n = @.n + ?", []int{0, 3, constantField}},
	{"natural", "INSERT INTO @ (code, n) VALUES (?, ?) ON CONFLICT (code) DO UPDATE SET n = @.n + excluded.n", []int{1, 3}},
	{"modify", "MODIFY @ FROM TABLE ?", nil},
	{"update", "UPDATE @ FROM TABLE ?" + Accept, nil},
	{"add", "UPDATE @ SET n = n + ? WHERE id = ?", []int{3, 0}},
	{"delete", "DELETE FROM @ WHERE id = ?", []int{0}},
	{"merge", "MERGE INTO @ USING (VALUES (CAST(? AS INTEGER), CAST(? AS INTEGER))) AS s (id, n) ON @.id = s.id" +
		" WHEN MATCHED THEN UPDATE SET n = @.n + s.n WHEN NOT MATCHED THEN INSERT (id, n) VALUES (s.id, s.n)", []int{0, 3}},
}

func (st featureStatement) arguments(rows []featureRow) []any {
	if st.fields == nil {
		return []any{rows}
	}
	columns := []any{
		Mapped(rows, func(r featureRow) int { return r.ID }), Mapped(rows, func(r featureRow) *string { return r.Code }),
		Mapped(rows, func(r featureRow) *int { return r.Parent }), Mapped(rows, func(r featureRow) int { return r.N }), 100,
	}
	return Mapped(st.fields, func(field int) any { return columns[field] })
}

// compare reports whether the statement succeeded.
func (st featureStatement) compare(tw *Twins, rows []featureRow) bool {
	if st.fields != nil {
		return tw.CompareColumns(st.sql, st.arguments(rows)...)
	}
	apply := tw.Single(updateFeatures, 1, 2, 3, 0)
	if st.name == "modify" {
		apply = apply.OrElse(tw.Single(insertFeatures))
	}
	return tw.Compare(apply, Transposed(featureStatements[0].arguments(rows)), st.sql, rows)
}

// onEveryFeature runs a test for each feature or, in the quick suite, for a sample of one in so many.
func onEveryFeature(t *testing.T, oneIn int, test func(t *testing.T, f *Fixture, ft feature, statements []featureStatement)) {
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		for _, ft := range features {
			if tg.Backend == cli_ini.Db2 || ft.on != "" && ft.on != tg.Backend {
				continue
			}
			t.Run(ft.name, func(t *testing.T) {
				depth.Sample(t, oneIn)
				f, without := tg.Open(t), strings.Fields(ft.without)
				_, err := f.Plain.Exec("CREATE TABLE m (id INTEGER); MERGE INTO m USING m AS s ON false WHEN MATCHED THEN DELETE")
				if err != nil { // an old server
					without = append(without, "merge")
				}
				test(t, f, ft, slices.DeleteFunc(slices.Clone(featureStatements), func(st featureStatement) bool { return slices.Contains(without, st.name) }))
			})
		}
	})
}

// drawFeatureRows favours rows that succeed, since a batch that fails shows less.
func drawFeatureRows(t *rapid.T, first int) []featureRow {
	pick := SeededPick(t)
	rows := make([]featureRow, rapid.SampledFrom([]int{12, 50, 3}).Draw(t, "rows"))
	spread := rapid.SampledFrom([]int{0, 40, 6}).Draw(t, "ids among")
	careless := rapid.IntRange(0, 2).Draw(t, "careless") == 2
	for i := range rows {
		row := featureRow{ID: first + i, N: 20 + pick(60)}
		if spread > 0 {
			row.ID = 1 + pick(spread)
		}
		if pick(8) > 0 {
			row.Code = new(fmt.Sprint("c", row.ID))
		}
		if i > 0 && pick(3) == 0 {
			row.Parent = &rows[pick(i)].ID
		}
		if careless && pick(len(rows)) == 0 {
			row.Parent = &rows[pick(len(rows))].ID
		}
		if careless && pick(len(rows)) == 0 {
			row.Code, row.N = new(fmt.Sprint("c", pick(6))), 12+pick(3)
		}
		rows[i] = row
	}
	return rows
}

func TestSchemaFeaturesEndAsSingleRowsDo(t *testing.T) {
	t.Parallel()
	onEveryFeature(t, 7, func(t *testing.T, f *Fixture, ft feature, statements []featureStatement) {
		pools := propertyPools(t, f)
		CheckProperty(t, 1+1_000_000*len(ft.name), max(f.Scaled(4), 1), func(t *rapid.T) {
			var tw *Twins
			pool := pools[rapid.SampledFrom([]int{1, 0, 2, 3, 4, 5}[:len(pools)]).Draw(t, "route")].In(t)
			for i, st := range rapid.Permutation(statements).Draw(t, "statements") {
				first := 10_000 * (i + 1)
				if st.name == "generated" { // its rows then refer to the ids that they will get
					tw, first = nil, firstDrawnID
				}
				if tw == nil {
					tw = ft.twins(pool)
				}
				t.Log(st.name)
				if !st.compare(tw, drawFeatureRows(t, first)) {
					tw = nil // single rows have left some of theirs
				}
			}
		})
	})
}

func TestOnlyItsOwnStatementsMeetAFeature(t *testing.T) {
	onEveryFeature(t, 2, func(t *testing.T, f *Fixture, ft feature, statements []featureStatement) {
		tw := ft.twins(f)
		for i, st := range statements {
			rows := []featureRow{{100 + i, new(fmt.Sprint(i + 10)), new(1), 100 + 3*i}, {200 + i, new(fmt.Sprint(i + 40)), nil, 200 + 3*i}}
			got := f.Exec(On(tw.Actual, st.sql), st.arguments(rows)...)
			Must(t, got.Err)
			want := slices.Contains(strings.Fields(ft.rowByRow), st.name)
			if (got.Route == dbsl.RouteRowByRow) != want {
				t.Errorf("%s went by the route %q: %s", st.name, got.Route, got.RouteReason)
			}
		}
	})
}
