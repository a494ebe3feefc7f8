package postgres

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// This file renders the SQL by which the server compares values and keys for the driver.

// printsExactly is false in a session whose text can be the same for two values,
// since it cuts the digits of floats or gives a zone's name in place of its offset.
const printsExactly = "(SELECT current_setting('extra_float_digits')::integer > 0 AND current_setting('DateStyle') LIKE 'ISO%')"

// identical is each Column's Identical.
func identical(c *backend.Column, stored, value string) string {
	same := render.Identical(c, stored, value, `COLLATE "C"`)
	if c.Format == nil {
		return same
	}
	sameImage := "pg_catalog.record_image_eq(" + asRecord(stored) + ", " + asRecord(value) + ")"
	return same + " AND (" + printsExactly + " OR " + sameImage + ")"
}

// asRecord takes a domain's value as its base type, which is what COALESCE makes of it. Two records must have the same types.
func asRecord(value string) string { return "ROW(COALESCE(" + value + ", NULL))" }

// findKeys is a Shape's FindKeys.
func findKeys(op *backend.Op, nulls uint64) string {
	var arrays, names, terms []string
	for i, m := range op.Match {
		in, name := op.Inputs[m.Input], "dbsl_key"+strconv.Itoa(i)
		in.Null = nulls&(1<<i) != 0
		arrays, names = append(arrays, "CAST("+sqltext.Slot(i)+" AS text[])"), append(names, name)
		terms = append(terms, op.Shape.SQL+"."+render.Matches(in, in.Typed("dbsl_keys."+name)))
	}
	return "SELECT min(dbsl_keys.dbsl_place) FROM unnest(" + strings.Join(arrays, ", ") + ") WITH ORDINALITY AS dbsl_keys (" + strings.Join(names, ", ") +
		", dbsl_place) JOIN " + op.Shape.SQL + " ON " + strings.Join(terms, " AND ") + " HAVING count(*) > 0"
}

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
	return "COALESCE(" + column.AsStored(column.Typed(value)) + ", (NULL::" + op.Shape.SQL + ")." + sqltext.Quote(column.Name) + ")"
}

func commas(list []string) string { return strings.Join(list, ", ") }
