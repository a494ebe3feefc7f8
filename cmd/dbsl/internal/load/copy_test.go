package load_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
	"github.com/go-dbsl/go-dbsl/memtable"
)

func TestCopyDoesNotDependOnTheSourcesSession(t *testing.T) {
	t.Parallel()
	const composite = "CREATE TYPE mixed AS (d DATE, i INTERVAL, b BYTEA)"
	dsn := pgtest.SchemaDSN(t)
	usual := open(t, dsn, composite, "CREATE TYPE pair AS (x FLOAT8, y REAL)", "CREATE TYPE mood AS ENUM ('ok')", "CREATE DOMAIN day AS DATE")
	sources := map[string]database{}
	for name, value := range map[string]string{
		"DateStyle": "SQL, DMY", "IntervalStyle": "sql_standard", "extra_float_digits": "0", "bytea_output": "escape", "TimeZone": "Asia/Kolkata",
	} {
		sources[name] = open(t, withSettings(dsn, name, value))
	}
	for _, c := range []struct {
		sqlType, value string
		// A *sql.Rows is refused under the settings in refusedBy, and for a text column also under those in textRefusedBy.
		refusedBy, textRefusedBy string
	}{
		{"DATERANGE", "[2026-03-04,2026-04-05)", "DateStyle", ""},
		{"DATE[]", "{2026-03-04}", "DateStyle", ""},
		{"day[]", "{2026-03-04}", "DateStyle extra_float_digits", "IntervalStyle bytea_output"},
		{"TSTZRANGE", `["2026-03-04 10:00:00+00",)`, "DateStyle", ""},
		{"TIMESTAMPTZ[]", `{"1800-03-04 10:00:00.5+00"}`, "DateStyle", ""},
		{"INTERVAL[]", `{"-1 days -02:00:00"}`, "", "IntervalStyle"},
		{"BYTEA[]", `{"\\xdead"}`, "", "bytea_output"},
		{"mixed", `(2026-03-04,"-1 days -02:00:00","\\xdead")`, "DateStyle extra_float_digits", "IntervalStyle bytea_output"},
		{"pair", "(9.999999999999999e+22,-0)", "extra_float_digits", "DateStyle IntervalStyle bytea_output"},
		{"FLOAT8[]", "{0.30000000000000004}", "extra_float_digits", ""},
		{"POINT", "(0.30000000000000004,1)", "extra_float_digits", ""},
		{"FLOAT8", "0.30000000000000004", "", ""},
		{"mood", "ok", "", ""},
	} {
		query := "SELECT CAST('" + c.value + "' AS " + c.sqlType + ") AS v"
		for column, refusedBy := range map[string]string{c.sqlType: c.refusedBy, "TEXT": c.refusedBy + c.textRefusedBy} {
			usual.exec(t, "DROP TABLE IF EXISTS t", "CREATE TABLE t (v "+column+")")
			for setting, source := range sources {
				t.Run(c.sqlType+" as "+column+" under "+setting, func(t *testing.T) {
					depth.Sample(t, 2)
					usual.mustLoad(t, load.Options{From: source.DB, Query: query})
					want := []string{c.value, c.value}
					err := usual.insertRows(t, source.DB, query)
					if !strings.Contains(refusedBy, setting) {
						must(t, err)
					} else {
						want = want[:1]
						if err == nil || !strings.Contains(err.Error(), "SET "+setting) {
							t.Errorf("got %v, want a refusal that names the setting", err)
						}
					}
					usual.expect(t, "DELETE FROM t RETURNING CAST(v AS TEXT)", want...)
				})
			}
		}
	}
}

func TestCopyBehindAPoolerLeavesItsSessionAsItWas(t *testing.T) {
	t.Parallel()
	pooled := pgtest.Pooler(t, pgtest.DSN(t), 1) + "&default_query_exec_mode=exec"
	source := open(t, pooled, "SET extra_float_digits = 0") // on the one server connection
	db := open(t, "duckdb:", "CREATE TABLE t (v DOUBLE)")
	const query = "SELECT 0.1::float8 + 0.2::float8 AS v"
	db.mustLoad(t, load.Options{From: source.DB, Query: query})
	source.expect(t, "SHOW extra_float_digits", "0")
	if err := db.insertRows(t, source.DB, query); err == nil || !strings.Contains(err.Error(), "extra_float_digits") {
		t.Errorf("a float that has come as text: got %v", err)
	}
	db.expect(t, "FROM t", "0.30000000000000004")
}

func TestMoneyIsCopiedAsItsAmount(t *testing.T) {
	t.Parallel()
	for locale, c := range map[string]struct{ amount, created string }{
		"de_DE": {"-1234.50", "DECIMAL(19,2)"}, "ja_JP": {"1500", "DECIMAL(19,0)"}, "ar_BH": {"1.500", "DECIMAL(19,3)"},
	} {
		source := open(t, withSettings(pgtest.SchemaDSN(t), "lc_monetary", pgtest.MoneyLocale(t, locale)))
		db := open(t, "duckdb:")
		query := "SELECT v, ARRAY[v] AS list FROM CAST(" + c.amount + " AS money) AS v"
		db.mustLoad(t, load.Options{From: source.DB, Query: query, Create: true})
		db.expect(t, "SELECT typeof(v), v::TEXT, list[1]::TEXT FROM t", c.created+"|"+c.amount+"|"+c.amount)

		// A *sql.Rows does not tell whether 1,500 has thousands.
		err := db.insertRows(t, source.DB, query)
		if isClear := locale == "de_DE"; isClear != (err == nil) {
			t.Errorf("%s: %v", locale, err)
		}
		db.expect(t, "SELECT DISTINCT v::TEXT FROM t", c.amount)
	}
}

func TestMoneyFollowsASetOfTheLocale(t *testing.T) {
	t.Parallel()
	db := open(t, pgtest.SchemaDSN(t), "CREATE TABLE t (id INTEGER, v MONEY)", "CREATE VIEW row_by_row AS TABLE t")
	stored, err := memtable.FromRows([]struct {
		ID int
		V  pgtype.Numeric
	}{{5, oneAndAHalf}}, memtable.Options{})
	must(t, err)
	defer stored.Close()
	db.SetMaxOpenConns(1)
	for _, locale := range []string{"C", pgtest.MoneyLocale(t, "de_DE"), "C"} {
		db.exec(t, "SET lc_monetary = '"+locale+"'")
		_, err := db.Exec("INSERT INTO t VALUES (?, ?)", []int{1, 2}, []float64{1.5, 1.5})
		must(t, err)
		_, err = db.Exec("UPDATE t SET v = ? WHERE id = ?", []float64{2.5}, []int{2})
		must(t, err)
		_, err = db.Exec("INSERT INTO t SELECT 3, k.value FROM TABLE(?) AS k", []float64{3.5})
		must(t, err)
		_, err = db.Exec("INSERT INTO row_by_row VALUES (4, ?)", []float64{4.5})
		must(t, err)
		_, err = db.Exec("INSERT INTO t FROM TABLE ?", stored)
		must(t, err)
		db.expect(t, "WITH gone AS (DELETE FROM t RETURNING *) SELECT v::NUMERIC FROM gone ORDER BY id", "1.50", "2.50", "3.50", "4.50", "1.50")
	}
}

func TestPaddingIsNotCopiedIntoText(t *testing.T) {
	t.Parallel()
	const query = "SELECT ' AB'::char(6) AS v, ARRAY['AB', NULL]::char(6)[] AS list, 'AB '::text AS own"
	const lengths = "SELECT length(v), length(list[1]), length(own) FROM t"
	source := open(t, pgtest.SchemaDSN(t))
	onBackEnds(t, func(t *testing.T, db database) {
		db.exec(t, "CREATE TABLE t (v VARCHAR(3), list TEXT[], own TEXT)")
		db.mustLoad(t, load.Options{From: source.DB, Query: query})
		must(t, db.insertRows(t, source.DB, query))
		db.expect(t, lengths, "3|2|3", "3|2|3")
		db.exec(t, "DROP TABLE t")
		db.mustLoad(t, load.Options{From: source.DB, Query: query, Create: true})
		db.expect(t, lengths, "3|2|3")
	})
	source.exec(t, "CREATE TABLE t (v BPCHAR, list BPCHAR[], own TEXT)")
	must(t, source.insertRows(t, source.DB, query))
	source.expect(t, "SELECT octet_length(v), octet_length(list[1]) FROM t", "6|6")
}

func TestCreatedDecimalFitsTheQuerysNumbers(t *testing.T) {
	t.Parallel()
	source, db := open(t, pgtest.SchemaDSN(t)), open(t, "duckdb:")
	for _, c := range []struct {
		expression, want string
		round            bool
	}{
		{expression: "avg(n)", want: "DECIMAL(38,20)|0.33333333333333333333"},
		{expression: "ARRAY[avg(n), NULL]", want: "DECIMAL(38,20)[]|[0.33333333333333333333, NULL]"},
		{expression: "sum(n * 1.5)", want: "DECIMAL(38,18)|1.500000000000000000"},
		{expression: "-1e34 * sum(n)", want: "DECIMAL(38,3)|-1" + strings.Repeat("0", 34) + ".000"},
		{expression: "1e-40 + sum(n)", want: "VARCHAR|1." + strings.Repeat("0", 39) + "1"},
		{expression: "1e-40 + sum(n)", want: "DECIMAL(38,18)|1.000000000000000000", round: true},
		{expression: "'NaN'::numeric + sum(n)", want: "VARCHAR|NaN"},
	} {
		db.exec(t, "DROP TABLE IF EXISTS t")
		query := "SELECT " + c.expression + " AS v FROM (VALUES (0), (0), (1)) AS s (n)"
		db.mustLoad(t, load.Options{From: source.DB, Query: query, Create: true, Round: c.round})
		db.expect(t, "SELECT typeof(v), v::TEXT FROM t", c.want)
	}
	db.exec(t, "DROP TABLE t", "CREATE TABLE t (v REAL)")
	options := load.Options{From: source.DB, Query: "SELECT 1 / 3.0 AS v"}
	_, err := db.load(t, options)
	expectFault(t, err, "row 1, column v", "--round")
	options.Round = true
	db.mustLoad(t, options)
	db.expect(t, "SELECT v::TEXT FROM t", "0.33333334")
}
