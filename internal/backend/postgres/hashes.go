package postgres

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// hashKeys is Shape.HashKeys.
func hashKeys(op *backend.Op, key backend.Key, source sqltext.Source) string {
	var cells, columns []string
	for _, c := range key.Columns {
		column := &op.Shape.Columns[c]
		cells = append(cells, newCell(op, column, source))
		columns = append(columns, sqltext.Quote(column.Name))
	}
	parts := key.Parts
	if parts == nil {
		parts = columns
	}
	hash, names := "0", make([]string, len(parts))
	for i := range parts {
		names[i] = fmt.Sprint("part", i)
		hash = "hash_array_extended(ARRAY[" + names[i] + "], " + hash + ")" // the one function that hashes any type
	}
	hash += " | 1"
	if key.Nulls == backend.NullsDistinct {
		hash = "CASE WHEN num_nulls(" + commas(names) + ") = 0 THEN " + hash + " ELSE 0 END"
	}
	newRows := "(SELECT " + commas(cells) + " FROM " + source.From + ") AS new_row (" + commas(columns) + ")"
	// OFFSET has each part computed only once.
	return "SELECT " + hash + " FROM (SELECT " + commas(parts) + " FROM " + newRows + " OFFSET 0) AS new_key (" + commas(names) + ")"
}

// newCell renders what an insert stores in a column, with that column's type and collation.
func newCell(op *backend.Op, column *backend.Column, source sqltext.Source) string {
	insert, value := render.InsertOver(op, source), cmp.Or(column.Default, "NULL")
	if i := slices.Index(insert.Columns, column.Name); i >= 0 {
		value = insert.Values[i]
	}
	value = column.Typed(value)
	if column.StoredType != "" {
		value = "CAST(" + value + " AS " + column.StoredType + ")"
	}
	return "COALESCE(" + value + ", (NULL::" + op.Shape.SQL + ")." + sqltext.Quote(column.Name) + ")"
}

func commas(list []string) string { return strings.Join(list, ", ") }
