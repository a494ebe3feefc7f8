package load

import (
	"context"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

// A short cut inserts the rows without a memory table. These are their routes in the summary.
const (
	routeParquet = "read_parquet" // DuckDB reads the files
	routeAttach  = "attach"       // DuckDB reads a copy's table
	routePipe    = "pipe"         // one PostgreSQL server's COPY feeds another's
)

// bindPlainInsert finds the loaded columns, and reports false unless a plain insert may do all that the flags ask.
func (l *loader) bindPlainInsert() bool {
	if l.isCareful || l.Modify || l.AcceptDuplicates && len(l.table.Keys) > 0 {
		return false
	}
	columns, err := l.sources.Bind(l.table.Shape)
	l.columns = columns
	return err == nil // the usual way reports it
}

// shortCut runs an insert, all or nothing, and leaves its report in the summary.
func (l *loader) shortCut(ctx context.Context, route string, insert func() (rows int64, err error)) error {
	l.Progress("writing", 0, 0)
	return l.atomically(ctx, func() error {
		rows, err := insert()
		if err != nil {
			return err
		}
		l.summary.Report = dbsl.Report{
			Rows: rows, RowsWritten: rows, Inserted: rows, Route: route, RouteReason: "every value goes into its column as it is",
		}
		return l.advanceSequences(ctx)
	})
}
