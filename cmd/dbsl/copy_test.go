package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

// betweenBackEnds runs a test for each pair, with the statements run in the source.
func betweenBackEnds(t *testing.T, statements string, test func(t *testing.T, from string)) {
	for name, dsn := range map[string]func(*testing.T) string{
		"from duckdb":   func(t *testing.T) string { return "duckdb:" + filepath.Join(t.TempDir(), "from.duckdb") },
		"from postgres": func(t *testing.T) string { return pgtest.SchemaDSN(t) },
	} {
		t.Run(name, func(t *testing.T) {
			from := dsn(t)
			call(t, exitOK, "", "sql", "--db", from, statements)
			onBackEnds(t, func(t *testing.T) { test(t, from) })
		})
	}
}

func TestCopyKeepsTypesAndValues(t *testing.T) {
	const source = `CREATE TYPE mood AS ENUM ('ok');
		CREATE TABLE t (id INTEGER, s SMALLINT, d DECIMAL(20,3), r REAL, f FLOAT8, b BOOLEAN, day DATE, ts TIMESTAMP, tz TIMESTAMPTZ,
			clock TIME, span INTERVAL, u UUID, bin BYTEA, j JSON, list INTEGER[], "Odd name" VARCHAR(9), m mood);
		INSERT INTO t VALUES (1, 2, 12345678901234567.891, 0.5, 0.1, true, '2026-04-25', '2026-04-25 14:30:05.123456', '2026-04-25 14:30:05+02',
			'14:30:05', '3 days', '00112233-4455-6677-8899-aabbccddeeff', 'ab', '{"n":12345678901234567890}', ARRAY[1, NULL], '', 'ok');
		INSERT INTO t (id, day) VALUES (2, 'infinity')`
	const values = `SELECT id, s, d, r, f, b, CAST(day AS TEXT) AS day, ts, tz, clock, CAST(span AS TEXT) AS span, u, bin,
		CAST(j AS TEXT) AS j, list[1] AS head, list[2] AS tail, "Odd name", m FROM t ORDER BY id`
	betweenBackEnds(t, source, func(t *testing.T, from string) {
		call(t, exitOK, "", "copy", "--from", from, "--table", "t", "--create", "--dry-run")
		expect(t, call(t, exitFailure, "", "copy", "--from", from, "--table", "t"), "nothing was loaded.*--create")
		expect(t, call(t, exitOK, "", "copy", "--from", from, "--table", "t", "--create", "--key", "id"),
			`id INT(EGER|4)$`, `s (SMALLINT|INT2)$`, `d DECIMAL\(20,3\)$`, `r (REAL|FLOAT4?)$`, `span INTERVAL$`, `u UUID$`, `j JSON$`,
			`list INT(EGER|4)\[\]$`, `tz TIMESTAMP(TZ| WITH TIME ZONE)$`, `^rows written +2$`)
		equal(t, query(t, values), call(t, exitOK, "", "sql", "--db", from, values))
	})
}

func TestCopyOfTypesThatOneServerLacks(t *testing.T) {
	postgres := pgtest.SchemaDSN(t)
	onBackEnds(t, func(t *testing.T) {
		const fromDuckDB = `SELECT {'e': 'x'::ENUM('x')} AS s, MAP {'k': 1} AS m, 1e30::HUGEINT AS h, [[7]] AS l, NULL AS n, 200::UTINYINT AS u`
		call(t, exitOK, "", "copy", "--from", "duckdb:", "--table", "a", "--create", fromDuckDB)
		equal(t, query(t, "SELECT h / 1e30 > 0.99 AS h, l[1][1] AS l, n, u FROM a"), "h,l,n,u\ntrue,7,,200\n")
		const fromPostgres = `SELECT 1.25 AS n, 1e40::numeric(50,2) AS wide, ARRAY[1.5]::numeric(3,1)[] AS list, '10.0.0.1/8'::inet AS ip,
			'ab'::char(3) AS c, '{"a": 1}'::jsonb AS j, B'101' AS bits, int4range(1, 3) AS r`
		call(t, exitOK, "", "copy", "--from", postgres, "--table", "b", "--create", fromPostgres)
		expect(t, query(t, "SELECT n, wide, list[1], ip, c, bits, r FROM b"), `^1.250*,10{40}(.00)?,1.50*,10.0.0.1/8,(ab|"?ab "?),101,"\[1,3\)"$`)
	})
}

func TestCopyNeverChangesItsSource(t *testing.T) {
	betweenBackEnds(t, "CREATE TABLE s (n INTEGER); INSERT INTO s VALUES (1)", func(t *testing.T, from string) {
		expect(t, call(t, exitFailure, "", "copy", "--from", from, "--table", "t", "--create", "--dry-run", "DELETE FROM s RETURNING *"), "read-only")
		expect(t, call(t, exitFailure, "", "copy", "--from", from, "--table", "t", "--create", "COMMIT; DELETE FROM s RETURNING *"), "one statement")
		call(t, exitOK, "", "copy", "--from", from, "--table", "t", "--create", "SELECT ';' AS s FROM s; -- all")
		equal(t, call(t, exitOK, "", "sql", "--db", from, "SELECT * FROM s"), "n\n1\n")
	})
}

func TestCopyKeepsTypesThatPgxCannotName(t *testing.T) {
	dsn := pgtest.SchemaDSN(t)
	t.Setenv(envDatabase, dsn)
	expect(t, call(t, exitOK, "", "copy", "--from", dsn, "--table", "t", "--create", "SELECT 1234.5::money AS m, '14:30+02'::timetz AS c"), `m MONEY$`, `c TIMETZ$`)
	equal(t, query(t, "SELECT m::numeric, c FROM t"), "m,c\n1234.50,14:30:00+02\n")
	for _, finer := range []string{"1.555", "'1.555'"} {
		expect(t, call(t, exitInput, "", "copy", "--from", "duckdb:", "--table", "t", "SELECT "+finer+" AS m"), "row 1, column m")
	}
	useFile(t)
	expect(t, call(t, exitOK, "", "copy", "--from", dsn, "--table", "t", "--create"), `m DECIMAL\(19,2\)$`, `c TIME WITH TIME ZONE$`)
	equal(t, query(t, "SELECT m, c FROM t"), "m,c\n1234.50,14:30:00+02\n")
}

func TestCopyAsAFeed(t *testing.T) {
	const source = `CREATE TABLE s (n INTEGER, sku TEXT, qty DECIMAL(4,1));
		INSERT INTO s VALUES (1, 'a', 1), (2, 'b', 2.5), (3, 'c', -3), (4, 'e,', 5)`
	betweenBackEnds(t, source, func(t *testing.T, from string) {
		query(t, products)
		rejects := fileWith(t, "bad.csv", "")
		args := []string{"copy", "--from", from, "--table", "p", "--modify", "--key", "sku", "--only-changed", "--delete-missing", "--ignore", "n"}
		expect(t, call(t, exitInput, "", append(args, "s")...), "row 2, column qty")
		args = append(args, "SELECT * FROM s ORDER BY n", "--rejects", rejects, "--reject-limit")
		expect(t, call(t, exitInput, "", append(args, "1")...), "row 3.*--reject-limit 1")
		equal(t, stock(t), storedProducts)
		equal(t, counts(t, "", append(args, "2")...), "read 4, written 1, inserted 1, updated 0, unchanged 1, deleted 1, rejected 2")
		equal(t, stock(t), "sku,qty\na,1\nb,2\nc,3\n\"e,\",5\n")
		expect(t, contentOf(t, rejects), `\An,sku,qty\n2,b,2.5\n3,c,-3(.0)?\n\z`)
		expect(t, contentOf(t, rejects+causesSuffix), `\A.*row 2, column qty.*\n.*row 3.*\n\z`)
	})
}

func TestCopyFromAFailingQueryWritesNothing(t *testing.T) {
	betweenBackEnds(t, "CREATE TABLE other (id INTEGER)", func(t *testing.T, from string) {
		const failing = "SELECT CAST(CASE WHEN i < 9000 THEN '1' ELSE 'x' || i END AS INTEGER) AS n FROM generate_series(1, 9000) AS g(i)"
		expect(t, call(t, exitFailure, "", "copy", "--from", from, "--table", "t", "--create", "--reject-limit", "5", failing), "x9000")
		expect(t, call(t, exitFailure, "", "sql", "SELECT * FROM t"), "does not exist")
	})
}

func TestCopyWithinADatabase(t *testing.T) {
	onBackEnds(t, func(t *testing.T) {
		query(t, products)
		call(t, exitOK, "", "copy", "--from", os.Getenv(envDatabase), "--table", "q", "--create", "p")
		call(t, exitOK, "", "copy", "--from", os.Getenv(envDatabase), "--table", "none", "--create", "SELECT * FROM p WHERE id < 0")
		equal(t, query(t, "SELECT sku, qty FROM q UNION ALL SELECT sku, qty FROM none ORDER BY sku"), storedProducts)
	})
	expect(t, call(t, exitConnection, "", "copy", "--from", "duckdb:"+filepath.Join(t.TempDir(), "typo"), "--table", "t"), "--from")
}

func TestKeptIDsInAFeed(t *testing.T) {
	t.Setenv(envDatabase, pgtest.SchemaDSN(t))
	query(t, "CREATE TABLE t (id INTEGER GENERATED ALWAYS AS IDENTITY PRIMARY KEY, sku TEXT UNIQUE, qty INTEGER CHECK (qty > 0))")
	flags := []string{"--table", "t", "--keep-ids", "--modify", "--only-changed", "--delete-missing", "--reject-limit", "2"}
	expect(t, counts(t, "id,sku,qty\n5,a,1\n6,b,0\n7,c,?\n8,d,1\n", append([]string{"load"}, flags...)...), "inserted 2,.*rejected 2")
	const rows = "FROM (VALUES (5, 'a', 2), (20, 'e', 1)) v(id, sku, qty)"
	expect(t, counts(t, "", append([]string{"copy", "--from", "duckdb:", rows}, flags...)...), "inserted 1, updated 1,.*deleted 1")
	equal(t, query(t, "INSERT INTO t (sku) VALUES ('f') RETURNING id"), "id\n21\n")
}

func TestCopyReadsTextExactly(t *testing.T) {
	onBackEnds(t, func(t *testing.T) {
		copyText := func(t *testing.T, code int, sqlType, text string) string {
			query(t, "DROP TABLE IF EXISTS t; CREATE TABLE t (v "+sqlType+")")
			return call(t, code, "", "copy", "--from", "duckdb:", "--table", "t", "SELECT '"+text+"' AS v")
		}
		for _, c := range [][3]string{
			{"INTEGER", " +12.0 ", "12"},
			{"DECIMAL(4,2)", "1.5", "1.50"},
			{"REAL", "0.1", "0.1"},
			{"REAL", "-inf", "-Infinity"},
			{"DATE", "20260425", "2026-04-25"},
			{"DATE", "infinity", "infinity"},
			{"TIME", "14:30", "14:30:00"},
			{"TIME", "24:00:00", "24:00:00"},
			{"TIMESTAMPTZ", "2026-04-25T14:30+0200", "2026-04-25 12:30:00+00"},
			{"TIMESTAMP", "2026-4-5 9:30 UTC", "2026-04-05 09:30:00"},
			{"INTEGER", "-.0", "0"},
			{"INTEGER", "-70", "-70"},
			{"FLOAT8", "-1.5e3", "-1500"},
			{"BOOLEAN", "true", "true"},
		} {
			t.Run(c[0]+" takes "+c[1], func(t *testing.T) {
				depth.Sample(t, 3)
				copyText(t, exitOK, c[0], c[1])
				equal(t, query(t, "SELECT v FROM t"), "v\n"+c[2]+"\n")
			})
		}
		for _, c := range [][2]string{
			{"INTEGER", "1.5"},
			{"INTEGER", "1_0.5"},
			{"INTEGER", ""},
			{"INTEGER", "+-5"},
			{"FLOAT8", "9007199254740993"},
			{"TIMESTAMP", "2026-04-25T14:30+02:00"},
			{"DECIMAL(4,2)", "1.005"},
			{"REAL", "0.123456789012"},
			{"DATE", "03/04/2026"},
			{"DATE", "now"},
			{"DATE", "2026-04-25 14:30"},
			{"TIME", "14:30:05+02"},
			{"TIME", "14:30:05.0000000001"},
			{"TIMESTAMP", "2026-04-25 14:30:05.1234567"},
			{"INTEGER[]", "[1.5]"},
		} {
			t.Run(c[0]+" refuses "+c[1], func(t *testing.T) {
				depth.Sample(t, 3)
				expect(t, copyText(t, exitInput, c[0], c[1]), "row 1, column v")
			})
		}
	})
}

func TestRejectedRowsOfACopyLoadAgain(t *testing.T) {
	const source = `CREATE TABLE s (id INTEGER, n FLOAT8[], words TEXT[], blobs BYTEA[], bin BYTEA, word BYTEA);
		INSERT INTO s VALUES (1, ARRAY['NaN'::FLOAT8, NULL, 1.5], ARRAY['O''Hara, "a\b"', 'NULL', '[', NULL], ARRAY['\x00'::BYTEA || '\xFF'::BYTEA, ''], '\xFF', 'ab')`
	const table = "(id INTEGER CHECK (id > %d), n FLOAT8[], words TEXT[], blobs BYTEA[], bin BYTEA, word TEXT)"
	betweenBackEnds(t, source, func(t *testing.T, from string) {
		query(t, "CREATE TABLE strict "+fmt.Sprintf(table, 1)+"; CREATE TABLE copied "+fmt.Sprintf(table, 0)+"; CREATE TABLE loaded "+fmt.Sprintf(table, 0))
		rejects := fileWith(t, "bad.csv", "")
		call(t, exitOK, "", "copy", "--from", from, "--table", "copied", "s")
		call(t, exitOK, "", "copy", "--from", from, "--table", "strict", "--reject-limit", "1", "--rejects", rejects, "s")
		call(t, exitOK, "", "load", "--table", "loaded", rejects)
		equal(t, query(t, "SELECT * FROM loaded"), query(t, "SELECT * FROM copied"))
	})
}

func TestCopyFromPostgresKeepsNamesAndChecksText(t *testing.T) {
	dsn := pgtest.SchemaDSN(t)
	t.Setenv(envDatabase, dsn)
	args := []string{"copy", "--from", dsn, "--table", "t"}
	call(t, exitOK, "", append(args, "--create", "--type", "n=NUMERIC(4,2)[]", `SELECT ARRAY['1.5'] AS n, '14:30'::time AS "takenAt"`)...)
	equal(t, query(t, "SELECT * FROM t"), "n,takenAt\n{1.50},14:30:00\n")
	expect(t, call(t, exitInput, "", append(args, "SELECT ARRAY['1.005'] AS n")...), "row 1, column n")
	expect(t, call(t, exitInput, "", append(args, `SELECT '14:30+02'::timetz AS "takenAt"`)...), "row 1, column takenAt")
	expect(t, call(t, exitInput, "", append(args, "SELECT 1 AS other")...), "AS renames")
}

// Plain types go as vectors, unless a late value needs a look. The query's order is kept either way.
func TestCopyOfManyPlainRows(t *testing.T) {
	depth.OnlyDeep(t)
	onBackEnds(t, func(t *testing.T) {
		for _, last := range []string{"2026-04-25", "infinity"} {
			query(t, "DROP TABLE IF EXISTS t; CREATE TABLE t (k BIGINT PRIMARY KEY, n DECIMAL(12,2), s TEXT, day DATE, z TIMESTAMPTZ)")
			rows := `SELECT CASE WHEN i % 2 = 0 THEN 'row ' || i END AS s, (i % 1000)::SMALLINT AS k, i::INTEGER AS n, 'unused' AS other,
				(CASE WHEN i = 149999 THEN '` + last + `' END)::DATE AS day, TIMESTAMPTZ '2026-04-25 14:30:05+02' AS z
				FROM range(150000) r(i) ORDER BY i; -- the last row of a key wins`
			expect(t, counts(t, "", "copy", "--from", "duckdb:", "--table", "t", "--modify", "--ignore", "other", rows), "read 150000, written 150000, inserted 1000")
			equal(t, query(t, "SELECT k, n, s, CAST(day AS TEXT) AS day, z FROM t WHERE k > 997 ORDER BY k"),
				"k,n,s,day,z\n998,149998.00,row 149998,,2026-04-25 12:30:05+00\n999,149999.00,,"+last+",2026-04-25 12:30:05+00\n")
		}
		expect(t, call(t, exitInput, "", "copy", "--from", "duckdb:", "--table", "t", "FROM (VALUES (-1), (NULL)) v(k)"), "row 2, column k")
		expect(t, counts(t, "", "copy", "--from", "duckdb:", "--table", "t", "SELECT -i AS k FROM range(1, 9) r(i) LIMIT 3"), "written 3")
		expect(t, counts(t, "", "copy", "--from", "duckdb:", "--table", "d", "--create", "DESCRIBE SELECT 1"), "written 1")
	})
}

func TestDuckDBIsNotLeftToReadAPipe(t *testing.T) {
	useFile(t)
	reader, writer, err := os.Pipe()
	must(t, err)
	defer func() { must(t, errors.Join(reader.Close(), writer.Close())) }()
	pipe := fmt.Sprintf("'/dev/fd/%d'", reader.Fd())
	expect(t, call(t, exitFailure, "", "sql", "CREATE TABLE t AS FROM read_csv(["+pipe+"])"), "is a pipe")
	expect(t, call(t, exitFailure, "", "sql", "COPY t FROM "+pipe), "is a pipe")
	expect(t, call(t, exitFailure, "", "copy", "--from", "duckdb:", "--table", "t", "--create", "FROM read_csv("+pipe+")"), "is a pipe")
	call(t, exitOK, "", "sql", "SELECT 1 AS read_at WHERE 'a' IS DISTINCT FROM "+pipe)
}

func TestDuckDBCopiesATableOfAnotherFileItself(t *testing.T) {
	useFile(t)
	from := "duckdb:" + filepath.Join(t.TempDir(), "it's.duckdb")
	call(t, exitOK, "", "sql", "--db", from, `CREATE TABLE p (k INTEGER, n DECIMAL(9,3), day DATE, doc JSON, tags VARCHAR[]);
		INSERT INTO p VALUES (1, 1.5, 'infinity', 'null', ['a,b', NULL]), (1, 1.005, NULL, NULL, []); CREATE VIEW v AS FROM p`)
	copyTo := func(table string, code int, rest ...string) string {
		return call(t, code, "", append([]string{"copy", "--from", from, "--table", table}, rest...)...)
	}
	if runtime.GOMAXPROCS(0) > 1 {
		expect(t, copyTo("p", exitOK, "--create"), "attach")
	} else {
		copyTo("p", exitOK, "--create")
	}
	copyTo("viewed", exitOK, "--create", "v")
	equal(t, query(t, "FROM p"), query(t, "FROM viewed"))

	query(t, "CREATE TABLE keyed (k BIGINT PRIMARY KEY, n DECIMAL(9,3)); CREATE TABLE narrow (k BIGINT, n DECIMAL(9,2))")
	ignore := []string{"--ignore", "day", "--ignore", "doc", "--ignore", "tags", "p"}
	expect(t, copyTo("keyed", exitInput, ignore...), "row 2")
	expect(t, copyTo("narrow", exitInput, ignore...), "row 2, column n")
	copyTo("keyed", exitOK, append(ignore, "--reject-limit", "1")...)
	equal(t, query(t, "FROM keyed UNION ALL FROM narrow"), "k,n\n1,1.500\n")
}

func TestCopyComputesAGeneratedColumnInItsOwnDatabase(t *testing.T) {
	useFile(t)
	from := "duckdb:" + filepath.Join(t.TempDir(), "source.duckdb")
	call(t, exitOK, "", "sql", "--db", from, `CREATE MACRO gross(net) AS net + 1;
		CREATE TABLE p (net INTEGER, total INTEGER AS (gross(net))); INSERT INTO p VALUES (1)`)
	query(t, "CREATE MACRO gross(net) AS net + 100")
	call(t, exitOK, "", "copy", "--from", from, "--table", "p", "--create")
	equal(t, query(t, "FROM p"), "net,total\n1,2\n")
}
