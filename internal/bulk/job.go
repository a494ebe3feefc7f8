package bulk

import (
	"context"
	"database/sql/driver"
	"errors"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input/rowsarg"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/sift"
)

// job is one call of an array statement, from its plan to its last attempt.
type job struct {
	*Runner
	Call
	// assumed says that there are no arguments, as in Explain.
	assumed bool

	table backend.Table
	// values has the plan and the rows. Each attempt takes a copy.
	values
	// argument is that of FROM TABLE, or nil.
	argument *rowsarg.Argument
	// convertsFirst rules out deferred conversion.
	convertsFirst bool
	// refusedDeletion is the failure that has put DELETING MISSING after the writes.
	refusedDeletion error
	// rejected holds the errors of the omitted rows.
	rejected []*fault.Error

	history plan.History
	grouper sift.Grouper
}

// runArray runs a statement with one outcome per input row.
func (r *Runner) runArray(ctx context.Context, call Call) *Outcome {
	// Reordered rows are returned in input order, which takes knowing the ones that return nothing.
	call.ListsSkipped = call.ListsSkipped || call.ParentsFirst && len(call.Returning) > 0
	j := &job{Runner: r, Call: call, values: values{args: call.Args}}
	defer j.dropRows()
	defer func() { j.argument.Close() }()
	if err := j.prepare(ctx); err != nil {
		return j.fail(ctx, nil, err)
	}
	if j.plan.PassThrough {
		return nil
	}
	if j.input.Len() == 0 && (!j.input.Streams() || j.input.Spent()) {
		return j.runEmpty(ctx)
	}
	a, err := j.retry(ctx)
	switch {
	case err != nil:
		return j.fail(ctx, a, err)
	case j.plan.PassThrough: // the table has changed to take each slice as one value
		return nil
	}
	return j.succeed(ctx, a)
}

// retry writes the rows until that is committed, fails for good, or has a new plan that passes through. It returns the last attempt.
func (j *job) retry(ctx context.Context) (*attempt, error) {
	for {
		j.history.Attempts++
		a := j.newAttempt()
		a.prechecksSingles = j.plan.Policy.PrechecksEachRow(j.history)
		failed := j.inUnit(ctx, j.scope(), a.out, func(u backend.Unit) error { return j.write(ctx, a, u) })
		if failed == nil {
			return a, nil
		}
		if err := j.afterFailure(ctx, a, failed); err != nil || j.plan.PassThrough {
			return a, err
		}
	}
}

// runEmpty sends nothing, unless a query needs the columns of RETURNING.
func (j *job) runEmpty(ctx context.Context) *Outcome {
	if j.DeletesMissing {
		return j.fail(ctx, nil, errNoRows)
	}
	a := j.newAttempt()
	if a.lacksColumns() {
		failed := j.dryRun(ctx, backend.Scope{}, func(u backend.Unit) error { return j.checkReturning(ctx, a, u) })
		if failed != nil {
			return j.fail(ctx, a, failed.Error)
		}
	}
	return succeed(j.outcome(a), j.Call, a.out.Returned)
}

func (j *job) scope() backend.Scope {
	scope := backend.Scope{Table: j.table, Contended: j.history.Contended, Retries: j.history.Attempts - 1}
	if j.table != nil {
		scope.Name, scope.Op = j.Table, j.plan.Op
	}
	return scope
}

func (j *job) newAttempt() *attempt {
	size := plan.Size{Rows: j.input.Len()}
	if j.rows != nil {
		size.Bytes, _ = j.rows.Size()
	}
	a := &attempt{
		plan: j.plan, values: j.values, route: j.plan.Route(size, j.Degree, j.history),
		diagnoser: j.Session, grouper: &j.grouper, refusedDeletion: j.refusedDeletion, out: j.newResult(),
		storeOptions: j.storeOptions(),
	}
	if j.rejectsDuplicates {
		a.out.Duplicate = duplicateCause(j.plan)
	}
	return a
}

// afterFailure does what the retry policy says. It readies the next attempt, or returns the error that ends the statement.
func (j *job) afterFailure(ctx context.Context, a *attempt, failed *failure) error {
	for {
		var action plan.Action
		action, j.history = j.plan.Policy.Next(j.history, j.describeFailure(ctx, a, failed))
		switch action {
		case plan.Fail:
			return j.inInput(failed.Error)
		case plan.Replan:
			return j.replan(ctx)
		case plan.Reject:
			return j.rejectFailed(failed)
		case plan.DeleteLast:
			j.refusedDeletion = failed.Error
			return nil
		case plan.Locate:
			failed = j.locate(ctx, a, failed)
		case plan.Convert:
			amended, err := j.convertAll(ctx)
			if amended || err != nil {
				return err
			}
		default:
			return await(ctx, action, j.history)
		}
	}
}

// describeFailure adds to classify's answer what only an array statement has.
func (j *job) describeFailure(ctx context.Context, a *attempt, failed *failure) plan.Failure {
	f := j.classify(ctx, failed)
	f.Rows, f.Inserting, f.Deferred = j.input.Len(), a.out.InsertFailed, j.deferred != nil
	f.Spent = j.input.Spent() && j.rows == nil
	_, f.Overwrote = a.route.Step.(*plan.Overwrite)
	// A back end may check the description only with the unit's first statement, and so after conversion.
	if failed.stage == undone && a.unconverted && !j.input.Spent() {
		if changed, _ := j.tableChanged(ctx); changed { // an error leaves the first one standing
			f.Class = plan.Stale
		}
	}
	return f
}

// outcome reports on the last attempt, which may be nil.
func (j *job) outcome(a *attempt) *Outcome {
	rows := 0
	if j.input != nil {
		rows = j.input.Len()
	}
	if a == nil {
		return &Outcome{Report: Report{Rows: int64(rows)}}
	}
	report := newReport(rows, j.history.Earlier+j.history.Attempts, a.route, a.out, j.rows)
	report.DirectReport = a.direct.report(j.Statement.Statement, a.route)
	return &Outcome{Report: report}
}

func (j *job) succeed(ctx context.Context, a *attempt) *Outcome {
	if a.out.InsertSQL == "" && a.out.ChangeSQL == "" { // no row was left to send
		_ = j.preview(ctx, a.route, 1, a.out) // the report can do without
	}
	outcome := j.outcome(a)
	report := &outcome.Report
	report.Counts, report.Rejected = countsOf(j.plan.Statement, a.out), j.allRejected(a)
	slices.Sort(report.Skipped)
	for i, row := range report.Skipped {
		report.Skipped[i] = j.omitted.Original(row-1) + 1
	}
	for _, rejected := range report.Rejected {
		report.Subrc = subrcSkipped
		if j.ListsSkipped && j.plan.Traits.Savepoints {
			j.blameColumn(ctx, rejected)
		}
	}
	j.reordering.restore(report, nil, a.out.Returned)
	return succeed(outcome, j.Call, a.out.Returned)
}

func (j *job) fail(ctx context.Context, a *attempt, err error) *Outcome {
	outcome, e := j.outcome(a), j.diagnose(err)
	if errors.Is(err, errTooManyRejected) {
		outcome.Report.Rejected = j.allRejected(a)
		e = j.pastLimit(outcome.Report.Rejected, err)
	}
	if a != nil && !j.Broken && j.Session.Lost() == nil {
		j.blameColumn(ctx, e)
	}
	j.reordering.restore(&outcome.Report, e, nil)
	// Until something has happened, database/sql may take the call to another connection.
	if errors.Is(e, driver.ErrBadConn) && (a != nil || j.argument.Started()) {
		e.Err = fault.Final(e.Err)
	}
	return j.Runner.fail(ctx, outcome, e)
}
