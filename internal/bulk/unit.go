package bulk

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/progress"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
)

// failure is how a unit failed.
type failure struct {
	*fault.Error
	stage stage
}

// foreseen returns the rows that were found to be bad without writing them, or nil.
func (f *failure) foreseen() foreseen {
	rows, _ := errors.AsType[foreseen](f.Err)
	return rows
}

// stage is where a failure has left a unit.
type stage uint8

const (
	undone    stage = iota // it was rolled back
	located                // the same, and a search has since said all that can be said about its row
	atCommit               // the commit was refused
	forfeited              // the user's transaction or the connection went with it, or its outcome is unknown
)

// inUnit runs work as all or nothing. It returns nil once that is committed.
func (r *Runner) inUnit(ctx context.Context, scope backend.Scope, out *backend.Result, work func(backend.Unit) error) *failure {
	unit, failed := r.work(ctx, scope, func(u backend.Unit) error {
		err := work(u)
		if err == nil && !out.Committed {
			return ctx.Err()
		}
		return err
	})
	if failed != nil {
		return failed
	}
	if r.rollsBack(ctx) {
		return r.rollBack(unit, nil)
	}
	err := sqldriver.Commit(r.Session, unit)
	if err == nil {
		return nil
	}
	switch e := r.diagnose(err); {
	case errors.Is(e, fault.ErrTransactionLost):
		return &failure{e, forfeited}
	case !errors.Is(e, fault.ErrStale) && fault.LeavesDoubt(e.State):
		r.Broken = true
		return &failure{fault.Unknown(err), forfeited}
	default:
		return &failure{e, atCommit}
	}
}

// dryRun runs work and always undoes it.
func (r *Runner) dryRun(ctx context.Context, scope backend.Scope, work func(backend.Unit) error) *failure {
	unit, failed := r.work(ctx, scope, work)
	if failed != nil {
		return failed
	}
	return r.rollBack(unit, nil)
}

// work begins a unit and runs work in it. If that fails or panics, it rolls the unit back.
func (r *Runner) work(ctx context.Context, scope backend.Scope, work func(backend.Unit) error) (unit backend.Unit, failed *failure) {
	progress.From(ctx).Rewind(0) // any earlier unit was rolled back
	unit, err := r.Session.Begin(ctx, scope)
	if err != nil {
		return nil, &failure{r.diagnose(err), undone}
	}
	err = errors.ErrUnsupported // stands until work has returned
	defer func() {
		if err != nil {
			failed = r.rollBack(unit, r.diagnose(err))
		}
	}()
	err = work(unit)
	return unit, nil
}

// rollBack undoes a unit after a failure or, if cause is nil, a dry run.
func (r *Runner) rollBack(unit backend.Unit, cause *fault.Error) *failure {
	err := unit.Rollback()
	switch {
	case err == nil && cause == nil:
		return nil
	case err == nil:
		return &failure{cause, undone}
	case cause == nil:
		cause = r.diagnose(err)
	case !errors.Is(cause, fault.ErrTransactionLost):
		cause.Err = fmt.Errorf("%w (and %w)", cause.Err, err)
	}
	r.Broken = r.Broken || !errors.Is(err, fault.ErrTransactionLost)
	return &failure{cause, forfeited}
}

// errMiscount says that a statement affected other rows than the probe foretold.
var errMiscount = errors.New("the table changed between reading its keys and writing to it")

// classify puts a failure in the terms of the retry policy.
func (r *Runner) classify(ctx context.Context, failed *failure) plan.Failure {
	f := plan.Failure{Class: plan.Classify(failed.State), State: failed.State, Row: failed.Row, AtCommit: failed.stage == atCommit}
	restoring, isUnrestored := errors.AsType[unrestored](failed.Err)
	switch {
	case failed.stage == forfeited || ctx.Err() != nil || errors.Is(failed.Err, fault.ErrTransactionLost):
		f.Class = plan.Fatal
	case failed.foreseen() != nil:
		f.Class = plan.Foreseen
	case failed.stage == located:
		f.Class = plan.Located
	case isUnrestored:
		f.Class, f.State = plan.Unrestored, restoring.cause.State
	case failed.deletionIsBlocked():
		f.Class = plan.Blocked
	case errors.Is(failed.Err, errTooManyRejected), errors.Is(failed.Err, errDeleting) && fault.IsDataError(failed.State):
		f.Class = plan.Final
	case errors.Is(failed.Err, fault.ErrStale):
		f.Class = plan.Stale
	case errors.Is(failed.Err, errMiscount):
		f.Class = plan.Miscount
	}
	if f.Class == plan.Serialization || f.Class == plan.Duplicate || f.Class == plan.Miscount {
		state, _ := r.Session.State(ctx, backend.Current) // the next attempt would meet its error
		f.FixedSnapshot = state.FixedSnapshot
	}
	return f
}

// await returns once the next attempt is due.
func await(ctx context.Context, action plan.Action, h plan.History) error {
	if action == plan.Pause {
		const longest = 9 // doublings of a millisecond
		select {
		case <-time.After(rand.N(time.Millisecond << min(h.Attempts, longest))):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

type rollbackKey struct{}

// WithRollback has a statement undone in place of its commit, on a back end without savepoints.
// Any other can do that in a transaction of the caller's, where the statement keeps all its abilities.
func WithRollback(ctx context.Context) context.Context {
	return context.WithValue(ctx, rollbackKey{}, true)
}

func (r *Runner) rollsBack(ctx context.Context) bool {
	return !r.Session.Traits().Savepoints && ctx.Value(rollbackKey{}) != nil
}
