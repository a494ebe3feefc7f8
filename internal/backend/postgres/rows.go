package postgres

import (
	"cmp"
	"database/sql/driver"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
)

// rows is a query's result. Its errors pass through withCause, and Close calls end.
// It does not embed pgx's type, since database/sql might then find a method that goes around these.
type rows struct {
	sqldriver.TypedRows
	types     *pgtype.Map
	fields    []pgconn.FieldDescription
	withCause func(error) error
	end       func() error
}

func (r *rows) Next(dest []driver.Value) error {
	return r.withCause(r.Rows.Next(dest))
}

func (r *rows) Close() error {
	if r.end == nil {
		return nil
	}
	err := r.Rows.Close()
	err = cmp.Or(err, r.end())
	r.end = nil
	return r.withCause(err)
}

// Decoder gives a value back the form that the server sends, for pgx to scan.
func (r *rows) Decoder(column int) sqldriver.Decoder {
	types, oid, format := r.types, r.fields[column].DataTypeOID, int16(pgtype.TextFormatCode)
	if oid == pgtype.ByteaOID {
		format = pgtype.BinaryFormatCode
	}
	return func(value driver.Value, dest any) (err error) {
		sent, isSent := value.([]byte)
		if !isSent {
			sent, err = types.Encode(oid, format, value, []byte{})
		}
		if err != nil {
			return err
		}
		return types.Scan(oid, format, sent, dest)
	}
}
