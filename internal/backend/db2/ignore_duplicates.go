package db2

import (
	"context"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// ignoringWriter inserts with IGNORE DUPLICATES.
func ignoringWriter(op *backend.Op) backend.Writer {
	return &render.SetWriter{Op: op, Promised: backend.Promise{Skips: backend.SkipsStored}, Render: func(source sqltext.Source) string {
		insert := render.InsertOver(op, source)
		insert.IgnoreDuplicates = true
		return sqltext.Db2.Insert(insert)
	}}
}

// tryClauseOnce tries IGNORE DUPLICATES once for each description of a table.
func (s *session) tryClauseOnce(ctx context.Context, t *table) error {
	triedJustNow := s.conn.inUsersTransaction() && t.clauseTriedIn == s.conn.tx
	if t.clause != undecided || triedJustNow || !t.clauseMayServe() || s.lacksClause.Load() {
		return nil
	}
	answer, err := s.ask(ctx, "IGNORE DUPLICATES "+t.shape.SQL+t.header.version(), func(other *session) error {
		return other.tryClause(ctx, t.shape.SQL, t.writable)
	})
	t.clause, t.clauseTriedIn = answer, s.conn.tx
	return err
}

// clauseMayServe reports whether IGNORE DUPLICATES is worth a trial. It would store the duplicates of a NOT ENFORCED key.
func (t *table) clauseMayServe() bool {
	obstructed := slices.ContainsFunc(t.shape.Obstacles, func(o backend.Obstacle) bool { return o.Events&backend.OnInsert != 0 })
	if obstructed || t.shape.HiddenKeys != "" || t.hasNotEnforcedKey() || t.unlogged {
		return false
	}
	return len(t.shape.Keys) > 0 && len(t.writable) > 0
}

// tryClause runs an insert of no rows. Preparing it would prove nothing: the
// client defers that to the first run, and go_ibm_db hides the errors of a describe.
func (s *session) tryClause(ctx context.Context, table string, columns []string) error {
	err := s.conn.run(ctx, sqltext.Db2.Insert(sqltext.InsertSQL{
		Target: sqltext.Target{Table: table}, Columns: columns,
		Values: []string{sqltext.QuoteList(columns)}, From: table + " WHERE 1 = 0", IgnoreDuplicates: true,
	}))
	if State(err) == fault.Syntax {
		s.lacksClause.Store(true)
	}
	return err
}
