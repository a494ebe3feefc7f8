package bulk

import (
	"cmp"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// locate finds the first row at which a set-based statement fails. It draws no
// more sequence values than the rows do once. It returns nil if only single-row
// statements can tell.
func (x *execution) locate(cause *Error) error {
	report := *x.report
	defer func() { *x.report = report }()
	draws := x.sequenceColumn() != ""
	// An expression may overflow in the marker's type but not in the Go value's.
	if isDataException(cause) && slices.ContainsFunc(x.plan.targets, func(t convert.Target) bool { return t.Exact }) && draws {
		return nil
	}
	var err error
	switch duplicate := cause.SQLState == fault.DuplicateKey; {
	case duplicate && draws && x.insertsIndependently():
		err = x.firstDuplicate(cause)
	case x.traits.Savepoints:
		err = x.inUnit(false, func() error {
			return x.bisect(rowsource.All(x.rows), func(rows rowsource.View) error { return x.unit.Nest(func() error { return x.apply(rows) }) })
		})
	case !duplicate && x.insertsIndependently():
		err = x.bisectSurvivors()
	case draws:
		return nil
	default:
		err = x.replay()
	}
	if _, ok := err.(terminal); ok || x.ctx.Err() != nil {
		return cmp.Or(err, x.ctx.Err())
	}
	if err == nil && draws && !isDataException(cause) {
		return cause // it came from a drawn value, and another attempt would draw others
	}
	if err == nil {
		return nil
	}
	e := x.explain(err)
	if e.Row == 0 || isDataException(e) && slices.ContainsFunc(x.plan.targets, func(t convert.Target) bool { return t.Exact }) {
		return nil
	}
	return e
}

// insertsIndependently reports whether rows affect each other only through keys that the client can compare.
func (x *execution) insertsIndependently() bool {
	if x.Statement.Verb != rewrite.Insert || x.hasConflictClause() {
		return false
	}
	_, unjudged := x.insertKeys(true)
	return unjudged == ""
}

func (x *execution) probeSurvivors() (written rowsource.Set, err error) {
	keys, _ := x.insertKeys(true)
	err = x.inUnit(false, func() (err error) {
		written, err = x.survivors(rowsource.All(x.rows), keys, true)
		return err
	})
	return written, err
}

// firstDuplicate asks for the stored keys, and so writes nothing.
func (x *execution) firstDuplicate(cause *Error) error {
	written, err := x.probeSurvivors()
	for row := 0; err == nil && row < x.rows.Len(); row++ {
		if !written.Has(row) {
			return x.inRow(row, cause)
		}
	}
	return err
}

// bisectSurvivors rehearses each piece in a unit of its own, without the rows before it.
func (x *execution) bisectSurvivors() error {
	written, err := x.probeSurvivors()
	if err != nil {
		return err
	}
	return x.bisect(rowsource.All(x.rows), func(rows rowsource.View) error {
		return x.inUnit(false, func() error { return x.insertAll(rows.Only(written), false) })
	})
}

// bisect rehearses the first half of the rows that hold the fault, until one row is left.
// That comes to as many rows as there are.
func (x *execution) bisect(rows rowsource.View, rehearse func(rowsource.View) error) error {
	for from, to := rows.Bounds(); from < to; {
		middle := from + max(1, (to-from)/2)
		err := rehearse(rows.Range(from, middle))
		if err == nil {
			from = middle
			continue
		}
		if _, ends := err.(terminal); ends || !fault.IsDataError(x.explain(err).SQLState) {
			return err
		}
		if middle-from == 1 || x.explain(err).Row > 0 {
			return x.inRow(from, err)
		}
		to = middle
	}
	return nil
}

// replayFanOut is the pieces that replay cuts a failing range into: three rehearsals cover two million rows.
const replayFanOut = 128

// replay rehearses ever smaller pieces, each time after all the rows before them.
func (x *execution) replay() error {
	all := rowsource.All(x.rows)
	for from, to := all.Bounds(); ; {
		step, failed := (to-from+replayFanOut-1)/replayFanOut, -1
		err := x.inUnit(false, func() error {
			if from > 0 {
				if err := x.apply(all.Range(0, from)); err != nil {
					return err
				}
			}
			for start := from; start < to; start += step {
				if err := x.apply(all.Range(start, min(start+step, to))); err != nil {
					failed = start
					return err
				}
			}
			return nil
		})
		if _, ends := err.(terminal); ends || failed < 0 || !fault.IsDataError(x.explain(err).SQLState) {
			return err
		}
		if step == 1 {
			return x.inRow(failed, err)
		}
		from, to = failed, min(failed+step, to)
	}
}

func isDataException(e *Error) bool { return strings.HasPrefix(e.SQLState, "22") }

// blameColumn finds the column of a value that the server could not cast.
func (x *execution) blameColumn(e *Error) {
	if e.Row == 0 || e.Column != "" || !isDataException(e) || x.plan == nil || len(x.plan.tuples) > 1 || x.input.Spent() && x.rows == nil {
		return
	}
	var scratch vector.Vector
	// A failure here only leaves the column unnamed.
	_ = x.eachRow(e.Row-1, e.Row, func(row int, fields func(target int) any) error {
		for i, origin := range x.plan.origins {
			if origin == nil || origin.Name == "" {
				continue
			}
			value, err := x.plan.targets[i].Bind(row, fields(i), &scratch)
			if _, isText := value.(string); err != nil || !isText {
				continue
			}
			sql, args := backend.Bind(x.Session, "VALUES ("+origin.Typed(slot(0))+")", []any{value})
			err = x.inUnit(false, func() error {
				return backend.QueryEach(x.ctx, x.Session, sql, args, func([]driver.Value) error { return nil })
			})
			if err != nil && isDataException(x.explain(unmarked(err))) {
				e.Column = origin.Name
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// checkCasts finds a value that the server cannot cast without letting a statement fail.
func (x *execution) checkCasts(rows rowsource.View) error {
	var first *Error
	for i, origin := range x.plan.origins {
		if !x.plan.castMayFail(i) {
			continue
		}
		err := x.eachNumber(rows.Select(i, rowsource.RowNumber), x.send, func(piece backend.Piece) string {
			return "SELECT " + piece.Columns[1] + " FROM " + piece.From + " WHERE " + piece.Columns[0] +
				" IS NOT NULL AND TRY_" + origin.Typed(piece.Columns[0]) + " IS NULL ORDER BY 1 LIMIT 1"
		}, func(row int) {
			if first == nil || row+1 < first.Row {
				first = stateError(fault.BadCast, "the value cannot be converted to %s", origin.SQLType)
				first.Row, first.Column = row+1, origin.Name
			}
		})
		if err != nil {
			return err
		}
	}
	if first != nil {
		return first
	}
	return nil
}
