package postgres

import (
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// skipWriter leaves the duplicates to ON CONFLICT DO NOTHING.
type skipWriter struct {
	table *description
	op    *backend.Op
}

// skipsLikeSingleRows need not ask for exclusion constraints, which ON CONFLICT would forgive: they are an obstacle to skipping.
func (d *description) skipsLikeSingleRows() bool {
	draws := slices.ContainsFunc(d.shape.Columns, func(c backend.Column) bool { return c.Sequence })
	// ON CONFLICT refuses deferrable keys, and confirmSkips would draw sequence values twice.
	return d.checkDeferred == "" && (!d.facts.Remote || !draws)
}

func (w skipWriter) Promise() backend.Promise {
	return backend.Promise{Skips: backend.SkipsLikeSingleRows, Cheap: true, SiftRows: w.table.session.traits.Thresholds.Sift}
}

func (w skipWriter) SQL(source sqltext.Source) []string {
	return []string{sqltext.Postgres.Insert(w.skipping(source))}
}

func (w skipWriter) skipping(source sqltext.Source) sqltext.InsertSQL {
	sql := render.InsertOver(w.op, source)
	sql.Conflict = "ON CONFLICT DO NOTHING"
	return sql
}

// numbering also returns the source's last column for each row written.
// RETURNING cannot see the source, and a column of the table needs the right to
// read it; but the server takes the rows one at a time, so a setting can carry the number.
func (w skipWriter) numbering(source sqltext.Source) sqltext.InsertSQL {
	sql := w.skipping(source)
	sql.From += " WHERE set_config('dbsl.row', " + source.Columns[len(source.Columns)-1] + "::text, true) IS NOT NULL"
	if sql.Returning != "" {
		sql.Returning += ", "
	}
	sql.Returning += "current_setting('dbsl.row')::int8"
	return sql
}

func (w skipWriter) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	remote, total, before := w.table.facts.Remote, batch.Rows.Len(), out.Affected
	rows, insert := batch.Rows, w.skipping
	var written rowsource.Set
	if _, to := rows.Bounds(); remote || out.ListsSkipped {
		written, rows, insert = rowsource.NewSet(to), rows.Numbered(), w.numbering
	}
	for piece, err := range u.Pieces(ctx, rows, batch.Delivery, out) {
		if err != nil {
			return err
		}
		command := render.Bind(sqltext.Postgres, backend.Writes, sqltext.Postgres.Insert(insert(piece.Source)), piece.Args)
		command.Last = batch.Last && piece.Whole
		if written != nil {
			command.Numbers = written.Add
		}
		out.NoteSQL(sqltext.Insert, command.SQL)
		if err := render.Run(ctx, u, command, out); err != nil {
			return err
		}
	}
	if written == nil {
		out.Skips += total - int(out.Affected-before)
		return nil
	}
	out.SkipAllBut(batch.Rows, written)
	if remote {
		return w.confirmSkips(ctx, u, batch, written)
	}
	return nil
}

// confirmSkips makes sure that each row which another server skipped was a
// duplicate. Its exclusion constraints, which ON CONFLICT forgives too, cannot be seen from here.
func (w skipWriter) confirmSkips(ctx context.Context, u backend.Unit, batch backend.Batch, written rowsource.Set) error {
	plain := render.SetWriter{Op: w.op}
	for row, to := batch.Rows.Bounds(); row < to; row++ {
		if written.Has(row) {
			continue
		}
		one := backend.Batch{Rows: batch.Rows.Range(row, row+1), Delivery: batch.Delivery}
		err := u.Nest(func() error { return plain.Write(ctx, u, one, &backend.Result{}) })
		if err == nil {
			return fault.New(fault.Conflict, "a skipped row no longer clashes with a stored one")
		}
		if serverState(err) != fault.DuplicateKey {
			return err
		}
	}
	return nil
}
