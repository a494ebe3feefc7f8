package contract_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestSliceInANegatedComparisonIsRefused(t *testing.T) {
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'b'), (4, 'b')")
		ids, names := []int{1, 3}, []string{"a", "b"}
		f.Exec("DELETE FROM t WHERE id <> ?", ids).Fails("argument 1", "TABLE(?)").WithState("42601")
		f.Exec("DELETE FROM t WHERE v = ? AND id != ?", "a", ids).Fails("argument 2")
		f.Exec("DELETE FROM t WHERE v NOT LIKE ?", names).Fails("negated")
		f.Exec("DELETE FROM t WHERE id NOT BETWEEN ? AND ?", ids, ids).Fails("negated")
		f.Exec("UPDATE t SET v = ? WHERE NOT id = ?", names, ids).Fails("argument 2")
		f.Exec("UPDATE t SET v = ? WHERE id IS DISTINCT FROM ?", names, ids).Fails("argument 2")
		f.WantT("1|a", "2|a", "3|b", "4|b")

		f.Exec("DELETE FROM t WHERE v = ? AND id <> ?", names, ids).Writes(2)
		f.Exec("UPDATE t SET v = 'c' WHERE id = ? AND v <> ?", ids, "a").Writes(1)
		f.WantT("1|a", "3|c")
	})
}
