package main

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/script"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

// envAsCommand makes the test binary be the command.
const envAsCommand = "DBSL_TEST_AS_COMMAND"

const example = "../../examples/items.csv"

func TestMain(m *testing.M) {
	if os.Getenv(envAsCommand) != "" {
		main()
	}
	os.Exit(pgtest.Main(m))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// call runs a command line that must end with a code, and returns standard output or, after a failure, standard error.
func call(t *testing.T, code int, stdin string, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if got := run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr); got != code {
		t.Fatalf("%q: exit code %d, want %d\n%s", args, got, code, stderr.String())
	}
	if code != exitOK {
		return stderr.String()
	}
	return stdout.String()
}

func expect(t *testing.T, output string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(output) {
			t.Errorf("no match for %s in:\n%s", pattern, output)
		}
	}
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func useFile(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "test.duckdb")
	t.Setenv(envDatabase, "duckdb:"+path)
	return path
}

func onBackEnds(t *testing.T, test func(*testing.T)) {
	t.Run("duckdb", func(t *testing.T) { useFile(t); test(t) })
	t.Run("postgres", func(t *testing.T) { t.Setenv(envDatabase, pgtest.SchemaDSN(t)); test(t) })
}

func TestLoadExample(t *testing.T) {
	onBackEnds(t, func(t *testing.T) {
		list := filepath.Join(t.TempDir(), "skipped")
		expect(t, call(t, exitOK, "", "load", "--create", "--key", "id", "--accept-duplicates", "--skipped", list, example),
			`^table +items \(created\)`, `^rows read +8$`, `^rows written +6$`, `^rows skipped +2$`, `^route +\w`, `^degree +\w`, `^spilled +0 `, `rows/s`)
		skipped, err := os.ReadFile(list)
		must(t, err)
		expect(t, string(skipped), `\A.*items.csv:5:2,Washer.*\n.*items.csv:8:3,Wing.*\n\z`)

		var summary jsonSummary
		must(t, json.Unmarshal([]byte(call(t, exitOK, "id,price\n2,9.99\n", "load", "--table", "items", "--modify", "--json")), &summary))
		if summary.RowsRead != 1 || summary.RowsWritten != 1 || summary.Created {
			t.Errorf("summary: %+v", summary)
		}
		equal(t, call(t, exitOK, "", "sql", "SELECT name, price FROM items WHERE id = 2"), "name,price\n\"Washer, steel\",9.99\n")
	})
}

func TestDryRunShowsTheNewColumns(t *testing.T) {
	useFile(t)
	args := []string{"load", "--create", "--dry-run", "--type", "id=SMALLINT", example}
	expect(t, call(t, exitOK, "", args...), `^table +items \(dry run`, `^column +id SMALLINT$`, `^column +price DECIMAL\(18,2\) \(a point separates decimals`)
	expect(t, call(t, exitOK, "", append(args, "--json")...), `"columns":\[\{"name":"id","type":"SMALLINT","reading":""\}`, `"dry_run":true`)
	equal(t, call(t, exitOK, "", "sql", "SHOW TABLES"), "name\n")
}

func TestSettingsReachTheLoad(t *testing.T) {
	expect(t, call(t, exitOK, "", "load", "--db", "duckdb:?LOBFileThreshold=1", "--create", example), `^spilled +[1-9]`)
}

func TestSQLOutputLoadsBack(t *testing.T) {
	const rows = `id,n,f,s,b,u,d,c,at,j,ok
1,12345678901234567890.10,0.1,"",\x00ff,00112233-4455-6677-8899-aabbccddeeff,2026-01-02,03:04:05.5,2026-01-02 03:04:05,[12345678901234567890.10],true
2,0.00,,,\x,,,,,,
3,-0.05,1e+30," a,""b""
",,,,,,,false
`
	onBackEnds(t, func(t *testing.T) {
		equal(t, call(t, exitOK, `CREATE TABLE t (id INTEGER, n DECIMAL(30,2), f REAL, s TEXT, b BYTEA, u UUID, d DATE, c TIME,
			"at" TIMESTAMP, j JSON, ok BOOLEAN); -- a comment; with a semicolon`, "sql"), "")
		call(t, exitOK, rows, "load", "--table", "t", "-")
		equal(t, call(t, exitOK, "", "sql", "SELECT * FROM t ORDER BY id"), rows)
	})
}

func TestRowsOfNullsLoadBack(t *testing.T) {
	const query = "SELECT s FROM t ORDER BY s NULLS LAST"
	onBackEnds(t, func(t *testing.T) {
		call(t, exitOK, "", "sql", "CREATE TABLE t (s TEXT); INSERT INTO t VALUES ('NULL'), (NULL)")
		var stderr strings.Builder
		run(t.Context(), []string{"sql", query}, strings.NewReader(""), io.Discard, &stderr)
		expect(t, stderr.String(), `nothing but NULLs \(1\).*--null`)

		call(t, exitOK, call(t, exitOK, "", "sql", "--null", "NULL", query), "load", "--table", "t", "--null", "NULL", "-")
		equal(t, call(t, exitOK, "", "sql", "--null", "NULL", query), "s\n\"NULL\"\n\"NULL\"\nNULL\nNULL\n")
	})
}

func TestSQLPrintsYearsBC(t *testing.T) {
	t.Setenv(envDatabase, pgtest.SchemaDSN(t))
	equal(t, call(t, exitOK, "", "sql", "SELECT DATE '0044-03-15 BC' AS d, TIMESTAMPTZ '0001-01-02 03:04:05+00 BC' AS z"),
		"d,z\n0044-03-15 BC,0001-01-02 03:04:05+00 BC\n")
}

func TestYearsBCLoadBack(t *testing.T) {
	const rows = "n,d,ts,z\n1,0044-03-15 BC,0044-03-15 (BC) 01:02:03.5,0001-01-01 00:30:00+02 BC\n2,2026-06-07,2026-06-07 08:09:10,2026-01-02 03:04:05+00\n"
	const years = "SELECT extract(year FROM d) < -42 AS bc, extract(year FROM ts) > 0 AS ad, extract(day FROM d) AS dd FROM t ORDER BY n"
	onBackEnds(t, func(t *testing.T) {
		query(t, "CREATE TABLE t (n INTEGER, d DATE, ts TIMESTAMP, z TIMESTAMPTZ)")
		call(t, exitOK, rows, "load", "--table", "t", "-")
		equal(t, query(t, years), "bc,ad,dd\ntrue,false,15\nfalse,true,7\n")
		printed := query(t, "SELECT * FROM t ORDER BY n")
		expect(t, printed, `0002-12-31 (\(BC\) )?22:30:00\+00`)
		query(t, "DELETE FROM t")
		call(t, exitOK, printed, "load", "--table", "t", "-")
		equal(t, query(t, "SELECT * FROM t ORDER BY n"), printed)
		expect(t, call(t, exitInput, "d\n0044-03-15 10:00 BC\n", "load", "--table", "t", "-"), "time of day")
		expect(t, call(t, exitInput, "z\n0044-03-15 10:00:00 BC\n", "load", "--table", "t", "--time-zone", "UTC", "-"), "--time-zone")
		expect(t, call(t, exitInput, "d\n20266-04-25\n", "load", "--table", "t", "-"), "not a valid date")
	})
}

func TestSQLSpellsAsDuckDBDoes(t *testing.T) {
	const values = `unnest(['2026-01-02 03:04:05.120Z', '1969-12-31 23:59:59.999999Z', '0001-01-01 00:00:00Z', '0044-03-15 (BC) 01:02:03.4Z', '12345-01-01 00:00:00Z',
		'infinity', '-infinity', NULL]::TIMESTAMPTZ[]) AS z, -32768::INTEGER AS n, true AS b, 'ffeeddcc-bbaa-9988-7766-554433221100'::UUID AS u`
	for _, zone := range []string{"UTC", "Asia/Kolkata"} {
		printed := func(list string) string {
			return call(t, exitOK, "", "sql", "--db", "duckdb:", "SET TimeZone = '"+zone+"'; SELECT "+list+" FROM (SELECT "+values+")")
		}
		equal(t, printed("*"), printed("COLUMNS(*)::VARCHAR"))
	}
}

func TestSQLSpellsValuesAlike(t *testing.T) {
	onBackEnds(t, func(t *testing.T) {
		equal(t, call(t, exitOK, "", "sql", `SELECT 0.5::DECIMAL(2,2) AS "a,b", 2::FLOAT8 AS f, 'NaN'::FLOAT8 AS n, 'infinity'::DATE AS d,
			' x' AS s, TIMESTAMP '2026-01-02 03:04:05.10' AS ts, NULL AS z`), "\"a,b\",f,n,d,s,ts,z\n0.50,2,NaN,infinity,\" x\",2026-01-02 03:04:05.1,\n")
		call(t, exitOK, "", "sql", "CREATE TABLE t (s TEXT); WITH v AS (SELECT 'x' AS s) INSERT INTO t SELECT s FROM v")
		equal(t, call(t, exitOK, "", "sql", "SELECT s FROM t; SELECT s FROM t WHERE false"), "s\nx\ns\n")
		expect(t, call(t, exitFailure, "", "sql", "SELECT s::INTEGER FROM t"), `'x'|"x"`)
		expect(t, call(t, exitFailure, "", "sql", "SELECT (CASE WHEN i < 300000 THEN '1' ELSE 'x' END)::INTEGER FROM generate_series(1, 300000) AS g (i)"), `'x'|"x"`)
	})
}

func TestSQLRefusesInvalidUTF16(t *testing.T) {
	expect(t, call(t, exitFailure, "\xff\xfe'\x00\x00\xdc'\x00", "sql", "--db", "duckdb:"), "not valid utf-16le")
}

func TestSQLStatements(t *testing.T) {
	onBackEnds(t, func(t *testing.T) {
		equal(t, call(t, exitOK, "", "sql", "--format", "table", `BEGIN; CREATE TABLE t (n INTEGER, s TEXT);
			INSERT INTO t VALUES (1, '日本;'), (20, NULL); COMMIT; INSERT INTO t VALUES (3, 'a'||chr(27)) RETURNING s, n, n;
			SELECT s, n FROM t WHERE n <> 3 ORDER BY n DESC; SELECT n FROM t WHERE false`), `OK
OK
2 rows affected
OK
 s     │ n │ n
───────┼───┼───
 a\x1b │ 3 │ 3
(1 row)
 s     │  n
───────┼────
 NULL  │ 20
 日本; │  1
(2 rows)
 n
───
(0 rows)
`)
		expect(t, call(t, exitFailure, "", "sql", "SELECT 1; SELECT * FROM missing"), "statement 2", "load --create")
	})
}

func TestSQLThatWouldBeLostIsRefused(t *testing.T) {
	onBackEnds(t, func(t *testing.T) {
		for _, rest := range []string{"", "; ROLLBACK TO s", "; COMMIT AND CHAIN", "; COMMIT; START TRANSACTION"} {
			expect(t, call(t, exitFailure, "", "sql", "CREATE TABLE t (n INTEGER); BEGIN; INSERT INTO t VALUES (1)"+rest), "nothing was run", "COMMIT")
		}
		call(t, exitOK, "", "sql", "CREATE TABLE t (n INTEGER); BEGIN; INSERT INTO t VALUES (1); ROLLBACK")
	})
	t.Setenv(envDatabase, pgtest.SchemaDSN(t))
	for _, statement := range []string{"COPY t FROM stdin", "COPY (SELECT 1) TO STDOUT"} {
		expect(t, call(t, exitFailure, "", "sql", "CREATE TABLE t (n INTEGER); "+statement), "statement 2", "dbsl load")
	}
}

func TestSQLThatStartsWithAComment(t *testing.T) {
	useFile(t)
	const text = "-- one\nSELECT 1 AS n"
	expect(t, call(t, exitUsage, "", "sql", text), `dbsl sql -- "SQL"`)
	equal(t, call(t, exitOK, "", "sql", "--", text), "n\n1\n")
}

func TestSQLWhoseColumnsDependOnData(t *testing.T) {
	equal(t, call(t, exitOK, "", "sql", "--db", "duckdb:", "PIVOT (VALUES ('x', 1), ('y', 2)) t(k, v) ON k USING sum(v)"), "x,y\n1,2\n")
}

func TestWideRowsBecomeLists(t *testing.T) {
	var out strings.Builder
	p := &tablePrinter{out: bufio.NewWriter(&out), width: 12}
	must(t, p.Begin([]script.Column{{Name: "id"}, {Name: "text"}}))
	must(t, p.Row([]sql.NullString{{}, {String: "two long\nlines", Valid: true}}))
	must(t, p.End())
	equal(t, out.String(), "── row 1 ──\nid   │ NULL\ntext │ two long↵\n     │ lines\n(1 row)\n")
}

func TestExplain(t *testing.T) {
	onBackEnds(t, func(t *testing.T) {
		const statement = "INSERT INTO t (id, v) VALUES (?, ?) ACCEPTING DUPLICATE KEYS"
		call(t, exitOK, "", "sql", "CREATE TABLE t (id INTEGER PRIMARY KEY, v VARCHAR(10))")
		expect(t, call(t, exitOK, "", "explain", "--rows", "5", statement), `^route +memory table`, `^variant +small`, `^degree +1`, `^sql .*INSERT INTO`)
		expect(t, call(t, exitOK, "", "explain", "--as", "db2", "--rows", "20000", statement),
			`INSERT INTO "T" \("ID", "V"\) .*SYSPROC.MEMORY_TABLE.* CARDINALITY 200000.* IGNORE DUPLICATES$`)
		equal(t, call(t, exitOK, "", "sql", "SELECT count(*) AS n FROM t"), "n\n0\n")
	})
}

func TestCheckLeavesNoTable(t *testing.T) {
	onBackEnds(t, func(t *testing.T) {
		expect(t, call(t, exitOK, "", "check"), `^server +\w`, `^accepting duplicates +ok: 2 of 4`, `^large insert +ok`)
		equal(t, call(t, exitOK, "", "sql", "SELECT table_name FROM information_schema.tables WHERE table_name LIKE 'dbsl_check%'"), "table_name\n")
	})
}

func TestPasswordsNeverShow(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	dsn := "postgres://me:s3cret@" + listener.Addr().String() + "/shop?LOBFileThreshold=4096"
	t.Setenv(envDatabase, dsn)
	config, refused := call(t, exitOK, "", "config"), call(t, exitConnection, "", "sql", "SELECT 1")
	expect(t, config, `^LOBFileThreshold +4096 +connection string`, `^dbsl/parallel_threshold +10000 +default`)
	expect(t, refused, "server is running")
	for _, output := range []string{
		config, refused, call(t, exitOK, "", "load", "--help"), call(t, exitUsage, "", dsn), call(t, exitUsage, "", "check", "UID=me;PWD=s3cret"),
		call(t, exitInput, "", "load", "--db", "duckdb:", "postgres://me:s3cret@localhost"),
	} {
		if strings.Contains(output, "s3cret") {
			t.Errorf("the password shows in:\n%s", output)
		}
	}
}

func TestFailuresSayWhatToDo(t *testing.T) {
	database := useFile(t)
	expect(t, call(t, exitFailure, "", "load", example), "nothing was loaded", "--create")
	expect(t, call(t, exitInput, "a,b\n1\n", "load", "--create", "--table", "t", "-"), "standard input, line 2, column b")
	expect(t, call(t, exitInput, "", "load", "--create", "missing.csv"), "missing.csv")
	for _, args := range [][]string{
		{"lode"},
		{"load"},
		{"load", "-"},
		{"load", "--colour", example},
		{"load", "--key", "id", example},
		{"load", "--date-order", "x", example},
		{"load", "--skipped", database, example},
		{"sql", "a", "b"},
		{"explain", "--as", "x", "y"},
		{"config", "--db", "duckdb:?LOBFileThreshold=x"},
	} {
		expect(t, call(t, exitUsage, "", args...), "--help")
	}
	expect(t, call(t, exitOK, "", "--version"), "^dbsl version")
	expect(t, call(t, exitOK, "", "completion", "bash"), "__dbsl")
}

// A load that waits for its input holds the database, and can be interrupted.
func TestLockAndInterrupt(t *testing.T) {
	useFile(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var stderr strings.Builder
	child := exec.CommandContext(ctx, os.Args[0], "load", "--create", "--table", "t", "-")
	child.Env, child.Stderr = append(os.Environ(), envAsCommand+"=1"), &stderr
	input, err := child.StdinPipe()
	must(t, err)
	must(t, child.Start())
	// More than a pipe holds, so the child is reading by the time that this returns.
	_, err = io.WriteString(input, "n\n"+strings.Repeat("1\n", 1<<19))
	must(t, err)
	expect(t, call(t, exitConnection, "", "sql", "SELECT 1"), "Another process")

	must(t, child.Process.Signal(os.Interrupt))
	if err := child.Wait(); child.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("the load ended with %v", err)
	}
	expect(t, stderr.String(), `\Adbsl: nothing was loaded: .*rolled back\n\z`)
	equal(t, call(t, exitOK, "", "sql", "SHOW TABLES"), "name\n")
}
