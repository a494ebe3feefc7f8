package contract_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/XSAM/otelsql"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

// copiedType is a type with some values, as DuckDB and PostgreSQL spell them.
// A value is an expression; where the two differ, it is DuckDB's, a tilde, and PostgreSQL's.
type copiedType struct {
	name   string
	values []string
}

func spelledFor(f *Fixture, both string) string {
	duck, pg, differ := strings.Cut(both, " ~ ")
	if differ && f.Target == Postgres {
		return pg
	}
	return duck
}

var copiedTypes = []copiedType{
	{"DECIMAL(38,10)", []string{"'1234567890123456789012345678.0123456789'", "-0.0000000001", "0", "100"}},
	{"DECIMAL(12,2) ~ NUMERIC", []string{"12.50", "-0.05", "1200.00"}},
	{"HUGEINT ~ NUMERIC", []string{"'-170141183460469231731687303715884105727'"}},
	{"UBIGINT ~ NUMERIC(20)", []string{"'18446744073709551615'", "1"}},
	{"SMALLINT", []string{"-32767"}},
	{"REAL", []string{"0.1", "'NaN'", "'-Infinity'", "'3.4e38'"}},
	{"DOUBLE PRECISION", []string{"'0.30000000000000004'", "'1e-300'", "'Infinity'"}},
	{"BOOLEAN", []string{"true", "false"}},
	{"VARCHAR", []string{"''", `'NULL'`, `'a\b "é" '`}},
	{"BYTEA", []string{"''", `'\x00\xFF\x5C' ~ '\x00ff5c'`, "'0123456789abcdef'"}},
	{"UUID", []string{"'80000000-0000-4000-8000-0000000000ff'", "'00000000-0000-0000-0000-000000000000'"}},
	{"mood", []string{"'sad'", "'so, so'"}},
	{"DATE", []string{"'2026-02-28'", "'infinity'", "'-infinity'", "'0044-03-15 (BC)' ~ '0044-03-15 BC'", "'12026-01-01'"}},
	{"TIME", []string{"'23:59:59.999999'", "'00:00:00'", "'24:00:00'"}},
	{"TIMETZ", []string{"'12:00:00.5+05:30'", "'01:00:00-08'", "'24:00:00+00'"}},
	{"TIMESTAMP", []string{"'2026-03-29 02:30:00.000001'", "'infinity'", "'-infinity'", "'0044-03-15 (BC) 12:00:00' ~ '0044-03-15 12:00:00 BC'"}},
	{"TIMESTAMP_MS ~ TIMESTAMP(3)", []string{"'2026-03-29 02:30:00.123'", "'infinity'"}},
	{"TIMESTAMP_NS ~ TIMESTAMP", []string{"'2026-03-29 02:30:00.123456'", "'-infinity'"}},
	{"TIMESTAMPTZ", []string{"'2026-10-25 02:30:00.5+02'", "'infinity'"}},
	{"INTERVAL", []string{
		"'1 year 2 months 3 days 04:05:06.789'", "'-1 months 2 days -3 seconds'", "'-3 days 4 hours'", "'-3 days -4 hours'",
		"'-14 months'", "'0 seconds'", "'-1 microseconds'", "'100000 hours'",
	}},
	{"JSON", []string{`'{"z": 9007199254740993, "a": [0.10000000000000000001, "<\u00e9>"]}'`, `'"text"'`, `'null'`, `'[]'`, `'1'`}},
	{"JSON ~ JSONB", []string{`'{"a": 12345678901234567890}'`, `'null'`}},
	{"INTEGER[]", []string{"ARRAY[1, NULL, -3]", "[] ~ '{}'"}},
	{"INTEGER[][]", []string{"ARRAY[[1, 2], [NULL, 4]]", "[] ~ '{}'"}},
	{"INTEGER[2]", []string{"ARRAY[1, 2]"}},
	{"VARCHAR[]", []string{`ARRAY['a,b', '', 'NULL', NULL, ' {x} ', '"\', '''', '[1]', 'é']`}},
	{"VARCHAR[][]", []string{`ARRAY[['a', '}'], ['\', NULL]]`}},
	{"DECIMAL(30,4)[]", []string{"ARRAY[12345678901234567890.1234, NULL, 1]"}},
	{"DOUBLE PRECISION[]", []string{"ARRAY['0.1', 'NaN', '1e300', '-Infinity']"}},
	{"REAL[]", []string{"ARRAY['0.1']"}},
	{"BOOLEAN[]", []string{"ARRAY[true, NULL, false]"}},
	{"UUID[]", []string{"ARRAY['80000000-0000-4000-8000-0000000000ff', NULL]"}},
	{"BYTEA[]", []string{`['\x00\xFF\x5C', '', NULL] ~ ARRAY['\x00ff5c', '', NULL]`}},
	{"mood[]", []string{"ARRAY['so, so', 'sad', NULL]"}},
	{"INTERVAL[]", []string{"ARRAY['-1 months 2 days -3 seconds', NULL]"}},
	{"DATE[]", []string{"ARRAY['2026-01-02', 'infinity']", "['0044-03-15 (BC)'] ~ ARRAY['0044-03-15 BC']"}},
	{"TIME[]", []string{"ARRAY['24:00:00', '01:02:03.5']"}},
	{"TIMESTAMP[]", []string{"ARRAY['2026-01-02 03:04:05.000006']"}},
	{"TIMESTAMPTZ[]", []string{"ARRAY['2026-01-02 03:04:05+01', '1800-01-01 00:00:00+00']"}},
	{"JSON[]", []string{`ARRAY['{"a":9007199254740993}'::JSON, '"x\\"'::JSON, '[1.5]'::JSON, 'null'::JSON]`}},
}

// create makes a table with the type's values, numbered from 1, and then a NULL.
func (c copiedType) create(f *Fixture, table string) {
	f.T.Helper()
	name := spelledFor(f, c.name)
	f.Setup("DROP TABLE IF EXISTS "+table, "CREATE TABLE "+table+" (id INTEGER, x "+name+")", "INSERT INTO "+table+" VALUES (999, NULL)")
	for i, value := range c.values {
		f.Setup(fmt.Sprintf("INSERT INTO %s VALUES (%d, CAST(%s AS %s))", table, i+1, spelledFor(f, value), name))
	}
}

func textsIn(f *Fixture, table string) []string {
	return QueryRows(f.T, f.Plain, "SELECT id, CAST(x AS VARCHAR) FROM "+table+" ORDER BY id")
}

// betweenDatabases runs a test for each pair of the live back ends.
func betweenDatabases(t *testing.T, test func(t *testing.T, from, to *Fixture)) {
	t.Helper()
	t.Parallel()
	for _, source := range []*Target{DuckDB, Postgres} {
		for _, target := range []*Target{DuckDB, Postgres} {
			t.Run(source.Name+" to "+target.Name, func(t *testing.T) { test(t, source.Open(t), target.Open(t)) })
		}
	}
}

// eachCase runs a case on the fixtures, reporting to a test of its name.
func eachCase(t *testing.T, name string, from, to *Fixture, test func(from, to *Fixture)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { test(from.In(t), to.In(t)) })
}

func TestValuesSurviveACopy(t *testing.T) {
	betweenDatabases(t, func(t *testing.T, from, to *Fixture) {
		for _, f := range []*Fixture{from, to} {
			f.Setup("CREATE TYPE mood AS ENUM ('sad', 'so, so')")
		}
		for _, c := range copiedTypes {
			t.Run(c.name, func(t *testing.T) {
				depth.Sample(t, 3)
				from, to := from.In(t), to.In(t)
				c.create(from, "source")
				c.create(to, "copied")
				want := textsIn(to, "copied")
				for statement, pool := range map[string]*sql.DB{
					"INSERT INTO copied FROM TABLE ?":                            from.DB,
					"INSERT INTO copied (id, x) FROM TABLE ?":                    from.Plain,
					"INSERT INTO copied SELECT k.id, k.x FROM TABLE(?) AS k":     from.Plain,
					"INSERT INTO copied SELECT * FROM TABLE(? LIKE copied) AS k": from.DB,
				} {
					to.Setup("DELETE FROM copied")
					to.Exec(statement, queried(to.T, pool, "SELECT * FROM source -- not pgx's cached query for "+c.name)).Writes(len(want)).InBulk()
					WantSameRows(to.T, statement, textsIn(to, "copied"), want)
				}
			})
		}
	})
}

func TestCopyDoesNotDependOnSessionSettings(t *testing.T) {
	t.Parallel()
	from := Postgres.Open(t)
	for _, to := range []*Fixture{DuckDB.Open(t), Postgres.Open(t)} {
		writer := to.Connect(t)
		if to.Target == Postgres {
			writer.Exec("SET IntervalStyle = sql_standard").Affects(0)
		}
		for _, style := range []string{"postgres", "postgres_verbose", "sql_standard", "iso_8601"} {
			reader := from.Connect(t)
			reader.Exec("SET IntervalStyle = " + style + "; SET TimeZone = 'Asia/Kolkata'; SET bytea_output = escape").Affects(0)
			for _, c := range copiedTypes {
				if !strings.HasPrefix(c.name, "INTERVAL") && (style != "postgres" || c.name != "TIMESTAMPTZ[]" && c.name != "BYTEA[]") {
					continue
				}
				c.create(from, "source")
				c.create(to, "copied")
				want := textsIn(to, "copied")
				to.Setup("DELETE FROM copied")
				rows := queried(t, reader.Conn, "SELECT * FROM source -- "+c.name)
				writer.Exec("INSERT INTO copied FROM TABLE ?", rows).Writes(len(want))
				WantSameRows(t, style, textsIn(to, "copied"), want)
			}
		}
	}
}

func TestCopyRefusesWhatWouldChange(t *testing.T) {
	betweenDatabases(t, func(t *testing.T, from, to *Fixture) {
		for _, c := range []struct {
			from, to, good, bad string
			only                [2]*Target
		}{
			{from: "DECIMAL(9,3)", to: "DECIMAL(9,2)", good: "1.250", bad: "1.005"},
			{from: "DECIMAL(9,3)", to: "INTEGER", good: "7.000", bad: "7.5"},
			{from: "DECIMAL(9,3)[]", to: "DECIMAL(9,2)[]", good: "ARRAY[1.250]", bad: "ARRAY[1.005]"},
			{from: "DECIMAL(9,3)[]", to: "INTEGER[]", good: "ARRAY[1.000]", bad: "ARRAY[1.5]"},
			{from: "DECIMAL(38,0)", to: "DECIMAL(9,2)", good: "1", bad: "10000000"},
			{from: "BIGINT", to: "DOUBLE PRECISION", good: "9007199254740992", bad: "9007199254740993"},
			{from: "DOUBLE PRECISION", to: "REAL", good: "0.1", bad: "0.123456789012"},
			{from: "REAL", to: "DECIMAL(9,2)", good: "0.1", bad: "0.125"},
			{from: "TIMESTAMP", to: "DATE", good: "'2026-01-02'", bad: "'2026-01-02 00:00:01'"},
			{from: "TIMESTAMP", to: "TIMESTAMP(3)", good: "'2026-01-02 00:00:00.123'", bad: "'2026-01-02 00:00:00.1234'"},
			{from: "INTEGER[]", to: "INTEGER", good: "NULL", bad: "ARRAY[1]"},
			{from: "TIMESTAMP_NS", to: "TIMESTAMP", good: "'2026-01-02'", bad: "'2026-01-02 00:00:00.000000001'", only: [2]*Target{DuckDB}},
			{from: "UNION(a INTEGER)", to: "VARCHAR", good: "NULL", bad: "1", only: [2]*Target{DuckDB}},
			{from: "INTEGER[][]", to: "INTEGER[]", good: "[[1], [2]]", bad: "[[1], [2, 3]]", only: [2]*Target{DuckDB, Postgres}},
			{from: "INTEGER[][]", to: "INTEGER[]", good: "[]", bad: "[[], []]", only: [2]*Target{DuckDB, Postgres}},
			{from: "INTEGER[][]", to: "INTEGER[]", good: "[]", bad: "[[1], NULL]", only: [2]*Target{DuckDB, Postgres}},
			{from: "INTERVAL", to: "INTERVAL DAY", good: "'2 days'", bad: "'1 hour'", only: [2]*Target{nil, Postgres}},
			{from: "STRUCT(a INT, b INT)", to: "STRUCT(a INT)", good: "NULL", bad: "(1, 2)", only: [2]*Target{DuckDB, DuckDB}},
			{from: "INTEGER[]", to: "INTEGER[]", good: "'{1}'", bad: "'[0:0]={1}'", only: [2]*Target{Postgres, DuckDB}},
			{from: "VARCHAR[]", to: "VARCHAR[]", good: "'{1}'", bad: "'{{1}}'", only: [2]*Target{Postgres, DuckDB}},
			{from: "NUMERIC", to: "DECIMAL(9,2)", good: "1", bad: "'NaN'", only: [2]*Target{Postgres, DuckDB}},
			{from: "JSON[]", to: "JSON[]", good: "NULL", bad: "ARRAY[NULL::JSON]", only: [2]*Target{nil, DuckDB}},
			{from: "JSON[]", to: "JSON[]", good: "NULL", bad: "ARRAY['0.10000000000000000001'::JSON]", only: [2]*Target{nil, DuckDB}},
		} {
			if c.only[0] != nil && c.only[0] != from.Target || c.only[1] != nil && c.only[1] != to.Target {
				continue
			}
			eachCase(t, c.from+" as "+c.to, from, to, func(from, to *Fixture) {
				copiedType{c.from, []string{c.good, c.bad}}.create(from, "source")
				to.Setup("DROP TABLE IF EXISTS copied", "CREATE TABLE copied (id INTEGER, x "+c.to+")")
				to.Exec("INSERT INTO copied FROM TABLE ?", queried(to.T, from.Plain, "SELECT * FROM source ORDER BY id")).FailsAt(2, "x")
				to.Exec("INSERT INTO copied FROM TABLE ?", queried(to.T, from.Plain, "SELECT * FROM source WHERE id = 1")).Writes(1)
				to.WantCount("copied", 1)
			})
		}
	})
}

func TestStructsAndMapsAreCopied(t *testing.T) {
	t.Parallel()
	const (
		nested = `{'N': 1.50::DECIMAL(4,2), 'doc': '9007199254740993'::JSON, 'by': MAP {'z': [uuid '80000000-0000-4000-8000-0000000000ff'], 'a': NULL}}`
		asJSON = `{"N":1.50,"doc":9007199254740993,"by":{"z":["80000000-0000-4000-8000-0000000000ff"],"a":null}}`
	)
	duck, pg := DuckDB.Open(t), Postgres.Open(t)
	duck.Setup("CREATE TABLE source AS SELECT 1 AS id, "+nested+" AS x", "CREATE TABLE copied AS FROM source LIMIT 0")
	pg.Setup("CREATE TABLE copied (id INTEGER, x JSON)")
	for _, to := range []*Fixture{duck, pg} {
		to.Exec("INSERT INTO copied FROM TABLE ?", queried(t, duck.Plain, "FROM source")).Writes(1).InBulk()
	}
	WantSameRows(t, "a struct", textsIn(duck, "copied"), textsIn(duck, "source"))
	WantSameRows(t, "a struct as JSON", textsIn(pg, "copied"), []string{"1|" + asJSON})
}

func TestJSONIsReadFromDuckDBsVectors(t *testing.T) {
	t.Parallel()
	const rows = 5000 // several chunks
	duck, pg := DuckDB.Open(t), Postgres.Open(t)
	connector, err := dbsl.NewConnector(duck.DSN)
	Must(t, err)
	wrapped := otelsql.OpenDB(connector)
	defer wrapped.Close()
	pg.Setup("CREATE TABLE copied (id BIGINT, x JSONB, xs JSONB[])")
	query := "SELECT i AS id, CASE WHEN i % 7 > 0 THEN to_json(i + 9007199254740993) END AS x, [x, to_json(i)] AS xs FROM range(" + Spell(rows) + ") AS r (i)"
	pg.Exec("INSERT INTO copied FROM TABLE ?", queried(t, wrapped, query)).Writes(rows).InBulk()
	pg.WantCount(`copied WHERE x IS NOT DISTINCT FROM CASE WHEN id % 7 > 0 THEN to_jsonb(id + 9007199254740993) END
		AND xs[1] IS NOT DISTINCT FROM x AND xs[2] = to_jsonb(id)`, rows)
}

func TestDecodedJSONIsRefused(t *testing.T) {
	t.Parallel()
	duck, pg := DuckDB.Open(t), Postgres.Open(t)
	duck.Setup("CREATE TABLE d (x JSON)")
	pg.Setup("CREATE TABLE copied (x JSONB)")
	copyReturned := func(document, expression string) *Outcome {
		returned, err := duck.DB.Query("INSERT INTO d FROM TABLE ? RETURNING "+expression+" AS x", []string{document})
		Must(t, err)
		return pg.Exec("INSERT INTO copied FROM TABLE ?", returned)
	}
	for _, document := range []string{"9007199254740993", "null", `"1"`} {
		for _, expression := range []string{"x", "[x]", "{'a': x}", "MAP {1: x}"} {
			copyReturned(document, expression).FailsAt(1, "x").Fails("cast it to text")
		}
		copyReturned(document, "CAST(x AS VARCHAR)").Writes(1)
	}
	pg.WantCount(`copied WHERE x IN ('9007199254740993', 'null', '"1"')`, 3)
}

func TestResultKeepsItsTypesInATable(t *testing.T) {
	betweenDatabases(t, func(t *testing.T, from, to *Fixture) {
		rows := queried(t, from.Plain, `SELECT CAST(0.1 AS DECIMAL(9,2)) AS n, DATE '2026-01-31' AS d, INTERVAL '1 month' AS i, CAST('{"a": 1}' AS JSON) AS j,
			ARRAY[1, 2] AS l, CAST('ab' AS BYTEA) AS b, TIMESTAMP '2026-01-02 03:04:05' AS ts, CAST('80000000-0000-4000-8000-0000000000ff' AS UUID) AS u`)
		to.WantQuery("SELECT k.n * 3 = 0.3, k.d + k.i, k.j->>'a', k.l[2] + 1, octet_length(k.b), CAST(k.ts AS VARCHAR), CAST(k.u AS VARCHAR) FROM TABLE(?) AS k", []any{rows},
			"true|2026-02-28 00:00:00|1|3|2|2026-01-02 03:04:05|80000000-0000-4000-8000-0000000000ff")
	})
}

func TestNoListOfAResultIsChangedOnDuckDB(t *testing.T) {
	t.Parallel()
	f := DuckDB.Open(t)
	f.Setup("CREATE TABLE t (n INTEGER[], s VARCHAR[], j JSON[])", "INSERT INTO t (n) VALUES ([2])")
	const deleteEqual = "DELETE FROM t USING TABLE(?) AS k WHERE t.n = k.n"
	f.Exec(deleteEqual, queried(t, f.Plain, "SELECT [1.5] AS n")).Fails("not a whole number")
	f.Exec("INSERT INTO t FROM TABLE ?", queried(t, f.Plain, `SELECT '["\u00e9"]' AS s`)).FailsAt(1, "s")
	f.Exec("INSERT INTO t FROM TABLE ?", queried(t, f.Plain, `SELECT '["\u00e9"]' AS j`)).Writes(1)
	f.WantCount("t WHERE j[1]->>'$' = 'é'", 1)
	f.Exec(deleteEqual, queried(t, f.Plain, "SELECT [2.0] AS n")).Writes(1)
}

func TestEndOfTheDayIsCopiedFromReturning(t *testing.T) {
	t.Parallel()
	duck, pg := DuckDB.Open(t), Postgres.Open(t)
	duck.Setup("CREATE TABLE d (x TIME, zoned TIMETZ)")
	pg.Setup("CREATE TABLE copied (x TEXT)")
	copyReturned := func(clock, expression string) *Outcome {
		returned, err := duck.DB.Query("INSERT INTO d VALUES (?, ?) RETURNING "+expression+" AS x", []string{"00:00:01", clock}, clock+"+02")
		Must(t, err)
		return pg.Exec("INSERT INTO copied FROM TABLE ?", returned)
	}
	for _, expression := range []string{"x", "[x]", "{'a': [x]}", "MAP {1: x}", "MAP {x: 1}", "CAST(x AS VARCHAR)", "zoned", "[zoned]", "{'a': zoned}"} {
		copyReturned("24:00:00", expression).Writes(2)
		copyReturned("00:00:00", expression).Writes(2)
	}
	pg.WantCount("copied WHERE x LIKE '%24:00:00%'", 12)
}

// The rows of pgx and duckdb-go are read in chunks, and those behind a wrapper one by one.
func TestChunksEndAsScannedRowsDo(t *testing.T) {
	types := []copiedType{
		{"SMALLINT", []string{"-7"}},
		{"BIGINT", []string{"1", "-9007199254740993"}},
		{"REAL", []string{"0.1", "'NaN'"}},
		{"DOUBLE PRECISION", []string{"-0.5", "'1e300'"}},
		{"DECIMAL(4,2)", []string{"-1.50", "0"}},
		{"DECIMAL(30,3)", []string{"1.5", "123.456"}},
		{"BOOLEAN", []string{"true", "false"}},
		{"VARCHAR(3)", []string{"''", "'é'"}},
		{"VARCHAR", []string{"'12'", "'longer than twelve'"}},
		{"BYTEA", []string{"''"}},
		{"UUID", []string{"'80000000-0000-4000-8000-0000000000ff'"}},
		{"DATE", []string{"'1969-12-31'", "'-infinity'", "'12026-01-01'"}},
		{"TIMESTAMP", []string{"'1969-12-31 23:59:59.5'", "'1999-12-31 00:00:00.000001'", "'infinity'"}},
		{"TIMESTAMP(3)", []string{"'2026-01-02'", "'290000-01-01' ~ '294276-12-31 23:59:59'"}},
		{"TIMESTAMPTZ", []string{"'2026-10-25 02:30:00.5+02'", "'-infinity'"}},
	}
	betweenDatabases(t, func(t *testing.T, from, to *Fixture) {
		wrapped, err := otelsql.Open("dbsl", from.DSN)
		Must(t, err)
		defer wrapped.Close()
		for i, c := range types {
			to.Setup(fmt.Sprintf("CREATE TABLE copied%d (id INTEGER, x %s)", i, c.name))
		}
		for i, c := range types {
			t.Run(c.name, func(t *testing.T) {
				depth.Sample(t, 8)
				from, to := from.In(t), to.In(t)
				c.create(from, "source")
				for j, column := range types {
					table := fmt.Sprint("copied", j)
					outcomeOf := func(pool *sql.DB) []string {
						to.Setup("DELETE FROM " + table)
						rows := queried(t, pool, fmt.Sprint("SELECT * FROM source ORDER BY id -- ", i))
						_, err := to.DB.Exec("INSERT INTO "+table+" FROM TABLE ?", rows)
						return append(textsIn(to, table), fmt.Sprint(err))
					}
					WantSameRows(t, column.name, outcomeOf(from.Plain), outcomeOf(wrapped))
				}
			})
		}
	})
}

// Chunks rest on private fields. If a release of Go or of a driver renames one, nothing fails, but each value is boxed.
func TestChunksBoxNoValue(t *testing.T) {
	const rows = 20_000
	for _, source := range []*Target{DuckDB, Postgres} {
		t.Run(source.Name, func(t *testing.T) { // not in parallel, since every goroutine's allocations count
			f := source.OpenUnder(t, Mode{})
			f.Setup("CREATE TABLE copied (id BIGINT, note VARCHAR)")
			query := fmt.Sprintf("SELECT i AS id, 'note ' || i AS note FROM generate_series(1, %d) AS s (i)", rows)
			allocations := testing.AllocsPerRun(1, func() {
				f.Exec("INSERT INTO copied FROM TABLE ?", queried(t, f.DB, query)).Writes(rows)
			})
			if allocations > rows/4 {
				t.Errorf("%d rows took %.0f allocations", rows, allocations)
			}
		})
	}
}

func TestLaterChunksKeepTheirRowsNumbers(t *testing.T) {
	betweenDatabases(t, func(_ *testing.T, from, to *Fixture) {
		to.Setup("CREATE TABLE copied (id INTEGER PRIMARY KEY, day DATE NOT NULL, note VARCHAR)")
		copyWith := func(id, day string) *Outcome {
			query := fmt.Sprintf(`SELECT CASE i WHEN 4500 THEN %s ELSE i END AS id, CAST(CASE i WHEN 4500 THEN %s ELSE '2026-01-02' END AS DATE) AS day,
				repeat('x', CAST(i %% 3 * 2000 AS INTEGER)) AS note FROM generate_series(1, 5000) AS s (i) ORDER BY i`, id, day)
			return to.Exec("INSERT INTO copied FROM TABLE ?", queried(to.T, from.DB, query))
		}
		copyWith("i", "NULL").FailsAt(4500, "day")
		copyWith("1", "'2026-01-02'").DuplicateAt(4500)
		copyWith("i", "'infinity'").Writes(5000).InBulk()
		to.WantCount("copied WHERE length(note) = id % 3 * 2000 AND (day = 'infinity') = (id = 4500)", 5000)
	})
}
