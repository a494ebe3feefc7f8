package load

import (
	"context"
	"errors"
	"slices"
	"sort"
	"strings"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

// errTrial has a transaction rolled back although nothing failed.
var errTrial = errors.New("trial")

// placeLoss finds the line of an error that cost the transaction before the driver
// could name the row, as a CHECK does on DuckDB. It tries ever fewer rows, and keeps none.
func (l *loader) placeLoss(ctx context.Context, d *delivery, batches []*batch, err error) error {
	refusal, ok := errors.AsType[*dbsl.Error](err)
	const dataError, constraintError = "22", "23"
	if !ok || !strings.HasPrefix(refusal.SQLState, dataError) && !strings.HasPrefix(refusal.SQLState, constraintError) || d.drawsNumbers() {
		return err
	}
	least := err // of the fewest rows that fail
	row := sort.Search(d.rows.Len(), func(last int) bool {
		trialErr := l.inTransaction(ctx, func() error { return l.tryRows(ctx, d, batches, last+1) })
		if errors.Is(trialErr, errTrial) {
			return false
		}
		least = trialErr
		return true
	})
	refusal, ok = errors.AsType[*dbsl.Error](least)
	if !ok || ctx.Err() != nil || row == d.rows.Len() {
		return least
	}
	return l.placeRefusal(ctx, row, refusal)
}

// drawsNumbers reports whether a trial could use up values of a sequence.
func (d *delivery) drawsNumbers() bool {
	for i := range d.table.Columns {
		slot := slices.Index(d.columns, i)
		if d.isCounted(i) && (slot < 0 || d.gaps[slot].rows != nil) {
			return true
		}
	}
	return false
}

// tryRows writes the rows before end, and returns errTrial if that succeeds.
func (l *loader) tryRows(ctx context.Context, d *delivery, batches []*batch, end int) error {
	for _, b := range batches {
		part := b.before(end)
		if part.size == 0 {
			continue
		}
		if _, err := l.writeBatch(ctx, l.verb(), d, part); err != nil {
			return err
		}
	}
	return errTrial
}

// placeRefusal turns a row of the memory table, from 0, into a file and a line.
func (l *loader) placeRefusal(ctx context.Context, row int, refusal *dbsl.Error) error {
	// After an empty line, DuckDB quotes the driver's own SQL.
	cause, _, _ := strings.Cut(refusal.Err.Error(), "\n\n")
	if errors.Is(refusal, dbsl.ErrDuplicateKey) {
		advice := "--accept-duplicates skips such rows"
		if !l.Modify {
			advice += ", and --modify updates them"
		}
		cause += " (" + advice + ")"
	}
	for _, src := range l.sources {
		if row < src.rows {
			return src.rowFault(ctx, row, refusal.Column, errors.New(cause))
		}
		row -= src.rows
	}
	return refusal
}
