package bulk

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

// The direct path surrounds one insert: it sets foreign keys and indexes aside, and puts them back before anything else runs.
// So probes, updates and the search for a bad row always find the table whole.

const tooFewRows = "too few rows are new"

// unrestored is a failure to put the table back together. It has no SQLSTATE of its own, so that no search blames a row for it.
type unrestored struct{ cause *fault.Error }

func (e unrestored) Error() string {
	return "putting the foreign keys and indexes back failed: " + e.cause.Error()
}

// directly runs the insert of some rows, on the direct path if the statement has the hint and that pays.
func (a *attempt) directly(ctx context.Context, rows rowsource.View, keys plan.KeyState, insert func() error) error {
	if a.plan.Direct == nil || a.route.NotDirect != "" || !a.commits || a.isDirect {
		return insert()
	}
	controls, err := a.setAside(ctx, rows, keys)
	if err != nil {
		return err
	}
	if controls == nil {
		return insert()
	}
	a.isDirect = true
	err = insert()
	a.isDirect = false
	if err != nil {
		a.out.StoppedAt = 0 // an index that is set aside might have refused an earlier row
		return err
	}
	return a.restore(ctx, controls)
}

func (a *attempt) restore(ctx context.Context, controls backend.DirectControls) error {
	err := controls.Restore(ctx)
	if !a.canDoWithout(ctx, err) {
		return err
	}
	cause := backend.Diagnose(a.diagnoser, err)
	if fault.IsDataException(cause.State) || cause.State == fault.TooLarge { // an index cannot hold some row's value
		return err
	}
	return unrestored{cause}
}

// canDoWithout reports whether an error is the server's refusal of one step, after which the ordinary route may still succeed.
func (a *attempt) canDoWithout(ctx context.Context, err error) bool {
	if err == nil || ctx.Err() != nil || errors.Is(err, fault.ErrStale) {
		return false
	}
	state := backend.Diagnose(a.diagnoser, err).State
	return !fault.LeavesDoubt(state) && state != fault.Cancelled
}

// setAside returns the controls to restore the table with, or nil if all stays in place.
func (a *attempt) setAside(ctx context.Context, rows rowsource.View, keys plan.KeyState) (backend.DirectControls, error) {
	if !a.plan.Direct.MayPay(rows.Len()) {
		a.direct.leaveAll(tooFewRows)
		return nil, nil
	}
	path, err := a.plan.Table.(backend.DirectTable).DirectPath(ctx)
	if err != nil {
		return nil, err
	}
	if path.Obstacle != "" {
		a.direct.leaveAll(path.Obstacle)
		return nil, nil
	}
	load := a.plan.Load(a.route, rows.Len(), keys)
	if keys == plan.KeysLeftToServer && path.Rows > 0 {
		load.New, err = a.estimateNew(ctx, rows, path.Rows)
		if err != nil {
			return nil, err
		}
	}
	if !a.plan.Direct.MayPay(load.New) {
		a.direct.leaveAll(tooFewRows)
		return nil, nil
	}
	return a.takeBestChoice(ctx, path, load, rows)
}

// takeBestChoice settles for less after each refusal: first without dropping anything, and then for nothing.
func (a *attempt) takeBestChoice(ctx context.Context, path *backend.DirectPath, load plan.Load, rows rowsource.View) (backend.DirectControls, error) {
	choice := a.plan.Direct.Choose(path, load)
	for !choice.IsEmpty() {
		err := a.unit.Nest(func() error {
			return path.Controls.Impatiently(ctx, choice.Patience(), func() error { return a.take(ctx, path, choice, rows) })
		})
		if err == nil {
			a.direct.note(path, choice)
			return path.Controls, nil
		}
		if errors.Is(err, errLockedInVain) { // what is left of the choice needs no table lock
			continue
		}
		if orphans, ok := errors.AsType[missingParents](err); ok {
			a.direct.leaveAll(orphans.Error())
			return nil, nil
		}
		if !a.canDoWithout(ctx, err) {
			return nil, err
		}
		refusal := fmt.Sprintf("the server refused to set it aside (%v)", backend.Diagnose(a.diagnoser, err).Err)
		if !choice.Drops() {
			a.direct.leaveAll(refusal)
			return nil, nil
		}
		path.CannotDrop = refusal
		choice = a.plan.Direct.Choose(path, load)
	}
	a.direct.note(path, choice)
	return nil, nil
}

// errLockedInVain undoes a choice's steps, which gives up the table's lock.
var errLockedInVain = errors.New("no index has passed its checks")

// take carries a choice out. An index whose check fails is moved to those that stay.
func (a *attempt) take(ctx context.Context, path *backend.DirectPath, choice *plan.Choice, rows rowsource.View) error {
	if choice.Drops() {
		err := path.Controls.LockTable(ctx)
		if err == nil {
			err = a.setIndexesAside(ctx, path, choice, rows)
		}
		if err != nil {
			return err
		}
		if !choice.Drops() {
			return errLockedInVain
		}
	}
	return a.setForeignKeysAside(ctx, path.Controls, choice, rows)
}

func (a *attempt) setForeignKeysAside(ctx context.Context, controls backend.DirectControls, choice *plan.Choice, rows rowsource.View) (err error) {
	locking := backend.ReadParents // dropping a foreign key locks its parent table
	if choice.Skips {
		locking = backend.KeepParents
		err = controls.SkipChecks(ctx)
	} else {
		err = controls.DropForeignKeys(ctx, choice.ForeignKeys())
	}
	for i := 0; err == nil && i < len(choice.Parents); i++ {
		err = a.checkParents(ctx, rows, choice.Parents[i], locking)
	}
	return err
}

func (a *attempt) setIndexesAside(ctx context.Context, path *backend.DirectPath, choice *plan.Choice, rows rowsource.View) (err error) {
	var passed []plan.Rebuild
	var indexes []backend.Index
	for _, rebuild := range choice.Rebuilds {
		rebuild.Stays, err = a.findDuplicates(ctx, rows, rebuild, path.Rows)
		if err == nil && rebuild.Stays == "" {
			rebuild.Stays, err = path.Controls.Rehearse(ctx, rebuild.Index)
		}
		switch {
		case err != nil:
			return err
		case rebuild.Stays != "":
			choice.StayingIndexes = append(choice.StayingIndexes, rebuild.Part)
		default:
			passed, indexes = append(passed, rebuild), append(indexes, rebuild.Index)
		}
	}
	choice.Rebuilds = passed
	return path.Controls.DropIndexes(ctx, indexes)
}

// previewDirect notes what an insert of so many new rows would set aside, if they pass their checks and the locks are free.
func (j *job) previewDirect(ctx context.Context, route plan.Route, rows int, notes *directNotes) error {
	if j.plan.Direct == nil || route.NotDirect != "" || !j.plan.Direct.MayPay(rows) {
		return nil
	}
	path, err := j.table.(backend.DirectTable).DirectPath(ctx)
	switch {
	case err != nil:
		return err
	case path.Obstacle != "":
		notes.leaveAll(path.Obstacle)
	default:
		notes.note(path, j.plan.Direct.Choose(path, j.plan.Load(route, rows, plan.KeysUnder(route.Step))))
	}
	return nil
}
