package main

import (
	"context"
	"database/sql"
	"os"
)

// holdsNothing gives a row if no statement has committed anything to a database.
// It goes by the OID, because after DETACH another database may have the same name.
const holdsNothing = `SELECT 1 FROM pragma_database_size() JOIN duckdb_databases() USING (database_name)
	WHERE used_blocks = 0 AND wal_size = '0 bytes' AND database_oid = ?`

const currentOID = "SELECT database_oid FROM duckdb_databases() WHERE database_name = current_database()"

// leavingNoEmptyFile must be called before the database is opened, since DuckDB then makes a missing file.
// The function that it returns runs use, and removes that file if use has stored nothing.
func (a *app) leavingNoEmptyFile(ctx context.Context, use func(*sql.DB) error) func(*sql.DB) error {
	path := databaseFile(a.config)
	if _, err := os.Lstat(path); err == nil || path == "" {
		return use
	}
	ctx = context.WithoutCancel(ctx)
	return func(db *sql.DB) error {
		var oid int64
		if err := db.QueryRowContext(ctx, currentOID).Scan(&oid); err != nil {
			return err
		}
		made, _ := os.Stat(path) // after an error it is nil, for which os.SameFile is false
		useErr := use(db)
		found, _ := os.Lstat(path)
		if os.SameFile(made, found) && db.QueryRowContext(ctx, holdsNothing, oid).Scan(new(int)) == nil {
			// The file is still locked, so no other process has begun to use it. If it stays, it does no harm.
			_ = os.Remove(path)
		}
		return useErr
	}
}
