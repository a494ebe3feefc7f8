package engine

import (
	"database/sql/driver"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/go-dbsl/go-dbsl/internal/engine/layout"
)

const functionName = "memory_table"

var registering sync.Mutex

// Register adds the engine's functions to the database of a duckdb-go
// connection, for all of its connections, unless it has them already.
func Register(conn driver.Conn) error {
	startRelay()
	registering.Lock()
	defer registering.Unlock()
	if stmt, err := conn.Prepare("SELECT " + bindingFunction + "()"); err == nil {
		return stmt.Close()
	}
	return duckdb.WithNativeConnection(conn, func(handle mapping.Connection) error {
		if registerTable(handle) == mapping.StateError || registerBinding(handle) == mapping.StateError {
			return errors.New("DuckDB refused to register the function " + functionName)
		}
		return nil
	})
}

func registerTable(handle mapping.Connection) mapping.State {
	f := mapping.CreateTableFunction()
	defer mapping.DestroyTableFunction(&f)
	blob, text := mapping.CreateLogicalType(mapping.TypeBlob), mapping.CreateLogicalType(mapping.TypeVarchar)
	defer mapping.DestroyLogicalType(&blob)
	defer mapping.DestroyLogicalType(&text)
	mapping.TableFunctionSetName(f, functionName)
	mapping.TableFunctionAddParameter(f, blob)
	mapping.TableFunctionAddNamedParameter(f, "columns", text)
	mapping.TableFunctionAddNamedParameter(f, "hint", text)
	mapping.TableFunctionSetBind(f, callbacks.bind)
	mapping.TableFunctionSetInit(f, callbacks.init)
	mapping.TableFunctionSetLocalInit(f, callbacks.localInit)
	mapping.TableFunctionSetFunction(f, callbacks.scan)
	return mapping.RegisterTableFunction(handle, f)
}

func registerBinding(handle mapping.Connection) mapping.State {
	f := mapping.CreateScalarFunction()
	defer mapping.DestroyScalarFunction(&f)
	result := mapping.CreateLogicalType(mapping.TypeBigInt)
	defer mapping.DestroyLogicalType(&result)
	mapping.ScalarFunctionSetName(f, bindingFunction)
	mapping.ScalarFunctionSetReturnType(f, result)
	mapping.ScalarFunctionSetFunction(f, callbacks.nextBinding)
	return mapping.RegisterScalarFunction(handle, f)
}

const bindingFunction = "dbsl_binding"

// WatchQuery returns a query that, once prepared, gives the same number until DDL changes
// the database that holds a table. The number is a counter that DuckDB folds to a
// constant when it binds the query, and it binds a prepared statement again
// when a catalog that it reads has changed. A scan in place of DESCRIBE
// would make it do so every time, and a LIMIT costs more than the rows that it saves.
func WatchQuery(table string) string {
	return "SELECT " + bindingFunction + "() FROM (DESCRIBE " + table + ")"
}

var bindingCount atomic.Int64

// LatestBinding returns a number that no watch query exceeds until it is bound again.
func LatestBinding() int64 { return bindingCount.Load() }

func nextBinding(input mapping.DataChunk, output mapping.Vector) {
	values := layout.Values[int64](Flat(output), int(mapping.DataChunkGetSize(input)))
	for i := range values {
		values[i] = bindingCount.Add(1)
	}
}
