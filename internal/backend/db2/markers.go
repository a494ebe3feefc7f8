package db2

import (
	"context"
	"reflect"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// markerTypes holds, by their numbers in ODBC, the types of marker that a memory
// table's column can replace in an expression without changing its result.
var markerTypes = map[int64]string{
	5: "SMALLINT", 4: "INTEGER", -5: "BIGINT", 7: "REAL", 8: "DOUBLE", 3: "DECIMAL", 12: "VARCHAR", 91: "DATE", 92: "TIME", 93: "TIMESTAMP",
}

// Markers answers only if it knows every marker.
func (s *session) Markers(ctx context.Context, statement *sqltext.Statement, _ []backend.Argument) ([]backend.Marker, error) {
	sql, arguments := sqltext.Number(sqltext.Db2, sqltext.WithSlots(statement.Tokens))
	prepared, err := s.conn.prepare(ctx, sql)
	if err != nil {
		return nil, s.conn.ready(ctx) // running the statement will say what is wrong with it
	}
	defer prepared.discard()
	// go_ibm_db has the descriptions, but exports them only with a handle that nobody can free.
	parameters := field(field(reflect.ValueOf(prepared.inner), "os"), "Parameters")
	if parameters.Kind() != reflect.Slice {
		return nil, nil
	}
	markers := make([]backend.Marker, parameters.Len())
	for i := range markers {
		p := parameters.Index(i)
		described, code, size, scale := field(p, "isDescribed"), field(p, "SQLType"), field(p, "Size"), field(p, "Decimal")
		if described.Kind() != reflect.Bool || !described.Bool() || !code.CanInt() || !size.CanUint() || !scale.CanInt() {
			return nil, nil
		}
		declared := declaredType{name: markerTypes[code.Int()], length: int(size.Uint()), scale: int(scale.Int()), codePage: utf8CodePage}
		markers[i].Column, markers[i].Known = declared.column()
		if !markers[i].Known {
			return nil, nil
		}
	}
	return backend.ByArgument(statement, markers, arguments), nil
}

// field returns a field of a struct or of what points to one, or the zero Value.
func field(v reflect.Value, name string) reflect.Value {
	v = reflect.Indirect(v)
	if v.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	return v.FieldByName(name)
}
