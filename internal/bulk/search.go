package bulk

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// firstTrial is the rows that are tried at once while nothing is known of them.
const firstTrial = 2048

// byTrial writes all rows, a stretch at a time and each under a savepoint, and rejects those that fail alone.
// Stretches grow with the run of good rows, so that a bad one wastes a part of that run at most.
func (a *attempt) byTrial(ctx context.Context, write func(from, to int) error) error {
	rows := a.values.len()
	// goodSince starts the run, and the rows before suspectTo hold a bad one.
	goodSince, suspectTo, least, share := 0, 0, firstTrial, 1
	// The rows before brokenTo belong to a cycle of references that has failed as a whole.
	brokenTo := 0
	repeated := -1
	for from := 0; from < rows; {
		to := min(from+max(least, (from-goodSince)/share), rows)
		if from < suspectTo {
			to = from + max(1, (suspectTo-from)/2)
		}
		if from >= brokenTo {
			to = a.values.uncut(from, to)
		}
		failed, blamed := a.try(ctx, write, from, to)
		if failed != nil && a.values.isCycle(from, to) {
			brokenTo = to
		}
		switch {
		case failed == nil:
			from = to
		case ctx.Err() != nil || !fault.BlamesRow(failed.State):
			return failed
		case to-from == 1 && a.plan.Policy.Merges && failed.State == fault.DuplicateKey && repeated != from:
			repeated, suspectTo = from, to // another writer may have stored the key since the row found no match
		case to-from == 1:
			a.out.Reject(from, failed)
			least, share = min(max(1, (to-goodSince)/4), firstTrial), 4
			from, goodSince, suspectTo = to, to, to
		case blamed > from+1 && blamed <= to: // the rows before it are tried at once
			suspectTo = blamed
			if again, _ := a.try(ctx, write, from, blamed-1); again == nil {
				from = blamed - 1
			} else if ctx.Err() != nil || !fault.BlamesRow(again.State) {
				return again
			}
		case blamed == from+1:
			suspectTo = blamed
		default:
			suspectTo = to
		}
		if err := a.withinLimit(); err != nil {
			return err
		}
	}
	return nil
}

// try writes a stretch or else undoes it, and then tells the row, from 1, that seems to be at fault, or 0.
func (a *attempt) try(ctx context.Context, write func(from, to int) error, from, to int) (failed *fault.Error, blamed int) {
	undo := a.out.Mark()
	err := a.unit.Nest(func() error {
		if to-from == 1 { // only its own statement decides about a row
			return a.rowByRow(ctx, from, to, everyRow)
		}
		return write(from, to)
	})
	if err == nil {
		return nil, 0
	}
	failed = backend.Diagnose(a.diagnoser, err)
	blamed = max(failed.Row, a.out.StoppedAt)
	undo()
	return failed, blamed
}
