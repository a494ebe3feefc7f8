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
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
)

// disconnect ends the connection itself. Closing std might only hand it back to the user's pool, locks and all.
func (s *session) disconnect() error {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return s.conn.Close(ctx)
}

// queryPrepared runs a prepared statement through pgx.
func (s *session) queryPrepared(name string, args []any) (driver.Rows, error) {
	if s.std != nil {
		return s.std.QueryContext(context.Background(), name, sqldriver.Positional(args))
	}
	inner, err := s.conn.Query(context.Background(), name, args...)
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

// withColumnTypes keeps the optional interfaces of the rows that r wraps.
func withColumnTypes(r *rows) driver.Rows {
	if std, ok := r.Rows.(*stdlib.Rows); ok {
		return typedRows{std, r}
	}
	return r
}

type typedRows struct {
	*stdlib.Rows
	wrapped *rows
}

func (r typedRows) Next(row []driver.Value) error { return r.wrapped.Next(row) }
func (r typedRows) Close() error                  { return r.wrapped.Close() }
