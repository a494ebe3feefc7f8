package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

const products = `CREATE SEQUENCE ids START 100;
	CREATE TABLE p (id INTEGER PRIMARY KEY DEFAULT nextval('ids'), sku TEXT NOT NULL UNIQUE, qty INTEGER CHECK (qty >= 0), shop TEXT DEFAULT 'x');
	INSERT INTO p VALUES (1, 'a', 1, 'x'), (2, 'b', 2, 'x'), (3, 'c', 3, 'x'), (4, 'd', 4, 'y')`

const storedProducts = "sku,qty\na,1\nb,2\nc,3\nd,4\n"

func query(t *testing.T, text string) string {
	t.Helper()
	return call(t, exitOK, "", "sql", text)
}

func stock(t *testing.T) string { return query(t, "SELECT sku, qty FROM p ORDER BY sku") }

func fileWith(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

// counts runs a command with --json.
func counts(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	var s jsonSummary
	must(t, json.Unmarshal([]byte(call(t, exitOK, stdin, append(args, "--json")...)), &s))
	return fmt.Sprintf("read %d, written %d, inserted %d, updated %d, unchanged %d, deleted %d, rejected %d",
		s.RowsRead, s.RowsWritten, s.RowsInserted, s.RowsUpdated, s.RowsUnchanged, s.RowsDeleted, s.RowsRejected)
}

func feed(flags ...string) []string {
	return append([]string{"load", "--table", "p", "--modify", "--key", "sku"}, flags...)
}

func TestFeedKeepsATableInStep(t *testing.T) {
	for name, input := range map[string]string{
		"csv":         "sku,qty\na,1\nb,20\ne,5\n",
		"sparse json": `{"sku":"a","shop":"x"}` + "\n" + `{"sku":"b","qty":20}` + "\n" + `{"sku":"e","qty":5}` + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			onBackEnds(t, func(t *testing.T) {
				query(t, products)
				const want = "read 3, written 2, inserted 1, updated 1, unchanged 1, deleted 1, rejected 0"
				args := feed("--only-changed", "--delete-missing", "--delete-where", "p.shop = 'x' OR qty > 99 -- ours")
				equal(t, counts(t, input, append(args, "--dry-run")...), want)
				equal(t, stock(t), storedProducts)
				equal(t, counts(t, input, args...), want)
				equal(t, stock(t), "sku,qty\na,1\nb,20\nd,4\ne,5\n")
				expect(t, call(t, exitOK, input, args...), `^rows unchanged +3$`, `^rows deleted +0$`, `^rows inserted +0$`)
			})
		})
	}
}

func TestRejectsAreKeptAsTheyWere(t *testing.T) {
	const input = "Stock list\r\n\r\nsku;qty\r\ne;5\r\nf;five\r\ng;1;2\r\n\"h\r\nh\";-1\r\na;9\r\ni\r\nj;6"
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write([]byte(input))
	must(t, errors.Join(err, packer.Close()))
	onBackEnds(t, func(t *testing.T) {
		query(t, products)
		rejects := fileWith(t, "bad.csv", strings.Repeat("old\n", 100))
		args := []string{"load", "--table", "p", "--rejects", rejects, "--reject-limit"}
		for _, limit := range []string{"2", "3", "4"} {
			expect(t, call(t, exitInput, input, append(args, limit)...), `line \d+.*more than --reject-limit `+limit)
		}
		equal(t, contentOf(t, rejects), strings.Repeat("old\n", 100))
		for _, dryRun := range []string{"--dry-run=true", "--dry-run=false"} {
			equal(t, stock(t), storedProducts)
			equal(t, counts(t, packed.String(), append(args, "5", dryRun)...), "read 7, written 2, inserted 2, updated 0, unchanged 0, deleted 0, rejected 5")
			equal(t, contentOf(t, rejects), "Stock list\r\n\r\nsku;qty\r\nf;five\r\ng;1;2\r\n\"h\r\nh\";-1\r\na;9\r\ni\r\n")
			expect(t, contentOf(t, rejects+causesSuffix), `\A.*line 5, column qty: "five".*\n.*line 6.*found 3.*\n.*line 7.*\n.*line 9.*\n.*line 10.*found 1\n\z`)
		}
		equal(t, stock(t), storedProducts+"e,5\nj,6\n")
		expect(t, call(t, exitUsage, "", append(args, "5", rejects)...), "would be overwritten")
		expect(t, call(t, exitUsage, "", append(args, "5", rejects+causesSuffix)...), "would be overwritten")
		call(t, exitOK, "", append(args, "5", fileWith(t, "1.csv", "sku,qty\nx,?\n"), fileWith(t, "2.csv", "qty,sku\n?,y\n"))...)
		equal(t, contentOf(t, rejects)+contentOf(t, numberedPath(rejects, 2, "csv")), "sku,qty\nx,?\nqty,sku\n?,y\n")
	})
}

func TestRejectsLoadAgain(t *testing.T) {
	for _, c := range []struct{ name, input, rejected, encoding string }{
		{"lines", `{"sku":"e","qty":5}` + "\n" + `{"sku":"é","qty":"?"}` + "\n", `{"sku":"é","qty":"?"}` + "\n", "utf-8"},
		{"array", `[{"sku":"e","qty":5},{"sku":"é",` + "\n" + `"qty":"?"}]`, "[\n" + `{"sku":"é",` + "\n" + `"qty":"?"}` + "\n]\n", "utf-8"},
		{"latin", "sku,qty\ne,5\n\xe9,?\n", "\ufeffsku,qty\né,?\n", "windows-1252"},
	} {
		t.Run(c.name, func(t *testing.T) {
			useFile(t)
			query(t, products)
			rejects := fileWith(t, "bad", "")
			call(t, exitOK, c.input, "load", "--table", "p", "--encoding", c.encoding, "--reject-limit", "1", "--rejects", rejects)
			equal(t, contentOf(t, rejects), c.rejected)
			call(t, exitOK, strings.Replace(c.rejected, "?", "7", 1), "load", "--table", "p", "--encoding", c.encoding)
			equal(t, stock(t), storedProducts+"e,5\né,7\n")
		})
	}
}

func TestBrokenJSONLinesAreRejectedButBrokenQuotesAreNot(t *testing.T) {
	useFile(t)
	query(t, products)
	expect(t, call(t, exitInput, "sku,qty\n\"e,5\nf,6\n", "load", "--table", "p", "--reject-limit", "9"), "never closed")
	input := `{"sku":"e","qty":` + "\n" + `{"sku":"f","sku":"g"}` + "\noops\n" + `{"sku":"h","qty":8}`
	expect(t, counts(t, input, "load", "--table", "p", "--reject-limit", "3"), "written 1,.*rejected 3")
	equal(t, stock(t), storedProducts+"h,8\n")
}

func TestParquetRejectsStayParquet(t *testing.T) {
	useFile(t)
	input, rejects := fileWith(t, "in.parquet", ""), fileWith(t, "bad.parquet", "")
	query(t, products+"; COPY (SELECT 'n' || i AS sku, CASE WHEN i % 4000 = 7 THEN -i ELSE i END AS qty FROM range(9000) r(i)) TO '"+input+"'")
	expect(t, counts(t, "", feed("--reject-limit", "6", "--rejects", rejects, input, input)...), "rejected 6")
	equal(t, query(t, "FROM '"+rejects+"'"), "sku,qty\n"+strings.Repeat("n7,-7\nn4007,-4007\nn8007,-8007\n", 2))
}

func TestARejectedRowIsNotMissing(t *testing.T) {
	onBackEnds(t, func(t *testing.T) {
		query(t, products)
		args := feed("--delete-missing", "--reject-limit", "9")
		for _, unknownKey := range []string{"sku,qty\na,1\nb\n", "sku,qty\na,1\n,two\n", "sku,qty\na,1\n,2\n"} {
			expect(t, call(t, exitInput, unknownKey, args...), "line 3")
		}
		expect(t, call(t, exitInput, "id,sku,qty\n1,a,1\nII,b,two\n", "load", "--table", "p", "--modify", "--delete-missing", "--reject-limit", "9"), "line 3, column id")
		expect(t, call(t, exitInput, "sku,qty\n", args...), "no rows")
		equal(t, stock(t), storedProducts)
		expect(t, counts(t, "sku,qty\na,10\nb,two\nc,-3\n", args...), "updated 1,.*deleted 1, rejected 2")
		equal(t, stock(t), "sku,qty\na,10\nb,2\nc,3\n")
		expect(t, counts(t, "sku,qty\na,?\nb,?\n", args...), "written 0,.*deleted 1, rejected 2")
		equal(t, stock(t), "sku,qty\na,10\nb,2\n")
	})
}

func TestMissingRowsByAnOddKey(t *testing.T) {
	onBackEnds(t, func(t *testing.T) {
		query(t, `CREATE TABLE "My list" ("Day" DATE, "Took how long" TIME, qty INTEGER, UNIQUE ("Day", "Took how long"));
			INSERT INTO "My list" VALUES ('infinity', '01:00:00', 1), ('2026-04-25', '01:00:00', 2), ('2026-04-25', '02:00:00', 3)`)
		const input = "day,took_how_long,qty\ninfinity,1:00 AM,?\n2026-04-25,01:00:00,20\n"
		expect(t, counts(t, input, "load", "--table", "My list", "--modify", "--key", "took_how_long,day", "--delete-missing", "--reject-limit", "1"),
			"inserted 0, updated 1,.*deleted 1, rejected 1")
		equal(t, query(t, `SELECT qty FROM "My list" ORDER BY qty`), "qty\n1\n20\n")
	})
}

func TestRejectsAcrossParts(t *testing.T) {
	useFile(t)
	query(t, "CREATE TABLE t (id INTEGER PRIMARY KEY, note TEXT)")
	var input, want strings.Builder
	for i := range 60000 {
		row := fmt.Sprintf("%d,\"a\r\n%[1]d,b\r\n\"\"c\"\"\"\r\n", i)
		if i%997 == 500 {
			row = []string{"x" + row, "1,2," + row, "0,again\r\n"}[i%3]
			want.WriteString(row)
		}
		input.WriteString(row)
	}
	rejects := fileWith(t, "bad.csv", "")
	expect(t, counts(t, "id,note\r\n"+input.String(), "load", "--table", "t", "--reject-limit", "60", "--rejects", rejects), "read 60000, written 59940,.*rejected 60")
	equal(t, contentOf(t, rejects), "id,note\r\n"+want.String())
	equal(t, query(t, `SELECT count(*) AS n FROM t WHERE note = 'a' || chr(13) || chr(10) || id || ',b' || chr(13) || chr(10) || '"c"'`), "n\n59940\n")
}

// DuckDB finds such a value only as it writes, which ends the transaction.
func TestRejectsThatOnlyTheServerFinds(t *testing.T) {
	onBackEnds(t, func(t *testing.T) {
		const input = "id,span\n1,1 day\n2,soon\n3,2 days\n4,never\n"
		args := []string{"load", "--table", "t", "--create", "--key", "id", "--type", "span=INTERVAL", "--reject-limit"}
		expect(t, call(t, exitInput, input, append(args, "1")...), "line 5")
		expect(t, counts(t, input, append(args, "2")...), "written 2,.*rejected 2")
		expect(t, counts(t, input, append(args, "2", "--modify", "--dry-run")...), "updated 2,.*rejected 2")
		equal(t, query(t, "SELECT id FROM t ORDER BY id"), "id\n1\n3\n")
	})
}

// On DuckDB a clash on a second key ends the transaction, and the driver cannot name its row.
func TestRejectsForASecondKey(t *testing.T) {
	onBackEnds(t, func(t *testing.T) {
		query(t, "CREATE TABLE p (id INTEGER PRIMARY KEY, sku TEXT UNIQUE, qty INTEGER); INSERT INTO p VALUES (1, 'a', 1), (2, 'b', 2), (3, 'c', 3)")
		for _, dryRun := range []string{"--dry-run=true", "--dry-run=false"} {
			const input = "id,sku,qty\n1,a,10\n4,c,4\n5,a,5\n2,b,?\n6,f,6\n"
			equal(t, counts(t, input, "load", "--table", "p", "--modify", "--delete-missing", "--reject-limit", "2", dryRun),
				"read 5, written 3, inserted 2, updated 1, unchanged 0, deleted 1, rejected 2")
		}
		equal(t, stock(t), "sku,qty\na,10\nb,2\nc,4\nf,6\n")
	})
}

func TestARejectedListShiftsNoRow(t *testing.T) {
	onBackEnds(t, func(t *testing.T) {
		query(t, "CREATE TABLE t (id INTEGER, list DECIMAL(3,1)[])")
		expect(t, counts(t, "id,list\n1,[1.55]\n2,[2.5]\n3,[3.5]\n", "load", "--table", "t", "--reject-limit", "1"), "rejected 1")
		equal(t, query(t, "SELECT id, list[1] AS head FROM t ORDER BY id"), "id,head\n2,2.5\n3,3.5\n")
	})
}

func TestFeedFlagsNeedEachOther(t *testing.T) {
	useFile(t)
	query(t, products)
	for _, flags := range [][]string{
		{"--only-changed"},
		{"--delete-missing"},
		{"--modify", "--delete-where", "qty > 1"},
		{"--modify", "--delete-missing", "--delete-where", ""},
		{"--modify", "--delete-missing", "--delete-where", "qty > 1;"},
		{"--rejects", filepath.Join(t.TempDir(), "bad")},
		{"--reject-limit", "-1"},
		{"--modify", "--key", "qty"},
	} {
		expect(t, call(t, exitUsage, "sku,qty\na,7\n", append([]string{"load", "--table", "p"}, flags...)...), "--")
	}
	equal(t, stock(t), storedProducts)
}

func TestARewrittenKeyIsNotMissing(t *testing.T) {
	t.Setenv(envDatabase, pgtest.SchemaDSN(t))
	query(t, products+`; CREATE FUNCTION lower_sku() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.sku := lower(NEW.sku); RETURN NEW; END $$;
		CREATE TRIGGER lower_sku BEFORE INSERT ON p FOR EACH ROW EXECUTE FUNCTION lower_sku()`)
	args := feed("--delete-missing", "--reject-limit", "1")
	for _, rows := range []string{"A,1\n", "A,1\nb,many\n"} {
		expect(t, call(t, exitFailure, "sku,qty\n"+rows, args...), "as the table stores it")
		expect(t, call(t, exitFailure, "sku,qty\n"+strings.Replace(rows, "1", "9", 1), append(args, "--delete-where", "qty = 1")...), "as the table stores it")
		expect(t, call(t, exitFailure, "sku,qty\n"+rows, append(args, "--delete-where", "nothing")...), "loaded: deleting the missing rows: ERROR")
		equal(t, stock(t), storedProducts)
	}
	equal(t, counts(t, "sku,qty\nE,5\nb,many\n", args...), "read 2, written 1, inserted 1, updated 0, unchanged 0, deleted 3, rejected 1")
	equal(t, stock(t), "sku,qty\nb,2\ne,5\n")
}

// With a rejected row the deletion runs by itself, and must still match as the statement does.
func TestARoundedKeyIsNotMissing(t *testing.T) {
	t.Setenv(envDatabase, pgtest.SchemaDSN(t))
	query(t, "CREATE TABLE t (size NUMERIC(50,2) PRIMARY KEY, qty INTEGER, note TEXT); INSERT INTO t VALUES (1.01, 1, 'kept'), (2, 2, 'kept'), (3, 3, 'gone')")
	expect(t, counts(t, "size,qty\n1.0051,5\n2,many\n", "load", "--table", "t", "--modify", "--delete-missing", "--round", "--reject-limit", "1"),
		"inserted 0, updated 1,.*deleted 1, rejected 1")
	equal(t, query(t, "SELECT * FROM t ORDER BY size"), "size,qty,note\n1.01,5,kept\n2.00,2,kept\n")
}

func TestRejectsAmongRowsThatOmitKeys(t *testing.T) {
	onBackEnds(t, func(t *testing.T) {
		query(t, `CREATE SEQUENCE ids START 100;
			CREATE TABLE t (id INTEGER PRIMARY KEY DEFAULT nextval('ids'), shop INTEGER DEFAULT 7, sku TEXT DEFAULT 'x', UNIQUE (shop, sku))`)
		const rows = `{"id":9,"sku":"x"}` + "\n" + `{"sku":"e"}` + "\n" + `{"id":8,"sku":"e"}` + "\n{}\n"
		expect(t, call(t, exitOK, rows, "load", "--table", "t", "--reject-limit", "2", "--json"), "rejected [^\"]*line 3.*rejected [^\"]*line 4")
		equal(t, query(t, "SELECT id > 99 AS drawn, sku FROM t ORDER BY id"), "drawn,sku\nfalse,x\ntrue,e\n")
		expect(t, call(t, exitInput, `{"id":1,"sku":"a"}`+"\n{}\n", "load", "--table", "t"), "line 2")
	})
}

func TestADeferredKeyRejectsRowsThatOmitKeys(t *testing.T) {
	t.Setenv(envDatabase, pgtest.SchemaDSN(t))
	query(t, products+"; CREATE TABLE t (id INTEGER PRIMARY KEY, p INTEGER REFERENCES p DEFERRABLE INITIALLY DEFERRED, x INTEGER DEFAULT 1)")
	const rows = `{"id":1,"p":9}` + "\n" + `{"id":2,"p":1,"x":2}`
	expect(t, counts(t, rows, "load", "--table", "t", "--modify", "--reject-limit", "1"), "inserted 1,.*rejected 1")
	query(t, "CREATE TABLE tree (id INTEGER PRIMARY KEY, p INTEGER REFERENCES tree DEFERRABLE INITIALLY DEFERRED, x INTEGER DEFAULT 1)")
	expect(t, counts(t, strings.Replace(rows, "9", "2", 1), "load", "--table", "tree", "--modify", "--reject-limit", "1"), "inserted 2")
}

func TestNoAdviceSplitsAFeed(t *testing.T) {
	useFile(t)
	call(t, 0, "", "sql", "CREATE TABLE p (sku VARCHAR PRIMARY KEY, qty INTEGER)")
	feed := []string{"load", "--table", "p", "--modify", "--delete-missing", fileWith(t, "1.csv", "sku,qty\nx,1\n"), fileWith(t, "2.csv", "sku\ny\n")}
	said := call(t, exitInput, "", feed...)
	expect(t, said, "give --add-columns")
	if strings.Contains(said, "one by one") {
		t.Errorf("each load would delete the other's rows: %s", said)
	}
}
