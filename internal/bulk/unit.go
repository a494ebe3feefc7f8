package bulk

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// maxAttempts bounds the restarts of one statement.
const maxAttempts = 12

// terminal is a failure after which the statement must not start again.
type terminal struct{ error }

// atCommit is a failure of the commit that certainly wrote nothing.
type atCommit struct{ error }

func (e terminal) Unwrap() error { return e.error }
func (e atCommit) Unwrap() error { return e.error }

// inUnit runs work as all or nothing. Unless commit is set it is a rehearsal, and always undone.
func (x *execution) inUnit(commit bool, work func() error) (err error) {
	scope := backend.Scope{Contended: x.contended}
	if x.plan != nil && x.plan.table != nil {
		scope.Name, scope.Table = x.Statement.Table, x.plan.table
	}
	unit, err := x.Session.Begin(x.ctx, scope)
	if err != nil {
		return err
	}
	x.unit, x.committing, x.last = unit, commit, false
	open := true
	defer func() { // also when a Valuer panics
		if open {
			x.closeSingleRows()
			err = x.afterRollback(err, unit.Rollback())
		}
	}()
	if err = work(); err == nil && !x.last {
		err = x.ctx.Err()
	}
	if err != nil || !commit {
		return err
	}
	x.closeSingleRows()
	open = false
	if err = unit.Commit(); err == nil {
		return nil
	}
	switch {
	case errors.Is(err, fault.ErrTransactionLost):
		return terminal{err}
	case errors.Is(err, fault.ErrStale):
		return err
	case fault.LeavesDoubt(x.explain(err).SQLState):
		x.Broken = true
		return terminal{fault.Unknown(err)}
	}
	return atCommit{err}
}

func (x *execution) afterRollback(cause, err error) error {
	if err == nil {
		return cause
	}
	x.Broken = x.Broken || !errors.Is(err, fault.ErrTransactionLost)
	if cause == nil {
		return terminal{err}
	}
	e := x.explain(cause)
	if !errors.Is(e, fault.ErrTransactionLost) {
		e.Err = fmt.Errorf("%w (and %w)", e.Err, err)
	}
	return terminal{e}
}

// retrying repeats an attempt for as long as its failure certainly wrote
// nothing and a further one could end otherwise.
func (x *execution) retrying(attempt func() error) error {
	for {
		x.report.Attempts++
		err := attempt()
		if final, ok := err.(terminal); ok {
			return final.error
		}
		if err == nil || x.ctx.Err() != nil || x.report.Attempts == maxAttempts {
			return unmarked(err)
		}
		if err := x.recover(err); err != nil {
			return unmarked(err)
		}
	}
}

func unmarked(err error) error {
	switch marked := err.(type) {
	case terminal:
		return marked.error
	case atCommit:
		return marked.error
	}
	return err
}

// recover readies the next attempt, or returns the error that ends the statement.
func (x *execution) recover(err error) error {
	e := x.explain(unmarked(err))
	repeatable := x.input == nil || !x.input.Spent() || x.rows != nil
	racing := e.SQLState == fault.DuplicateKey && (x.Statement.AcceptDuplicates || x.Statement.Verb == rewrite.Modify)
	switch {
	case x.plan != nil && (errors.Is(e, fault.ErrStale) || x.refusedByOldShape(err)):
		return x.prepareAgain()
	case !repeatable:
		return e
	case (racing || e.SQLState == fault.Conflict || errors.Is(e, errMiscount)) && x.Session.Transaction(x.ctx) == backend.FixedSnapshot:
		// The same snapshot meets the same conflict. Only a single row's duplicate is forgiven without being seen.
		if x.plan == nil || x.plan.rowByRow != "" || e.Row > 0 || !racing && !x.Statement.AcceptDuplicates {
			return e
		}
		x.plan.goRowByRow("another writer has stored a key since the transaction's snapshot")
		return nil
	case fault.IsConflict(e.SQLState):
		if x.plan != nil && x.report.Attempts == maxAttempts-1 {
			x.plan.goRowByRow("conflicts with other writers persisted")
		}
		return x.backOff()
	case x.plan == nil:
		return e
	case racing && e.Row > 0:
		// Another writer may have stored the primary key between the row's UPDATE and its INSERT.
		if !x.insertClashed || e.Row == x.clashedRow {
			return e
		}
		x.contended = x.contended || x.clashedRow > 0 || len(x.plan.table.Keys) == 1
		x.clashedRow = e.Row
		return nil
	case racing && !x.contended:
		x.races++
		return x.backOff()
	case x.plan.rowByRow != "" || e.Row > 0:
		return e
	case racing || errors.Is(e, errMiscount):
		if x.races++; x.races > 3 || x.mayClashUnseen() {
			x.plan.goRowByRow("the set-based statement kept meeting keys that the probe had not seen")
		}
		return x.backOff()
	case fault.IsDataError(e.SQLState):
		if located := x.locate(e); located != nil {
			return located
		}
		if _, ok := err.(atCommit); ok {
			return e
		}
	case !fault.BlamesStatement(e.SQLState):
		return e
	}
	x.plan.goRowByRow("the set-based statement failed with SQLSTATE " + e.SQLState)
	return nil
}

// refusedByOldShape reports whether a value was refused by a description that no
// longer holds: a back end may check that only with the unit's first statement.
func (x *execution) refusedByOldShape(err error) bool {
	if e, ok := err.(*fault.Error); !ok || e.Row == 0 || x.input.Spent() {
		return false
	}
	table, err := x.describe(true)
	return err == nil && table != x.plan.table
}

func (x *execution) backOff() error {
	first := !x.contended
	if x.contended = true; first {
		return nil // the back end now queues the statement behind the others
	}
	select {
	case <-time.After(rand.N(time.Millisecond << min(x.report.Attempts, 9))):
		return nil
	case <-x.ctx.Done():
		return x.ctx.Err()
	}
}

// mayClashUnseen reports whether a row of MODIFY can be a duplicate on a key that no probe covers.
func (x *execution) mayClashUnseen() bool {
	if x.Statement.Verb != rewrite.Modify {
		return false
	}
	_, unjudged := x.insertKeys(false)
	return unjudged != ""
}
