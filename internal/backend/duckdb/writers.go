package duckdb

import (
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/engine"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

func (t *table) Writers(op *backend.Op) []backend.Writer {
	if op.Arbiter != nil {
		return []backend.Writer{returningWriter{op}}
	}
	if op.InPlace() != nil {
		inPlace := render.InPlaceWriter{SetWriter: &render.SetWriter{Op: op}}
		if !t.shape.Referenced { // it then only saves time, and costs a query
			inPlace.Promised.MinRows = t.session.Traits().Thresholds.Set
		}
		return []backend.Writer{inPlace, &render.SetWriter{Op: op}}
	}
	if !hasSubquery(op) {
		return []backend.Writer{&insertWriter{SetWriter: &render.SetWriter{Op: op}, session: t.session}, stageWriter{t, op}}
	}
	writers := []backend.Writer{newSortingWriter(op)}
	// The stage would draw its sequence values in the order of the join.
	if !slices.ContainsFunc(t.shape.Columns, func(c backend.Column) bool { return c.Sequence }) {
		writers = append(writers, stageWriter{t, op})
	}
	return writers
}

func hasSubquery(op *backend.Op) bool {
	return analyse.MayReadTables(sqltext.DuckDB, slices.Concat(slices.Concat(op.Statement.Values...)...))
}

func (t *table) Singles(op *backend.Op) backend.Writer {
	return render.NewSingles(op, t.session, render.Skipper{Clash: t.clashQuery})
}

// sortingWriter puts the rows back in order after their subqueries, which the engine turns into joins.
type sortingWriter struct{ *render.SetWriter }

func newSortingWriter(op *backend.Op) sortingWriter {
	return sortingWriter{&render.SetWriter{Op: op, Render: func(source sqltext.Source) string {
		insert := render.InsertOver(op, source)
		insert.From = "(SELECT *, row_number() OVER () AS dbsl_row FROM " + source.From + ") ORDER BY dbsl_row"
		return sqltext.DuckDB.Insert(insert)
	}}}
}

// Write sorts a row group at a time. Several threads would read a larger result, and take a sequence's values out of order.
func (w sortingWriter) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	if batch.Delivery.Degree > 1 || batch.Delivery.AnyOrder {
		return (&render.SetWriter{Op: w.Op}).Write(ctx, u, batch, out)
	}
	for _, rows := range batch.Rows.Split(engine.RowGroup) {
		batch.Rows = rows
		if err := w.SetWriter.Write(ctx, u, batch, out); err != nil {
			return err
		}
	}
	return nil
}
