package source

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/pipe"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// MayPipe reports whether the query is PostgreSQL's and has yet to run.
func (q *Query) MayPipe() bool { return q.Dialect == sqltext.Postgres && q.pending != "" }

// checkRepeatable refuses to size a column by a run of the query that might use its rows up.
func (q *Query) checkRepeatable(ctx context.Context, column string) error {
	if !q.MayPipe() {
		return nil
	}
	_ = q.cursor.Close() // it has no rows
	err := pipe.Source{Conn: q.conn, Query: q.pending}.CheckRepeatable(ctx)
	if errors.Is(err, pipe.ErrUnfit) {
		return fmt.Errorf("sizing the new column %s takes two runs of the query, but a volatile function or "+
			"a foreign table may give its rows only once; give --type, or cast the column in the query", column)
	}
	return err
}

// ForPipe frees the connection, and returns it with the query of the loaded columns.
func (q *Query) ForPipe(width int) pipe.Source {
	_ = q.cursor.Close() // it has no rows
	fields, loaded := make([]string, len(q.Fields)), make([]string, width)
	for i := range fields {
		fields[i] = fmt.Sprint("c", i)
	}
	for position := range loaded {
		loaded[position] = fields[q.FieldAt(position)]
	}
	query := fmt.Sprintf("SELECT %s FROM (%s) AS q (%s)", strings.Join(loaded, ", "), q.pending, strings.Join(fields, ", "))
	return pipe.Source{Conn: q.conn, Query: query}
}
