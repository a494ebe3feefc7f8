package engine

import (
	"database/sql/driver"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"
)

// Handle returns the C API's connection behind one of duckdb-go's. It is valid as long as that is.
func Handle(conn driver.Conn) (handle mapping.Connection, err error) {
	err = duckdb.WithNativeConnection(conn, func(native mapping.Connection) error {
		handle = native
		return nil
	})
	return handle, err
}
