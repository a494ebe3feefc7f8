package render

import (
	"cmp"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// This file renders how the rows of FROM TABLE meet the stored ones.

// Matches compares the input's column with its value as the unique keys do.
func Matches(in backend.Input, value string) string {
	if in.Null {
		return sqltext.Quote(in.Name) + " IS NULL"
	}
	if in.Defaults && in.HasSteadyDefault() {
		value = Stored(in, value)
	}
	return Equals(in, value)
}

// asStored casts a value as storing it would round it.
func asStored(in backend.Input, value string) string {
	if in.StoredType == "" {
		return value
	}
	return "CAST(" + value + " AS " + in.StoredType + ")"
}

// same is true if storing a value would leave the column as it is. It never
// takes two values for one that a collation or a type's own = calls equal.
func same(in backend.Input, d sqltext.Dialect, value string) string {
	if in.Defaults && in.Generates { // a value that the server makes up is no change of the row's own
		return "(" + in.Typed(value) + " IS NULL OR " + surelySame(in, d, value) + ")"
	}
	return surelySame(in, d, value)
}

// surelySame is false for a default whose value is not known.
func surelySame(in backend.Input, d sqltext.Dialect, value string) string {
	if in.Defaults && !in.HasFixedDefault() {
		in.Defaults = false
		return "(" + in.Typed(value) + " IS NOT NULL AND " + surelySame(in, d, value) + ")"
	}
	column, value := sqltext.Quote(in.Name), asStored(in, in.Typed(Stored(in, value)))
	switch {
	case in.Type.Kind.IsFloat() && d != sqltext.Db2: // = overlooks the sign of these two
		return "CASE WHEN " + column + " = 0 OR " + column + " = 'NaN' THEN " + asText(column) + " = " + asText(value) +
			" ELSE " + d.NotDistinct(column, value) + " END"
	case in.Type.Width() > 0 || d == sqltext.Db2 && (in.Declared.Kind == sqltype.Decimal || in.Declared.Kind == sqltype.Timestamp):
		return d.NotDistinct(column, value)
	case in.Format != nil && d == sqltext.Postgres:
		sameImage := "pg_catalog.record_image_eq(" + asRecord(column) + ", " + asRecord(value) + ")"
		return sameString(in, d, asText(column), asText(value)) + " AND (" + printsExactly + " OR " + sameImage + ")"
	case in.Format != nil && d == sqltext.DuckDB:
		column, value = asText(column), asText(value)
	}
	return sameString(in, d, column, value)
}

// printsExactly is false in a PostgreSQL session whose text can be the same for two values,
// since it cuts the digits of floats or gives a zone's name in place of its offset.
const printsExactly = "(SELECT current_setting('extra_float_digits')::integer > 0 AND current_setting('DateStyle') LIKE 'ISO%')"

// asRecord takes a domain's value as its base type, which is what COALESCE makes of it. Two records must have the same types.
func asRecord(value string) string { return "ROW(COALESCE(" + value + ", NULL))" }

func asText(value string) string { return "CAST(" + value + " AS VARCHAR)" }

func sameString(in backend.Input, d sqltext.Dialect, column, value string) string {
	switch {
	case d == sqltext.Db2 && in.Format != nil: // the type is not known, and so neither is a cast that its values take
		return "1 = 0"
	case d == sqltext.Db2 && (in.Inexact && in.Type.Kind == vector.Varchar || strings.Contains(in.SQLType, "LOB")):
		return "(" + column + " IS NULL AND " + value + " IS NULL)" // the server cannot compare them byte for byte
	}
	sameLength := ""
	if in.KeepsBlanks { // = overlooks them, and so may LENGTH
		sameLength = " AND " + d.NotDistinct("OCTET_LENGTH("+column+")", "OCTET_LENGTH("+value+")")
	}
	if d != sqltext.Db2 && in.Type.Kind == vector.Varchar {
		column += " " + d.ByBytes()
	}
	return d.NotDistinct(column, value) + sameLength
}

// Unchanged renders whether an update by key would leave the stored row as it is. It is never NULL.
func Unchanged(op *backend.Op, read func(input int) string) string {
	var terms []string
	for _, v := range op.Set {
		switch {
		case v.Input != backend.Computed && !op.Inputs[v.Input].Stamp:
			terms = append(terms, orAbsent(op, v.Input, same(op.Inputs[v.Input], op.Dialect, read(v.Input)), read))
		case v.Input == backend.Computed && !op.Shape.Columns[v.Column].Generates: // DEFAULT may be any value
			terms = append(terms, "1 = 0")
		}
	}
	return allHold(terms)
}

// allHold renders AND so that it is never NULL.
func allHold(terms []string) string {
	return "CASE WHEN " + cmp.Or(strings.Join(terms, " AND "), "1 = 1") + " THEN 1 ELSE 0 END = 1"
}

// ReturnedList renders RETURNING as a select list over the table, which may stand beside a source.
func ReturnedList(op *backend.Op) string {
	items, table := op.Statement.Returning.Split(","), op.Shape.SQL
	if op.Dialect == sqltext.DuckDB { // it takes no longer name before a star
		table = sqltext.Quote(op.Shape.Name)
	}
	list := make([]string, len(items))
	for i, item := range items {
		list[i] = item.String()
		if len(item) > 0 && item[0].Is("*") {
			list[i] = table + "." + list[i]
		}
	}
	return strings.Join(list, ", ")
}

// Stored renders what a value of the input puts in its column.
func Stored(in backend.Input, value string) string {
	if !in.Defaults {
		return value
	}
	return "COALESCE(" + in.Typed(value) + ", " + in.Typed(cmp.Or(in.Default, "NULL")) + ")"
}
