package render

import (
	"cmp"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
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

// same is true if storing a value would leave the column as it is. It never
// takes two values for one that a collation or a type's own = calls equal.
func same(in backend.Input, value string) string {
	if in.Defaults && in.Generates { // a value that the server makes up is no change of the row's own
		return "(" + in.Typed(value) + " IS NULL OR " + surelySame(in, value) + ")"
	}
	return surelySame(in, value)
}

// surelySame is false for a default whose value is not known.
func surelySame(in backend.Input, value string) string {
	if in.Defaults && !in.HasFixedDefault() {
		in.Defaults = false
		return "(" + in.Typed(value) + " IS NOT NULL AND " + surelySame(in, value) + ")"
	}
	return in.Identical(in.Column, sqltext.Quote(in.Name), in.AsStored(in.Typed(Stored(in, value))))
}

// Identical is Column.Identical in standard SQL. byBytes is the COLLATE clause that compares text byte for byte.
func Identical(c *backend.Column, stored, value, byBytes string) string {
	switch {
	case c.Type.Kind.IsFloat(): // = overlooks the sign of these two
		return "CASE WHEN " + stored + " = 0 OR " + stored + " = 'NaN' THEN " + asText(stored) + " = " + asText(value) +
			" ELSE " + notDistinct(stored, value) + " END"
	case c.Type.Kind != vector.Varchar:
		return notDistinct(stored, value)
	case c.Format != nil: // the type has an = of its own
		stored, value = asText(stored), asText(value)
	}
	same := notDistinct(stored+" "+byBytes, value)
	if c.KeepsBlanks {
		same += " AND " + notDistinct("OCTET_LENGTH("+stored+")", "OCTET_LENGTH("+value+")")
	}
	return same
}

func notDistinct(a, b string) string { return "(" + a + ") IS NOT DISTINCT FROM " + b }

func asText(value string) string { return "CAST(" + value + " AS VARCHAR)" }

// Unchanged renders whether an update by key would leave the stored row as it is. It is never NULL.
func Unchanged(op *backend.Op, read func(input int) string) string {
	var terms []string
	for _, v := range op.Set {
		switch {
		case v.Input != backend.Computed && !op.Inputs[v.Input].Stamp:
			terms = append(terms, orAbsent(op, v.Input, same(op.Inputs[v.Input], read(v.Input)), read))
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
	items, table := op.Statement.Returning.Split(","), cmp.Or(op.Shape.BeforeStar, op.Shape.SQL)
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
