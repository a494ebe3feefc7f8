package bulk

import (
	"context"
	"errors"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/tablearg"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Explain reports how a statement would run with so many rows, and writes
// nothing. It assumes a slice for every marker, and a field for every column.
func (r *Runner) Explain(ctx context.Context, sql string, rows int) (Report, *fault.Error) {
	s, refused := r.Parse(sql)
	if refused != nil {
		return Report{}, refused
	}
	var route plan.Route
	var out backend.Result
	var direct directNotes
	var err error
	switch {
	case rows < 0 || rows > vector.MaxRows:
		err = errors.New("the number of rows must be from 0 to 2147483647")
	case s.Verb == sqltext.AlterSession || !s.Extended() && (!s.Writes() || s.Arguments == 0):
		err = errors.New("this is no array statement: it would pass through unchanged")
	case len(s.TableArguments) > 0:
		route = plan.JoinRoute(r.Session.Traits(), r.Settings, rows)
		err = r.previewJoin(ctx, s, route, rows, &out)
	default:
		j := &job{Runner: r, Call: Call{Statement: s}, assumed: true}
		err = j.makePlan(ctx, backend.Current)
		if err == nil {
			route = j.plan.Route(plan.Size{Rows: rows}, r.Degree, plan.History{})
			err = j.preview(ctx, route, rows, &out)
		}
		if err == nil {
			err = j.previewDirect(ctx, route, rows, &direct)
		}
		if err == nil && s.DeletesMissing {
			err = j.previewDeletion(ctx, route, rows, &out)
		}
	}
	if err != nil {
		return Report{}, r.diagnose(err)
	}
	report := newReport(rows, 0, route, &out)
	report.DirectReport = direct.report(s.Statement, route)
	return report, nil
}

// preview notes what a route's writers would send for so many rows.
func (j *job) preview(ctx context.Context, route plan.Route, rows int, out *backend.Result) error {
	writers := route.Step.Writers(rows)
	if route.IsRowByRow() {
		writers = []backend.Writer{j.plan.Singles}
	}
	var statements []string
	route.Delivery.FirstSlot = len(j.plan.Targets)
	for _, w := range writers {
		piece := backend.Piece{Route: w.Promise().Route}
		if piece.Route == "" {
			var err error
			piece, err = j.Session.Preview(ctx, value.WireColumns(j.plan.Targets), max(rows, 1), route.Delivery)
			if err != nil {
				return err
			}
		}
		out.NoteRoute(piece.Route, piece.Reason)
		for _, sql := range w.SQL(piece.Source) {
			text, _ := sqltext.Number(j.plan.Op.Dialect, sql)
			statements = append(statements, text)
		}
	}
	out.NoteSQL(j.Verb, strings.Join(statements, "\n"))
	return nil
}

func (j *job) previewDeletion(ctx context.Context, route plan.Route, rows int, out *backend.Result) error {
	delivery := deliveryOfKeys(route, j.Arguments)
	piece, err := j.Session.Preview(ctx, value.WireColumns(j.keyTargets()), max(rows, 1), delivery)
	if err == nil {
		op, withoutNulls := j.plan.Op, []uint64{0}
		out.DeleteSQL, _ = sqltext.Number(op.Dialect, render.DeleteWhere(op, render.Missing(op, piece.Source, withoutNulls)))
	}
	return err
}

func (r *Runner) previewJoin(ctx context.Context, s *Statement, route plan.Route, rows int, out *backend.Result) error {
	traits := r.Session.Traits()
	tables, err := tablearg.Assume(s.Statement, traits, r.catalog(ctx))
	if err != nil {
		return err
	}
	sources := make([]sqltext.Source, tables.Occurrences())
	for i := range sources {
		route.Delivery.FirstSlot = s.Arguments + i*vector.MaxColumns
		piece, err := r.Session.Preview(ctx, tables.Columns(i), max(rows, 1), tables.Delivery(i, route.Delivery))
		if err != nil {
			return err
		}
		out.NoteRoute(piece.Route, piece.Reason)
		sources[i] = piece.Source
	}
	sql, _ := sqltext.Number(traits.Dialect, tables.SQL(sources))
	out.NoteSQL(s.Verb, sql)
	return nil
}
