package postgres

import (
	"bytes"
	"cmp"
	"context"
	"database/sql/driver"
	"io"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
)

// disconnect ends the connection itself. Closing std might only hand it back to the user's pool, locks and all.
func (s *session) disconnect() error {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return s.conn.Close(ctx)
}

// binaryResults are asked for in binary, as std does. The others come as text, so that an array's value is not its binary form.
var binaryResults = pgx.QueryResultFormatsByOID{
	pgtype.BoolOID: 1, pgtype.ByteaOID: 1, pgtype.Int2OID: 1, pgtype.Int4OID: 1, pgtype.Int8OID: 1,
	pgtype.Float4OID: 1, pgtype.Float8OID: 1, pgtype.DateOID: 1, pgtype.TimestampOID: 1, pgtype.TimestamptzOID: 1,
}

// queryPrepared runs a prepared statement through pgx.
func (s *session) queryPrepared(name string, args []any) (driver.Rows, error) {
	if s.std != nil {
		return s.std.QueryContext(context.Background(), name, sqldriver.Positional(args))
	}
	inner, err := s.conn.Query(context.Background(), name, append([]any{binaryResults}, args...)...)
	if err != nil {
		return nil, err
	}
	r := &nativeRows{inner: inner, more: inner.Next()}
	if inner.Err() != nil {
		return nil, inner.Err()
	}
	return r, nil
}

// nativeRows is a result on a connection without std. It reads one row ahead, since pgx tells the columns with the first.
type nativeRows struct {
	inner pgx.Rows
	more  bool
}

func (r *nativeRows) Columns() (names []string) {
	for _, field := range r.inner.FieldDescriptions() {
		names = append(names, field.Name)
	}
	return names
}

func (r *nativeRows) Next(row []driver.Value) error {
	if !r.more {
		return cmp.Or(r.inner.Err(), io.EOF)
	}
	fields := r.inner.FieldDescriptions()
	for i, raw := range r.inner.RawValues() {
		value, err := decodeBuiltin(fields[i].DataTypeOID, fields[i].Format, bytes.Clone(raw))
		if err != nil {
			return err
		}
		row[i] = value
	}
	r.more = r.inner.Next()
	return nil
}

func (r *nativeRows) Close() error {
	r.inner.Close()
	return r.inner.Err()
}

// decodeBuiltin returns a value as database/sql takes it, or its bytes if pgx does not know its type by default.
func decodeBuiltin(oid uint32, format int16, raw []byte) (driver.Value, error) {
	if raw == nil {
		return nil, nil
	}
	types := typeMaps.Get().(*pgtype.Map)
	defer typeMaps.Put(types)
	known, ok := types.TypeForOID(oid)
	if !ok {
		return raw, nil
	}
	return known.Codec.DecodeDatabaseSQLValue(types, oid, format, raw)
}
