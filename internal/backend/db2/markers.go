package db2

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// markerTypes holds, by their numbers in ODBC, the types of marker that a memory
// table's column can replace in an expression without changing its result.
var markerTypes = map[int]string{
	5: "SMALLINT", 4: "INTEGER", -5: "BIGINT", 7: "REAL", 8: "DOUBLE", 3: "DECIMAL", 12: "VARCHAR", 91: "DATE", 92: "TIME", 93: "TIMESTAMP",
}

// markerDescriber is package mend's statement, which this package cannot import without IBM's client.
type markerDescriber interface {
	DescribeMarker(i int) (sqlType, length, scale int)
}

// Markers answers only if it knows every marker.
func (s *session) Markers(ctx context.Context, statement *sqltext.Statement, _ []backend.Argument) ([]backend.Marker, error) {
	sql, arguments := sqltext.Number(sqltext.Db2, sqltext.WithSlots(statement.Tokens))
	prepared, err := s.conn.prepare(ctx, sql)
	if err != nil {
		return nil, s.conn.ready(ctx) // running the statement will say what is wrong with it
	}
	defer prepared.discard()
	describer, ok := prepared.inner.(markerDescriber)
	if !ok {
		return nil, nil
	}
	markers := make([]backend.Marker, prepared.NumInput())
	for i := range markers {
		sqlType, length, scale := describer.DescribeMarker(i)
		declared := declaredType{name: markerTypes[sqlType], length: length, scale: scale, codePage: utf8CodePage}
		markers[i].Column, markers[i].Known = declared.column()
		if !markers[i].Known {
			return nil, nil
		}
	}
	return backend.ByArgument(statement, markers, arguments), nil
}
