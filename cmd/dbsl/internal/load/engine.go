package load

import (
	"context"
	"fmt"
	"runtime"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// The summary's routes where DuckDB has read the files, or a copy's table, itself.
const routeParquet, routeAttach = "read_parquet", "attach"

// queryFiles is queryTexts for a query that reads files. One always runs before insertInEngine, which needs the same setting.
func (t *table) queryFiles(ctx context.Context, query string, args ...any) ([][]string, error) {
	// The cache would keep the files in memory, and mix up two that had the same descriptor and so the same path.
	if _, err := t.ExecContext(ctx, "SET enable_external_file_cache = false"); err != nil {
		return nil, err
	}
	return t.queryTexts(ctx, query, args...)
}

// insertInEngine has DuckDB insert Parquet files or an attached table without a memory table, where that has the same outcome.
// If the engine fails, the load starts over the usual way, which names the row or rejects it.
func (l *loader) insertInEngine(ctx context.Context) (tried bool, err error) {
	statement, args := l.engineInsert(ctx)
	if statement == "" {
		return false, nil
	}
	l.Progress("writing", 0, 0)
	var rows int64
	err = l.atomically(ctx, func() error {
		result, err := l.table.ExecContext(ctx, statement, args...)
		if err == nil {
			rows, err = result.RowsAffected()
		}
		if err != nil && ctx.Err() == nil {
			return errStartOver
		} else if err != nil {
			return err
		}
		return l.advanceSequences(ctx)
	})
	l.summary.Report = dbsl.Report{
		Rows: rows, RowsWritten: rows, Inserted: rows, Route: routeParquet, RouteReason: "every value goes into its column as it is",
	}
	if l.sources.Query != nil {
		l.summary.Route = routeAttach
	}
	return true, err
}

// engineInsert returns "" where the rows have to pass through the driver.
func (l *loader) engineInsert(ctx context.Context) (statement string, args []any) {
	t := l.table
	if t.dialect != sqltext.DuckDB || l.isCareful || l.Modify || l.AcceptDuplicates && len(t.Keys) > 0 || len(t.References) > 0 {
		return "", nil
	}
	columns, err := l.sources.Bind(t.Shape)
	l.columns = columns
	if err != nil {
		return "", nil // the usual way reports it
	}
	query, paths := l.sources.EngineQuery(len(columns))
	if query == "" {
		return "", nil
	}
	insert := fmt.Sprintf("INSERT INTO %s (%s) ", t.quotedName(), t.quotedColumns(columns))
	// The engine uses every core. The driver knows whether a setting, a trigger or a sequence is against that.
	plan, err := dbsl.Explain(ctx, t.conn, insert+"FROM TABLE ?", vector.MaxRows)
	if err != nil || plan.PlannedDegree < max(2, runtime.GOMAXPROCS(0)) {
		return "", nil
	}
	for _, path := range paths {
		args = append(args, path)
	}
	return insert + query, args
}
