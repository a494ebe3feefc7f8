package db2

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// IgnoresDuplicates asks once for each description of a table.
func (s *session) IgnoresDuplicates(ctx context.Context, table *backend.Table) (bool, error) {
	d := private(table)
	if s.lacksClause.Load() || table.RowByRow != "" || table.Unprobed != "" || len(d.writable) == 0 {
		return false, nil
	}
	if d.clauseKnown {
		return d.takesClause, nil
	}
	err := s.tryClause(ctx, table.SQL, d.writable)
	if err != nil && (s.conn.ready(ctx) != nil || endsTransaction(err)) {
		return false, err
	}
	d.clauseKnown, d.takesClause = err == nil || isVerdict(err), err == nil
	return d.takesClause, nil
}

// tryClause runs an insert of no rows. Preparing it would prove nothing: the
// client defers that to the first run, and go_ibm_db hides the errors of a describe.
func (s *session) tryClause(ctx context.Context, table string, columns []string) error {
	err := s.conn.run(ctx, rewrite.Db2.Insert(rewrite.InsertSQL{
		Target: rewrite.Target{Table: table}, Columns: columns,
		Values: []string{rewrite.QuoteList(columns)}, From: table + " WHERE 1 = 0", IgnoreDuplicates: true,
	}))
	if stateOf(err) == fault.Syntax {
		s.lacksClause.Store(true)
	}
	return err
}
