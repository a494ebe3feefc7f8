package contract_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestInsertOnlyFieldIsKeptInAStoredRow(t *testing.T) {
	type row struct {
		ID      int
		V       string
		Created int `db:",insertonly"`
	}
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, v VARCHAR(10), created INTEGER NOT NULL)", "INSERT INTO t VALUES (1, 'a', 10)")
		wantCounts(f.Exec(ModifyT, []row{{1, "b", 20}, {2, "b", 21}, {2, "c", 22}}), 1, 2, 0, 0)
		f.WantRows("SELECT * FROM t ORDER BY id", "1|b|10", "2|c|21")
		wantCounts(f.Exec(ModifyT+" ONLY CHANGED", []row{{1, "b", 30}, {2, "d", 31}}), 0, 1, 1, 0)
		f.Exec(UpdateT, []row{{1, "e", 40}}).Writes(1)
		f.Exec("MODIFY t (id, created) FROM TABLE ?", []row{{1, "x", 50}, {3, "x", 51}}).Writes(2)
		f.WantRows("SELECT * FROM t ORDER BY id", "1|e|10", "2|d|21", "3|NULL|51")
	})
}
