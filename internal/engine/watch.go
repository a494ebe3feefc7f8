package engine

import (
	"sync/atomic"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

// WatchFunction names a table function with one row, whose value is new each
// time that a statement is bound. DuckDB binds a prepared statement again when
// a catalog that it reads has changed, so an unchanged value shows, for the
// price of an empty query, that no DDL has been committed there.
const WatchFunction = "dbsl_binding"

var bindingCount atomic.Int64

type watch struct {
	binding int64
	done    bool
}

func bindWatch(info mapping.BindInfo) int64 {
	t := mapping.CreateLogicalType(mapping.TypeBigInt)
	defer mapping.DestroyLogicalType(&t)
	mapping.BindAddResultColumn(info, "binding", t)
	return bindingCount.Add(1)
}

func (w *watch) fill(chunk mapping.DataChunk) {
	rows := mapping.IdxT(0)
	if !w.done {
		dataOf[int64](mapping.DataChunkGetVector(chunk, 0), 1)[0], rows, w.done = w.binding, 1, true
	}
	mapping.DataChunkSetSize(chunk, rows)
}
