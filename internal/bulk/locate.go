package bulk

import (
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/memtable"
)

// locateFanOut is the pieces that a failing range is cut into: three rehearsals cover two million rows.
const locateFanOut = 128

// locate finds the first row at which a set-based statement fails, by
// rehearsing ever smaller pieces after the rows before them. It returns nil if
// there is none, or if only a single-row statement can tell.
func (x *execution) locate() error {
	report := *x.report
	defer func() { *x.report = report }()
	all := x.rows.View()
	for from, to := all.Bounds(); ; {
		step, failed := (to-from+locateFanOut-1)/locateFanOut, -1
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
		if _, ok := err.(terminal); ok || x.ctx.Err() != nil {
			return err
		}
		if failed < 0 || !backend.IsDataError(x.explain(err).SQLState) {
			return nil
		}
		if step > 1 {
			from, to = failed, min(failed+step, to)
			continue
		}
		e := x.inRow(failed, err)
		if isDataException(e) && slices.ContainsFunc(x.plan.targets, func(t memtable.Target) bool { return t.Exact }) {
			return nil // an expression may overflow in the marker's type but not in the Go value's
		}
		return e
	}
}

func isDataException(e *Error) bool { return strings.HasPrefix(e.SQLState, "22") }

// blameColumn finds the column of a value that the server could not cast.
func (x *execution) blameColumn(e *Error) {
	if e.Row == 0 || e.Column != "" || !isDataException(e) || x.plan == nil || len(x.plan.tuples) > 1 || x.input.Spent() && x.rows == nil {
		return
	}
	var scratch memtable.Vector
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
func (x *execution) checkCasts(rows memtable.View) error {
	var first *Error
	for i, origin := range x.plan.origins {
		if !x.plan.castMayFail(i) {
			continue
		}
		err := x.eachNumber(rows.Select(i, memtable.RowNumber), x.send, func(piece backend.Piece) string {
			return "SELECT " + piece.Columns[1] + " FROM " + piece.From + " WHERE " + piece.Columns[0] +
				" IS NOT NULL AND TRY_" + origin.Typed(piece.Columns[0]) + " IS NULL ORDER BY 1 LIMIT 1"
		}, func(row int) {
			if first == nil || row+1 < first.Row {
				first = stateError("22018", "the value cannot be converted to %s", origin.SQLType)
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
