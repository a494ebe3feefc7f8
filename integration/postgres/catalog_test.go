package postgres_test

import (
	"fmt"
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestPostgresPreparesItsCatalogQueryOnce(t *testing.T) {
	t.Parallel()
	f := Postgres.Open(t)
	f.Setup(TableT)
	conn := pgWarm(t, f)
	describeNew := func(n int) {
		conn.Exec(fmt.Sprintf("CREATE TABLE t%d (LIKE t)", n))
		conn.Exec(fmt.Sprintf("INSERT INTO t%d FROM TABLE ?", n), Items(1, 2, "a")).Writes(2)
	}
	const prepared = "SELECT count(*) FROM pg_prepared_statements WHERE name LIKE 'dbsl%' AND statement LIKE '%The tableFacts%'"
	describeNew(1)
	conn.WantRows(prepared, "1")

	conn.Exec("BEGIN")
	conn.Exec("DEALLOCATE ALL")
	describeNew(2)
	conn.Exec("COMMIT")
	conn.Exec("DEALLOCATE ALL")
	describeNew(3)
	conn.WantRows(prepared+" AND NOT from_sql", "1") // pgx has lost the first query too
}

// Only the query for a table's facts reads pg_foreign_table, and the server counts a transaction's scans.
func TestPostgresReadsItsCatalogOnceInATransaction(t *testing.T) {
	t.Parallel()
	f := Postgres.Open(t)
	f.Setup(TableT)
	tx := f.Begin(t)
	const scans = "SELECT pg_stat_get_xact_numscans('pg_foreign_table'::regclass) + pg_stat_get_xact_numscans('pg_foreign_table_relid_index'::regclass)"
	tx.Exec(pgInsertT, Items(1, 2, "a")).Writes(2)
	tx.WantRows(scans, "1")
	tx.Exec(pgInsertT, Items(3, 4, "a")).Writes(2)
	tx.WantRows(scans, "1")

	tx.Exec("CREATE UNIQUE INDEX ON t (v) WHERE id > 4")
	tx.Exec("MODIFY t FROM TABLE ?"+Accept, Items(5, 6, "b")).Writes(1).Skips(2)
}
