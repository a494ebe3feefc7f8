package sqltext

import (
	"slices"
	"strings"
)

// Target is the table that a rendered statement writes.
type Target struct {
	// Table is the quoted name, and Alias the quoted name that expressions use.
	Table, Alias string
}

func (t Target) aliased() string {
	if t.Alias == "" {
		return t.Table
	}
	return t.Table + " AS " + t.Alias
}

// InsertSQL is an INSERT of one row or, if From is set, of a memory table.
type InsertSQL struct {
	Target
	// Columns holds unquoted names, and Values an expression for each.
	Columns, Values []string
	// From is the table reference that Values read.
	From string
	// Or, Overriding, Conflict and Returning are the statement's own clauses.
	Or, Overriding, Conflict, Returning string
	// IgnoreDuplicates adds Db2's clause of that name.
	IgnoreDuplicates bool
}

// Insert renders an INSERT.
func (d Dialect) Insert(insert InsertSQL) string {
	columns, values := "("+QuoteList(insert.Columns)+")", strings.Join(insert.Values, ", ")
	rows := "VALUES (" + values + ")"
	switch {
	case insert.From != "" && d == Db2:
		rows = "(SELECT " + values + " FROM " + insert.From + ")"
	case insert.From != "":
		rows = "SELECT " + values + " FROM " + insert.From
	}
	sql := join("INSERT", insert.Or, "INTO", insert.aliased(), columns, insert.Overriding, rows, insert.Conflict)
	if insert.IgnoreDuplicates {
		sql += " IGNORE DUPLICATES"
	}
	switch {
	case insert.Returning == "":
		return sql
	case d == Db2:
		return "SELECT " + insert.Returning + " FROM FINAL TABLE (" + sql + ")"
	}
	return sql + " RETURNING " + insert.Returning
}

// ChangeSQL is an UPDATE or, without Columns, a DELETE, of the rows that match
// one row or, if From is set, a memory table.
type ChangeSQL struct {
	Target
	// Columns holds unquoted names, and Values an expression for each.
	Columns, Values []string
	// From is the table reference that Values and Where read.
	From string
	// Where holds the conditions, which must all be true.
	Where []string
}

// Change renders an UPDATE or a DELETE.
func (d Dialect) Change(change ChangeSQL) string {
	assignments := make([]string, len(change.Columns))
	for i, column := range change.Columns {
		assignments[i] = Quote(column) + " = " + change.Values[i]
	}
	set, where := strings.Join(assignments, ", "), strings.Join(change.Where, " AND ")
	if change.From != "" && d == Db2 {
		action := "DELETE"
		if set != "" {
			action = "UPDATE SET " + set
		}
		return join("MERGE INTO", change.aliased(), "USING (SELECT * FROM", change.From+") AS DBSL_ROWS ON", where, "WHEN MATCHED THEN", action)
	}
	if set == "" {
		return join("DELETE FROM", change.aliased(), prefixed("USING ", change.From), "WHERE", where)
	}
	return join("UPDATE", change.aliased(), "SET", set, prefixed("FROM ", change.From), "WHERE", where)
}

func prefixed(keyword, clause string) string {
	if clause == "" {
		return ""
	}
	return keyword + clause
}

func join(clauses ...string) string {
	return strings.Join(slices.DeleteFunc(clauses, func(clause string) bool { return clause == "" }), " ")
}
