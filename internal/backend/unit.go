package backend

import (
	"context"
	"database/sql/driver"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Scope is what a unit is about to do.
type Scope struct {
	// Name and Table are nil for a statement that needs no description. Otherwise
	// Begin, or the unit's first statement, fails with fault.ErrStale unless Name
	// still means exactly Table, and keeps that true until the unit ends.
	Name  sqltext.Name
	Table Table
	// Op is the statement on that table.
	Op *Op
	// Contended is set after a conflict with another writer. The back end
	// should then keep other array statements off the table, as far as it can.
	Contended bool
	// Retries counts the statement's earlier attempts.
	Retries int
	// Bare is for one query of the user's. It gets no transaction or savepoint, and its rows may stay open.
	// Such a unit must be neither committed nor rolled back.
	Bare bool
}

// Unit runs statements that are all or nothing.
type Unit interface {
	Executor
	// Pieces makes rows readable by SQL, as one piece or several consecutive ones, and calls
	// use with each until that fails. A piece lasts only for that call. Their route is noted in out.
	Pieces(ctx context.Context, rows rowsource.View, delivery Delivery, out *Result, use func(Piece) error) error
	// EmptyResult returns no rows, with the columns that an Op returns, or nil if those cannot be told.
	EmptyResult(ctx context.Context, op *Op) (driver.Rows, error)

	// Nest undoes all that run did if it fails, and the unit goes on.
	// Without Traits.Savepoints, the unit can then only be rolled back.
	Nest(run func() error) error

	// Commit ends the unit, also when it fails. An error without a SQLSTATE, or
	// with one for a lost connection, is taken as an unknown outcome unless it
	// is fault.ErrTransactionLost. Like Rollback, it outlasts the statement's context.
	Commit() error
	// Rollback undoes the unit. If that took the user's transaction with it, the error is
	// fault.ErrTransactionLost. After any other error the connection must not be used again.
	Rollback() error
}

// Executor runs the driver's own SQL.
type Executor interface {
	// Exec returns the rows affected.
	Exec(ctx context.Context, command Command) (int64, error)
	Query(ctx context.Context, command Command) (driver.Rows, error)
	// Prepare ignores the command's arguments.
	Prepare(ctx context.Context, command Command) (Prepared, error)
}

// Command is a statement with what a back end may want to know of it.
type Command struct {
	// SQL has markers in the dialect's form. Args are a piece's, or values as a caller of database/sql may pass them.
	SQL    string
	Args   []any
	Effect Effect
	// Stores says that each marker is a whole value for a column, so that its own type cannot show.
	Stores bool
	// Silent says that it yields no rows, though the user's statement does.
	Silent bool
	// Numbers, if set, makes Exec count the rows that the statement returns, and show it their last column.
	Numbers func(row int)
	// Last says that Commit follows success, so that Exec may commit as well.
	Last bool
}

// Effect is what a command may do.
type Effect uint8

// The effects.
const (
	Reads  Effect = iota
	Writes        // it changes rows
	Users         // it is the user's own statement, and may do anything
)

// Prepared is a statement that runs once per row.
type Prepared interface {
	Exec(ctx context.Context, args ...any) (int64, error)
	Query(ctx context.Context, args ...any) (driver.Rows, error)
	Close() error
}

// Delivery says how rows are about to be used.
type Delivery struct {
	// Large selects the CARDINALITY variant.
	Large bool
	// Degree is the number of threads to use; 0 leaves it to the server. At 1 the rows arrive in order.
	Degree int
	// Key holds the types of the unique key, if any, by which the rows are joined to the table.
	// It is nil if a condition such as IS NULL also narrows the table, since the server may expect too few rows of that.
	Key []vector.Type
	// KeyValues holds that key's columns of the rows.
	KeyValues rowsource.View
	// InOrder asks a server that JoinsByIndex to meet them in order in that join. AnyOrder says that their order is of no account.
	InOrder, AnyOrder bool
	// AnyRepeats says that it is of no account how often a row occurs.
	AnyRepeats bool
	// Whole asks for exactly one piece, even without rows.
	Whole bool
	// Missing says that the rows are the keys of DELETING MISSING.
	Missing bool
	// FirstSlot is the sqltext.Slot of a piece's first argument.
	FirstSlot int
}

// Piece is some consecutive rows, ready to be read by SQL.
type Piece struct {
	// Source's column expressions have the types of the rows' columns.
	sqltext.Source
	Args []any
	// Whole says that it has all the rows, and that a statement over it may be the unit's last.
	Whole bool
	// Route and Reason are for the report. They are empty for a memory table sent as usual.
	Route, Reason string
}

// Keys are those of all rows of a feed, in the order of Op.Match.
type Keys struct {
	Op   *Op
	Rows rowsource.View
	// Patterns are those of NULL that match, from 0 for none. Args fill the slots of the statement's condition.
	Patterns []uint64
	Args     []any
}

// MissingFinder is a Unit whose server cannot always take a feed's keys in one statement.
type MissingFinder interface {
	// FindMissing reports false if it can. Otherwise it calls use with conditions that,
	// between them, select the rows for DELETING MISSING.
	FindMissing(ctx context.Context, keys Keys, use func(condition string, args []any) error) (found bool, err error)
}
