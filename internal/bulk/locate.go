package bulk

import (
	"context"
	"database/sql/driver"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// locate finds the first row at which a set-based statement fails, in units
// that it rolls back. It returns nil if only single-row statements can tell.
func (j *job) locate(ctx context.Context, route plan.Route, cause *fault.Error) error {
	s := search{j, route, rowsource.All(j.rows)}
	var found *failure
	switch j.plan.Method(cause.State) {
	case plan.NoSearch:
		return nil
	case plan.ByKeys:
		found = s.byKeys(ctx, cause)
	case plan.Nested:
		found = s.nested(ctx)
	case plan.Apart:
		found = s.apart(ctx)
	case plan.Replay:
		found = s.replay(ctx)
	}
	switch {
	case found == nil && j.plan.Draws != "" && !fault.IsDataException(cause.State):
		return cause // it came from a drawn value, and another attempt would draw others
	case found == nil:
		return nil
	case found.stage == forfeited || ctx.Err() != nil:
		return found.Error
	case found.Row == 0 || j.plan.Search.Computes && fault.IsDataException(found.State):
		return nil
	}
	return found.Error
}

// search is the rehearsals of one locate.
type search struct {
	*job
	route plan.Route
	all   rowsource.View
}

func (s search) try(ctx context.Context, work func(*attempt) error) *failure {
	a := s.newAttempt()
	a.route = s.route
	if _, isRowByRow := a.route.Step.(*plan.RowByRow); isRowByRow { // the failed attempt had made a detour
		a.route.Step = s.plan.Step
	}
	return s.rehearse(ctx, s.scope(), func(u backend.Unit) error {
		a.unit = u
		return work(a)
	})
}

func (s search) survivors(ctx context.Context) (written rowsource.Set, failed *failure) {
	failed = s.try(ctx, func(a *attempt) (err error) {
		written, err = a.survivors(ctx, s.all, s.plan.Search.Keys)
		return err
	})
	return written, failed
}

func (s search) byKeys(ctx context.Context, cause *fault.Error) *failure {
	written, failed := s.survivors(ctx)
	if row, found := firstMissing(s.all, written); failed == nil && found {
		return inRow(&failure{Error: cause}, row)
	}
	return failed
}

func (s search) nested(ctx context.Context) *failure {
	return s.try(ctx, func(a *attempt) error {
		found := bisect(s.all, func(rows rowsource.View) *failure {
			err := a.unit.Nest(func() error { return a.apply(ctx, rows) })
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

func (s search) apart(ctx context.Context) *failure {
	written, failed := s.survivors(ctx)
	if failed != nil {
		return failed
	}
	return bisect(s.all, func(rows rowsource.View) *failure {
		return s.try(ctx, func(a *attempt) error {
			return a.writeAll(ctx, s.plan.Search.Write, rows.Only(written), a.route.Delivery)
		})
	})
}

// bisect tries the first half of the rows that hold the fault, until one row is left. That comes to as many rows as there are.
func bisect(rows rowsource.View, try func(rowsource.View) *failure) *failure {
	for from, to := rows.Bounds(); from < to; {
		middle := from + max(1, (to-from)/2)
		switch failed := try(rows.Range(from, middle)); {
		case failed == nil:
			from = middle
		case !blamesSomeRow(failed):
			return failed
		case middle-from == 1:
			return inRow(failed, from)
		default:
			to = middle
		}
	}
	return nil
}

// replayFanOut is the pieces that replay cuts a failing range into: three rehearsals cover two million rows.
const replayFanOut = 128

func (s search) replay(ctx context.Context) *failure {
	for from, to := s.all.Bounds(); ; {
		size, start := (to-from+replayFanOut-1)/replayFanOut, -1
		failed := s.try(ctx, func(a *attempt) (err error) {
			if from > 0 {
				err = a.apply(ctx, s.all.Range(0, from))
			}
			for next := from; err == nil && next < to; next += size {
				start = next
				err = a.apply(ctx, s.all.Range(start, min(start+size, to)))
			}
			return err
		})
		if failed == nil || start < 0 || !blamesSomeRow(failed) {
			return failed
		}
		if size == 1 {
			return inRow(failed, start)
		}
		from, to = start, min(start+size, to)
	}
}

// blamesSomeRow reports whether a failure is one row's, and does not say which.
func blamesSomeRow(f *failure) bool {
	return f.stage == undone && f.Row == 0 && fault.IsDataError(f.State)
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
	rows := values{j.plan, j.input, j.rows}
	_ = rows.each(ctx, e.Row-1, e.Row, func(row int, inputs []any) error {
		if err := rows.bind(row, inputs, &vector.Vector{}); err != nil {
			return err
		}
		for i, in := range op.Inputs {
			if _, isText := inputs[i].(string); !isText || in.Column == nil || in.Name == "" {
				continue
			}
			cast := backend.Bind(op.Dialect, backend.Reads, "VALUES ("+in.Typed(sqltext.Slot(i))+")", inputs)
			failed := j.rehearse(ctx, j.scope(), func(u backend.Unit) error {
				return backend.QueryEach(ctx, u, cast, func([]driver.Value) error { return nil })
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
