package postgres

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// pipelineWriter sends single-row statements without waiting for each answer.
type pipelineWriter struct {
	*render.Singles
	session *session
	op      *backend.Op
	// statements holds those that every row runs.
	statements []*render.RowStatement
	// skipping, if set, is the insert with ON CONFLICT DO NOTHING, and runs in its place.
	skipping string
	// triesRows says that each row needs a savepoint even with skipping. A trigger may meet a duplicate,
	// and to send the rows before it again would use up further values of a sequence.
	triesRows bool
	// compares says that the first statement gives unchangedRows for a row that it leaves alone.
	compares bool
	// checksKeys says that the user's transaction needs a check of the deferred keys after each row.
	checksKeys bool
}

func (s *session) Singles(op *backend.Op) backend.Writer {
	w := s.newPipelineWriter(op)
	w.statements = []*render.RowStatement{w.Change}
	return w
}

func (s *session) newPipelineWriter(op *backend.Op) pipelineWriter {
	skipper := render.Skipper{Try: func(run func() error) error { return s.unit.try(run) }}
	return pipelineWriter{Singles: render.NewSingles(op, s, skipper), session: s, op: op}
}

func (d *description) Singles(op *backend.Op) backend.Writer {
	w := d.session.newPipelineWriter(op)
	accepts := op.Statement.AcceptDuplicates
	w.checksKeys = accepts && d.checkDeferred != ""
	w.compares = w.Unchanged != nil || w.Lock != nil
	switch {
	case w.Unchanged != nil && (d.facts.Inherited || d.facts.Kind == kindView || d.facts.Remote || d.actsPerStatement(triggerOnUpdate)):
		return w.Singles
	case len(w.Inserts) == 0 && w.compares:
		w.statements = []*render.RowStatement{w.Statement(backend.Writes, w.changeAsQuery("1"))}
	case len(w.Inserts) == 0:
		w.statements = []*render.RowStatement{w.Change}
	case w.Change == nil && len(w.Inserts) == 1:
		w.statements = w.Inserts
		if accepts && d.skipsWithoutTrace(op) {
			insert := render.InsertOne(op)
			insert.Conflict = skipConflicts
			w.skipping, _ = sqltext.Number(sqltext.Postgres, sqltext.Postgres.Insert(insert))
			w.triesRows = d.hasAfterInsertTrigger() && slices.ContainsFunc(d.allColumns(), op.FromSequence)
		}
	case w.Change != nil && d.insertsNothingWithoutTrace(op):
		w.statements = w.modifyStatements()
	default:
		return w.Singles
	}
	return w
}

// modifyStatements returns the UPDATE, and an INSERT that the server runs only if that has found no row.
// Each row gets a serial number as a further argument. If the UPDATE finds a row, it stores that number in a setting.
func (w pipelineWriter) modifyStatements() []*render.RowStatement {
	serial := sqltext.Slot(len(w.op.Inputs)) + "::int8::text"
	mark := "set_config('dbsl.matched', " + serial + ", true)"
	insert := render.InsertOne(w.op)
	insert.From = "(SELECT) AS dbsl_row WHERE current_setting('dbsl.matched', true) IS DISTINCT FROM " + serial
	return []*render.RowStatement{w.Statement(backend.Writes, w.changeAsQuery(mark)), w.Statement(backend.Writes, sqltext.Postgres.Insert(insert))}
}

// unchangedRows is the row count that stands for an unchanged row. An update by a unique key cannot have it.
const unchangedRows = 2

// changeAsQuery selects an expression once for a row that the change matches, and unchangedRows times for one that it leaves alone.
func (w pipelineWriter) changeAsQuery(expression string) string {
	switch assigns := len(w.op.Set) > 0; {
	case w.Lock != nil:
		return w.lockingChange(expression)
	case !w.compares && assigns:
		return w.Change.Slotted + " RETURNING " + expression
	case !w.compares:
		return "SELECT " + expression + " FROM (" + w.Change.Slotted + ") AS matched"
	case !assigns:
		return "SELECT " + expression + " FROM (" + w.Unchanged.Slotted + ") AS same, generate_series(1, 2)"
	}
	return "WITH same AS (" + w.Unchanged.Slotted + "), changed AS (" + w.Change.Slotted + " AND NOT EXISTS (SELECT FROM same) RETURNING 1)" +
		" SELECT " + expression + " FROM (SELECT FROM changed UNION ALL SELECT FROM same, generate_series(1, 2)) AS matched"
}

// lockingChange is changeAsQuery for an update that a trigger or a rule may drop. The row then counts as unchanged.
func (w pipelineWriter) lockingChange(expression string) string {
	same := "SELECT WHERE false"
	if w.Unchanged != nil {
		same = w.Unchanged.Slotted
	}
	return "WITH same AS (" + same + "), locked AS (SELECT FROM (" + w.Lock.Slotted + ") AS stored WHERE NOT EXISTS (TABLE same))," +
		" changed AS (" + w.Change.Slotted + " AND EXISTS (TABLE locked) RETURNING 1)" +
		" SELECT " + expression + " FROM generate_series(1, CASE WHEN EXISTS (TABLE changed) THEN 1" +
		" WHEN EXISTS (TABLE same) OR EXISTS (TABLE locked) THEN 2 ELSE 0 END)"
}

// skipsWithoutTrace reports whether a duplicate that ON CONFLICT DO NOTHING skips has no side effect.
// Otherwise the insert has to fail, so that a savepoint undoes them.
func (d *description) skipsWithoutTrace(op *backend.Op) bool {
	f := d.facts
	calls := len(analyse.UnknownFunctions(sqltext.Postgres, slices.Concat(slices.Concat(op.Statement.Values...)...))) > 0
	if calls || f.Queries || f.DefaultWrites {
		return false // a function may write
	}
	if f.Kind == kindView || f.Altered || f.Remote || f.Exclusion || d.shape.DropsRows {
		return false
	}
	return d.checkDeferred == "" && !d.actsPerStatement(triggerOnInsert)
}

// insertsNothingWithoutTrace reports whether an INSERT of no rows succeeds, and does nothing.
func (d *description) insertsNothingWithoutTrace(op *backend.Op) bool {
	refused := slices.ContainsFunc(op.Tuples[0], func(v backend.Value) bool {
		return d.facts.Columns[v.Column].AlwaysIdentity || d.facts.Columns[v.Column].Generated || v.Expr.IsDefault()
	})
	return !refused && d.facts.Insertable && !d.facts.Altered && !d.actsPerStatement(triggerOnInsert)
}

func (d *description) hasAfterInsertTrigger() bool {
	return slices.ContainsFunc(d.facts.Triggers, func(t triggerFacts) bool { return t.Type&triggerOnInsert != 0 && !t.isBeforeRow() })
}

// actsPerStatement reports whether a rule or a statement trigger runs even for a statement that writes no row.
func (d *description) actsPerStatement(kind int) bool {
	return d.facts.Rules || slices.ContainsFunc(d.facts.Triggers, func(t triggerFacts) bool {
		return t.Type&kind != 0 && t.Type&triggerPerRow == 0
	})
}

func (w pipelineWriter) Write(ctx context.Context, u backend.Unit, batch backend.Batch, out *backend.Result) error {
	// Returned rows get their types from pgx's own driver, which runs one statement at a time.
	if out.Returned != nil && out.Returned.Keep || w.checksKeys && w.session.unit.nested {
		return w.Singles.Write(ctx, u, batch, out)
	}
	w.Note(out)
	p := &pipeline{pipelineWriter: w, unit: w.session.unit, out: out, bound: make([]binding, len(w.statements))}
	defer func() { _ = p.await() }() // after a panic
	err := batch.Values(func(row int, values []any) error { return p.add(ctx, row, values) })
	// The rows before a value that was refused may hold an earlier fault.
	return cmp.Or(p.drain(ctx), err)
}
