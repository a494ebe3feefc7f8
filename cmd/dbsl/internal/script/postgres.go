package script

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// decodedInGo holds the types whose text depends on the session's settings, or is not what the
// other back ends give. The server's own text serves for the rest.
var decodedInGo = pgx.QueryResultFormatsByOID{
	pgtype.BoolOID: pgx.BinaryFormatCode, pgtype.ByteaOID: pgx.BinaryFormatCode,
	pgtype.Float4OID: pgx.BinaryFormatCode, pgtype.Float8OID: pgx.BinaryFormatCode,
	pgtype.DateOID: pgx.BinaryFormatCode, pgtype.TimestampOID: pgx.BinaryFormatCode, pgtype.TimestamptzOID: pgx.BinaryFormatCode,
}

// printPostgres prints a query's rows as they come off the wire, without database/sql's boxing of each value.
func (r runner) printPostgres(ctx context.Context, text string) error {
	return r.conn.Raw(func(driverConn any) error {
		conn := dbsl.Unwrap(driverConn).(*stdlib.Conn).Conn()
		rows, err := conn.Query(ctx, text, decodedInGo)
		if err != nil {
			return err
		}
		defer rows.Close()
		hasRow := rows.Next() // only then are the columns known
		columns, decoder := newRowDecoder(conn.TypeMap(), rows)
		out := &result{out: r.out, columns: columns}
		for ; hasRow && err == nil; hasRow = rows.Next() {
			err = decoder.decode(rows.RawValues())
			if err == nil {
				err = out.row(decoder.texts)
			}
		}
		return out.end(cmp.Or(err, rows.Err()))
	})
}

// rowDecoder turns the raw values of a row into text.
type rowDecoder struct {
	texts []sql.NullString
	// scanners has a function for each column in decodedInGo.
	scanners []func(raw []byte) error
	joined   []byte
}

func newRowDecoder(types *pgtype.Map, rows pgx.Rows) ([]Column, *rowDecoder) {
	fields := rows.FieldDescriptions()
	columns := make([]Column, len(fields))
	d := &rowDecoder{texts: make([]sql.NullString, len(fields)), scanners: make([]func([]byte) error, len(fields))}
	for i, field := range fields {
		t, known := types.TypeForOID(field.DataTypeOID)
		target := &cell{sqlType: &sqltype.Type{}, text: &d.texts[i]}
		if known {
			target.sqlType = sqltype.Parse(t.Name)
		}
		columns[i] = newColumn(field.Name, target.sqlType.Kind)
		if _, decoded := decodedInGo[field.DataTypeOID]; decoded {
			d.scanners[i] = func(raw []byte) error {
				value, err := t.Codec.DecodeDatabaseSQLValue(types, field.DataTypeOID, field.Format, raw)
				return cmp.Or(err, target.Scan(value))
			}
		}
	}
	return columns, d
}

func (d *rowDecoder) decode(values [][]byte) error {
	d.joined = d.joined[:0]
	for _, value := range values {
		d.joined = append(d.joined, value...)
	}
	rest := string(d.joined) // one allocation for the row
	for i, value := range values {
		d.texts[i], rest = sql.NullString{String: rest[:len(value)], Valid: value != nil}, rest[len(value):]
		if d.scanners[i] == nil {
			continue
		}
		if err := d.scanners[i](value); err != nil {
			return err
		}
	}
	return nil
}
