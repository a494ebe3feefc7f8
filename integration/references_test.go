package integration

import "testing"

func TestEachChangeOfAReferencedKeyCounts(t *testing.T) {
	type row struct{ K, U int }
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE t (k INTEGER NOT NULL PRIMARY KEY, u INTEGER NOT NULL UNIQUE)", "INSERT INTO t VALUES (1, 10)",
			"CREATE TABLE c (u INTEGER REFERENCES t (u))", "INSERT INTO c VALUES (10)")
		for _, statement := range []string{"UPDATE t FROM TABLE ?", "MODIFY t FROM TABLE ?"} {
			f.exec(statement, []row{{1, 20}, {1, 10}}).failsAt(1, "").withState("23503")
		}
		if f.onConflict {
			f.exec("INSERT INTO t FROM TABLE ? ON CONFLICT (k) DO UPDATE SET u = excluded.u", []row{{1, 20}, {2, 10}}).failsAt(1, "")
		}
		f.wantRows("SELECT k, u FROM t", "1|10")
	})
}

func TestPostgresReferentialActionsFireForEachRow(t *testing.T) {
	type row struct{ K, U int }
	f := postgres.open(t)
	f.setup("CREATE TABLE t (k int PRIMARY KEY, u int UNIQUE)", "INSERT INTO t VALUES (1, 10), (2, 30), (3, 40)",
		"CREATE TABLE c (u int REFERENCES t (u) ON UPDATE SET NULL ON DELETE CASCADE)", "INSERT INTO c VALUES (10)")
	f.exec("UPDATE t FROM TABLE ?", []row{{1, 20}, {1, 10}}).writes(2)
	f.wantRows("SELECT u FROM c", "NULL")
	f.exec("DELETE FROM t WHERE k = ?", []int{3, 4}).writes(1).inBulk()

	// Deleting row 1 removes the row that holds row 2 back, so only that order succeeds.
	f.setup("CREATE TABLE d (a int REFERENCES t ON DELETE CASCADE, b int REFERENCES t)", "INSERT INTO d VALUES (1, 2)")
	f.exec("DELETE FROM t FROM TABLE ?", []int{2, 1}).failsAt(1, "").withState("23503")
	f.exec("DELETE FROM t FROM TABLE ?", []int{1, 2}).writes(2)
}
