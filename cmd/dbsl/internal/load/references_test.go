package load_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

const (
	staffTable = "CREATE TABLE t (id INTEGER PRIMARY KEY, boss INTEGER REFERENCES t (id), name TEXT CHECK (name <> 'bad'), token UUID DEFAULT gen_random_uuid())"
	staff      = "SELECT id, boss, name FROM t ORDER BY id"
	someToken  = `"token":"00112233-4455-6677-8899-aabbccddeeff"`
)

func TestOwnReferencesComeInAnyOrder(t *testing.T) {
	t.Parallel()
	const csv = "id,boss,name\n1,2,a\n2,3,b\n3,,c\n"
	// The rows that give the token cannot share a statement with those that do not.
	const sparse = `{"id":1,"boss":2,"name":"a"}` + "\n" + `{"id":2,"boss":3,"name":"b",` + someToken + "}\n" + `{"id":3,"name":"c"}` + "\n"
	from := open(t, "duckdb:")
	const query = "SELECT * FROM (VALUES (1, 2, 'a'), (2, 3, 'b'), (3, NULL, 'c')) AS v (id, boss, name)"
	inputs := [][]string{{write(t, "t.csv", csv)}, {write(t, "t.jsonl", sparse)}, {partitions(t)("t.parquet", query)}, nil}
	onBackEnds(t, func(t *testing.T, db database) {
		for _, options := range []load.Options{{}, {RejectLimit: 1}, {AcceptDuplicates: true}, {Modify: true}, {Modify: true, DeleteMissing: true}} {
			for _, files := range inputs {
				if files == nil {
					options.From, options.Query = from.DB, query
				}
				db.exec(t, "DROP TABLE IF EXISTS t", staffTable)
				db.mustLoad(t, options, files...)
				db.expect(t, staff, "1|2|a", "2|3|b", "3|∅|c")
			}
		}
	})
}

func TestOwnReferencesKeepTheRulesOfRows(t *testing.T) {
	t.Parallel()
	onBackEnds(t, func(t *testing.T, db database) {
		for _, token := range []string{"", "," + someToken} {
			lines := func(rows ...string) string {
				rows[1] += token
				return write(t, "t.jsonl", "{"+strings.Join(rows, "}\n{")+"}\n")
			}
			db.exec(t, "DROP TABLE IF EXISTS t", staffTable)
			twice := lines(`"id":1,"boss":2,"name":"first"`, `"id":1,"boss":null,"name":"last"`, `"id":2,"boss":null,"name":"b"`)
			if got := fmt.Sprint(db.mustLoad(t, load.Options{AcceptDuplicates: true}, twice).Skipped); got != "[2]" {
				t.Errorf("skipped %s", got)
			}
			db.expect(t, staff, "1|2|first", "2|∅|b")

			db.exec(t, "DROP TABLE t", staffTable)
			db.mustLoad(t, load.Options{Modify: true}, twice)
			db.expect(t, staff, "1|∅|last", "2|∅|b")

			db.exec(t, "DROP TABLE t", staffTable)
			_, err := db.load(t, load.Options{}, lines(`"id":1,"boss":3`, `"id":2,"boss":9`, `"id":3`))
			expectFault(t, err, "line 2")
			orphans := lines(`"id":1,"boss":4`, `"id":2,"boss":3`, `"id":3,"name":"bad"`, `"id":4`, `"id":5,"boss":9`)
			if summary := db.mustLoad(t, load.Options{RejectLimit: 3}, orphans); len(summary.Rejected) != 3 {
				t.Errorf("rejected %v", summary.Rejected)
			}
			db.expect(t, staff, "1|4|∅", "4|∅|∅")
		}
	})
}

func TestOwnReferencesMayFormACycle(t *testing.T) {
	t.Parallel()
	db := open(t, pgtest.SchemaDSN(t), staffTable)
	csv := write(t, "t.csv", "id,boss\n3,1\n1,2\n2,1\n4,4\n")
	sparse := jsonLines(t, `{"id":3,"boss":1}`, `{"id":1,"boss":2,`+someToken+"}", `{"id":2,"boss":1}`, `{"id":4,"boss":4}`)
	for _, options := range []load.Options{{}, {RejectLimit: 1}, {AcceptDuplicates: true}, {Modify: true}} {
		for _, cycle := range []string{csv, sparse} {
			db.mustLoad(t, options, cycle)
			db.expect(t, staff, "1|2|∅", "2|1|∅", "3|1|∅", "4|4|∅")
			db.exec(t, "DELETE FROM t")
		}
	}
}

func TestARowMovesAwayFromAMissingParent(t *testing.T) {
	t.Parallel()
	db := open(t, pgtest.SchemaDSN(t), staffTable, "INSERT INTO t VALUES (1, NULL, 'a'), (2, 1, 'b'), (3, 2, 'c'), (4, 1, 'd')")
	feed := jsonLines(t, `{"id":1}`, `{"id":3,"boss":1}`, `{"id":4,"boss":"x"}`, "")
	db.mustLoad(t, load.Options{Modify: true, DeleteMissing: true, RejectLimit: 1}, feed)
	db.expect(t, staff, "1|∅|a", "3|1|c", "4|1|d")
}

func TestARowWithAStoredParentKeepsItsPlace(t *testing.T) {
	t.Parallel()
	db := open(t, pgtest.SchemaDSN(t), staffTable, "CREATE UNIQUE INDEX ON t (name)", "INSERT INTO t VALUES (3, NULL, 'c'), (1, 3, 'a')")
	const handOver = `{"id":1,"boss":3,"name":"z"}
		{"id":2,"name":"a"}
		{"id":4,"boss":5,"name":"d"}
		{"id":3,"name":"c"}
		{"id":5,"name":"e"}`
	db.mustLoad(t, load.Options{Modify: true}, write(t, "t.jsonl", handOver))
	db.expect(t, staff, "1|3|z", "2|∅|a", "3|∅|c", "4|5|d", "5|∅|e")
}
