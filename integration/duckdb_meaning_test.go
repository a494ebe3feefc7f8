package integration

import (
	"slices"
	"sync"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

// Each statement has a part that a set-based form, or a careless reading of its text, would get wrong.
func TestDuckDBStatementsKeepTheirMeaning(t *testing.T) {
	const keyed = "CREATE TABLE @ (id INTEGER PRIMARY KEY, v VARCHAR NOT NULL DEFAULT 'default', \"end\" INTEGER, j VARCHAR)"
	onDuckDBRoutes(t, func(t *testing.T, f *fixture) {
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
				tw := f.in(t).twins(keyed, "CREATE MACRO @_next() AS (SELECT max(id) + 1 FROM @)")
				tw.both("INSERT INTO @ VALUES (1, 'o', 9, '1'), (2, 'x', 0, NULL), (3, 'o', 0, NULL)")
				tw.compareValid(statement, columns...)
			})
		}
	})
}

func TestDuckDBJSONKeysAndLists(t *testing.T) {
	onDuckDBRoutes(t, func(_ *testing.T, f *fixture) {
		tw := f.twins("CREATE TABLE @ (id INTEGER PRIMARY KEY, j JSON UNIQUE)")
		tw.compareValid("INSERT INTO @ VALUES (?, ?)"+accept, []int{1, 2, 3}, []string{"1", "2", "2"})
		tw.compareValid("DELETE FROM @ WHERE j = ?", []string{"1", "3"})
		f.twins("CREATE TABLE @ (l JSON[])").compareValid("INSERT INTO @ VALUES (?)", [][]string{{`{"a":"b\"c"}`, `"x"`}})
	})
}

func TestDuckDBDefaultsOnOneSequence(t *testing.T) {
	duckDB.open(t).twins("CREATE SEQUENCE @_s", "CREATE TABLE @ (id INTEGER, a INTEGER DEFAULT nextval('@_s'), b VARCHAR DEFAULT 'x' || nextval('@_s'))").
		compareValid("INSERT INTO @ (id) VALUES (?)", ids(1, 3))
}

func TestDuckDBListArgumentsStayOneValue(t *testing.T) {
	f := duckDB.open(t)
	f.setup("CREATE TABLE l (id INTEGER, v VARCHAR)")
	conn := f.connect(t)
	conn.exec("INSERT INTO l VALUES (?, to_json(struct_pack(tags := ?)))", 1, []string{"a", "b"}).affects(1)
	conn.exec("UPDATE l SET v = ?[2] WHERE id = 1", []string{"ab", "cd"}).affects(1)
	conn.exec("INSERT INTO l SELECT 1 + count(*), list_contains($1, id) FROM l GROUP BY list_contains($1, id)", []int32{1, 2}).affects(1)
	f.wantRows("SELECT v FROM l ORDER BY id", "cd", "true")

	conn.exec("INSERT INTO l (id) VALUES (?)", []int64{3, 4}).affects(2)
	f.setup("CREATE OR REPLACE TABLE l (id BIGINT[])")
	conn.exec("INSERT INTO l (id) VALUES (?)", []int64{3, 4}).affects(1)
}

func TestDuckDBTableArgumentCanShadowATable(t *testing.T) {
	f := duckDB.open(t)
	f.setup("CREATE TABLE s (id INTEGER)")
	conn := f.connect(t)
	conn.exec("INSERT INTO s VALUES (?)", []int{1}).affects(1)
	must(t, conn.exec("CREATE TEMP TABLE s AS SELECT value AS id FROM TABLE(?) AS k", []int{1}).err)
	conn.exec("INSERT INTO s VALUES (?)", []int{2, 3}).affects(2)
	f.wantCount("s", 1)
	f.wantRows("SELECT count(*) FROM s WHERE id = 1", "1")
	conn.exec("DELETE FROM s WHERE id IN (SELECT value FROM TABLE(?) AS k)", []any{}).affects(0)
}

func TestDuckDBLockedConfigurationKeepsTheRoute(t *testing.T) {
	f := duckDB.open(t, dbsl.WithMaxDegree(2))
	f.setup("CREATE TABLE s (id INTEGER)", "SET lock_configuration = true")
	got := f.connect(t).exec("INSERT /*+ PARALLEL(2) */ INTO s VALUES (?)", ids(1, 20_000))
	got.affects(20_000)
	if got.Route != dbsl.RouteMemoryTable {
		t.Errorf("route %s: %s", got.Route, got.RouteReason)
	}
}

func TestDuckDBOverlappingIteratorsThatGoRowByRow(t *testing.T) {
	type row struct {
		ID int
		V  float64 // no memory-table form as text
	}
	f := duckDB.open(t)
	f.setup("CREATE TABLE s (id INTEGER PRIMARY KEY, v VARCHAR)")
	rows := mapped(ids(1, 50), func(id int) row { return row{id, 0.5} })
	var writers sync.WaitGroup
	for range 3 {
		writers.Go(func() {
			if _, err := f.db.Exec("INSERT INTO s FROM TABLE ?"+accept, slices.Values(rows)); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	f.wantCount("s", 50)
}
