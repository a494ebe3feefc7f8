package db2

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// clashQuery asks whether writing one row would duplicate a stored value of any of the keys.
type clashQuery struct {
	shape *backend.Shape
	keys  []backend.Key
}

// render is a render.Skipper's Clash.
func (q clashQuery) render(columns []int, values []string, where string) (query string, evaluated []int) {
	given := map[int]string{}
	for i, c := range columns {
		if !strings.EqualFold(values[i], "DEFAULT") {
			given[c] = values[i]
		}
	}
	var clashes, casts []string
	if where == "" {
		clashes, casts = q.ofInsert(given), q.casts(columns, values)
	} else {
		clashes = q.ofUpdate(given, where)
	}
	anyClash := "CASE WHEN " + cmp.Or(strings.Join(clashes, " OR "), "1 = 0") + " THEN 1 ELSE 0 END"
	return "SELECT " + strings.Join(slices.Insert(casts, 0, anyClash), ", ") + " FROM SYSIBM.SYSDUMMY1", nil
}

func (q clashQuery) ofInsert(given map[int]string) (clashes []string) {
	value := func(c int) string { return cmp.Or(given[c], q.shape.Columns[c].Default, "NULL") }
	// A sequence's next value counts as new, and the query must not use it up.
	isFromSequence := func(c int) bool { return given[c] == "" && q.shape.Columns[c].Sequence || usesSequence(value(c)) }
	for _, key := range q.keys {
		if !slices.ContainsFunc(key.Columns, isFromSequence) {
			clashes = append(clashes, exists(q.shape.SQL, q.holds(key, value)))
		}
	}
	return clashes
}

// ofUpdate takes the columns that are not given from the row that where selects.
func (q clashQuery) ofUpdate(given map[int]string, where string) (clashes []string) {
	const updated = "DBSL_UPDATED"
	value := func(c int) string { return cmp.Or(given[c], updated+"."+sqltext.Quote(q.shape.Columns[c].Name)) }
	for _, key := range q.keys {
		if slices.ContainsFunc(key.Columns, func(c int) bool { return given[c] != "" }) {
			another := exists(q.shape.SQL, q.holds(key, value)+" AND CASE WHEN "+where+" THEN 0 ELSE 1 END = 1")
			clashes = append(clashes, exists(q.shape.SQL+" AS "+updated, where+" AND "+another))
		}
	}
	return clashes
}

// holds renders the condition that a stored row has a key's values.
func (q clashQuery) holds(key backend.Key, value func(column int) string) string {
	var terms, nulls []string
	for _, c := range key.Columns {
		column, expression := &q.shape.Columns[c], value(c)
		name := sqltext.Quote(column.Name)
		// A bare marker has the column's type already.
		if !sqltext.IsSlot(expression) && expression != "NULL" && needsConversion(column) {
			expression = column.Typed(expression)
		}
		switch {
		case expression == "NULL":
			terms = append(terms, name+" IS NULL")
		case column.NotNull || key.Primary && !key.NotEnforced:
			terms = append(terms, name+" = "+expression)
		default:
			terms = append(terms, name+" IS NOT DISTINCT FROM "+expression)
		}
		nulls = append(nulls, name+" IS NULL")
	}
	if key.Nulls == backend.AllNullDistinct {
		terms = append(terms, "NOT ("+strings.Join(nulls, " AND ")+")")
	}
	return strings.Join(terms, " AND ")
}

// casts make the query fail at a value that the insert would refuse, since a skipped row must be valid too.
func (q clashQuery) casts(columns []int, values []string) (casts []string) {
	for i, c := range columns {
		column := &q.shape.Columns[c]
		if sqltext.IsSlot(values[i]) && needsConversion(column) {
			casts = append(casts, "CASE WHEN "+column.Typed(values[i])+" IS NULL THEN 0 ELSE 1 END")
		}
	}
	return casts
}

// needsConversion reports whether storing a value in a column does more than copy a string.
func needsConversion(c *backend.Column) bool {
	return c.Cast || c.Type.Kind != vector.Varchar && c.Type.Kind != vector.Blob
}

func exists(from, where string) string {
	return "EXISTS (SELECT 1 FROM " + from + " WHERE " + where + ")"
}

func usesSequence(slotted string) bool {
	text, _ := sqltext.Number(sqltext.Db2, slotted)
	return analyse.SequenceUses(sqltext.Db2.Tokens(text)) > 0
}
