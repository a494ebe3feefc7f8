// Package rewrite shows how the driver reads a statement, and spells an INSERT
// as each back end receives it. It does no I/O and is pure Go.
package rewrite

import "github.com/go-dbsl/go-dbsl/internal/sqltext"

// MaxStatementLength is the longest statement, in bytes, that can run as an array statement.
const MaxStatementLength = sqltext.MaxStatementLength

// Dialect is the way one back end spells SQL.
type Dialect uint8

// The dialects of the three back ends.
const (
	DuckDB   = Dialect(sqltext.DuckDB)
	Postgres = Dialect(sqltext.Postgres)
	Db2      = Dialect(sqltext.Db2)
)

// String returns the back end's name in lower case.
func (d Dialect) String() string { return sqltext.Dialect(d).String() }

// Statement is what the driver has recognised in SQL.
type Statement struct {
	// Plain is the text that passes through to the server, with markers in the dialect's form.
	Plain string
	// Table is the written table, or "" unless the statement is a write of a shape that the driver knows.
	Table string
	// Set holds that write's assignments, and Match its conditions of the form column = ?.
	Set, Match []Assignment
}

// Assignment is column = expression.
type Assignment struct {
	Column Ident
	Value  string
}

// Ident is a name as the statement wrote it.
type Ident struct {
	Text   string // without its quotes
	Quoted bool
}

// Parse recognises a statement. SQL that it does not know, even invalid SQL, is
// no error and is left to the server; a misuse of the driver's own clauses is.
func (d Dialect) Parse(sql string) (*Statement, error) {
	s, err := sqltext.Dialect(d).Parse(sql)
	if err != nil {
		return nil, err
	}
	return &Statement{Plain: s.Plain, Table: s.Table.String(), Set: assignments(s.Set), Match: assignments(s.Match)}, nil
}

func assignments(parsed []sqltext.Assignment) (list []Assignment) {
	for _, a := range parsed {
		list = append(list, Assignment{Ident(a.Column), a.Value.String()})
	}
	return list
}

// Quote returns the parts of a name quoted, and joined by dots.
func Quote(parts ...string) string { return sqltext.Quote(parts...) }

// Target is the table that a statement writes.
type Target struct {
	// Table is the quoted name, and Alias the quoted name that expressions use.
	Table, Alias string
}

// InsertSQL is an INSERT of one row or, if From is set, of a memory table.
type InsertSQL struct {
	Target
	// Columns holds unquoted names, and Values an expression for each.
	Columns, Values []string
	// From is the table reference that Values read.
	From string
	// IgnoreDuplicates adds Db2's clause of that name.
	IgnoreDuplicates bool
}

// Insert renders an INSERT.
func (d Dialect) Insert(insert InsertSQL) string {
	return sqltext.Dialect(d).Insert(sqltext.InsertSQL{
		Target: sqltext.Target(insert.Target), Columns: insert.Columns, Values: insert.Values,
		From: insert.From, IgnoreDuplicates: insert.IgnoreDuplicates,
	})
}
