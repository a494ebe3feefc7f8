// Package bulk runs one array statement on any back end. It holds the
// contract: the outcome of one statement per row in input order, all or nothing.
package bulk

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/memtable"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// Runner runs array statements on one session.
type Runner struct {
	Session  backend.Session
	Settings *cli_ini.Settings
	// Degree is what ALTER SESSION asked for, as in rewrite.Statement.
	Degree int
	// Broken is set once the session must not be used again.
	Broken bool
}

// Call is one use of a statement.
type Call struct {
	Statement *rewrite.Statement
	Args      []any
	// Query asks for the rows that the statement returns.
	Query bool
	// ListSkipped asks for Report.Skipped, which can cost a further query.
	ListSkipped bool
	// Refused says that the call was passed through and failed. That may have been
	// decided by a cached description, so only a changed table makes it ours.
	Refused bool
}

// Outcome is the result of a call. Its report is filled after an error too.
type Outcome struct {
	Report Report
	Rows   driver.Rows
}

// ErrPassThrough says that the slices of a call were all single values, so the
// statement is the inner driver's.
var ErrPassThrough = errors.New("not an array statement")

// MayConcern reports whether a call could be an array statement.
func MayConcern(s *rewrite.Statement, args []driver.NamedValue) bool {
	return s.Extended() || s.Writes() && s.Arguments == len(args) &&
		slices.ContainsFunc(args, func(arg driver.NamedValue) bool {
			return convert.IsColumn(arg.Value) && !analyse.Lists(s).TakesList(arg.Ordinal-1)
		})
}

// execution is one call on its way.
type execution struct {
	*Runner
	Call
	ctx     context.Context
	traits  *backend.Traits
	dialect rewrite.Dialect
	report  *Report

	input *convert.Input
	plan  *plan
	rows  rowsource.Store // the converted input, unless it goes row by row as it is
	// spent is set once an iterator has been started.
	spent bool

	contended  bool // an attempt met another writer
	races      int  // attempts that lost a race between probe and write
	clashedRow int  // the row that the last attempt could not insert
	grouper    sift.Grouper
	progress
}

// progress is what the current attempt has done.
type progress struct {
	// committing says that the unit is no rehearsal, and last that it may have committed already.
	committing, last bool
	// insertClashed says that a single-row INSERT has failed.
	insertClashed bool

	unit       backend.Unit
	send       backend.SendOptions
	single     *singleRows
	written    int64
	skips      int
	skipped    []int
	returned   returnedRows
	statements [2]string // by step
}

func (r *Runner) start(ctx context.Context, call Call, report *Report) *execution {
	traits := r.Session.Traits()
	return &execution{Runner: r, Call: call, ctx: ctx, traits: traits, dialect: traits.Dialect, report: report}
}

// Run runs a call. Its error is ErrPassThrough or an *Error.
func (r *Runner) Run(ctx context.Context, call Call) (*Outcome, error) {
	outcome := &Outcome{}
	x := r.start(ctx, call, &outcome.Report)
	defer x.dropRows()
	err := x.checkCall()
	switch {
	case err != nil && call.Refused:
		err = ErrPassThrough
	case err != nil:
	case len(call.Statement.TableArguments) > 0:
		outcome.Rows, err = x.runWithTables()
	default:
		err = x.runArray()
	}
	if err == ErrPassThrough {
		return nil, err
	}
	if err != nil {
		return outcome, x.final(err)
	}
	x.report.RowsWritten, x.report.Skipped = x.written, x.skipped
	if x.skips > 0 {
		x.report.Subrc = 4
	}
	if call.Query && outcome.Rows == nil {
		if !call.Statement.Yields() && x.traits.NoResultSet != nil {
			return outcome, x.traits.NoResultSet
		}
		outcome.Rows = &x.returned
	}
	return outcome, nil
}

func (x *execution) checkCall() error {
	if want := x.Statement.Arguments; want != len(x.Args) {
		return stateError("07001", "the statement's ? or $n markers take %d arguments, not %d", want, len(x.Args))
	}
	return x.ctx.Err()
}

// checkLength refuses an overlong statement, once it is known to be ours.
func (x *execution) checkLength() error {
	if length := x.Statement.Length; length > rewrite.MaxStatementLength {
		return stateError(fault.TooComplex, "an array statement of %d bytes is past the limit of %d", length, rewrite.MaxStatementLength)
	}
	return nil
}

// final gives an error the form that the caller sees.
func (x *execution) final(err error) *Error {
	e := x.explain(err)
	if !x.Broken && !errors.Is(e, fault.ErrTransactionLost) && x.Session.Transaction(x.ctx) == backend.Lost {
		e.Err = fmt.Errorf("%w (and %w)", e.Err, fault.ErrTransactionLost)
	}
	if !x.Broken && !errors.Is(e, fault.ErrTransactionLost) {
		x.blameColumn(e)
	}
	if cause := x.ctx.Err(); cause != nil && !errors.Is(e, fault.ErrOutcomeUnknown) {
		if !errors.Is(e, cause) {
			e.Err = errors.Join(cause, e.Err)
		}
		e.Row = 0
	}
	if errors.Is(e, driver.ErrBadConn) && x.report.Attempts == 0 && !x.spent && (x.input == nil || !x.input.Spent()) {
		return e // nothing has happened yet, so another connection may take over
	}
	return withoutRetry(e)
}

func (x *execution) dropRows() {
	if x.rows != nil {
		_ = x.rows.Close() // the file has no name and nothing in it is wanted
		x.rows = nil
	}
}

func (x *execution) openStore(columns []vector.Column) (rowsource.Store, error) {
	return rowsource.Opened(memtable.New(columns, memtable.Options{Threshold: x.Settings.LOBFileThreshold, TempDir: x.Settings.TempDir}))
}

// runArray runs a statement with one outcome per input row.
func (x *execution) runArray() error {
	defer func() {
		if x.input != nil {
			x.report.Rows = int64(x.input.Len())
		}
	}()
	if err := x.prepare(); err != nil {
		return err
	}
	if x.input.Len() == 0 && (!x.input.Streams() || x.input.Spent()) {
		x.beginAttempt()
		return x.describeReturned()
	}
	return x.retrying(x.attempt)
}

// attempt writes all the rows in one unit.
func (x *execution) attempt() error {
	x.beginAttempt()
	return x.inUnit(true, func() error {
		var err error
		if x.plan.rowByRow != "" {
			err = x.allSingly()
		} else {
			err = x.apply(rowsource.All(x.rows))
		}
		if err != nil {
			return err
		}
		return x.describeReturned()
	})
}

// apply runs the statement over a range of the memory table.
func (x *execution) apply(rows rowsource.View) error {
	if !x.unit.Undoable() {
		if x.plan.guessed && !x.surelyBinds() {
			return x.singly(rows, "a marker's type is open, and a wrong guess would abort the transaction")
		}
		if err := x.checkCasts(rows); err != nil {
			if len(x.plan.tuples) == 0 && x.explain(err).Row > 0 {
				return x.singly(rows, "a value that cannot be cast is an error only where its row matches")
			}
			return err
		}
	}
	if x.Statement.Verb == rewrite.Insert {
		return x.insert(rows)
	}
	return x.change(rows)
}

// skip records a skipped row, counted from 0.
func (x *execution) skip(row int) {
	if x.skips++; x.ListSkipped {
		x.skipped = append(x.skipped, row+1)
	}
}

// skipAllBut records as skipped the rows of a range that are not in a set.
func (x *execution) skipAllBut(rows rowsource.View, kept rowsource.Set) {
	row, to := rows.Bounds()
	for start, end := range kept.Runs(row, to) {
		for ; row < start; row++ {
			x.skip(row)
		}
		row = end
	}
	for ; row < to; row++ {
		x.skip(row)
	}
}
