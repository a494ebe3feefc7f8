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
	// unnumbered serves where nobody asks which rows were skipped.
	unnumbered *render.SetWriter
}

func newSkipWriter(table *description, op *backend.Op) skipWriter {
	w := skipWriter{table: table, op: op}
	w.unnumbered = &render.SetWriter{Op: op, Render: w.skipping}
	return w
}

// skipsLikeSingleRows reports whether ON CONFLICT skips just the rows that single inserts would fail on as duplicates.
// It would also skip a row that breaks an exclusion constraint, but an obstacle keeps such tables from this writer.
func (d *description) skipsLikeSingleRows() bool {
	draws := slices.ContainsFunc(d.shape.Columns, func(c backend.Column) bool { return c.Sequence })
	// ON CONFLICT refuses deferrable keys, and confirmSkips would draw sequence values twice.
	return d.checkDeferred == "" && (!d.facts.Remote || !draws)
}

func (w skipWriter) Promise() backend.Promise {
	return backend.Promise{Skips: backend.SkipsLikeSingleRows, Cheap: true}
}

func (w skipWriter) SQL(source sqltext.Source) []string { return []string{w.skipping(source)} }

const skipConflicts = "ON CONFLICT DO NOTHING"

func (w skipWriter) skipping(source sqltext.Source) string {
	sql := render.InsertOver(w.op, source)
	sql.Conflict = skipConflicts
	return sqltext.Postgres.Insert(sql)
}

func (w skipWriter) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	remote, before := w.table.facts.Remote, out.Affected
	if !remote && !out.ListsSkipped {
		if err := w.unnumbered.Write(ctx, u, batch, out); err != nil {
			return err
		}
		out.Skips += batch.Rows.Len() - int(out.Affected-before)
		return nil
	}
	written, err := insertNumbered(ctx, u, w.op, skipConflicts, batch, out)
	if err != nil {
		return err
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
	for row := range batch.Rows.Except(written).Numbers() {
		one := backend.Batch{Rows: batch.Rows.Range(row, row+1), Delivery: batch.Delivery}
		err := u.Nest(func() error { return plain.Write(ctx, u, one, &backend.Result{}) })
		if err == nil {
			return fault.New(fault.Conflict, "a skipped row no longer clashes with a stored one")
		}
		if State(err) != fault.DuplicateKey {
			return err
		}
	}
	return nil
}
