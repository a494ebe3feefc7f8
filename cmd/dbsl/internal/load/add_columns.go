package load

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// addColumns gives the table its new columns and writes the rows, in one transaction.
func (l *loader) addColumns(ctx context.Context) error {
	t := l.table
	if err := l.checkNotCopiedFrom(ctx); err != nil {
		return err
	}
	return l.atomically(ctx, func() error {
		for _, c := range l.summary.Added {
			_, err := t.ExecContext(ctx, "ALTER TABLE "+t.quotedName()+" ADD COLUMN "+sqltext.Quote(c.Name)+" "+c.Type)
			if err != nil {
				return fmt.Errorf("adding column %s to %s: %w", c.Name, t.name, err)
			}
		}
		if err := t.describe(ctx); err != nil {
			return err
		}
		if err := t.findMatch(l.settings); err != nil {
			return err
		}
		if err := l.write(ctx); err != nil {
			return err
		}
		return l.noteTableLock(ctx)
	})
}

// noteTableLock puts the lock of PostgreSQL's ALTER TABLE in the summary, unless the direct path has named it.
func (l *loader) noteTableLock(ctx context.Context) error {
	t, lock := l.table, ""
	if t.dialect != sqltext.Postgres {
		return nil
	}
	err := t.QueryRowContext(ctx, "SELECT format('ACCESS EXCLUSIVE on %I.%I', $1::text, $2::text)", t.Schema, t.Name).Scan(&lock)
	if !slices.Contains(l.summary.Locks, lock) {
		l.summary.Locks = slices.Insert(l.summary.Locks, 0, lock)
	}
	return err
}

const lockOfProcess = `SELECT mode FROM pg_catalog.pg_locks WHERE pid = $1 AND relation = pg_catalog.to_regclass($2)
	AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database())`

// checkNotCopiedFrom refuses a copy whose query reads the target itself. On PostgreSQL the ALTER would wait for that query for ever.
func (l *loader) checkNotCopiedFrom(ctx context.Context) error {
	t, q := l.table, l.sources.Query
	if q == nil || q.Dialect != sqltext.Postgres || t.dialect != sqltext.Postgres {
		return nil
	}
	if err := q.Start(ctx); err != nil { // a function takes its locks only as it runs
		return err
	}
	locks, err := t.queryTexts(ctx, lockOfProcess, q.ProcessID, t.SQL)
	if err != nil || len(locks) == 0 {
		return err
	}
	return fmt.Errorf("--add-columns cannot change table %s while the query reads it: add column %s first", t.name, l.summary.Added[0].Name)
}
