package load

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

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
	route := routeParquet
	if l.sources.Query != nil {
		route = routeAttach
	}
	return true, l.shortCut(ctx, route, func() (int64, error) {
		result, err := l.table.ExecContext(ctx, statement, args...)
		if err != nil {
			return 0, cmp.Or(ctx.Err(), errStartOver)
		}
		return result.RowsAffected()
	})
}

// engineInsert returns "" where the rows have to pass through the driver.
func (l *loader) engineInsert(ctx context.Context) (statement string, args []any) {
	t := l.table
	if t.dialect != sqltext.DuckDB || len(t.References) > 0 || !l.bindPlainInsert() {
		return "", nil
	}
	query, paths := l.sources.EngineQuery(len(l.columns))
	if query == "" {
		return "", nil
	}
	insert := fmt.Sprintf("INSERT INTO %s (%s) ", t.quotedName(), t.quotedColumns(l.columns))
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
