// Package bulk runs the plan of an array statement on any back end. Between them, it and
// package plan hold the contract: the outcome of one statement per row in input order, all or nothing.
package bulk

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/input/sqlrows"
	"github.com/go-dbsl/go-dbsl/internal/into"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/tablearg"
)

// Runner runs array statements on one session.
type Runner struct {
	Session  backend.Session
	Settings *cli_ini.Settings
	Mapper   *input.Mapper
	// Degree is what ALTER SESSION asked for, as in sqltext.Statement.
	Degree int
	// Broken is set once the session must not be used again.
	Broken bool
}

// WithRunner calls use with the runner of a connection of the dbsl driver.
func WithRunner(conn *sql.Conn, use func(*Runner) error) error {
	return conn.Raw(func(driverConn any) error {
		holder, ok := driverConn.(interface{ Runner() *Runner })
		if !ok {
			return errors.New("the connection does not belong to the dbsl driver")
		}
		return use(holder.Runner())
	})
}

// TraitsOf returns the traits of such a connection.
func TraitsOf(conn *sql.Conn) (traits *backend.Traits, err error) {
	err = WithRunner(conn, func(r *Runner) error { traits = r.Session.Traits(); return nil })
	return traits, err
}

// Statement is a parsed statement with the plans of its last calls on one Runner.
type Statement struct {
	*sqltext.Statement
	lists analyse.ListUse
	reads []sqltext.Name
	plans []*plan.Plan
	// tables is set by the first call, if the statement reads TABLE(?).
	tables *tablearg.Statement
	// rejectsDuplicates says that acceptingDuplicates has set AcceptDuplicates, and not the user.
	rejectsDuplicates bool
	// skimmed says that only Plain is set yet.
	skimmed bool
}

// Parse recognises a statement.
func (r *Runner) Parse(sql string) (*Statement, *fault.Error) {
	dialect := r.Session.Traits().Dialect
	s, err := dialect.Parse(sql)
	if err != nil {
		return nil, &fault.Error{State: fault.Syntax, Err: err}
	}
	parsed := &Statement{Statement: s, lists: analyse.Lists(s), reads: plan.ReadTables(dialect, s)}
	if accepting := acceptingDuplicates(s, r.Session.Traits()); accepting != nil {
		parsed.Statement, parsed.rejectsDuplicates = accepting, true
	}
	return parsed, nil
}

// Skim is Parse, but leaves a statement without a clause of ours unread until [Runner.MayBeArray] finds a slice for it.
func (r *Runner) Skim(sql string) (*Statement, *fault.Error) {
	if r.Session.Traits().Dialect.IsPlain(sql) {
		return &Statement{Statement: &sqltext.Statement{Plain: sql}, skimmed: true}, nil
	}
	return r.Parse(sql)
}

// MayBeArray reports whether a call could be an array statement.
func (r *Runner) MayBeArray(s *Statement, args []driver.NamedValue) bool {
	if s.skimmed && slices.ContainsFunc(args, func(arg driver.NamedValue) bool { return input.MayBeColumn(arg.Value) }) {
		parsed, _ := r.Parse(s.Plain) // only a clause of ours is ever refused
		*s = *parsed
	}
	if s.Extended() {
		return true
	}
	return s.Writes() && s.Arguments == len(args) && slices.ContainsFunc(args, func(arg driver.NamedValue) bool {
		return input.MayBeColumn(arg.Value) && !s.lists.TakesList(arg.Ordinal-1)
	})
}

// Call is one use of a statement.
type Call struct {
	*Statement
	Args []any
	// Query asks for the rows that the statement returns.
	Query bool
	// ListsSkipped asks for Report.Skipped, which can cost a further query.
	ListsSkipped bool
	// Unreported says that only the report's RowsWritten is wanted.
	Unreported bool
	// destination is that of INTO ?, or nil.
	destination *into.Slice
}

// Outcome is the end of a call. Its report is filled after an error too.
type Outcome struct {
	Report Report
	Rows   driver.Rows
	Err    *fault.Error
}

// Run runs a call. It returns nil if each slice is one value, so that the statement is the inner driver's.
func (r *Runner) Run(ctx context.Context, call Call) *Outcome {
	outcome := r.run(ctx, call)
	// After ErrBadConn, database/sql takes the arguments to another connection.
	if outcome != nil && (outcome.Err == nil || !errors.Is(outcome.Err, driver.ErrBadConn)) {
		sqlrows.CloseAll(ctx, call.Args)
	}
	return outcome
}

func (r *Runner) run(ctx context.Context, call Call) *Outcome {
	if call.CallArguments() != len(call.Args) {
		const stateArgumentCount = "07001"
		return &Outcome{Err: fault.New(stateArgumentCount, "the statement's ? or $n markers take %d arguments, not %d", call.CallArguments(), len(call.Args))}
	}
	if ctx.Err() != nil {
		return &Outcome{Err: &fault.Error{Err: ctx.Err()}}
	}
	if len(call.TableArguments) > 0 {
		return r.runJoin(ctx, call)
	}
	if call.Into {
		return r.runInto(ctx, call)
	}
	return r.runArray(ctx, call)
}

// PassesThrough foretells whether Run will leave a call to the inner driver. Only a change of the table can prove it wrong.
func (r *Runner) PassesThrough(ctx context.Context, call Call) bool {
	if call.Extended() || ctx.Err() != nil {
		return false
	}
	j := &job{Runner: r, Call: call}
	err := j.makePlan(ctx, backend.Cached)
	return err == nil && j.plan.PassThrough
}

// Reconsider is for a call that was passed through and failed. If an old description caused that,
// as after a column has changed from an array to a scalar, it runs the call. Otherwise it returns nil.
func (r *Runner) Reconsider(ctx context.Context, call Call) *Outcome {
	if !r.Session.Traits().RefusesSlices || ctx.Err() != nil {
		return nil
	}
	call.plans = nil
	j := &job{Runner: r, Call: call}
	err := j.makePlan(ctx, backend.Current)
	if err != nil || j.plan.PassThrough {
		return nil
	}
	return r.runArray(ctx, call)
}

// storeOptions says where converted rows are kept.
func (r *Runner) storeOptions() rowsource.Options {
	return rowsource.Options{Threshold: r.Settings.LOBFileThreshold, TempDir: r.Settings.TempDir}
}

func (r *Runner) diagnose(err error) *fault.Error { return backend.Diagnose(r.Session, err) }

// fail gives an outcome the error as the caller sees it.
func (r *Runner) fail(ctx context.Context, outcome *Outcome, e *fault.Error) *Outcome {
	if !r.Broken && !errors.Is(e, fault.ErrTransactionLost) && r.Session.Lost() != nil {
		e.Err = fmt.Errorf("%w (and %w)", e.Err, fault.ErrTransactionLost)
	}
	if cause := ctx.Err(); cause != nil && e.State != fault.OutcomeUnknown {
		if !errors.Is(e, cause) {
			e.Err = errors.Join(cause, e.Err)
		}
		e.Row = 0
	}
	stateText := "SQLSTATE=" + e.State
	if r.Session.Traits().StateInText && fault.IsDataError(e.State) && !strings.Contains(e.Err.Error(), stateText) {
		e.Err = fmt.Errorf("%w (%s)", e.Err, stateText)
	}
	outcome.Report.RowsWritten, outcome.Report.Subrc, outcome.Report.Skipped, outcome.Report.Counts = 0, 0, nil, Counts{}
	outcome.Err = e
	return outcome
}

// succeed gives the outcome of a Query its rows.
func succeed(outcome *Outcome, call Call, returned *sqldriver.Returned) *Outcome {
	if returned == nil {
		returned = &sqldriver.Returned{}
	}
	if call.Query {
		returned.Sort()
		outcome.Rows = returned
	}
	return outcome
}

// newResult is where an attempt gathers what it does.
func (c Call) newResult() *backend.Result {
	out := &backend.Result{ListsSkipped: c.ListsSkipped || c.rejectsDuplicates, Unreported: c.Unreported}
	if len(c.Returning) > 0 || c.Yields() && c.Query {
		out.Returned = &sqldriver.Returned{Keep: c.Query || c.Into}
	}
	return out
}
