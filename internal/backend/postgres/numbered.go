package postgres

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// insertNumbered inserts a set, and returns the rows that were written. conflict, if set, replaces the statement's clause.
// RETURNING cannot see the source, and a column of the table needs the right to
// read it; but the server takes the rows one at a time, so a setting can carry a row's number.
func insertNumbered(
	ctx context.Context, u backend.Unit, op *backend.Op, conflict string, batch backend.Batch, out *backend.Result,
) (rowsource.Set, error) {
	numbering := func(source sqltext.Source) string {
		sql := render.InsertOver(op, source)
		sql.Conflict = cmp.Or(conflict, sql.Conflict)
		sql.From += " WHERE set_config('dbsl.row', " + source.Columns[len(source.Columns)-1] + "::text, true) IS NOT NULL"
		if sql.Returning != "" {
			sql.Returning += ", "
		}
		sql.Returning += "current_setting('dbsl.row')::int8"
		return sqltext.Postgres.Insert(sql)
	}
	written := batch.Rows.NewSet()
	batch.Rows = batch.Rows.Numbered()
	insert := render.SetWriter{Op: op, Render: numbering, Numbers: written.Add}
	return written, insert.Write(ctx, u, batch, out)
}

// droppingWriter is the set-based insert that tells INTO ? which rows have returned nothing.
type droppingWriter struct{ *render.SetWriter }

// mayDropRows reports whether a row of an insert can succeed and yet be left out.
func (d *description) mayDropRows(s *sqltext.Statement) bool {
	alwaysUpdates := len(s.Set) > 0 && !s.Conflict.Has("WHERE") && !d.facts.hasBeforeRowTrigger()
	return d.shape.DropsRows || d.facts.Remote || len(s.Conflict) > 0 && !alwaysUpdates
}

func (w droppingWriter) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	written, err := insertNumbered(ctx, u, w.Op, "", batch, out)
	out.Dropped = slices.AppendSeq(out.Dropped, batch.Rows.Except(written).Numbers())
	return err
}
