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
