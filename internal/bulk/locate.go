package bulk

import (
	"context"
	"database/sql/driver"
	"fmt"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// locate finds the first row at which a set-based statement fails, in units
// that it rolls back. It returns nil if only single-row statements can tell.
func (j *job) locate(ctx context.Context, failed *attempt, cause *fault.Error) error {
	if !j.plan.Undoable {
		return cause // a rehearsal would cost the transaction
	}
	s := &search{job: j, route: failed.route, all: failed.values.all(), cause: cause}
	found := s.find(ctx, failed.out.StoppedAt)
	switch {
	case found == nil && s.drew && !fault.IsDataException(cause.State) && !j.plan.Policy.Merges: // a MERGE may have lost a race
		return cause // it came from a drawn value, and another attempt would draw others
	case found == nil:
		return nil
	case found.stage == forfeited || ctx.Err() != nil:
		return found.Error
	case found.Row == 0 || fault.IsConflict(found.State):
		return nil
	}
	return found.Error
}

// search is the rehearsals of one locate.
type search struct {
	*job
	route plan.Route
	all   rowsource.View
	cause *fault.Error
	// drew says that it has used up the sequence values that it may draw.
	drew bool
}

// find returns nil if no row fails. stoppedAt is the row, from 1, that the failed writer has named, or 0.
func (s *search) find(ctx context.Context, stoppedAt int) *failure {
	method := s.plan.Method(s.cause.State)
	if method == plan.NoSearch {
		return nil
	}
	if method == plan.Guess || method == plan.Replay {
		found := s.byGuess(ctx)
		if found != nil || method == plan.Guess {
			return found
		}
	}
	s.drew = s.plan.Draws != ""
	if stoppedAt > 0 && s.plan.Search.Write != nil && method != plan.ByKeys {
		found := s.atStop(ctx, stoppedAt-1)
		if found != nil || s.drew {
			return found
		}
	}
	switch method {
	case plan.ByKeys:
		return s.byKeys(ctx)
	case plan.Nested:
		return s.nested(ctx)
	case plan.Apart:
		return s.apart(ctx)
	default:
		return s.replay(ctx)
	}
}

func (s *search) try(ctx context.Context, work func(*attempt) error) *failure {
	a := s.newAttempt()
	a.route, a.wary = s.route, false
	if _, isRowByRow := a.route.Step.(*plan.RowByRow); isRowByRow { // the failed attempt had made a detour
		a.route.Step = s.plan.Step
	}
	return s.rehearse(ctx, s.scope(), func(u backend.Unit) error {
		if err := a.enter(ctx, u); err != nil {
			return err
		}
		return work(a)
	})
}

func (s *search) survivors(ctx context.Context) (written rowsource.Set, failed *failure) {
	failed = s.try(ctx, func(a *attempt) (err error) {
		written, err = a.survivors(ctx, s.all, s.plan.Search.Keys)
		return err
	})
	return written, failed
}

func (s *search) byKeys(ctx context.Context) *failure {
	written, failed := s.survivors(ctx)
	if row, found := firstMissing(s.all, written); failed == nil && found {
		return inRow(&failure{Error: s.cause}, row)
	}
	return failed
}

func (s *search) nested(ctx context.Context) *failure {
	return s.try(ctx, func(a *attempt) error {
		found := s.bisect(func(rows rowsource.View) *failure {
			err := a.unit.Nest(func() error { return s.applyPart(ctx, a, rows) })
			if err != nil {
				return &failure{Error: s.diagnose(err)}
			}
			return nil
		})
		if found != nil {
			return found.Error
		}
		return nil
	})
}

// applyPart sends a lone row singly if a set could refuse it for its markers' types alone.
func (s *search) applyPart(ctx context.Context, a *attempt, rows rowsource.View) error {
	if from, to := rows.Bounds(); to-from == 1 && s.plan.Search.Computes {
		return a.rowByRow(ctx, from, to, everyRow)
	}
	return a.apply(ctx, rows)
}

func (s *search) apart(ctx context.Context) *failure {
	written, failed := s.survivors(ctx)
	if failed != nil {
		return failed
	}
	found := s.bisect(func(rows rowsource.View) *failure {
		return s.try(ctx, func(a *attempt) error {
			if row, to := rows.Bounds(); to-row == 1 && written.Has(row) {
				return s.applyPart(ctx, a, rows)
			}
			return a.insert(ctx, s.plan.Search.Write, rows.Only(written))
		})
	})
	if found == nil || s.plan.Statement.AcceptDuplicates {
		return found
	}
	if row, earlier := firstMissing(s.all.Range(0, found.Row), written); earlier {
		return &failure{Error: s.diagnose(s.newAttempt().duplicateIn(row))}
	}
	return found
}

// bisect tries the first half of the rows that hold the fault, until one row is left. That comes to as many rows as there are.
func (s *search) bisect(try func(rowsource.View) *failure) *failure {
	rows := s.newAttempt().values
	for from, to := s.all.Bounds(); from < to; {
		middle := rows.uncut(from, from+max(1, (to-from)/2))
		switch failed := try(s.all.Range(from, middle)); {
		case failed == nil:
			from = middle
		case !s.blamesSomeRow(failed):
			return failed
		case middle-from == 1:
			return inRow(failed, from)
		case rows.isCycle(from, middle):
			failed.Err = fmt.Errorf("this row or another in its cycle of references: %w", failed.Err)
			return inRow(failed, from)
		default:
			to = middle
		}
	}
	return nil
}

// replay cuts a failing range into pieces whose statements cost about as much as writing the rows once.
func (s *search) replay(ctx context.Context) *failure {
	const fewest, most, rowsPerStatement = 8, 128, 16384
	pieces := min(max(s.all.Len()/rowsPerStatement, fewest), most)
	for from, to := s.all.Bounds(); ; {
		size, start := (to-from+pieces-1)/pieces, -1
		failed := s.try(ctx, func(a *attempt) (err error) {
			if from > 0 {
				err = a.apply(ctx, s.all.Range(0, from))
			}
			for next := from; err == nil && next < to; next += size {
				start = next
				err = s.applyPart(ctx, a, s.all.Range(start, min(start+size, to)))
			}
			return err
		})
		if failed == nil || start < 0 || !s.blamesSomeRow(failed) {
			return failed
		}
		if size == 1 {
			return inRow(failed, start)
		}
		from, to = start, min(start+size, to)
	}
}

// blamesSomeRow reports whether a failure is one row's, and does not say which.
func (s *search) blamesSomeRow(f *failure) bool {
	// A trigger may raise any SQLSTATE.
	return f.stage == undone && f.Row == 0 && (fault.IsDataError(f.State) || f.State == s.cause.State)
}

func inRow(f *failure, row int) *failure {
	f.Row = row + 1
	return f
}

// blameColumn finds the column of a value that the server could not cast. A failure here only leaves it unnamed.
func (j *job) blameColumn(ctx context.Context, e *fault.Error) {
	if e.Row == 0 || e.Column != "" || !fault.IsDataException(e.State) {
		return
	}
	op := j.plan.Op
	if op == nil || len(op.Tuples) > 1 || j.input.Spent() && j.rows == nil {
		return
	}
	rows := values{plan: j.plan, input: j.input, rows: j.rows, reordering: j.reordering, args: j.Args}
	_ = rows.each(ctx, e.Row-1, e.Row, func(row int, inputs []any) error {
		if err := rows.bind(row, inputs, &vector.Vector{}); err != nil {
			return err
		}
		for i, in := range op.Inputs {
			if _, isText := inputs[i].(string); !isText || in.Column == nil || in.Name == "" {
				continue
			}
			cast := render.Bind(op.Dialect, backend.Reads, "VALUES ("+in.Typed(sqltext.Slot(i))+")", inputs)
			failed := j.rehearse(ctx, j.scope(), func(u backend.Unit) error {
				return render.QueryEach(ctx, u, cast, func([]driver.Value) error { return nil })
			})
			if failed == nil {
				continue
			}
			if fault.IsDataException(failed.State) {
				e.Column = in.Name
			}
			break
		}
		return nil
	})
}
