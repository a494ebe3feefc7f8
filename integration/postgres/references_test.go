package postgres_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestPostgresReferentialActionsFireForEachRow(t *testing.T) {
	type row struct{ K, U int }
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE t (k int PRIMARY KEY, u int UNIQUE)", "INSERT INTO t VALUES (1, 10), (2, 30), (3, 40)",
		"CREATE TABLE c (u int REFERENCES t (u) ON UPDATE SET NULL ON DELETE CASCADE)", "INSERT INTO c VALUES (10)")
	f.Exec("UPDATE t FROM TABLE ?", []row{{1, 20}, {1, 10}}).Writes(2)
	f.WantRows("SELECT u FROM c", "NULL")
	f.Exec("DELETE FROM t WHERE k = ?", []int{3, 4}).Writes(1).InBulk()

	// Deleting row 1 removes the row that holds row 2 back, so only that order succeeds.
	f.Setup("CREATE TABLE d (a int REFERENCES t ON DELETE CASCADE, b int REFERENCES t)", "INSERT INTO d VALUES (1, 2)")
	f.Exec("DELETE FROM t FROM TABLE ?", []int{2, 1}).FailsAt(1, "").WithState("23503")
	f.Exec("DELETE FROM t FROM TABLE ?", []int{1, 2}).Writes(2)
}
