package integration

import (
	"math"
	"math/big"
	"testing"
	"time"
)

// onDuckDBRoutes runs a test of few rows on a fresh DuckDB database for each route.
func onDuckDBRoutes(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Helper()
	t.Parallel()
	for _, r := range testedRoutes() {
		t.Run(r.name, func(t *testing.T) { test(t, r.open(t, duckDB)) })
	}
}

func TestDuckDBKeys(t *testing.T) {
	const heap = "CREATE TABLE @ (place INTEGER, k "
	texts := []any{"a", "A", "ä", "b", nil, "a", nil, "B ", "b "}
	onDuckDBRoutes(t, func(t *testing.T, f *fixture) {
		f.setup("CREATE TYPE mood AS ENUM ('low', 'high')")
		for _, c := range []struct {
			name string
			ddl  []string
			keys any
		}{
			{"expression", []string{heap + "VARCHAR)", "CREATE UNIQUE INDEX @_k ON @ (lower(k))"}, texts},
			{"expression and column", []string{heap + "VARCHAR)", "CREATE UNIQUE INDEX @_k ON @ ((place % 2), trim(k))"}, texts},
			{"expression that gives NULL", []string{heap + "VARCHAR)", "CREATE UNIQUE INDEX @_k ON @ (nullif(k, 'a'))"}, texts},
			{"expression that takes NULL", []string{heap + "VARCHAR)", "CREATE UNIQUE INDEX @_k ON @ (coalesce(k, 'a'))"}, texts},
			{"expression with a comma and a quote", []string{heap + "VARCHAR)", `CREATE UNIQUE INDEX @_k ON @ (replace("k", 'A', ', '']'))`}, texts},
			{"collated column", []string{heap + "VARCHAR COLLATE NOCASE UNIQUE)"}, texts},
			{"collated column with an index", []string{heap + "VARCHAR COLLATE NOACCENT)", "CREATE UNIQUE INDEX @_k ON @ (k)"}, texts},
			{"generated column", []string{heap + "VARCHAR UNIQUE, twice INTEGER AS (place * 2))"}, texts},
			{"not a number", []string{heap + "DOUBLE UNIQUE)"}, []float64{math.NaN(), -math.NaN(), math.Inf(1), math.Inf(1), math.Inf(-1)}},
			{"blob", []string{heap + "BLOB UNIQUE)"}, [][]byte{{}, {0}, {0, 0}, {1}, {0}, nil, nil}},
			{"text with NUL", []string{heap + "VARCHAR UNIQUE)"}, []string{"a", "a\x00", "a\x00b", "a\x01", "a\x00"}},
			{"enum", []string{heap + "mood UNIQUE)"}, []any{"low", "high", "low", nil}},
			{"huge integer", []string{heap + "HUGEINT UNIQUE)"}, []any{"1", 1, "01", big.NewInt(2), uint64(2)}},
			{"whole seconds", []string{heap + "TIMESTAMP_S UNIQUE)"}, []time.Time{epoch, epoch.Add(400 * time.Millisecond), epoch.Add(600 * time.Millisecond), epoch.Add(time.Second)}},
			{"nanoseconds", []string{heap + "TIMESTAMP_NS UNIQUE)"}, []time.Time{epoch, epoch.Add(1), epoch.Add(1), epoch.Add(1000)}},
		} {
			t.Run(c.name, func(t *testing.T) {
				tw := f.in(t).twins(c.ddl...)
				places := ids(1, len(transposed([]any{c.keys})))
				tw.compareColumns("INSERT INTO @ VALUES (?, ?)", places, c.keys)
				tw.both("DELETE FROM @")
				for range 2 {
					tw.compareValid("INSERT INTO @ VALUES (?, ?)"+accept, places, c.keys)
				}
			})
		}
	})
}

func TestDuckDBDefaultCollation(t *testing.T) {
	f := duckDB.open(t)
	f.setup("CREATE TABLE c (id VARCHAR PRIMARY KEY, v VARCHAR)", "INSERT INTO c VALUES ('a', 'old')")
	conn := f.connect(t)
	conn.exec("SET default_collation = 'nocase'").affects(0)
	conn.exec("INSERT INTO c VALUES (?, ?)"+accept, []string{"A", "a", "b", "B"}, "new").writes(3).skips(2)
	f.wantCount("c", 4)
}

func TestDuckDBCollatedPrimaryKey(t *testing.T) {
	type row struct{ ID, V string }
	onDuckDBRoutes(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE c (id VARCHAR COLLATE NOCASE PRIMARY KEY, v VARCHAR)", "INSERT INTO c VALUES ('a', 'old'), ('A', 'old')")
		// The key tells the two rows apart, although = does not.
		f.exec("MODIFY c FROM TABLE ?", []row{{"a", "new"}, {"b", "new"}, {"B", "newer"}}).writes(3)
		f.exec("DELETE FROM c FROM TABLE ?", []row{{ID: "b"}}).writes(1)
		f.wantRows("SELECT * FROM c ORDER BY ascii(id)", "A|old", "B|newer", "a|new")

		tw := f.twins("CREATE TABLE @ (id VARCHAR COLLATE NOCASE PRIMARY KEY, n INTEGER)", "INSERT INTO @ VALUES ('a', 0), ('A', 0), ('b', 0)")
		tw.compareColumns("UPDATE @ SET n = n + ? WHERE id = ?", ids(1, 3), []string{"a", "B", "b"})
	})
}

func TestDuckDBSequencesAndDefaultsInKeys(t *testing.T) {
	onDuckDBRoutes(t, func(t *testing.T, f *fixture) {
		for _, c := range []struct{ columns, insert string }{
			{"id INTEGER PRIMARY KEY DEFAULT nextval('@_s'), k INTEGER UNIQUE", "(k) VALUES (?)"},
			{"id INTEGER DEFAULT nextval('@_s'), k INTEGER UNIQUE", "(k) VALUES (?)"},
			{"id INTEGER DEFAULT nextval('@_s') % 3 UNIQUE, k INTEGER UNIQUE", "(k) VALUES (?)"},
			{"id INTEGER PRIMARY KEY, k INTEGER UNIQUE", "VALUES (nextval('@_s'), ?)"},
			{"id INTEGER DEFAULT nextval('@_s'), also INTEGER DEFAULT nextval('@_s'), k INTEGER", "(k) VALUES (?)"},
			{"id INTEGER, also INTEGER, k INTEGER", "VALUES (nextval('@_s'), currval('@_s'), ?)"},
			{"id INTEGER DEFAULT 7 UNIQUE, k INTEGER", "(k) VALUES (?)"},
			{"id INTEGER UNIQUE, k INTEGER", "(k) VALUES (?)"},
			{"id DATE DEFAULT DATE '2024-01-01' + 1, k INTEGER, UNIQUE (id, k)", "(k) VALUES (?)"},
		} {
			t.Run(c.columns, func(t *testing.T) {
				tw := f.in(t).twins("CREATE SEQUENCE @_s", "CREATE TABLE @ ("+c.columns+")")
				for _, keys := range [][]int{{1, 1, 2, 3}, {3, 4, 4, 5, 6}} {
					tw.compareValid("INSERT INTO @ "+c.insert+accept, keys)
				}
			})
		}
		f.setup("CREATE TABLE r (id UUID PRIMARY KEY DEFAULT uuid(), k INTEGER UNIQUE)")
		f.exec("INSERT INTO r (k) VALUES (?)"+accept, []int{1, 2, 2, 3}).writes(3).skips(3)
		f.exec("INSERT INTO r VALUES (uuid(), ?)"+accept, []int{3, 4, 5}).writes(2).skips(1)
		f.wantCount("r", 5)
	})
}

func TestDuckDBTriggersFireForEachRow(t *testing.T) {
	onDuckDBRoutes(t, func(_ *testing.T, f *fixture) {
		for _, event := range []string{"INSERT", "UPDATE", "DELETE"} {
			tw := f.twins("CREATE TABLE @ (id INTEGER PRIMARY KEY, k INTEGER)", "CREATE TABLE @_log (fired INTEGER)",
				"CREATE TRIGGER @_trigger AFTER "+event+" ON @ FOR EACH STATEMENT INSERT INTO @_log VALUES (1)")
			tw.compareColumns("INSERT INTO @ VALUES (?, ?)", ids(1, 3), 0)
			tw.compareColumns("INSERT INTO @ VALUES (?, ?)"+accept, []int{3, 4, 4, 5}, 0)
			tw.compareColumns("UPDATE @ SET k = ? WHERE id = ?", 1, ids(1, 3))
			tw.compareColumns("DELETE FROM @ WHERE id = ?", ids(1, 2))
			wantSameRows(f.t, event+" triggers", tw.contents(tw.actual+"_log"), tw.contents(tw.model+"_log"))
		}
	})
}

func TestDuckDBOwnInsertClauses(t *testing.T) {
	onDuckDBRoutes(t, func(_ *testing.T, f *fixture) {
		for _, or := range []string{"OR IGNORE", "OR REPLACE"} {
			tw := f.twins("CREATE TABLE @ (id INTEGER PRIMARY KEY, k INTEGER)", "INSERT INTO @ VALUES (1, 0)")
			tw.compareColumns("INSERT "+or+" INTO @ VALUES (?, ?)", []int{1, 2, 2, 1, 3}, ids(1, 5))
		}
	})
}
