package duckdb_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// Each statement has a part that a set-based form, or a careless reading of its text, would get wrong.
func TestDuckDBStatementsKeepTheirMeaning(t *testing.T) {
	const keyed = "CREATE TABLE @ (id INTEGER PRIMARY KEY, v VARCHAR NOT NULL DEFAULT 'default', \"end\" INTEGER, j VARCHAR)"
	onDuckDBRoutes(t, func(t *testing.T, f *Fixture) {
		for statement, columns := range map[string][]any{
			"INSERT OR REPLACE INTO @ (id, v) VALUES (?, DEFAULT)":                                                {[]int{1, 7}},
			"INSERT INTO @ (id, v) VALUES (@_next(), ?)":                                                          {[]string{"a", "b", "c"}},
			"INSERT INTO @ (id, v) VALUES (?, (SELECT count(*) FROM @)), (?, (SELECT count(*) FROM @))":           {[]int{5, 7}, []int{6, 8}},
			"INSERT INTO @ (id, v) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET v = coalesce(excluded.v, 'kept')": {[]int{1, 7}, []any{nil, "x"}},
			"INSERT INTO @ (id, v) SELECT ?, ? WHERE true":                                                        {[]int{7, 8}, []string{"a", "b"}},
			"INSERT INTO @ (id) VALUES (abs(?))":                                                                  {[]int{-7, 8}},
			"DELETE FROM @ WHERE id = ? AND @.end > 5 OR v = 'x'":                                                 {[]int{1, 3}},
		} {
			t.Run(statement, func(t *testing.T) {
				tw := f.In(t).Twins(keyed, "CREATE MACRO @_next() AS (SELECT max(id) + 1 FROM @)")
				tw.Both("INSERT INTO @ VALUES (1, 'o', 9, '1'), (2, 'x', 0, NULL), (3, 'o', 0, NULL)")
				tw.CompareValid(statement, columns...)
			})
		}
	})
}

func TestDuckDBJSONKeysAndLists(t *testing.T) {
	onDuckDBRoutes(t, func(_ *testing.T, f *Fixture) {
		tw := f.Twins("CREATE TABLE @ (id INTEGER PRIMARY KEY, j JSON UNIQUE)")
		tw.CompareValid("INSERT INTO @ VALUES (?, ?)"+Accept, []int{1, 2, 3}, []string{"1", "2", "2"})
		tw.CompareValid("DELETE FROM @ WHERE j = ?", []string{"1", "3"})
		f.Twins("CREATE TABLE @ (l JSON[])").CompareValid("INSERT INTO @ VALUES (?)", [][]string{{`{"a":"b\"c"}`, `"x"`}})
	})
}

func TestDuckDBDefaultsOnOneSequence(t *testing.T) {
	DuckDB.Open(t).Twins("CREATE SEQUENCE @_s", "CREATE TABLE @ (id INTEGER, a INTEGER DEFAULT nextval('@_s'), b VARCHAR DEFAULT 'x' || nextval('@_s'))").
		CompareValid("INSERT INTO @ (id) VALUES (?)", IDs(1, 3))
}

func TestDuckDBListArgumentsStayOneValue(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup("CREATE TABLE l (id INTEGER, v VARCHAR)")
	conn := f.Connect(t)
	conn.Exec("INSERT INTO l VALUES (?, to_json(struct_pack(tags := ?)))", 1, []string{"a", "b"}).Affects(1)
	conn.Exec("UPDATE l SET v = ?[2] WHERE id = 1", []string{"ab", "cd"}).Affects(1)
	conn.Exec("INSERT INTO l SELECT 1 + count(*), list_contains($1, id) FROM l GROUP BY list_contains($1, id)", []int32{1, 2}).Affects(1)
	f.WantRows("SELECT v FROM l ORDER BY id", "cd", "true")

	conn.Exec("INSERT INTO l (id) VALUES (?)", []int64{3, 4}).Affects(2)
	f.Setup("CREATE OR REPLACE TABLE l (id BIGINT[])")
	conn.Exec("INSERT INTO l (id) VALUES (?)", []int64{3, 4}).Affects(1)
}

func TestDuckDBTableArgumentCanShadowATable(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup("CREATE TABLE s (id INTEGER)")
	conn := f.Connect(t)
	conn.Exec("INSERT INTO s VALUES (?)", []int{1}).Affects(1)
	Must(t, conn.Exec("CREATE TEMP TABLE s AS SELECT value AS id FROM TABLE(?) AS k", []int{1}).Err)
	conn.Exec("INSERT INTO s VALUES (?)", []int{2, 3}).Affects(2)
	f.WantCount("s", 1)
	f.WantRows("SELECT count(*) FROM s WHERE id = 1", "1")
	conn.Exec("DELETE FROM s WHERE id IN (SELECT value FROM TABLE(?) AS k)", []any{}).Affects(0)
}

func TestDuckDBLockedConfigurationKeepsTheRoute(t *testing.T) {
	f := DuckDB.Open(t, dbsl.WithMaxDegree(2))
	f.Setup("CREATE TABLE s (id INTEGER)", "SET lock_configuration = true")
	got := f.Connect(t).Exec("INSERT /*+ PARALLEL(2) */ INTO s VALUES (?)", IDs(1, 20_000))
	got.Affects(20_000)
	if got.Route != dbsl.RouteMemoryTable {
		t.Errorf("route %s: %s", got.Route, got.RouteReason)
	}
}

func TestDuckDBOverlappingIteratorsThatGoRowByRow(t *testing.T) {
	type row struct {
		ID int
		V  float64 // no memory-table form as text
	}
	f := DuckDB.Open(t)
	f.Setup("CREATE TABLE s (id INTEGER PRIMARY KEY, v VARCHAR)")
	rows := Mapped(IDs(1, 50), func(id int) row { return row{id, 0.5} })
	var writers sync.WaitGroup
	for range 3 {
		writers.Go(func() {
			if _, err := f.DB.Exec("INSERT INTO s FROM TABLE ?"+Accept, slices.Values(rows)); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	f.WantCount("s", 50)
}
