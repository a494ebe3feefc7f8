package duckdb_test

import (
	"math"
	"math/big"
	"testing"
	"time"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

// onDuckDBRoutes runs a test of few rows on a fresh DuckDB database for each route.
func onDuckDBRoutes(t *testing.T, test func(t *testing.T, f *Fixture)) {
	t.Helper()
	t.Parallel()
	for _, r := range TestedRoutes(t) {
		t.Run(r.Name, func(t *testing.T) { test(t, r.Open(t, DuckDB)) })
	}
}

func TestDuckDBKeys(t *testing.T) {
	const heap = "CREATE TABLE @ (place INTEGER, k "
	texts := []any{"a", "A", "ä", "b", nil, "a", nil, "B ", "b "}
	onDuckDBRoutes(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TYPE mood AS ENUM ('low', 'high')")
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
			{"whole seconds", []string{heap + "TIMESTAMP_S UNIQUE)"}, []time.Time{Epoch, Epoch.Add(400 * time.Millisecond), Epoch.Add(600 * time.Millisecond), Epoch.Add(time.Second)}},
			{"nanoseconds", []string{heap + "TIMESTAMP_NS UNIQUE)"}, []time.Time{Epoch, Epoch.Add(1), Epoch.Add(1), Epoch.Add(1000)}},
		} {
			t.Run(c.name, func(t *testing.T) {
				depth.Sample(t, 2)
				tw := f.In(t).Twins(c.ddl...)
				places := IDs(1, len(Transposed([]any{c.keys})))
				tw.CompareColumns("INSERT INTO @ VALUES (?, ?)", places, c.keys)
				tw.Both("DELETE FROM @")
				for range 2 {
					tw.CompareValid("INSERT INTO @ VALUES (?, ?)"+Accept, places, c.keys)
				}
			})
		}
	})
}

func TestDuckDBDefaultCollation(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup("CREATE TABLE c (id VARCHAR PRIMARY KEY, v VARCHAR)", "INSERT INTO c VALUES ('a', 'old')")
	conn := f.Connect(t)
	conn.Exec("SET default_collation = 'nocase'").Affects(0)
	conn.Exec("INSERT INTO c VALUES (?, ?)"+Accept, []string{"A", "a", "b", "B"}, "new").Writes(3).Skips(2)
	f.WantCount("c", 4)
}

func TestDuckDBCollatedPrimaryKey(t *testing.T) {
	type row struct{ ID, V string }
	onDuckDBRoutes(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE c (id VARCHAR COLLATE NOCASE PRIMARY KEY, v VARCHAR)", "INSERT INTO c VALUES ('a', 'old'), ('A', 'old')")
		// The key tells the two rows apart, although = does not.
		f.Exec("MODIFY c FROM TABLE ?", []row{{"a", "new"}, {"b", "new"}, {"B", "newer"}}).Writes(3)
		f.Exec("DELETE FROM c FROM TABLE ?", []row{{ID: "b"}}).Writes(1)
		f.WantRows("SELECT * FROM c ORDER BY ascii(id)", "A|old", "B|newer", "a|new")

		tw := f.Twins("CREATE TABLE @ (id VARCHAR COLLATE NOCASE PRIMARY KEY, n INTEGER)", "INSERT INTO @ VALUES ('a', 0), ('A', 0), ('b', 0)")
		tw.CompareColumns("UPDATE @ SET n = n + ? WHERE id = ?", IDs(1, 3), []string{"a", "B", "b"})
	})
}

func TestDuckDBSequencesAndDefaultsInKeys(t *testing.T) {
	onDuckDBRoutes(t, func(t *testing.T, f *Fixture) {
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
				depth.Sample(t, 2)
				tw := f.In(t).Twins("CREATE SEQUENCE @_s", "CREATE TABLE @ ("+c.columns+")")
				for _, keys := range [][]int{{1, 1, 2, 3}, {3, 4, 4, 5, 6}} {
					tw.CompareValid("INSERT INTO @ "+c.insert+Accept, keys)
				}
			})
		}
		f.Setup("CREATE TABLE r (id UUID PRIMARY KEY DEFAULT uuid(), k INTEGER UNIQUE)")
		f.Exec("INSERT INTO r (k) VALUES (?)"+Accept, []int{1, 2, 2, 3}).Writes(3).Skips(3)
		f.Exec("INSERT INTO r VALUES (uuid(), ?)"+Accept, []int{3, 4, 5}).Writes(2).Skips(1)
		f.WantCount("r", 5)
	})
}

func TestDuckDBTriggersFireForEachRow(t *testing.T) {
	onDuckDBRoutes(t, func(_ *testing.T, f *Fixture) {
		for _, event := range []string{"INSERT", "UPDATE", "DELETE"} {
			tw := f.Twins("CREATE TABLE @ (id INTEGER PRIMARY KEY, k INTEGER)", "CREATE TABLE @_log (fired INTEGER)",
				"CREATE TRIGGER @_trigger AFTER "+event+" ON @ FOR EACH STATEMENT INSERT INTO @_log VALUES (1)")
			tw.CompareColumns("INSERT INTO @ VALUES (?, ?)", IDs(1, 3), 0)
			tw.CompareColumns("INSERT INTO @ VALUES (?, ?)"+Accept, []int{3, 4, 4, 5}, 0)
			tw.CompareColumns("UPDATE @ SET k = ? WHERE id = ?", 1, IDs(1, 3))
			tw.CompareColumns("DELETE FROM @ WHERE id = ?", IDs(1, 2))
			WantSameRows(f.T, event+" triggers", tw.Contents(tw.Actual+"_log"), tw.Contents(tw.Model+"_log"))
		}
	})
}

func TestDuckDBOwnInsertClauses(t *testing.T) {
	onDuckDBRoutes(t, func(_ *testing.T, f *Fixture) {
		for _, or := range []string{"OR IGNORE", "OR REPLACE"} {
			tw := f.Twins("CREATE TABLE @ (id INTEGER PRIMARY KEY, k INTEGER)", "INSERT INTO @ VALUES (1, 0)")
			tw.CompareColumns("INSERT "+or+" INTO @ VALUES (?, ?)", []int{1, 2, 2, 1, 3}, IDs(1, 5))
		}
	})
}
