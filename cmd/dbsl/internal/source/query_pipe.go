package source

import (
	"fmt"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/pipe"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// MayPipe reports whether the query is PostgreSQL's and has yet to run.
func (q *Query) MayPipe() bool { return q.Dialect == sqltext.Postgres && q.pending != "" }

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
