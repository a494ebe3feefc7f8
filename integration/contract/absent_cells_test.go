package contract_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/input/rowsarg"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// sparseRows returns rows of id and n, and of a column m that the first row lacks.
func sparseRows(t *testing.T, ids, ns []int64) *rowsarg.Loaded {
	t.Helper()
	integer := vector.Type{Kind: vector.Integer}
	columns := []vector.Column{{Name: "id", Type: integer}, {Name: "n", Type: integer}, {Name: "m", Type: integer}}
	block := vector.NewBlock(columns)
	block.Vectors[2].AppendNull()
	for i := range ids {
		block.Vectors[0].AppendInt(ids[i])
		block.Vectors[1].AppendInt(ns[i])
		if i > 0 {
			block.Vectors[2].AppendInt(1)
		}
	}
	store, err := rowsource.NewStore(columns, rowsource.Options{Threshold: 1 << 20, TempDir: t.TempDir()})
	Must(t, err)
	t.Cleanup(func() { Must(t, store.Close()) })
	Must(t, store.Put(0, block))
	return &rowsarg.Loaded{Rows: store, Absent: []rowsource.Set{nil, nil, rowsource.Set{}.With(0)}}
}

func TestInsertWithAbsentCellsNamesItsBadRow(t *testing.T) {
	const insert = "INSERT INTO s (id, n, m) FROM TABLE ?"
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE s (id INTEGER NOT NULL PRIMARY KEY, n INTEGER CHECK (n > 0), m INTEGER DEFAULT 7)")
		ids, ns := []int64{1, 1, 2}, []int64{1, 1, 0}
		withAndWithoutTransaction(t, f, nil, func(exec func(string, ...any) *Outcome) {
			exec(insert, sparseRows(t, ids, ns)).DuplicateAt(2)
			exec(insert+Accept, sparseRows(t, ids, ns)).FailsAt(3, "").WithState("23514", "23513")
		})
		f.WantCount("s", 0)
	})
}
