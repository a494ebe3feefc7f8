package bulk

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// attempt runs a plan's steps once, in one unit.
type attempt struct {
	plan      *plan.Plan
	route     plan.Route
	values    values
	diagnoser backend.Diagnoser
	grouper   *sift.Grouper
	// deferred is set if some values have not been converted yet.
	deferred *input.Lazy
	// present is set until DELETING MISSING has run.
	present *presentKeys
	deleted deletedKeys
	// refusedDeletion is set if DELETING MISSING follows the writes. It is why it could not come first.
	refusedDeletion error
	// wary says that the back end has to foresee faults, since it cannot undo them. vetted says that it has just done so for these rows.
	wary, vetted bool

	unit backend.Unit
	// final says that the unit is no rehearsal.
	final bool
	out   *backend.Result
	// unconverted says that the attempt ended at a value that its column cannot take.
	unconverted bool
}

// enter starts the attempt in a unit. Unless rows are vetted first, DELETING MISSING runs at once.
func (a *attempt) enter(ctx context.Context, u backend.Unit) error {
	a.unit = u
	if a.refusedDeletion != nil { // a rehearsal of the writes needs no deletion after them
		a.present = nil
	}
	if a.wary {
		return nil
	}
	return a.deleteMissing(ctx)
}

// write writes all the rows.
func (a *attempt) write(ctx context.Context, u backend.Unit) error {
	a.final = true
	err := a.deleteAndWrite(ctx, u)
	if err == nil || errors.Is(err, errTooManyRejected) {
		err = cmp.Or(a.confirmRejections(ctx), err)
	}
	if err == nil && a.deferred != nil { // a skipped row's value is refused too
		err = a.deferred.CheckRest(ctx)
	}
	if err == nil {
		err = a.checkStillDeleted(ctx)
	}
	if err == nil && a.lacksColumns() {
		err = a.describeReturned(ctx, u)
	}
	return cmp.Or(err, a.withinLimit())
}

func (a *attempt) deleteAndWrite(ctx context.Context, u backend.Unit) error {
	keys := a.present
	if err := a.enter(ctx, u); err != nil {
		return err
	}
	if a.refusedDeletion != nil {
		return a.writeThenDelete(ctx, keys)
	}
	return a.writeRows(ctx)
}

func (a *attempt) writeRows(ctx context.Context) error {
	_, isRowByRow := a.route.Step.(*plan.RowByRow)
	tries := a.plan.Statement.Rejects && a.plan.Traits.Savepoints
	switch {
	case tries && isRowByRow:
		return a.byTrial(ctx, func(from, to int) error { return a.rowByRow(ctx, from, to, everyRow) })
	case tries:
		return a.byTrial(ctx, func(from, to int) error { return a.apply(ctx, a.values.all().Range(from, to)) })
	case isRowByRow:
		return a.allRowByRow(ctx)
	case a.values.len() == 0: // every row has been rejected
		return a.deleteMissing(ctx)
	}
	return a.apply(ctx, a.values.all())
}

// apply runs the route's set-based step over a range of the rows. A wary attempt looks first.
func (a *attempt) apply(ctx context.Context, rows rowsource.View) (err error) {
	var f forecast
	if a.wary && !a.vetted {
		f, err = a.foresee(ctx, rows)
	}
	switch {
	case err != nil:
		return err
	case len(f.refused) > 0 && a.plan.Statement.Rejects:
		return f.refused
	case len(f.refused) > 0:
		return a.refuse(ctx, rows, f)
	}
	if err := a.duplicatesWithinLimit(ctx, rows); err != nil {
		return err
	}
	if err := a.deleteMissing(ctx); err != nil {
		return err
	}
	if f.breaksSets {
		return a.detour(ctx, plan.BadCast, rows)
	}
	run := func(rows rowsource.View) error { return a.run(ctx, a.route.Step, rows) }
	if _, checks := a.route.Step.(*plan.Check); checks { // it looks at all the rows before it writes any
		return run(rows)
	}
	return a.unrelated(ctx, rows, run)
}

func (a *attempt) run(ctx context.Context, step plan.Step, rows rowsource.View) error {
	switch step := step.(type) {
	case *plan.RowByRow:
		from, to := rows.Bounds()
		return a.rowByRow(ctx, from, to, rows.Has)
	case *plan.Insert:
		return a.insert(ctx, step.Write, rows)
	case *plan.Skip:
		return a.skip(ctx, step, rows)
	case *plan.Sift:
		return a.sift(ctx, step, rows)
	case *plan.Check:
		return a.check(ctx, step, rows)
	case *plan.Upsert:
		return a.upsert(ctx, step, rows)
	case *plan.Change:
		return a.change(ctx, step, rows)
	}
	return fmt.Errorf("a plan has the unknown step %T", step)
}

// detour runs a step's next choice. If that takes all the rows, it is the route.
func (a *attempt) detour(ctx context.Context, step plan.Step, rows rowsource.View) error {
	if rows.Len() == a.values.len() {
		a.route = a.route.With(step)
	}
	a.out.NoteRoute("", reasonOf(step))
	return a.run(ctx, step, rows)
}

// send has the best of some writers write rows, and returns the number affected.
func (a *attempt) send(ctx context.Context, writers plan.Writers, rows rowsource.View, delivery backend.Delivery) (int, error) {
	count, before := rows.Len(), a.out.Affected
	if count == 0 {
		return 0, nil
	}
	batch := backend.Batch{Rows: rows, Delivery: delivery, Constants: a.values.constants(), Last: a.endsWith(rows)}
	err := writers.For(count*a.route.RowWeight).Write(ctx, a.unit, batch, a.out)
	return int(a.out.Affected - before), err
}

// endsWith reports whether inserting some rows is all that the unit has to do.
func (a *attempt) endsWith(rows rowsource.View) bool {
	switch a.route.Step.(type) {
	case *plan.Insert, *plan.Skip:
		return a.final && a.deferred == nil && a.out.Returned == nil && !a.plan.Statement.Rejects && rows.Len() == a.values.len()
	}
	return false
}

// sorted returns rows in the order of a key, which may be nil, if the route allows that.
func (a *attempt) sorted(rows rowsource.View, key []int) rowsource.View {
	if a.route.Window == 0 {
		return rows
	}
	return rows.In(rowsource.Order{Key: key, WindowBytes: a.route.Window})
}

// insert writes new rows.
func (a *attempt) insert(ctx context.Context, writers plan.Writers, rows rowsource.View) error {
	return a.writeAll(ctx, writers, a.sorted(rows, a.plan.Order), a.route.Delivery)
}

// writeAll is send for rows that must each affect one.
func (a *attempt) writeAll(ctx context.Context, writers plan.Writers, rows rowsource.View, delivery backend.Delivery) error {
	affected, err := a.send(ctx, writers, rows, delivery)
	if err != nil || a.out.Committed || a.plan.Op.Shape.DropsRows && a.plan.Op.Verb == sqltext.Insert {
		return err
	}
	return expect(affected, rows.Len())
}

func expect(affected, want int) error {
	if affected != want {
		return fmt.Errorf("%w: %d rows were affected, not %d", errMiscount, affected, want)
	}
	return nil
}

// lacksColumns reports whether a query's RETURNING has had no statement to show its columns.
func (a *attempt) lacksColumns() bool {
	returned := a.out.Returned
	return returned != nil && returned.Keep && !returned.Described() && len(a.plan.Statement.Returning) > 0
}

func (a *attempt) describeReturned(ctx context.Context, u backend.Unit) error {
	_, err := a.out.Returned.Collect(func() (driver.Rows, error) { return u.EmptyResult(ctx, a.plan.Op) }, nil)
	return err
}
