package backend

import (
	"context"
	"database/sql/driver"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// A Session may also be any of the interfaces in this file.

// Insert is an INSERT … SELECT over a memory table, for a back end that runs it its own way.
type Insert struct {
	Table *Table
	// Columns holds the columns written, as indexes into Table.Columns.
	Columns []int
	Rows    rowsource.View
	// Bare says that column i of Rows goes to Columns[i], with no expression
	// and no clause such as RETURNING or ON CONFLICT.
	Bare bool
	// SQL returns the statement over a source whose first columns are those of Rows.
	SQL     func(sqltext.Source) rewrite.InsertSQL
	Options SendOptions
}

// Copier has a faster way than INSERT … SELECT for some inserts.
type Copier interface {
	// CopyRoute returns the route's name and SQL, or "" if the insert of so many
	// rows is better off without it. It may not read insert.Rows' data.
	CopyRoute(insert *Insert, rows int) (route, sql string)
	// Copy runs an insert that CopyRoute accepted, and returns the rows written.
	Copy(ctx context.Context, insert *Insert) (int64, error)
}

// Skipper can skip duplicates on the server with exactly the outcome of
// single-row statements, whatever the keys are.
type Skipper interface {
	// CanSkip reports whether that holds for the table, and whether for so many
	// rows it is also faster than to ask for the stored keys first.
	CanSkip(table *Table, rows int) (can, prefer bool)
	// InsertSkipping runs the insert.
	InsertSkipping(ctx context.Context, insert *Insert, skipping Skipping) (Skipped, error)
	// SkipSQL returns the statement that would write, for a source, without running it.
	SkipSQL(insert *Insert, source sqltext.Source) string
}

// Skipping says what the caller of InsertSkipping wants to learn.
type Skipping struct {
	// Written, if not nil, gets the number of each row that is written.
	Written rowsource.Set
	// Last says that the caller's next step after success is Commit, whatever
	// becomes of the context, so the back end may commit along with the insert.
	Last bool
	// Returned, if not nil, takes the RETURNING rows, in order, in one or more
	// calls. It keeps their first columns, dropping the last extra ones, and
	// shows each whole row to seen, which may be nil. It closes rows.
	Returned func(rows driver.Rows, extra int, seen func([]driver.Value)) (int64, error)
}

// Skipped is the outcome of InsertSkipping.
type Skipped struct {
	Written int64
	SQL     string
}

// Ignorer may have Db2's IGNORE DUPLICATES, which skips the rows whose key is
// stored, but in no defined order and without saying which.
type Ignorer interface {
	IgnoresDuplicates(ctx context.Context, table *Table) (bool, error)
}

// Guard cannot go on after a failed statement, so it is asked before each
// single-row statement whether a unique key would refuse the row.
type Guard interface {
	// ClashQuery renders a query of one row, whose first value is true for a
	// clash. Columns are indexes into Table.Columns, with a value for each;
	// where selects the row to update, or is empty for an insert. The query's
	// next values are, as text, those of the evaluated columns: a default or
	// expression must not be evaluated a second time.
	ClashQuery(table *Table, columns []int, values []string, where string) (query string, evaluated []int)
}

// ResultDescriber can tell what a statement returns without running it.
type ResultDescriber interface {
	// EmptyResult returns no rows, with the columns of the statement's result.
	EmptyResult(ctx context.Context, sql string) (driver.Rows, error)
}

// Prober can tell what its server supports, for the check command.
type Prober interface {
	Probe(ctx context.Context) ([]Finding, error)
}

// Finding is one line of the check command's output.
type Finding struct{ Subject, Result string }
