//go:build cgo

package filereader

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"

	bindings "github.com/duckdb/duckdb-go-bindings"
	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Reader runs queries on a connection of duckdb-go's.
type Reader struct {
	conn driver.Conn
	// database is set if the Reader has opened its own.
	database *duckdb.Connector
}

var readerSettings = url.Values{
	"autoinstall_known_extensions": {"false"},
	"autoload_known_extensions":    {"false"},
	"memory_limit":                 {"2GB"},
	"temp_directory":               {""},
	// A stream that keeps its order cannot use more threads: they would wait, and its reader would spin.
	"threads": {"2"},
	// The cache goes by path, and a descriptor's path soon means another file.
	"enable_external_file_cache": {"false"},
}

// Open starts a private in-memory database for DuckDB's file readers. It loads no extension and spills to no file.
func Open(ctx context.Context) (*Reader, error) {
	database, err := duckdb.NewConnector("?"+readerSettings.Encode(), func(conn driver.ExecerContext) error {
		_, err := conn.ExecContext(ctx, "SET TimeZone = 'UTC'", nil)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("starting the file reader: %w", err)
	}
	conn, err := database.Connect(ctx)
	if err != nil {
		return nil, errors.Join(err, database.Close())
	}
	return &Reader{conn, database}, nil
}

// Close frees what Open has started.
func (r *Reader) Close() {
	_ = errors.Join(r.conn.Close(), r.database.Close()) // nothing in it is wanted
}

// On returns a Reader that runs its queries on somebody else's connection. Do not close it.
func On(conn driver.Conn) *Reader { return &Reader{conn: conn} }

// Scan streams the result of a query, in order. Each column must have a type that a vector has.
// Visit may take a block's vectors, and leave any others or none in their place. If it is nil, no result is read.
func (r *Reader) Scan(ctx context.Context, query string, args []string, visit func(*vector.Block) error) error {
	return duckdb.WithNativeConnection(r.conn, func(conn mapping.Connection) error {
		interrupted := make(chan struct{})
		stop := context.AfterFunc(ctx, func() { mapping.Interrupt(conn); close(interrupted) })
		err := stream(ctx, conn, query, args, visit)
		if !stop() {
			<-interrupted
			return ctx.Err()
		}
		return err
	})
}

func stream(ctx context.Context, conn mapping.Connection, query string, args []string, visit func(*vector.Block) error) error {
	var statement mapping.PreparedStatement
	defer mapping.DestroyPrepare(&statement)
	if mapping.Prepare(conn, query, &statement) == mapping.StateError {
		return &ReadError{mapping.PrepareError(statement)}
	}
	for i, arg := range args {
		if mapping.BindVarchar(statement, mapping.IdxT(i+1), arg) == mapping.StateError {
			return &ReadError{mapping.PrepareError(statement)}
		}
	}
	var result mapping.Result
	defer mapping.DestroyResult(&result)
	//nolint:staticcheck // The C API has no other way to a result that is not held whole.
	if bindings.ExecutePreparedStreaming(statement, &result) == mapping.StateError {
		return &ReadError{mapping.ResultError(&result)}
	}
	if visit == nil {
		return nil
	}
	return readResult(ctx, &result, visit)
}
