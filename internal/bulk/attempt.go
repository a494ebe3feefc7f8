package bulk

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/progress"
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
	// storeOptions are for rows that the attempt works out.
	storeOptions rowsource.Options
	// refusedDeletion is set if DELETING MISSING follows the writes. It is why it could not come first.
	refusedDeletion error
	// deleted holds the keys that DELETING MISSING has deleted, where a trigger may rewrite keys.
	deleted deletedKeys
	// prechecksSingles has each single row checked just before it is written, and rejected if it is bad.
	prechecksSingles bool

	unit backend.Unit
	// commits says that the unit is to be committed, and is no dry run.
	commits bool
	out     *backend.Result
	// isDirect says that parts of the table are set aside just now.
	isDirect bool
	direct   directNotes
	// unconverted says that the attempt ended at a value that its column cannot take.
	unconverted bool
	// fewestJoined is the last answer of Shape.ReadyJoin, or 0.
	fewestJoined int
	// undrawn holds, in order, the rows that MODIFY has skipped and that have yet to use up their sequence values.
	undrawn []int
}

// enter starts the attempt in a unit, up to the point at which rows can be written.
func (a *attempt) enter(ctx context.Context, u backend.Unit) (err error) {
	a.unit = u
	switch {
	case a.route.IsRowByRow():
		err = a.checkValues(ctx)
	case a.plan.Policy.Fragile && a.values.len() > 0:
		err = a.precheck(ctx)
	}
	if err != nil || a.values.present == nil || a.refusedDeletion != nil {
		return err
	}
	return a.deleteMissing(ctx)
}

// write writes all the rows.
func (a *attempt) write(ctx context.Context, u backend.Unit) error {
	a.commits = true
	err := a.enter(ctx, u)
	switch {
	case err != nil:
	case a.refusedDeletion != nil:
		err = a.writeThenDelete(ctx)
	default:
		err = a.writeRows(ctx)
	}
	if err == nil || errors.Is(err, errTooManyRejected) {
		err = cmp.Or(a.confirmRejections(ctx), err)
	}
	if err == nil && a.values.deferred != nil { // a skipped row's value is refused too
		err = a.values.deferred.CheckRest(ctx)
	}
	if err == nil {
		err = a.checkStillDeleted(ctx)
	}
	if err == nil && a.lacksColumns() {
		err = a.describeReturned(ctx, u)
	}
	return cmp.Or(err, a.withinLimit())
}

func (a *attempt) writeRows(ctx context.Context) error {
	switch {
	case a.plan.Statement.Rejects && a.plan.Traits.Savepoints:
		return a.writeRejecting(ctx)
	case a.route.IsRowByRow():
		return a.rowByRow(ctx, 0, a.values.len(), everyRow)
	case a.values.len() == 0: // every row has been rejected
		return nil
	}
	return a.apply(ctx, a.values.all())
}

func (a *attempt) run(ctx context.Context, step plan.Step, rows rowsource.View) error {
	switch step := step.(type) {
	case *plan.RowByRow:
		from, to := rows.Bounds()
		return a.rowByRow(ctx, from, to, rows.Has)
	case *plan.Insert:
		return a.insert(ctx, step.Write, rows)
	case *plan.Skip:
		return a.directly(ctx, rows, plan.KeysLeftToServer, func() error { return a.skip(ctx, step, rows) })
	case *plan.Sift:
		return a.sift(ctx, step, rows)
	case *plan.Upsert:
		return a.directly(ctx, rows, plan.KeysLeftToServer, func() error { return a.upsert(ctx, step, rows) })
	case *plan.Change:
		return a.change(ctx, step, rows)
	case *plan.Overwrite:
		return a.overwrite(ctx, step, rows)
	}
	return fmt.Errorf("a plan has the unknown step %T", step)
}

// fallBack runs a step's next choice. If that takes all the rows, it is the route.
func (a *attempt) fallBack(ctx context.Context, step plan.Step, rows rowsource.View) error {
	if rows.Len() == a.values.len() {
		a.route = a.route.With(step)
	}
	a.out.NoteRoute("", reasonOf(step))
	return a.run(ctx, step, rows)
}

// sender returns the function that has the best of some writers write its rows.
func (a *attempt) sender(ctx context.Context, writers plan.Writers, delivery backend.Delivery) setWriter {
	return func(rows rowsource.View) error {
		_, err := a.send(ctx, writers, rows, delivery)
		return err
	}
}

// send has the best of some writers write rows, and returns the number affected.
func (a *attempt) send(ctx context.Context, writers plan.Writers, rows rowsource.View, delivery backend.Delivery) (int, error) {
	count, before := rows.Len(), a.out.Affected
	if count == 0 {
		return 0, nil
	}
	rows = rows.Metered(progress.From(ctx))
	batch := backend.Batch{Rows: rows, Delivery: delivery, Constants: a.values.constants(), Last: a.endsWith(rows)}
	err := writers.For(count*a.route.RowWeight).Write(ctx, a.unit, batch, a.out)
	return int(a.out.Affected - before), err
}

// endsWith reports whether inserting some rows is all that the unit has to do.
func (a *attempt) endsWith(rows rowsource.View) bool {
	switch a.route.Step.(type) {
	case *plan.Insert, *plan.Skip, *plan.Overwrite:
		hasMore := a.values.deferred != nil || a.out.Returned != nil || a.plan.Statement.Rejects || a.isDirect
		return a.commits && !hasMore && rows.Len() == a.values.len()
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

// insert writes new rows, which must each affect one unless a trigger may drop some.
func (a *attempt) insert(ctx context.Context, writers plan.Writers, rows rowsource.View) error {
	return a.directly(ctx, rows, plan.KeysUnder(a.route.Step), func() error {
		affected, err := a.send(ctx, writers, a.sorted(rows, a.plan.Order), a.route.Delivery)
		if err != nil || a.out.Committed || a.plan.Op.Shape.DropsRows && a.plan.Op.Verb == sqltext.Insert {
			return err
		}
		return expect(affected, rows.Len())
	})
}

func expect(affected, want int) error {
	if affected != want {
		return fmt.Errorf("%w: %d rows were affected, not %d", errMiscount, affected, want)
	}
	return nil
}

// lacksColumns reports whether the columns of a query's RETURNING are still unknown, because no statement has run.
func (a *attempt) lacksColumns() bool {
	returned := a.out.Returned
	return returned != nil && returned.Keep && !returned.Described() && len(a.plan.Statement.Returning) > 0
}

func (a *attempt) describeReturned(ctx context.Context, u backend.Unit) error {
	_, err := a.out.Returned.Collect(func() (driver.Rows, error) { return u.EmptyResult(ctx, a.plan.Op) }, nil)
	return err
}
