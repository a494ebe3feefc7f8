package postgres

import (
	"context"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// overwriter runs both halves of a MODIFY as one INSERT … ON CONFLICT DO UPDATE.
type overwriter struct {
	render.SetWriter
	// uncounted serves where nobody asks how many rows were stored. Counting takes a fifth longer.
	uncounted render.SetWriter
	// matched counts the stored rows that the current Write has met.
	matched int64
}

// takesOverwrite reports whether a MODIFY may use ON CONFLICT. That is an INSERT even if every row
// is stored already, so the role must be allowed one, and it must fire nothing.
func (d *description) takesOverwrite(op *backend.Op) bool {
	return op.Statement.Verb == sqltext.Modify && d.checkDeferred == "" && !d.facts.Remote && d.insertsNothingWithoutTrace(op)
}

func newOverwriter(op *backend.Op) *overwriter {
	w := &overwriter{}
	w.Op, w.Promised, w.Render = op, backend.Promise{Skips: backend.Overwrites}, w.counting
	w.Numbers = func(stored int) { w.matched += int64(stored) }
	w.uncounted.Op = op
	w.uncounted.Render = func(source sqltext.Source) string { return sqltext.Postgres.Insert(w.upsert(source)) }
	return w
}

func (w *overwriter) upsert(source sqltext.Source) sqltext.InsertSQL {
	key := w.Op.Shape.NamesOf(backend.ColumnsOf(w.Op.Match))
	var assignments []string
	for _, v := range w.Op.Set {
		name := sqltext.Quote(w.Op.Shape.Columns[v.Column].Name)
		assignments = append(assignments, name+" = excluded."+name)
	}
	sql := render.InsertOver(w.Op, source)
	sql.Conflict = "ON CONFLICT (" + sqltext.QuoteList(key) + ") DO UPDATE SET " + strings.Join(assignments, ", ")
	return sql
}

// counting returns 1 for each row that was stored, and 0 for a new one. The server takes the rows one at a time, so a
// setting can carry that. The usual sign, xmax, cannot be read from a partitioned table.
func (w *overwriter) counting(source sqltext.Source) string {
	sql := w.upsert(source)
	sql.From += " WHERE set_config('dbsl.stored', '0', true) IS NOT NULL"
	sql.Conflict += " WHERE set_config('dbsl.stored', '1', true) IS NOT NULL"
	sql.Returning = "current_setting('dbsl.stored')::int8"
	return sqltext.Postgres.Insert(sql)
}

func (w *overwriter) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	if out.Unreported {
		return w.uncounted.Write(ctx, u, batch, out)
	}
	w.matched = 0
	err := w.SetWriter.Write(ctx, u, batch, out)
	out.Matched += w.matched
	return err
}
