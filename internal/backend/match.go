package backend

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// This file renders how the rows of FROM TABLE meet the stored ones.

// Matches compares the input's column with its value as the unique keys do.
func (in Input) Matches(value string) string {
	if in.Null {
		return rewrite.Quote(in.Name) + " IS NULL"
	}
	if in.Defaults && in.HasSteadyDefault() {
		value = in.Stored(value)
	}
	return in.Equals(value)
}

// HasSteadyDefault reports whether the rows of one statement all get the value of the column's Default, or else NULL.
func (in Input) HasSteadyDefault() bool {
	return in.HasFixedDefault() || in.Steady && !in.HiddenDefault
}

// asStored casts a value as storing it would round it.
func (in Input) asStored(value string) string {
	if in.StoredType == "" {
		return value
	}
	return "CAST(" + value + " AS " + in.StoredType + ")"
}

// same is true if storing a value would leave the column as it is. It never
// takes two values for one that a collation or a type's own = calls equal.
func (in Input) same(d rewrite.Dialect, value string) string {
	if in.Defaults && !in.HasFixedDefault() {
		given := in
		given.Defaults = false
		if !in.Generates { // the default may be any value
			return "(" + in.Typed(value) + " IS NOT NULL AND " + given.same(d, value) + ")"
		}
		// A value that the server makes up is no change of the row's own.
		return "(" + in.Typed(value) + " IS NULL OR " + given.same(d, value) + ")"
	}
	column, value := rewrite.Quote(in.Name), in.asStored(in.Typed(in.Stored(value)))
	switch {
	case in.Type.Kind.IsFloat() && d != rewrite.Db2: // = overlooks the sign of these two
		return "CASE WHEN " + column + " = 0 OR " + column + " = 'NaN' THEN " + asText(column) + " = " + asText(value) +
			" ELSE " + d.NotDistinct(column, value) + " END"
	case in.Type.Width() > 0 || d == rewrite.Db2 && (in.Class == ClassNumber || in.Class == ClassNanoTimestamp):
		return d.NotDistinct(column, value)
	case in.Format != nil && d == rewrite.Postgres:
		sameImage := "pg_catalog.record_image_eq(ROW(" + column + "), ROW(" + value + "))"
		return in.sameString(d, asText(column), asText(value)) + " AND (" + printsExactly + " OR " + sameImage + ")"
	case in.Format != nil && d == rewrite.DuckDB:
		column, value = asText(column), asText(value)
	}
	return in.sameString(d, column, value)
}

// printsExactly is false in a PostgreSQL session whose text can be the same for two values,
// since it cuts the digits of floats or gives a zone's name in place of its offset.
const printsExactly = "(SELECT current_setting('extra_float_digits')::integer > 0 AND current_setting('DateStyle') LIKE 'ISO%')"

func asText(value string) string { return "CAST(" + value + " AS VARCHAR)" }

func (in Input) sameString(d rewrite.Dialect, column, value string) string {
	switch {
	case d == rewrite.Db2 && in.Format != nil: // the type is not known, and so neither is a cast that its values take
		return "1 = 0"
	case d == rewrite.Db2 && (in.Inexact && in.Type.Kind == vector.Varchar || strings.Contains(in.SQLType, "LOB")):
		return "(" + column + " IS NULL AND " + value + " IS NULL)" // the server cannot compare them byte for byte
	}
	sameLength := ""
	if in.KeepsBlanks { // = overlooks them, and so may LENGTH
		sameLength = " AND " + d.NotDistinct("OCTET_LENGTH("+column+")", "OCTET_LENGTH("+value+")")
	}
	if d != rewrite.Db2 && in.Type.Kind == vector.Varchar {
		column += " " + d.ByBytes()
	}
	return d.NotDistinct(column, value) + sameLength
}

// Unchanged renders whether an update by key would leave the stored row as it is. It is never NULL.
func (op *Op) Unchanged(read func(input int) string) string {
	terms := []string{"1 = 1"}
	for _, v := range op.Set {
		switch {
		case v.Input != Computed && !op.Inputs[v.Input].Stamp:
			terms = append(terms, op.Inputs[v.Input].same(op.Dialect, read(v.Input)))
		case v.Input == Computed && !op.Shape.Columns[v.Column].Generates: // DEFAULT may be any value
			terms = append(terms, "1 = 0")
		}
	}
	return "CASE WHEN " + strings.Join(terms[min(1, len(terms)-1):], " AND ") + " THEN 1 ELSE 0 END = 1"
}

// ReturnedList renders RETURNING as a select list over the table, which may stand beside a source.
func (op *Op) ReturnedList() string {
	items, table := op.Statement.Returning.Split(","), op.Shape.SQL
	if op.Dialect == rewrite.DuckDB { // it takes no longer name before a star
		table = rewrite.Quote(op.Shape.Name)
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

// DeleteWhere renders the deletion of the rows that meet a condition.
func (op *Op) DeleteWhere(condition string) string {
	return op.Dialect.Change(rewrite.ChangeSQL{Target: op.target(), Where: []string{condition}})
}

// ReturningKey renders the clause that returns each column of the match as text.
func (op *Op) ReturningKey() string {
	texts := make([]string, len(op.Match))
	for i, m := range op.Match {
		texts[i] = asText(rewrite.Quote(op.Inputs[m.Input].Name))
	}
	return " RETURNING " + strings.Join(texts, ", ")
}

// FindKey renders PostgreSQL's query for the place, from 1, of a stored one among such keys.
// Its slots take an array for each column, and nulls has a bit for each that is NULL.
func (op *Op) FindKey(nulls uint64) string {
	var arrays, names, terms []string
	for i, m := range op.Match {
		in, name := op.Inputs[m.Input], "dbsl_key"+strconv.Itoa(i)
		in.Null = nulls&(1<<i) != 0
		arrays, names = append(arrays, "CAST("+sqltext.Slot(i)+" AS text[])"), append(names, name)
		terms = append(terms, in.Matches(in.Typed(name)))
	}
	return "SELECT min(dbsl_place) FROM unnest(" + strings.Join(arrays, ", ") + ") WITH ORDINALITY AS dbsl_keys (" + strings.Join(names, ", ") +
		", dbsl_place) JOIN " + op.Shape.SQL + " ON " + strings.Join(terms, " AND ") + " HAVING count(*) > 0"
}

// Missing renders the condition of DELETING MISSING over a source of the match's inputs. Each of
// the patterns says which of them are NULL in some rows whose key matches even so.
func (op *Op) Missing(source sqltext.Source, patterns []uint64) string {
	var where []string
	if scope := op.Statement.Scope; scope != nil {
		where = append(where, "("+scope.Render(sqltext.Slot)+")")
	}
	for _, nulls := range slices.Concat([]uint64{0}, patterns) {
		var terms []string
		for i, m := range op.Match {
			in, value := op.Inputs[m.Input], source.Columns[i]
			in.Null = nulls&(1<<i) != 0
			if in.Null {
				terms = append(terms, value+" IS NULL")
			}
			terms = append(terms, in.Matches(in.asStored(in.Read(value))))
		}
		where = append(where, "NOT EXISTS (SELECT 1 FROM "+source.From+" WHERE "+strings.Join(terms, " AND ")+")")
	}
	return strings.Join(where, " AND ")
}

// Stored renders what a value of the input puts in its column.
func (in Input) Stored(value string) string {
	if !in.Defaults {
		return value
	}
	return "COALESCE(" + in.Typed(value) + ", " + in.Typed(cmp.Or(in.Default, "NULL")) + ")"
}
