package bulk

import (
	"context"
	"errors"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

// DELETING MISSING must never delete a row that the input has, as ON DELETE CASCADE or a trigger could.
// Where it would, the next attempt writes the rows first, which may move them to another parent, and deletes last.

var errTakesKeptRow = errors.New("deleting the missing rows would also delete a row that is in the input")

// deleteMissing runs the deletion, and fails if that has taken a row of the input with it.
func (a *attempt) deleteMissing(ctx context.Context) error {
	keys := a.values.present
	if !keys.op.Shape.DeletesMaySpread() {
		return a.delete(ctx, keys)
	}
	before, err := a.storedAmong(ctx, keys)
	if err == nil {
		err = a.delete(ctx, keys)
	}
	if err != nil || a.out.Deleted == 0 {
		return err
	}
	after, err := a.storedAmong(ctx, keys)
	if err != nil {
		return err
	}
	for row := range keys.rows.Only(before).Except(after).Numbers() {
		return fault.New(stateTriggeredChange, "%w, that of input row %d, through a foreign key or a trigger; "+
			"keep the row that it depends on, or first move it in a statement without DELETING MISSING", errTakesKeptRow, row+1)
	}
	return nil
}

// storedAmong returns the input rows whose key the table holds.
func (a *attempt) storedAmong(ctx context.Context, keys *presentKeys) (rowsource.Set, error) {
	patterns, err := keys.nullPatterns(ctx, a.grouper)
	if err != nil {
		return nil, err
	}
	stored := rowsource.NewSet(keys.rows.Len())
	delivery := backend.Delivery{Large: a.route.Delivery.Large, Degree: 1}
	err = a.unit.Pieces(ctx, keys.rows.Numbered(), delivery, &backend.Result{}, func(piece backend.Piece) (err error) {
		for i := 0; err == nil && i < len(patterns); i++ {
			query := render.FindStored(keys.op, piece.Source, patterns[i])
			err = render.EachNumber(ctx, a.unit, keys.op.Dialect, query, piece.Args, stored.Add)
		}
		return err
	})
	return stored, a.whileDeleting(err)
}

// deletionIsBlocked reports whether rows that refer to the missing ones have failed the deletion.
func (f *failure) deletionIsBlocked() bool {
	hasChild := f.State == fault.ForeignKey || f.State == fault.Restricted
	return errors.Is(f.Err, errTakesKeptRow) || errors.Is(f.Err, errDeleting) && hasChild
}

// writeThenDelete runs DELETING MISSING after the writes. If that order might change more
// than which rows lose their parent, it returns the first attempt's error.
func (a *attempt) writeThenDelete(ctx context.Context) error {
	keys := a.values.present
	var missing int64
	err := a.withMissing(ctx, keys, func(condition string, args []any) error {
		add := func(count int) { missing += int64(count) }
		return render.EachNumber(ctx, a.unit, keys.op.Dialect, render.CountWhere(keys.op, condition), args, add)
	})
	if err == nil {
		err = a.writeRows(ctx)
	}
	if err != nil {
		return err
	}
	// A duplicate may be that of a missing row, which would have been gone.
	isDuplicate := func(e *fault.Error) bool { return e.State == fault.DuplicateKey }
	if a.out.Skips > 0 || slices.ContainsFunc(a.out.Rejected, isDuplicate) {
		return a.refusedDeletion
	}
	err = a.deleteMissing(ctx)
	// A new row is taken for a missing one if the server has made its key.
	if err == nil && a.out.Deleted != missing {
		return a.refusedDeletion
	}
	return err
}
