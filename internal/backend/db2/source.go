package db2

import (
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/db2blob"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

func cast(expression, sqlType string) string { return "CAST(" + expression + " AS " + sqlType + ")" }

// functionSource reads the BLOB in the first slot through Db2's MEMORY_TABLE function.
// longest gives the bytes in a column's longest text.
func functionSource(function string, columns []vector.Column, longest func(column int) int, delivery backend.Delivery) sqltext.Source {
	inBlob := make([]vector.Column, len(columns))
	for i, c := range columns {
		inBlob[i].Type.Kind = db2blob.KindOf(c.Type.Kind)
	}
	definitions, values := declare(inBlob, longest), sqltext.SourceColumns(len(columns))
	for i, c := range columns {
		definitions[i] = values[i] + " " + definitions[i]
		switch kind := c.Type.Kind; {
		case kind == vector.Blob:
			values[i] = "HEXTORAW(" + values[i] + ")"
		case kind != db2blob.KindOf(kind) && kind != vector.UUID:
			values[i] = cast(values[i], c.Type.String())
		}
	}
	call := function + "(" + cast(sqltext.Slot(delivery.FirstSlot), longestBlob) + ")"
	if delivery.Large && delivery.Degree != 1 {
		call += " " + sqltext.Cardinality
	}
	return sqltext.Source{From: "TABLE(" + call + ") AS DB6_MEMORY_TABLE (" + strings.Join(definitions, ", ") + ")", Columns: values}
}

// valuesSource reads rows from a marker per value. It uses none of the function's casts, which may be what has failed.
func valuesSource(columns []vector.Column, rows int, longest func(column int) int, firstSlot int) sqltext.Source {
	declared := declare(columns, longest)
	casts := make([]string, len(columns))
	castRow := func(value func(column int) string) string {
		for i, sqlType := range declared {
			casts[i] = cast(value(i), sqlType)
		}
		return strings.Join(casts, ", ")
	}
	if rows == 0 {
		nulls := castRow(func(int) string { return "NULL" })
		return sqltext.SourceOver("(SELECT "+nulls+" FROM SYSIBM.SYSDUMMY1 WHERE 1 = 0)", len(columns))
	}
	tuples := make([]string, rows)
	for row := range tuples {
		tuples[row] = castRow(func(i int) string { return sqltext.Slot(firstSlot + row*len(columns) + i) })
	}
	return sqltext.SourceOver("(VALUES ("+strings.Join(tuples, "), (")+"))", len(columns))
}

// noValues stands in for longest where there are no values, as in Explain.
func noValues(int) int { return 0 }
