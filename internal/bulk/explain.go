package bulk

import (
	"context"
	"errors"

	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/join"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// Explain reports how a statement would run with so many rows, and writes
// nothing. It assumes a slice for every marker, and a field for every column.
func (r *Runner) Explain(ctx context.Context, statement string, rows int) (*Report, error) {
	s, err := r.Session.Traits().Dialect.Parse(statement)
	switch {
	case err != nil:
	case rows < 0 || rows > vector.MaxRows:
		err = errors.New("the number of rows must be from 0 to 2147483647")
	case s.Verb == rewrite.AlterSession || !s.Extended() && (!s.Writes() || s.Arguments == 0):
		err = errors.New("this is no array statement: it would pass through unchanged")
	}
	if err != nil {
		return nil, &Error{Err: err}
	}
	x := r.start(ctx, Call{Statement: s}, &Report{})
	if len(s.TableArguments) > 0 {
		err = x.explainJoin(rows)
	} else {
		err = x.explainArray(rows)
	}
	if err != nil {
		return nil, x.explain(err)
	}
	return x.report, nil
}

func (x *execution) explainArray(rows int) error {
	table, err := x.describe(true)
	if err != nil {
		return err
	}
	if x.plan, err = x.newPlan(table); err != nil {
		return err
	}
	x.typeOpenMarkers()
	x.chooseRoute()
	x.planAttempt(rows)
	if x.plan.rowByRow != "" {
		x.planSingleRows()
		return nil
	}
	if len(x.plan.tuples) > 0 {
		if err := x.explainInsert(rows); err != nil {
			return err
		}
	}
	if len(x.plan.set) > 0 || x.Statement.Verb == rewrite.Delete || x.Statement.Merge != nil {
		return x.sketch(changing, rows, x.changeText)
	}
	return nil
}

func (x *execution) explainInsert(rows int) error {
	empty, err := memtable.New(convert.WireColumns(x.plan.targets), memtable.Options{})
	if err != nil {
		return err
	}
	ignoring := false
	if x.acceptsOnInsert() {
		if skipper, why := x.skipsOnServer(rows); skipper != nil {
			x.reportSkipper(why)
			return x.sketch(inserting, rows, func(source sqltext.Source) string {
				return skipper.SkipSQL(x.setInsert(rowsource.ViewOf(empty)), source)
			})
		}
		if ignoring, err = x.ignoresDuplicates(); err != nil {
			return err
		}
	}
	insert := x.setInsert(rowsource.ViewOf(empty))
	if x.copier(insert, rows) != nil {
		return nil
	}
	return x.sketch(inserting, rows, x.insertText(insert, ignoring))
}

func (x *execution) explainJoin(rows int) error {
	x.planJoin(rows)
	x.report.Rows = int64(rows)
	j, err := join.Assume(x.Statement, x.traits, x.catalog)
	if err != nil {
		return err
	}
	sources := make([]sqltext.Source, j.Occurrences())
	for i := range sources {
		x.send.FirstSlot = x.Statement.Arguments + i*vector.MaxColumns
		piece, err := x.Session.Sketch(x.ctx, j.Columns(i), max(rows, 1), x.send)
		if err != nil {
			return err
		}
		x.reportPiece(piece)
		sources[i] = piece.Source
	}
	x.report.SQL, _ = sqltext.Number(x.dialect, j.SQL(sources))
	return nil
}
