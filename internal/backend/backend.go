// Package backend holds the interfaces and descriptions by which plan and bulk use a database.
// A back end describes a Table, offers Writers for an Op on it, and runs them in a Unit, which
// is a transaction or a savepoint. Package render has the SQL and the writers that all share.
package backend

import (
	"context"
	"database/sql/driver"
	"errors"
	"sync"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Opener prepares a back end for one connection string.
type Opener func(config *cli_ini.Config) (Connector, error)

var openers sync.Map // cli_ini.Backend to Opener

// Register makes a back end available. Its link package calls this from init.
func Register(name cli_ini.Backend, open Opener) { openers.Store(name, open) }

// Lookup returns a back end's opener, or nil if the program does not link it.
func Lookup(name cli_ini.Backend) Opener {
	open, _ := openers.Load(name)
	opener, _ := open.(Opener)
	return opener
}

// Connector opens sessions on one database. The driver removes passwords from its errors.
type Connector interface {
	Connect(ctx context.Context) (Session, error)
	Close() error
}

// Conn takes the statements that pass through. It may also be a driver.Pinger,
// driver.SessionResetter or driver.Validator.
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
	Diagnoser
	Conn() Conn
	// Unwrap returns the inner driver's own connection.
	Unwrap() driver.Conn
	Traits() *Traits
	// Survey tells the check command what the server supports.
	Survey(ctx context.Context) ([]Finding, error)

	// Describe looks a table up as the server would resolve the name. While a table is
	// unchanged it returns the same Table. A failure leaves the user's transaction usable.
	Describe(ctx context.Context, inquiry Inquiry) (Table, error)
	// Markers tells what each argument of a statement takes, without running it.
	// It returns nil if the server cannot say.
	Markers(ctx context.Context, s *sqltext.Statement, arguments []Argument) ([]Marker, error)
	// Preview is for Explain. It returns the first Piece that such rows would be sent in, without its arguments.
	Preview(ctx context.Context, columns []vector.Column, rows int, delivery Delivery) (Piece, error)

	// Singles is Table.Singles for a statement that needs no description.
	Singles(op *Op) Writer

	// State describes the user's transaction. No unit may be in progress.
	State(ctx context.Context, age Age) (State, error)
	// Lost returns an error that matches fault.ErrTransactionLost if the server has aborted the open transaction.
	Lost() error
	// Begin starts a unit: a transaction or, inside the user's, a savepoint.
	Begin(ctx context.Context, scope Scope) (Unit, error)
}

// Age is how old an answer may be.
type Age uint8

// The ages.
const (
	Cached  Age = iota // what the session knows will do
	Current            // the server must confirm it
)

// Inquiry asks for a table.
type Inquiry struct {
	Name sqltext.Name
	Age  Age
	Use  Use
}

// Use is what a table is wanted for.
type Use uint8

// The uses.
const (
	Writing Use = iota
	// Skipping is Writing by an insert that skips duplicates. A back end may first have to test what its server supports.
	Skipping
	// Reading needs only the columns, and also takes a view.
	Reading
)

// State describes the user's transaction.
type State struct {
	InTransaction bool
	// FixedSnapshot says that its statements never see later commits. Only a Current answer tells.
	FixedSnapshot bool
}

// Argument is what matters about a call's argument before any value is converted.
type Argument struct {
	// Depth counts the slices nested in it: 0 for a scalar or a []byte, 2 for a [][]int.
	Depth int
	// Boxed says that it is a slice of interfaces, such as []any.
	Boxed bool
	// MayBeBytes says that it is a slice of a named uint8, and so one value at a binary marker.
	MayBeBytes bool
	// Kind is what database/sql makes of it, or of a slice's elements, or 0 if no one kind.
	Kind vector.Kind
	// IsColumn says that it has a value for each row, whatever its marker takes, and Defaults that a NULL in it stands for DEFAULT.
	IsColumn, Defaults bool
	// Assumed says that there is no argument, as in Explain, and that it counts as a column.
	Assumed bool
}

// Marker is what an argument of a statement takes.
type Marker struct {
	// Known says that the marker has a type. Depth is set in any case.
	Known bool
	// Doubtful says that the type is a guess, which the server may refuse.
	Doubtful bool
	// Column describes the value. Its name is not set, nor its SQLType if only the inner driver can bind it.
	Column
}

// ByArgument sorts the markers of a statement's parameters by the argument that each takes.
func ByArgument(s *sqltext.Statement, parameters []Marker, arguments []int) []Marker {
	if len(parameters) != len(arguments) {
		return nil
	}
	markers := make([]Marker, s.Arguments)
	for i, argument := range arguments {
		markers[argument] = parameters[i]
	}
	return markers
}

// Diagnoser knows the inner driver's errors.
type Diagnoser interface {
	// Diagnose returns an error's SQLSTATE, or "" if the server did not report
	// the error, and the column that it names, if any.
	Diagnose(err error) (state, column string)
}

// Diagnose returns an error as a fault.Error, with its SQLSTATE and column.
func Diagnose(d Diagnoser, err error) *fault.Error {
	own, ok := errors.AsType[*fault.Error](err)
	switch {
	case !ok:
		state, column := d.Diagnose(err)
		return &fault.Error{Column: column, State: state, Err: err}
	case own.Row > 0 || own.Column != "":
		return new(*own)
	}
	return &fault.Error{State: own.State, Err: err}
}

// Finding is one line of the check command's output.
type Finding struct{ Subject, Result string }
