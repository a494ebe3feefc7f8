package bulk

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/progress"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

// search finds the first bad row of a range by writing ever shorter parts of it. A part that succeeds stays written.
// REJECT LIMIT (rejected.go) and the naming of an error's row (locate.go) both use it.
type search struct {
	// from and to are the rows that are left. All before them are written, rejected or known to be good.
	from, to int
	// suspect is the row that is thought to be bad. The rows before it are tried at once, and then it alone.
	suspect int
	// ignoresHints keeps to halves, which write no more rows in all than the range has. A wrong suspect could cost more.
	ignoresHints bool
	// parts, if set, is how many parts a failed one is cut into, in place of two. longest is their length.
	parts, longest int
	// alone holds the rows before the suspect that are each tried by themselves, so that their failure needs no replay.
	alone rowsource.Set
	// only, if set, holds the rows to write.
	only rowsource.Set
}

const noSuspect = -1

// errReplay ends a unit that has no savepoint to go back to. The search goes on in another, after the good rows.
var errReplay = errors.New("the search needs a new transaction")

// run returns the first bad row's error, with s.from at that row, or nil. err is a failure that is no row's.
func (s *search) run(ctx context.Context, a *attempt) (bad *fault.Error, err error) {
	for s.from < s.to {
		end := min(a.values.outsideCycle(s.from, s.nextEnd()), s.to)
		failed, hint := s.try(ctx, a, end)
		if failed == nil {
			s.from = end
			continue
		}
		s.narrow(end, hint)
		switch {
		case ctx.Err() != nil || !fault.BlamesRow(failed.State):
			return nil, failed
		case end-s.from == 1:
			return failed.InRow(s.from), nil
		case a.values.isCycle(s.from, end):
			failed.Err = fmt.Errorf("this row or another in its cycle of references: %w", failed.Err)
			return failed.InRow(s.from), nil
		case !a.plan.Traits.Savepoints:
			return nil, errReplay
		}
	}
	return nil, nil
}

// nextEnd returns the end of the next part.
func (s *search) nextEnd() int {
	for next := range s.alone.Runs(s.from, s.suspect) {
		return max(next, s.from+1)
	}
	if s.suspect >= s.from {
		return max(s.suspect, s.from+1)
	}
	return s.from + max(1, min(s.longest, (s.to-s.from)/2))
}

// narrow notes that the rows before an end hold a bad one. hint is the row, from 1, that the failure seemed to name, or 0.
func (s *search) narrow(end, hint int) {
	s.to, s.suspect, s.longest = end, noSuspect, (end-s.from)/max(s.parts, 1)
	if hint <= end && !s.ignoresHints {
		s.suspect = hint - 1
	}
}

// try writes the rows before an end, or else undoes them and returns a hint for narrow.
func (s *search) try(ctx context.Context, a *attempt, end int) (failed *fault.Error, hint int) {
	undo, meter := a.out.Mark(), progress.From(ctx)
	_, sent := meter.Counts()
	err := a.unit.Nest(func() error {
		if end-s.from == 1 || a.route.IsRowByRow() { // only its own statement decides about a row
			return a.rowByRow(ctx, s.from, end, func(row int) bool { return s.only == nil || s.only.Has(row) })
		}
		return a.apply(ctx, a.values.all().Range(s.from, end).Only(s.only))
	})
	if err == nil {
		return nil, 0
	}
	failed = backend.Diagnose(a.diagnoser, err)
	hint = max(failed.Row, a.out.StoppedAt)
	undo()
	meter.Rewind(sent)
	return failed, hint
}
