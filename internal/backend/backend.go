// Package backend is the seam between the contract, which internal/bulk keeps,
// and the three databases. A back end describes tables, carries memory tables
// to its server, makes writes undoable and explains its errors.
package backend

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// Opener prepares a back end for one connection string.
type Opener func(config *cli_ini.Config) (Connector, error)

var openers sync.Map // cli_ini.Backend to Opener

// Register makes a back end available. Its package calls this from init.
func Register(name cli_ini.Backend, open Opener) { openers.Store(name, open) }

// Lookup returns a back end's opener, or nil if the program does not link it.
func Lookup(name cli_ini.Backend) Opener {
	open, _ := openers.Load(name)
	opener, _ := open.(Opener)
	return opener
}

// Connector opens sessions on one database.
type Connector interface {
	Connect(ctx context.Context) (Session, error)
	Close() error
}

// Conn takes the statements that pass through. It may also be a driver.Pinger,
// driver.SessionResetter or driver.Validator. The Commit of its transactions
// must fail if the server has aborted the transaction.
type Conn interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ConnBeginTx
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
}

// Session is one connection. It is used by one goroutine at a time.
type Session interface {
	Executor
	Conn() Conn
	// Unwrap returns the inner driver's own connection.
	Unwrap() driver.Conn
	Traits() *Traits

	// Describe looks a table up as the server would resolve the name. Unless
	// fresh is set it may answer from a cache without asking the server. While
	// a table is unchanged it returns the same *Table, which is read-only.
	// A failure must leave the user's transaction usable.
	Describe(ctx context.Context, name rewrite.Name, fresh bool) (*Table, error)
	// Markers tells what each parameter of a statement takes, without running
	// it. It returns nil if the server cannot say.
	Markers(ctx context.Context, sql string) ([]Marker, error)

	// Begin starts a unit: a transaction or, inside the user's, a savepoint.
	Begin(ctx context.Context, scope Scope) (Unit, error)
	// Send calls run with SQL that reads the rows: once, or once for each of
	// several consecutive pieces. It returns the number of threads that
	// delivered rows, or 0 if that cannot be seen.
	Send(ctx context.Context, rows rowsource.View, options SendOptions, run func(Piece) error) (threads int, err error)
	// Sketch returns the first piece that Send would give for so many rows, without its arguments.
	Sketch(ctx context.Context, columns []vector.Column, rows int, options SendOptions) (Piece, error)

	// Transaction tells what has become of the user's transaction. No unit may be in progress.
	Transaction(ctx context.Context) Transaction

	// Diagnose returns an error's SQLSTATE, or "" if the server did not report
	// the error, and the column that it names, if any.
	Diagnose(err error) (state, column string)
}

// Transaction is the state of the user's transaction.
type Transaction uint8

// The states of the user's transaction.
const (
	// Usable also stands for no transaction.
	Usable Transaction = iota
	// FixedSnapshot is a usable transaction whose statements never see later commits.
	FixedSnapshot
	// Lost is a transaction that the server has aborted.
	Lost
)

// Executor runs the driver's own SQL, whose markers are in the dialect's form.
// The arguments are a piece's, or values as a caller of database/sql may pass them.
type Executor interface {
	Exec(ctx context.Context, sql string, args ...any) (int64, error)
	Query(ctx context.Context, sql string, args ...any) (driver.Rows, error)
	Prepare(ctx context.Context, sql string) (Prepared, error)
}

// Prepared is a statement that runs once per row.
type Prepared interface {
	Exec(ctx context.Context, args ...any) (int64, error)
	Query(ctx context.Context, args ...any) (driver.Rows, error)
	Close() error
}

// Traits are the fixed ways in which back ends differ.
type Traits struct {
	Dialect rewrite.Dialect
	// RowGroup is the rows in a full row group, where the client chooses the degree of parallelism.
	RowGroup int
	// ServerDegree says that the server chooses the degree of a large insert.
	// With neither this nor RowGroup, every insert is serial.
	ServerDegree bool
	// NestedArrays says that an array marker also takes a slice deeper than its Depth.
	NestedArrays bool
	// ConflictsInOrder says that ON CONFLICT meets the rows of an INSERT … SELECT
	// one after the other, or else fails.
	ConflictsInOrder bool
	// Savepoints says that Unit.Nest works.
	Savepoints bool
	// SkippedRowsDraw says that a single row which is refused as a duplicate always uses up its sequence values.
	SkippedRowsDraw bool
	// NoResultSet, if set, is what Query returns after a write without RETURNING.
	NoResultSet error
	// Natural adapts the type that a Go value has by itself to the server. It may be nil.
	Natural func(*convert.Target)
	// Typing is how the fields of a TABLE(?) get their types.
	Typing Typing
	// Thresholds are the session's own, so a test may lower them.
	Thresholds Thresholds
}

// Thresholds are the row counts at which one way of writing becomes faster than another.
type Thresholds struct {
	// Set is the fewest rows for which a set-based statement beats single-row ones.
	Set int
	// Stream is the fewest rows for which a stream, such as COPY, makes up for its further round trips.
	Stream int
	// Sift is the fewest rows for which asking for the stored keys beats the server's own skipping.
	Sift int
}

// DefaultThresholds were measured with the server on the same machine.
var DefaultThresholds = Thresholds{Set: 32, Stream: 256, Sift: 501}

// Marker is what a statement's parameter takes.
type Marker struct {
	// Known is false where the server could not tell.
	Known bool
	// Column describes the value. Its name is not set, nor its SQLType if only
	// the inner driver can bind it.
	Column
}

// Scope is what a unit is about to write.
type Scope struct {
	// Name and Table are nil for a statement that needs no description. Otherwise
	// Begin, or the unit's first statement, fails with fault.ErrStale unless Name still
	// means exactly Table, and keeps that true until the unit ends.
	Name  rewrite.Name
	Table *Table
	// Contended is set after a conflict with another writer. The back end
	// should then keep other array statements off the table, as far as it can.
	Contended bool
}

// Unit makes the statements since Begin all or nothing. Its methods finish
// their work whatever becomes of the statement's context.
type Unit interface {
	// Undoable reports whether Rollback keeps the user's transaction, if there is
	// one, usable. If not, errors must be found before they reach the server.
	Undoable() bool
	// Try runs one statement so that the unit can go on after its failure. A
	// back end that cannot do that is a Guard, and just calls run.
	Try(run func() error) error
	// Nest undoes all that run did if it fails, and the unit goes on.
	Nest(run func() error) error
	// Commit ends the unit, also when it fails. An error without a SQLSTATE, or
	// with one for a lost connection, is taken as an unknown outcome unless it
	// is fault.ErrTransactionLost.
	Commit() error
	// Rollback undoes the unit. If that took the user's transaction with it, the
	// error is fault.ErrTransactionLost and that transaction's Commit fails. After any
	// other error the connection must not be used again.
	Rollback() error
}

// SendOptions say how rows are about to be used.
type SendOptions struct {
	// Large selects the CARDINALITY variant.
	Large bool
	// Degree is the number of threads to use; 0 leaves it to the server. At 1
	// the rows arrive in order.
	Degree int
	// Key holds the types of the unique key, if any, by which the rows are joined to the table.
	Key []vector.Type
	// Whole forbids pieces.
	Whole bool
	// FirstSlot is the sqltext.Slot of a piece's first argument.
	FirstSlot int
}

// Piece is some consecutive rows, ready to be read by SQL.
type Piece struct {
	// Source's column expressions have the types of the memory table's columns.
	sqltext.Source
	Args []any
	// Route and Reason are for the report. They are empty for a memory table sent as usual.
	Route, Reason string
}

// WithSession calls use with the session of a connection of the dbsl driver.
func WithSession(conn *sql.Conn, use func(Session) error) error {
	return conn.Raw(func(driverConn any) error {
		holder, ok := driverConn.(interface{ Session() Session })
		if !ok {
			return errors.New("the connection does not belong to the dbsl driver")
		}
		return use(holder.Session())
	})
}
