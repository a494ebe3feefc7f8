package pipe

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// wireType is a column's type, with its domains taken off.
type wireType struct {
	oid uint32
	// modifier is its length or precision, or noModifier.
	modifier int32
}

const noModifier = -1

// portable holds the types whose binary form means the same on every server. That rules out money,
// which depends on the locale, and regclass and users' types, which hold a database's own OIDs.
var portable = pgtype.NewMap()

// fits reports whether a column takes every value of this type unchanged. Binary COPY checks no type, and rounds to the column's precision.
func (t wireType) fits(column wireType) bool {
	_, isPortable := portable.TypeForOID(t.oid)
	return isPortable && t.oid == column.oid && (t.modifier == column.modifier || column.modifier == noModifier)
}

// checkTypes returns ErrUnfit unless the columns of the first query fit those of the second.
func checkTypes(ctx context.Context, source *pgconn.PgConn, query string, target *pgconn.PgConn, columns string) error {
	given, err := typesOf(ctx, source, query)
	if err != nil {
		return fmt.Errorf("reading --from: %w", err)
	}
	stored, err := typesOf(ctx, target, columns)
	if err == nil && !slices.EqualFunc(given, stored, wireType.fits) {
		return ErrUnfit
	}
	return err
}

// typesOf describes a query without running it. It calls a varchar or an enum text, since all three are sent as that.
func typesOf(ctx context.Context, wire *pgconn.PgConn, query string) ([]wireType, error) {
	statement, err := wire.Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, err
	}
	enums := wire.ExecParams(ctx, "SELECT oid FROM pg_catalog.pg_type WHERE typtype = 'e'", nil, nil, nil, nil).Read()
	types := make([]wireType, len(statement.Fields))
	for i, field := range statement.Fields {
		types[i] = wireType{field.DataTypeOID, field.TypeModifier}
		oid := fmt.Sprint(field.DataTypeOID)
		isEnum := slices.ContainsFunc(enums.Rows, func(row [][]byte) bool { return string(row[0]) == oid })
		if isEnum || field.DataTypeOID == pgtype.VarcharOID {
			types[i].oid = pgtype.TextOID
		}
	}
	return types, enums.Err
}
