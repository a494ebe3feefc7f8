package load_test

import (
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

func expectNote(t *testing.T, summary *load.Summary, part string) {
	t.Helper()
	if !strings.Contains(strings.Join(summary.Notes, "\n"), part) {
		t.Errorf("no note with %q in %q", part, summary.Notes)
	}
}

func TestDb2Export(t *testing.T) {
	path := write(t, "t.del", `1,+0001234.50,20260425,"2026-04-25-14.30.05.123456","14.30.05",+1.50000000000000E+002`+"\n"+
		`2,-0000000.05,20261231,"2026-12-31-00.00.00.100000000000","00.00.00",-2.50000000000000E-001`+"\n"+`3,+0000012.,,,,`+"\n")
	options := load.Options{Columns: []string{"id", "n", "d", "ts", "c", "f"}}
	const query = "SELECT n::TEXT, d::TEXT, ts::TEXT, c::TEXT, f FROM t ORDER BY id"
	want := []string{"1234.50|2026-04-25|2026-04-25 14:30:05.123456|14:30:05|150", "-0.05|2026-12-31|2026-12-31 00:00:00.1|00:00:00|-0.25", "12.00|∅|∅|∅|∅"}
	onBackEnds(t, func(t *testing.T, db database) {
		db.exec(t, "CREATE TABLE t (id INTEGER, n DECIMAL(9,2), d DATE, ts TIMESTAMP, c TIME, f FLOAT8)")
		db.mustLoad(t, options, path)
		db.expect(t, query, want...)

		db.exec(t, "DROP TABLE t")
		db.mustLoad(t, load.Options{Columns: options.Columns, Create: true, Type: []string{"d=DATE", "c=TIME"}}, path)
		db.expect(t, query, want...)
	})
}

func TestTheEndOfADay(t *testing.T) {
	path := write(t, "t.csv", "id,c,ts,z\n1,24.00.00,2026-04-25-24.00.00.000000,2026-04-25T24:00+02:00\n2,240000,9999-12-31 24:00:00,\n3,12:30,2026-04-25 12:30,\n")
	onBackEnds(t, func(t *testing.T, db database) {
		db.exec(t, "CREATE TABLE t (id INTEGER, c TIME, ts TIMESTAMP, z TIMESTAMPTZ)")
		db.mustLoad(t, load.Options{}, path)
		db.expect(t, "SELECT c::TEXT, ts::TEXT, z = TIMESTAMPTZ '2026-04-25 22:00:00Z' FROM t ORDER BY id",
			"24:00:00|2026-04-26 00:00:00|true", "24:00:00|10000-01-01 00:00:00|∅", "12:30:00|2026-04-25 12:30:00|∅")
		_, err := db.load(t, load.Options{}, write(t, "t.csv", "c\n24:00:01\n"))
		expectFault(t, err, "line 2, column c", "not a valid")
		db.exec(t, "ALTER TABLE t ADD COLUMN d DATE")
		_, err = db.load(t, load.Options{}, write(t, "t.csv", "d\n2026-04-25 24:00:00\n"))
		expectFault(t, err, "line 2, column d", "time of day")
	})
}

func TestSAPList(t *testing.T) {
	onBackEnds(t, func(t *testing.T, db database) {
		db.exec(t, "CREATE TABLE t (id INTEGER, n DECIMAL(9,2), c TIME, ok BOOLEAN, never BOOLEAN, d DATE, ts TIMESTAMP, code TEXT)")
		db.mustLoad(t, load.Options{Null: []string{"?"}}, write(t, "t.csv", "id;n;c;ok;never;d;ts;code\n"+
			"1-;1.234,50-;143005;;;00000000;20260425143005;00000000\n"+
			"2;0,50 ;000000;X; ;\"00000000\";00000000000000;X\n"+
			"3;5-;\"\";\" \";?;00.00.0000;0000-00-00 00:00:00;\n"))
		db.expect(t, "SELECT id, n::TEXT, c::TEXT, ok, never, d::TEXT, ts::TEXT, code FROM t ORDER BY id",
			"-1|-1234.50|14:30:05|false|false|∅|2026-04-25 14:30:05|00000000", "2|0.50|00:00:00|true|false|∅|∅|X", "3|-5.00|∅|false|∅|∅|∅|∅")

		db.exec(t, "DELETE FROM t")
		db.mustLoad(t, load.Options{}, write(t, "t.csv", "id,ok,never\n00000000,1,X\n1,,\n"))
		db.expect(t, "SELECT id, ok, never FROM t ORDER BY id", "0|true|true", "1|∅|false")
		for content, cause := range map[string]string{
			"id,ok\n1,X\n2,false\n3,\n": "line 4, column ok", "c\n246000\n": "line 2", "d\n143005\n": "line 2", "n\n-5-\n": "not a number", "d\n00000001\n": "line 2",
		} {
			_, err := db.load(t, load.Options{}, write(t, "t.csv", content))
			expectFault(t, err, cause)
		}
	})
}

func TestBackslashEscapes(t *testing.T) {
	db := open(t, "duckdb:")
	for name, c := range map[string]struct {
		content string
		want    []string
	}{
		"MySQL": {
			`id,v` + "\n" + `1,"say \"hi\" now"` + "\n" + `2,\N` + "\n" + `3,"a\\"` + "\n" + "4,a\\,b\\\n\n" + `5,"\\N"` + "\n",
			[]string{`say "hi" now`, "∅", `a\`, "a,b\n", `\N`},
		},
		"PostgreSQL":        {"id\tv\n1\ta\\nb\\tc\\\\\n2\t\\N\n3\t\n4\t\"so\"\n5\t\"so\" he said\n", []string{"a\nb\tc\\", "∅", "", `"so"`, `"so" he said`}},
		"tabs and quotes":   {"id\tv\n1\t\"a \\\"b\\\"\"\n", []string{`a "b"`}},
		"both kinds of \"":  {"id,v\r\n1,\"a\"\"b\\\"\"\r\n", []string{`a"b"`}},
		"nothing but empty": {"id\tv\n\t\n", []string{""}},
	} {
		t.Run(name, func(t *testing.T) {
			db.exec(t, "CREATE OR REPLACE TABLE t (id INTEGER, v TEXT)")
			db.mustLoad(t, load.Options{Escape: "backslash"}, write(t, "t.txt", c.content))
			db.expect(t, "SELECT v FROM t ORDER BY id", c.want...)
		})
	}
	for _, row := range []string{`1,"say \"hi\" now"`, `1,"ends with \""`, `1,"a\",b"`, `1,a\,b`, "1,a\\\nb", `\N,a`} {
		_, err := db.load(t, load.Options{}, write(t, "t.csv", "id,v\n"+row+"\n2,\"x\"\n"))
		if row == "1,a\\\nb" { // whose first line is a whole row
			expectFault(t, err, "line 3", "--escape backslash")
		} else {
			expectFault(t, err, "line 2", "--escape backslash")
		}
	}
	_, err := db.load(t, load.Options{Escape: "backslash"}, write(t, "t.csv", "id,v\n1,C:\\data\n"))
	expectFault(t, err, "line 2, column v", `\d is no escape`)
}

func TestQuotesBesideBackslashesAndTabs(t *testing.T) {
	db := open(t, "duckdb:")
	enclosed := strings.Repeat("1\t\"abc\"\n", 200_000)
	for name, c := range map[string]struct {
		content string
		options load.Options
		want    []string
	}{
		"a late escaped quote":   {enclosed + "2\t\"a\\\"b\"\n", load.Options{}, []string{`a"b`, "abc"}},
		"--quotes":               {enclosed, load.Options{Quotes: true}, []string{"abc"}},
		"--no-quotes":            {enclosed, load.Options{NoQuotes: true}, []string{`"abc"`}},
		"returns as line ends":   {"1\ta\r2\tb\r", load.Options{}, []string{"a", "b"}},
		"an escaped backslash":   {"1\t\"a\\\\\"\n2\tb\n", load.Options{}, []string{`"a\"`, "b"}},
		"MySQL's return":         {"1\ta\r\\\nb\n2\tc\rd\n", load.Options{}, []string{"a\r\nb", "c\rd"}},
		"one column":             {"y,z\n\n\"q\"\n", load.Options{Columns: []string{"v"}, NoQuotes: true}, []string{"", `"q"`, "y,z"}},
		"an empty line, at last": {"v\nx\n\n", load.Options{HeaderLine: 1, Columns: []string{"v"}}, []string{"", "x"}},
	} {
		t.Run(name, func(t *testing.T) {
			db.exec(t, "CREATE OR REPLACE TABLE t (id INTEGER, v TEXT)")
			c.options.Escape = "backslash"
			if c.options.Columns == nil {
				c.options.Columns = []string{"id", "v"}
			}
			db.mustLoad(t, c.options, write(t, "t.txt", c.content))
			db.expect(t, "SELECT DISTINCT v FROM t ORDER BY v", c.want...)
		})
	}
	_, err := db.load(t, load.Options{Escape: "backslash", Columns: []string{"id", "v"}}, write(t, "t.txt", enclosed))
	expectFault(t, err, "column 2", "--quotes or --no-quotes")
	_, err = db.load(t, load.Options{Escape: "backslash"}, write(t, "t.txt", "v\n\"Smith, J\"\nplain\n"))
	expectFault(t, err, "--quotes or --no-quotes")

	db.exec(t, "DELETE FROM t")
	db.mustLoad(t, load.Options{Escape: "backslash"}, write(t, "t.txt", "v\n"+strings.Repeat("\n\nx\n\n", 400_000)))
	db.expect(t, "SELECT v, count(*) FROM t GROUP BY v ORDER BY v", "|1200000", "x|400000")
}

func TestSAPListWithoutAnX(t *testing.T) {
	db := open(t, "duckdb:", "CREATE TABLE t (id INTEGER, ok BOOLEAN)")
	expectNote(t, db.mustLoad(t, load.Options{}, write(t, "t.csv", "id;ok\n1; \n2; \n")), "as false")
	db.mustLoad(t, load.Options{}, write(t, "t.csv", "id;ok\n3; \n4;true\n"))
	db.mustLoad(t, load.Options{HeaderLine: 3, Columns: []string{"id", "ok"}}, write(t, "t.txt", "--------\n|ID |OK|\n|------|\n|005|X |\n|006|  |\n"))
	db.mustLoad(t, load.Options{}, write(t, "t.csv", "id, ok\n7, \n"))
	db.mustLoad(t, load.Options{Columns: []string{"ok", "id"}}, write(t, "t.csv", ",8,,\n"))
	db.expect(t, "FROM t ORDER BY id", "1|false", "2|false", "3|∅", "4|true", "5|true", "6|false", "7|∅", "8|∅")
}

func TestRowNumbersAreLeftOut(t *testing.T) {
	db := open(t, "duckdb:")
	for _, content := range []string{
		",name,qty\n0,a,5\n1,b,6\n", `"","name","qty"` + "\n\"1\",\"a\",5\n\"2\",\"b\",6\n", ";name;qty\n3;a;5\n1200;b;6\n",
		",name,qty\n4998,a,5\n4999,b,6\n", `"name" "qty"` + "\n\"1\" \"a\" 5\n\"2\" \"b\" 6\n", "\"name\"\t\"qty\"\n\"1\"\t\"a\"\t5\n\"2\"\t\"b\"\t6\n",
	} {
		for _, prepare := range []string{"DROP TABLE IF EXISTS t", "DELETE FROM t"} {
			db.exec(t, prepare)
			expectNote(t, db.mustLoad(t, load.Options{Create: true}, write(t, "t.csv", content)), "row numbers")
			db.expect(t, "FROM t", "a|5", "b|6")
		}
	}
	for _, rows := range []string{"2019,a,5\n2020,b,6\n", "007,a,5\n", strings.Repeat("1,a,5\n", 200) + "x,b,6\n"} {
		_, err := db.load(t, load.Options{}, write(t, "t.csv", ",name,qty\n"+rows))
		expectFault(t, err, "without a name")
	}
	sample := write(t, "t.csv", ",name,qty\n4120,a,5\n1733,b,6\n")
	expectNote(t, db.mustLoad(t, load.Options{}, sample), "row numbers")
	db.exec(t, "ALTER TABLE t ADD COLUMN id INTEGER")
	_, err := db.load(t, load.Options{}, sample)
	expectFault(t, err, "without a name")
	_, err = db.load(t, load.Options{}, write(t, "t.tsv", "\"name\"\t\"qty\"\n\"1\"\t\"7\"\t\n\"2\"\t\"8\"\t\n"))
	expectFault(t, err, "row names", "--columns")
	_, err = db.load(t, load.Options{Ignore: []string{"junk"}}, write(t, "t.csv", ",name,qty,junk\n500123,a,5,1\n700456,b,6,1\n"))
	expectFault(t, err, "without a name")
	_, err = db.load(t, load.Options{}, write(t, "t.csv", "\"id\",\"qty\"\n\"1\",2,50\n\"2\",3,75\n"))
	expectFault(t, err, "line 2", "number of fields")
	db.mustLoad(t, load.Options{}, write(t, "t.csv", "\"id\",\"name\"\n\"1\",\"x\",\n"))
	db.expect(t, "SELECT name FROM t WHERE id = 1", "x")
}

func TestGoTimes(t *testing.T) {
	db := open(t, "duckdb:", "SET GLOBAL TimeZone = 'UTC'")
	db.mustLoad(t, load.Options{Create: true}, column(t, ",", "2026-04-25 14:30:05 +0000 UTC|2026-04-25 16:30:05.5 +0200 CEST m=+0.000012|"+
		"2026-04-25 11:30:05 -0300 -03|2026-04-25 14:00:05 -0030 -0030"))
	db.expect(t, "SELECT v::TEXT FROM t ORDER BY id", "2026-04-25 14:30:05+00", "2026-04-25 14:30:05.5+00", "2026-04-25 14:30:05+00", "2026-04-25 14:30:05+00")
}

func TestValuesThatAreNotFinite(t *testing.T) {
	const rows = "id,f,d,ts,z\n1,1.5,25.04.2026,2026-04-25 14:30:05.5,2026-04-25 16:00+02\n2,-nan,infinity,-infinity,Infinity\n3,-inf,,,\n"
	typed := parquet(t, `FROM (VALUES (1, 1.5::DOUBLE, DATE '2026-04-25', TIMESTAMP '2026-04-25 14:30:05.5', TIMESTAMPTZ '2026-04-25 14:00:00Z'),
		(2, -('nan'::DOUBLE), 'infinity', '-infinity', 'infinity'), (3, '-inf', NULL, NULL, NULL)) v(id, f, d, ts, z)`)
	onBackEnds(t, func(t *testing.T, db database) {
		for _, path := range []string{write(t, "t.csv", rows), typed} {
			db.exec(t, "DROP TABLE IF EXISTS t", "CREATE TABLE t (id INTEGER PRIMARY KEY, f FLOAT8, d DATE, ts TIMESTAMP, z TIMESTAMPTZ)")
			db.mustLoad(t, load.Options{}, path)
			db.expect(t, "SELECT f, d::TEXT, ts::TEXT, z = '2026-04-25 14:00:00Z', z = 'infinity' FROM t ORDER BY id",
				"1.5|2026-04-25|2026-04-25 14:30:05.5|true|false", "NaN|infinity|-infinity|false|true", "-Inf|∅|∅|∅|∅")
		}
	})
	db := open(t, pgtest.SchemaDSN(t), "CREATE TABLE t (id INTEGER, v NUMERIC(5,2))")
	db.mustLoad(t, load.Options{}, column(t, ",", "1,5|-nan"))
	db.expect(t, "SELECT v FROM t ORDER BY id", "1.50", "NaN")
	_, err := db.load(t, load.Options{}, column(t, ",", "NaN|1.2345"))
	expectFault(t, err, "line 3", "--round")
	_, err = open(t, "duckdb:", "CREATE TABLE t (id INTEGER, v DECIMAL(5,2))").load(t, load.Options{}, column(t, ",", "NaN"))
	expectFault(t, err, "line 2", "--null")
}

func TestBytesOfOtherWriters(t *testing.T) {
	db := open(t, "duckdb:", "CREATE TABLE t (id INTEGER, v BLOB)")
	mysql := write(t, "t.txt", "1\t\xff\\0\xfe\n2\t\\\\x\x80\n")
	db.mustLoad(t, load.Options{Escape: "backslash", Columns: []string{"id", "v"}}, mysql)
	db.mustLoad(t, load.Options{}, write(t, "t.csv", "id,v\n3,\\xAA\\xBB\n4,\\xaabc\n5,C:\\xyz\n"))
	db.expect(t, "SELECT hex(v) FROM t ORDER BY id", "FF00FE", "5C7880", "AABB", "AABC", "433A5C78797A")

	_, err := db.load(t, load.Options{Escape: "backslash", Columns: []string{"id", "v"}, Encoding: "windows-1252"}, mysql)
	expectFault(t, err, "line 1", "--encoding would change")
	for _, duckDBs := range []string{`\xAAbc`, `a\x00b`, `\x0012\x00`} {
		_, err := db.load(t, load.Options{}, column(t, ",", duckDBs))
		expectFault(t, err, "line 2", "hex(value)")
	}
	_, err = db.load(t, load.Options{}, column(t, "\t", `\\x6162`))
	expectFault(t, err, "line 2", "--escape backslash")
}

func TestTimesOfOtherWriters(t *testing.T) {
	onBackEnds(t, func(t *testing.T, db database) {
		db.exec(t, "CREATE TABLE t (id INTEGER, v TIMESTAMPTZ)")
		const times = "2026-04-25T14:30+02:00[Europe/Berlin]|2026-04-25T12:30Z[UTC]|" +
			"Sat Apr 25 12:30:00 UTC 2026|Sat Apr 25 2026 14:30:00 GMT+0200 (Central European Summer Time)|2026-04-25-12.30.00.000000000000"
		db.mustLoad(t, load.Options{}, column(t, ";", times))
		picoseconds := column(t, ";", "2026-04-25-12.30.00.000000000001")
		_, err := db.load(t, load.Options{}, picoseconds)
		expectFault(t, err, "line 2", "--round")
		db.mustLoad(t, load.Options{Round: true}, picoseconds)
		db.mustLoad(t, load.Options{}, column(t, ";", "  .  .    "))
		db.expect(t, "SELECT count(*), count(v), count(*) FILTER (WHERE v = '2026-04-25 12:30:00Z') FROM t", "7|6|6")
		db.mustLoad(t, load.Options{}, column(t, ";", "1890-01-01 00:53:28+00:53:28|1889-12-31 23:36:32-00:23:28"))
		db.expect(t, "SELECT count(*) FROM t WHERE v = '1890-01-01 00:00:00Z'", "2")
		_, err = db.load(t, load.Options{}, column(t, ";", "Sat Apr 25 12:30:00 CST 2026"))
		expectFault(t, err, "line 2")
	})
}

func TestAnIntervalNeedsItsUnit(t *testing.T) {
	onBackEnds(t, func(t *testing.T, db database) {
		db.exec(t, "CREATE TABLE t (id INTEGER, v INTERVAL)")
		_, err := db.load(t, load.Options{}, write(t, "t.jsonl", `{"id":1,"v":1500}`))
		expectFault(t, err, "column v", "no unit")
		db.mustLoad(t, load.Options{}, column(t, ",", "90 seconds|0|00:01:30"))
		db.expect(t, "SELECT v::TEXT FROM t ORDER BY id", "00:01:30", "00:00:00", "00:01:30")
	})
}

func TestExportsThatCouldBeMisread(t *testing.T) {
	for name, c := range map[string]struct {
		options load.Options
		content string
		want    []string
	}{
		"bare quotes":         {load.Options{}, "id\ts\n1\t\"Heat\"\n2\tsay \"hi\"\n", []string{"--no-quotes"}},
		"bare quotes escaped": {load.Options{Escape: "backslash"}, "id|s\n1|\"Heat\"\n2|say \"hi\"\n", []string{"--no-quotes"}},
		"header and columns":  {load.Options{Columns: []string{"car", "mpg"}}, "\"\",\"mpg\"\n\"Mazda\",21\n", []string{"line 1", "--header-line 1"}},
		"row names":           {load.Options{}, "\"\",\"mpg\"\n\"Mazda\",21\n", []string{"line 2", "--header-line 1 and --columns"}},
		"R's escape":          {load.Options{}, "\"a\"\t\"n\"\n\"1\"\t\"x\"\t1\n\"2\"\t\"say \\\"hi\\\"\"\t2\n", []string{"line 3", "--escape backslash"}},
		"subtotals":           {load.Options{}, "m,v\nA1,10\nA2,2\nSubtotal,12\nB1,1\nB2,2\nSubtotal,3\nTotal,15\n", []string{"line 8", "totals"}},
		"a name like totals":  {load.Options{}, "m,v\nTotal Energies,5\nShell,2\nBP,4\nTotal,11\n", []string{"line 5", "totals"}},
		"SAP's subtotals":     {load.Options{}, "m;v\nA1;10\nA2;2\n*;12\nB1;1\nB2;2\n*;3\n**;15\n", []string{"line 8", "totals"}},
		"count of rows":       {load.Options{}, "s\nplain\n(1 row)\n", []string{"line 3", "counts the rows"}},
		"trailing minus":      {load.Options{}, "m\tv\n1\t1.234-\n2\t12.500\n", []string{"line 2", "--decimal-separator"}},
		"dotted dates":        {load.Options{}, "d\tv\n25.04.2026\t12.500\n", []string{"line 2", "--decimal-separator"}},
		"Python's NaN":        {load.Options{}, `{"id": 1, "f": NaN}`, []string{"line 1", "JSON has no NaN"}},
		"Python's infinity":   {load.Options{}, `{"id": 1, "f": [-Infinity]}`, []string{"line 1", "JSON has no NaN"}},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.Create = true
			_, err := open(t, "duckdb:").load(t, c.options, write(t, "t.txt", c.content))
			expectFault(t, err, c.want...)
		})
	}
}

func TestAnEndOfFileMarkIsNoRow(t *testing.T) {
	db := open(t, "duckdb:")
	db.mustLoad(t, load.Options{Create: true}, write(t, "t.csv", "id,v\r\n1,a\r\n\x1a"))
	db.expect(t, "SELECT * FROM t", "1|a")
}

func TestCreatedColumnsKeepNaNAndInfinity(t *testing.T) {
	onBackEnds(t, func(t *testing.T, db database) {
		const content = "f,day,word,long,nan_day\n-nan,infinity,NaN,inf,infinity\n1.5,2026-04-25,inf,1234567890123456789,NaN\n2,-infinity,,1,2026-04-25\n"
		var types []string
		for _, c := range db.mustLoad(t, load.Options{Create: true}, write(t, "t.csv", content)).Created {
			types = append(types, strings.Replace(c.Type, "VARCHAR", "TEXT", 1))
		}
		if got := strings.Join(types, ", "); got != "DOUBLE PRECISION, DATE, TEXT, TEXT, TEXT" {
			t.Errorf("the types are %s", got)
		}
		db.expect(t, "SELECT f, day::TEXT FROM t ORDER BY day", "2|-infinity", "1.5|2026-04-25", "NaN|infinity")
	})
}

func TestCreateKeepsAsTextWhatOnlyLooksTyped(t *testing.T) {
	for _, values := range []string{
		"2026-04-25 09:00:00-12:30:00", "2026-04-25 09:00-11:00", "2026-04-25 09:00:00-17:30", "2026-04-25 12:30:00+02:00 (confirmed)",
		"2026-04-25 12:30:00Z[ERROR]", "1152921504606847000|NaN",
	} {
		db := open(t, "duckdb:")
		db.mustLoad(t, load.Options{Create: true}, column(t, ",", values))
		db.expect(t, "SELECT v, typeof(v) FROM t WHERE v <> 'NaN'", strings.TrimSuffix(values, "|NaN")+"|VARCHAR")
	}
}
