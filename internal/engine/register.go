package engine

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

const functionName = "memory_table"

var registering sync.Mutex

// Register adds the engine's functions to the database of a duckdb-go
// connection, for all of its connections, unless it has them already.
func Register(conn driver.Conn) error {
	pointer, err := handleField[mapping.Connection](conn, "conn")
	if err != nil {
		return err
	}
	handle := mapping.Connection{Ptr: pointer}
	registering.Lock()
	defer registering.Unlock()
	if stmt, err := conn.Prepare("FROM " + WatchFunction + "()"); err == nil {
		return stmt.Close()
	}
	blob, text := mapping.CreateLogicalType(mapping.TypeBlob), mapping.CreateLogicalType(mapping.TypeVarchar)
	defer mapping.DestroyLogicalType(&blob)
	defer mapping.DestroyLogicalType(&text)
	err = register(handle, functionName, tableCallbacks, func(f mapping.TableFunction) {
		mapping.TableFunctionAddParameter(f, blob)
		mapping.TableFunctionAddNamedParameter(f, "columns", text)
		mapping.TableFunctionAddNamedParameter(f, "hint", text)
	})
	if err != nil {
		return err
	}
	return register(handle, WatchFunction, watchCallbacks, func(mapping.TableFunction) {})
}

func register(handle mapping.Connection, name string, c callbacks, addParameters func(mapping.TableFunction)) error {
	f := mapping.CreateTableFunction()
	defer mapping.DestroyTableFunction(&f)
	mapping.TableFunctionSetName(f, name)
	addParameters(f)
	mapping.TableFunctionSetBind(f, c.bind)
	mapping.TableFunctionSetInit(f, c.init)
	if c.localInit != nil {
		mapping.TableFunctionSetLocalInit(f, c.localInit)
	}
	mapping.TableFunctionSetFunction(f, c.scan)
	if mapping.RegisterTableFunction(handle, f) == mapping.StateError {
		return fmt.Errorf("DuckDB refused to register the function %s", name)
	}
	return nil
}

// handleField reads a C handle of type T out of a duckdb-go value. duckdb-go
// offers no other way to an in-memory database, or to a parameter's full type.
func handleField[T any](owner any, name string) (unsafe.Pointer, error) {
	field := reflect.Indirect(reflect.ValueOf(owner).Elem().FieldByName(name))
	if !field.IsValid() || field.Type() != reflect.TypeFor[T]() {
		return nil, errors.New("this version of duckdb-go is not supported; use the one that go-dbsl's go.mod names")
	}
	return field.FieldByName("Ptr").UnsafePointer(), nil
}
