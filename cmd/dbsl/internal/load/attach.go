package load

import (
	"cmp"
	"context"
	"database/sql"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// attachedName is what the target calls the source's file.
const attachedName = "dbsl_source"

// Attach has a copy read a DuckDB file through the target's own engine, which can then insert the rows itself.
// It sets From and Query, or reports false. A query, a view or a generated column could mean something else
// there, as by calling the target's macro. So only a table of stored values is read in this way.
func (o *Options) Attach(ctx context.Context, db *sql.DB, path string) bool {
	name, isName := sqltext.DuckDB.ParseName(cmp.Or(o.Query, o.Table))
	if !isName || len(name) > 1 {
		return false
	}
	_, err := db.ExecContext(ctx, "ATTACH '"+strings.ReplaceAll(path, "'", "''")+"' AS "+attachedName+" (TYPE duckdb, READ_ONLY)")
	if err != nil {
		return false // as when it is the target's own file; opening it reports any real fault
	}
	const find = `SELECT 1 FROM duckdb_tables()
		WHERE database_name = $1 AND schema_name = 'main' AND table_name = $2 AND sql NOT LIKE '%GENERATED ALWAYS%'`
	err = db.QueryRowContext(ctx, find, attachedName, name[0].Text).Scan(new(int))
	if err != nil {
		_, _ = db.ExecContext(ctx, "DETACH "+attachedName) // if it stays, opening the file says so
		return false
	}
	o.From, o.Query, o.isAttached = db, sqltext.Quote(attachedName, "main", name[0].Text), true
	return true
}
