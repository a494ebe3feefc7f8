package main

import (
	"context"
	"database/sql"
	"os"
)

// holdsNothing gives a row if no statement has committed anything to a database.
const holdsNothing = `SELECT 1 FROM pragma_database_size() WHERE used_blocks = 0 AND wal_size = '0 bytes' AND database_name = ?`

// leavingNoEmptyFile must be called before the database is opened, since DuckDB then makes a missing file.
// The function that it returns runs use, and removes that file if use has stored nothing.
func (a *app) leavingNoEmptyFile(ctx context.Context, use func(*sql.DB) error) func(*sql.DB) error {
	path := databaseFile(a.config)
	if _, err := os.Lstat(path); err == nil || path == "" {
		return use
	}
	ctx = context.WithoutCancel(ctx)
	return func(db *sql.DB) error {
		var name string
		if err := db.QueryRowContext(ctx, "SELECT current_database()").Scan(&name); err != nil {
			return err
		}
		useErr := use(db)
		if db.QueryRowContext(ctx, holdsNothing, name).Scan(new(int)) == nil {
			// The file is still locked, so no other process has begun to use it. If it stays, it does no harm.
			_ = os.Remove(path)
		}
		return useErr
	}
}
