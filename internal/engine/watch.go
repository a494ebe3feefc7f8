package engine

import (
	"sync/atomic"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

const bindingFunction = "dbsl_binding"

// WatchQuery returns a query whose one value, once it is prepared, stays the
// same until DDL changes the database that holds a table. The value is a counter
// that DuckDB folds to a constant when it binds, and it binds a prepared statement
// again when a catalog that it reads has changed. A scan in place of DESCRIBE
// would make it do so every time.
func WatchQuery(table string) string {
	return "SELECT " + bindingFunction + "() FROM (DESCRIBE " + table + ") LIMIT 1"
}

var bindingCount atomic.Int64

func nextBinding(input mapping.DataChunk, output mapping.Vector) {
	values := dataOf[int64](output, int(mapping.DataChunkGetSize(input)))
	for i := range values {
		values[i] = bindingCount.Add(1)
	}
}
