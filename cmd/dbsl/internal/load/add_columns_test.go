package load_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
)

const narrowTable = "CREATE TABLE t (id INTEGER PRIMARY KEY, sku TEXT UNIQUE, qty INTEGER NOT NULL DEFAULT 7 CHECK (qty > 0))"

func expectAdded(t *testing.T, summary *load.Summary, want string) {
	t.Helper()
	var added []string
	for _, c := range summary.Added {
		added = append(added, strings.ToLower(c.Name)+" "+strings.Replace(c.Type, "VARCHAR", "TEXT", 1))
	}
	if got := strings.Join(added, ", "); got != want {
		t.Errorf("added %q, want %q", got, want)
	}
}

func TestAddColumnsTakesFilesThatDiffer(t *testing.T) {
	t.Parallel()
	files := []string{
		write(t, "a.csv", "id,qty,Price\n1,1,1.50\n"),
		write(t, "b.csv", "version,ID\n1.10,2\n"),
		write(t, "c.jsonl", `{"id": 3, "price": 2.125}`+"\n"),
		parquet(t, "SELECT 4 AS id, DATE '2026-03-04' AS sold"),
	}
	const all = "SELECT id::TEXT, qty::TEXT, price::TEXT, version, sold::TEXT FROM t ORDER BY id"
	options := load.Options{AddColumns: true, Type: []string{"version=TEXT"}}
	onBackEnds(t, func(t *testing.T, db database) {
		db.exec(t, narrowTable, "INSERT INTO t VALUES (0, 'x', 9)", "CREATE INDEX by_qty ON t (qty)")
		expectAdded(t, db.mustLoad(t, options, files...), "price DECIMAL(18,3), version TEXT, sold DATE")
		db.expect(t, all, "0|9|∅|∅|∅", "1|1|1.500|∅|∅", "2|7|∅|1.10|∅", "3|7|2.125|∅|∅", "4|7|∅|∅|2026-03-04")

		again := options
		again.Modify = true
		expectAdded(t, db.mustLoad(t, again, write(t, "d.csv", "id,qty\n1,2\n"), write(t, "e.csv", "id,price\n1,\n0,3\n5,4\n")), "")
		db.expect(t, "SELECT id, qty, price::TEXT FROM t WHERE id IN (0, 1, 5) ORDER BY id", "0|9|3.000", "1|2|∅", "5|7|4.000")

		db.exec(t, "DROP TABLE t")
		create := options
		create.Create, create.Key = true, []string{"id"}
		expectAdded(t, db.mustLoad(t, create, files...), "")
		db.expect(t, all, "1|1|1.500|∅|∅", "2|∅|∅|1.10|∅", "3|∅|2.125|∅|∅", "4|∅|∅|∅|2026-03-04")
	})
}

func TestAddColumnsWithModifyAndRejects(t *testing.T) {
	t.Parallel()
	onBackEnds(t, func(t *testing.T, db database) {
		db.exec(t, narrowTable, "INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 2), (3, 'c', 3)")
		options := load.Options{AddColumns: true, Modify: true, Key: []string{"sku"}, RejectLimit: 2, OnlyChanged: true, DeleteMissing: true}
		summary := db.mustLoad(t, options, write(t, "a.csv", "id,sku,size\n1,a,10\n4,d,40\n"), write(t, "b.csv", "id,sku,qty\n1,a,5\n2,b,many\n5,e,-1\n"))
		db.expect(t, "SELECT * FROM t ORDER BY id", "1|a|5|10", "2|b|2|∅", "4|d|7|40")
		if len(summary.Rejected) != 2 {
			t.Errorf("rejected: %v", summary.Rejected)
		}
	})
}

func TestAddColumnsIsAllOrNothing(t *testing.T) {
	t.Parallel()
	onBackEnds(t, func(t *testing.T, db database) {
		db.exec(t, narrowTable, "INSERT INTO t VALUES (1, 'a', 1)")
		for content, fault := range map[string]string{
			"id,size\n2,1\n1,1\n":  "line 3",
			"id,qty,size\n2,x,1\n": "column qty",
			"2,bolt\n3,nut\n":      "no column name",
			"Ann,Rome\nBob,Oslo\n": "names none of the table's columns",
		} {
			_, err := db.load(t, load.Options{AddColumns: true}, write(t, "a.csv", content))
			expectFault(t, err, fault)
		}
		_, err := db.load(t, load.Options{AddColumns: true}, parquet(t, "SELECT 1 AS id, 2 AS size"))
		expectFault(t, err, "row 1")
		expectAdded(t, db.mustLoad(t, load.Options{AddColumns: true, DryRun: true}, write(t, "a.csv", "id,size\n2,1\n")), "size BIGINT")
		db.expect(t, "SELECT * FROM t", "1|a|1")

		db.mustLoad(t, load.Options{AddColumns: true}, write(t, "a.csv", "id,size\n2,1\n"))
		db.expect(t, "SELECT * FROM t ORDER BY id", "1|a|1|∅", "2|∅|7|1")
	})
}

func TestAddColumnsReadsAsTheWholeFileShows(t *testing.T) {
	t.Parallel()
	var late strings.Builder
	for id := 2; id < 6000; id++ {
		fmt.Fprintf(&late, `{"id": %d, "code": "%0200d"}`+"\n", id, 0)
	}
	late.WriteString(`{"id": 0, "late": true}` + "\n")
	onBackEnds(t, func(t *testing.T, db database) {
		db.exec(t, "CREATE TABLE t (id INTEGER, price DECIMAL(6,2), code TEXT)")
		db.mustLoad(t, load.Options{AddColumns: true}, write(t, "a.csv", "id;price;code;stock\n1;5,50;03/04/2026;1.234\n"))
		expectAdded(t, db.mustLoad(t, load.Options{AddColumns: true}, write(t, "b.jsonl", late.String())), "late BOOLEAN")
		db.expect(t, "SELECT price::TEXT, code, stock, late FROM t WHERE id < 2 ORDER BY id", "∅|∅|∅|true", "5.50|03/04/2026|1234|∅")
	})
}

func TestNewColumnIsJSONOnlyIfEveryFileHasJSON(t *testing.T) {
	t.Parallel()
	objects, words := write(t, "a.jsonl", `{"id": 1, "v": {"a":1}}`+"\n"), parquet(t, "SELECT 2 AS id, 'abc' AS v")
	onBackEnds(t, func(t *testing.T, db database) {
		for _, c := range []struct {
			files       []string
			added, want string
		}{
			{[]string{objects, write(t, "b.csv", "id,v\n2,[1]\n")}, "v JSON", "[1]"},
			{[]string{objects, write(t, "b.csv", "id,v\n2,abc\n")}, "v TEXT", "abc"},
			{[]string{words, objects}, "v TEXT", "abc"},
			{[]string{parquet(t, "SELECT 2 AS id, ['a'] AS v"), objects}, "v JSON", `["a"]`},
		} {
			db.exec(t, "DROP TABLE IF EXISTS t", "CREATE TABLE t (id INTEGER)")
			expectAdded(t, db.mustLoad(t, load.Options{AddColumns: true}, c.files...), c.added)
			db.expect(t, "SELECT v::TEXT FROM t ORDER BY id", `{"a":1}`, c.want)
		}
	})
}

func TestParquetFilesThatDiffer(t *testing.T) {
	t.Parallel()
	db, options := open(t, "duckdb:", narrowTable), load.Options{AddColumns: true}
	db.mustLoad(t, options, parquet(t, "SELECT 1 AS id, 2 AS qty"), parquet(t, "SELECT 2 AS id, 3 AS size"))
	db.expect(t, "SELECT * FROM t ORDER BY id", "1|∅|2|∅", "2|∅|7|3")
}

func TestCopyAddsColumns(t *testing.T) {
	t.Parallel()
	onBackEnds(t, func(t *testing.T, db database) {
		db.exec(t, narrowTable, "CREATE TABLE s (id INTEGER, size SMALLINT)", "INSERT INTO s VALUES (1, 2)")
		db.mustLoad(t, load.Options{AddColumns: true, From: db.DB, Query: "s"})
		db.expect(t, "SELECT * FROM t", "1|∅|7|2")

		_, err := db.load(t, load.Options{AddColumns: true, Modify: true, From: db.DB, Query: "SELECT id, 2 * qty AS twice FROM t"})
		if strings.HasSuffix(t.Name(), "duckdb") {
			must(t, err)
			db.expect(t, "SELECT * FROM t", "1|∅|7|2|14")
		} else if err == nil || !strings.Contains(err.Error(), "while the query reads it") {
			t.Errorf("got %v", err)
		}
	})
}
