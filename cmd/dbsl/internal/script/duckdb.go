package script

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

// exactInGo holds the types that duckdb-go hands over without loss. Text is not
// among them, since it may be JSON, whose numbers would become floats.
var exactInGo = []duckdb.Type{
	duckdb.TYPE_BOOLEAN, duckdb.TYPE_TINYINT, duckdb.TYPE_SMALLINT, duckdb.TYPE_INTEGER, duckdb.TYPE_BIGINT, duckdb.TYPE_HUGEINT,
	duckdb.TYPE_UTINYINT, duckdb.TYPE_USMALLINT, duckdb.TYPE_UINTEGER, duckdb.TYPE_UBIGINT, duckdb.TYPE_UHUGEINT,
	duckdb.TYPE_FLOAT, duckdb.TYPE_DOUBLE, duckdb.TYPE_DECIMAL, duckdb.TYPE_BLOB, duckdb.TYPE_UUID,
}

// spellInEngine returns a query in which DuckDB itself spells the other types,
// and its columns' names. A statement that cannot be wrapped is returned as it
// is, and running it shows any error.
func spellInEngine(ctx context.Context, conn *sql.Conn, text string) (query string, names []string) {
	query = text
	_ = conn.Raw(func(driverConn any) error {
		inner := dbsl.Unwrap(driverConn).(*duckdb.Conn)
		found, types, err := resultColumns(ctx, inner, text)
		// Where the data decides the columns, as in a PIVOT, one of no type stands for them all.
		if err != nil || slices.Contains(types, duckdb.TYPE_INVALID) {
			return err
		}
		list := make([]string, len(types))
		for i, t := range types {
			list[i] = fmt.Sprintf("#%d", i+1)
			if !slices.Contains(exactInGo, t) {
				list[i] += "::VARCHAR"
			}
		}
		wrapped := "WITH dbsl_result AS (" + text + ") SELECT " + strings.Join(list, ", ") + " FROM dbsl_result"
		_, _, err = resultColumns(ctx, inner, wrapped)
		if err == nil {
			query, names = wrapped, found
		}
		return err
	})
	return query, names
}

func resultColumns(ctx context.Context, conn *duckdb.Conn, text string) (names []string, types []duckdb.Type, err error) {
	prepared, err := conn.PrepareContext(ctx, text)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = prepared.Close() }()
	statement := prepared.(*duckdb.Stmt)
	count, err := statement.ColumnCount()
	names, types = make([]string, count), make([]duckdb.Type, count)
	for i := 0; i < count && err == nil; i++ {
		names[i], err = statement.ColumnName(i)
		if err == nil {
			types[i], err = statement.ColumnType(i)
		}
	}
	return names, types, err
}
