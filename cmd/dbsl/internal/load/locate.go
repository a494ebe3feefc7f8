package load

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"sort"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// findRefusedRow finds the line of an error that ended the transaction before the driver
// could name the row, as a second unique key does on DuckDB. It bisects: each trial writes
// the first so many rows in a transaction of its own, and rolls it back.
func (w *writer) findRefusedRow(ctx context.Context, batches []*batch, least error) error {
	failure, ok := errors.AsType[*dbsl.Error](least)
	if !ok || failure.Row > 0 || !fault.BlamesRow(failure.SQLState) || w.drawsFromSequence() && w.RejectLimit == 0 {
		return least
	}
	w.refused = nil
	row := sort.Search(w.rows.Len(), func(last int) bool {
		err := w.table.inTransaction(ctx, func() error { return w.tryRows(ctx, batches, last+1) }, func(*sql.Tx) error { return nil })
		least = cmp.Or(err, least)
		return err != nil
	})
	failure, ok = errors.AsType[*dbsl.Error](least)
	if ok && failure.Row == 0 && ctx.Err() == nil && row < w.rows.Len() {
		failure.Row = row + 1
	}
	return least
}

// drawsFromSequence reports whether a trial could use up values of a sequence.
func (w *writer) drawsFromSequence() bool {
	for column := range w.table.Columns {
		if w.usesSequence(column) && w.isEverOmitted(column) {
			return true
		}
	}
	return false
}

// tryRows writes the rows before end.
func (w *writer) tryRows(ctx context.Context, batches []*batch, end int) (err error) {
	if w.DeleteMissing { // or a row would be blamed for a clash with a deleted one
		_, err = w.deleteMissing(ctx)
	}
	for _, b := range batches {
		part := w.listed(*b)
		size, _ := slices.BinarySearch(part.rows, end)
		part.rows, part.deletes = part.rows[:size], false
		if size > 0 && err == nil {
			_, err = w.writeBatch(ctx, part)
		}
	}
	return err
}
