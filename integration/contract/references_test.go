package contract_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestEachChangeOfAReferencedKeyCounts(t *testing.T) {
	type row struct{ K, U int }
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE t (k INTEGER NOT NULL PRIMARY KEY, u INTEGER NOT NULL UNIQUE)", "INSERT INTO t VALUES (1, 10)",
			"CREATE TABLE c (u INTEGER REFERENCES t (u))", "INSERT INTO c VALUES (10)")
		for _, statement := range []string{"UPDATE t FROM TABLE ?", "MODIFY t FROM TABLE ?"} {
			f.Exec(statement, []row{{1, 20}, {1, 10}}).FailsAt(1, "").WithState("23503")
		}
		if f.OnConflict {
			f.Exec("INSERT INTO t FROM TABLE ? ON CONFLICT (k) DO UPDATE SET u = excluded.u", []row{{1, 20}, {2, 10}}).FailsAt(1, "")
		}
		f.WantRows("SELECT k, u FROM t", "1|10")
	})
}
