package duckdb_test

import (
	"slices"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// In each case a row is its id, a, parent and v. The stored ids are 1 and 2, and so are their values of a.
func TestDuckDBSkipsADuplicateBeforeItsOtherFaults(t *testing.T) {
	const forgiving, bad = Accept + " REJECT LIMIT 9", -1
	cases := []struct {
		name, verb        string
		rows              [][]any
		skipped, rejected []int
	}{
		{"a stored value", "MODIFY", [][]any{{3, 3, nil, bad}, {4, 1, nil, bad}, {2, 1, nil, bad}}, []int{2, 3}, []int{1}},
		{"a missing parent", "INSERT", [][]any{{3, 3, 9, 0}, {4, 1, 9, 0}}, []int{2}, []int{1}},
		{"a value that is given up", "UPDATE", [][]any{{1, 5, nil, 0}, {2, 1, nil, bad}, {2, 5, nil, bad}}, []int{3}, []int{2}},
		{"a value that a bad row keeps", "MODIFY", [][]any{{1, 5, nil, bad}, {3, 1, nil, bad}, {3, 5, nil, bad}}, []int{2}, []int{1, 3}},
		{"a key that a bad row leaves", "INSERT", [][]any{{3, 3, nil, bad}, {3, 4, nil, 0}, {5, 4, nil, bad}}, []int{3}, []int{1}},
		{"a NULL", "UPDATE", [][]any{{2, 1, nil, nil}, {2, 1, nil, bad}}, []int{2}, []int{1}},
		{"its own parent", "INSERT", [][]any{{3, 3, 3, 0}, {4, 1, 4, 0}}, []int{2}, []int{1}},
	}
	f := DuckDB.Open(t)
	f.Setup("CREATE TABLE other (id INTEGER PRIMARY KEY)")
	singly := f.With(t, dbsl.WithMemoryTable(false))
	for _, c := range cases {
		parent := "other"
		if c.rows[0][0] == c.rows[0][2] {
			parent = "t"
		}
		for _, pool := range []*Fixture{f, singly} {
			f.Setup("CREATE OR REPLACE TABLE t (id INTEGER PRIMARY KEY, a INTEGER UNIQUE, parent INTEGER REFERENCES "+parent+
				" (id), v INTEGER NOT NULL CHECK (v >= 0))", "INSERT INTO t VALUES (1, 1, NULL, 0), (2, 2, NULL, 0)")
			tx, err := pool.DB.Begin()
			Must(t, err)
			o := pool.ExecOn(Background, tx, c.verb+" t (id, a, parent, v) FROM TABLE ?"+forgiving, c.rows)
			Must(t, tx.Commit())
			rejected := Mapped(o.Rejected, func(e *dbsl.Error) int { return e.Row })
			if o.Err != nil || !slices.Equal(o.Skipped, c.skipped) || !slices.Equal(rejected, c.rejected) {
				o.Failf("%s: skipped %v and rejected %v, with the error %v", c.name, o.Skipped, rejected, o.Err)
			}
		}
	}
}

func TestDuckDBBlamesTheDataForAnIndexsExpression(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup(TableT, "CREATE INDEX computed ON t ((CAST(v AS INTEGER)))")
	f.Exec(InsertT, []int{1, 2}, []string{"1", "two"}).Fails("two").WithState("22018")
	f.WantT()
}

// The precheck is sure only of row 6, and a search may not draw the ids of the rows before it twice.
func TestDuckDBNamesARepeatedKeysRowWhereIdsAreDrawn(t *testing.T) {
	f := DuckDB.OpenUnder(t, Mode{LowThresholds: true})
	f.Setup("CREATE SEQUENCE s", "CREATE TABLE t (id BIGINT DEFAULT nextval('s'), k INTEGER UNIQUE, v INTEGER CHECK (v >= 0))")
	const upsert = "INSERT INTO t (k, v) VALUES (?, ?) ON CONFLICT (k) DO UPDATE SET v = excluded.v"
	f.Exec(upsert, []int{1, 2, 2, 1, 3, 4}, []int{0, 0, 0, -1, 0, -1}).FailsAt(4, "")
	f.WantRows("SELECT nextval('s') <= 2 * 6 + 1", "true")
}
