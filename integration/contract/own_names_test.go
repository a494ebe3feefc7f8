package contract_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// The driver's own SQL has these names too.
func TestColumnsMayHaveTheDriversNames(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE t (dbsl_c1 INTEGER NOT NULL PRIMARY KEY, dbsl_c2 INTEGER CHECK (dbsl_c2 > 0), dbsl_row INTEGER)",
			"CREATE TABLE o (dbsl_c1 INTEGER, dbsl_c2 INTEGER)", "INSERT INTO o VALUES (7, 70), (8, 80)", "CREATE TABLE u (id INTEGER, n INTEGER)")
		const columns = " t (dbsl_c1, dbsl_c2, dbsl_row) FROM TABLE ?"
		f.Exec("INSERT INTO"+columns+Accept, [][]int{{1, 1, 1}, {2, 2, 2}, {3, 3, 3}, {1, 4, 4}}).Writes(3).Skips(4)
		tx := f.Begin(t)
		wantCounts(tx.Exec("MODIFY"+columns+" ONLY CHANGED DELETING MISSING", [][]int{{1, 1, 1}, {2, 5, 5}, {4, 4, 4}}), 1, 1, 1, 1)
		Must(t, tx.Commit())
		f.Exec("UPDATE t SET dbsl_c2 = dbsl_c2 + ? WHERE dbsl_c1 = ?", []int{10, 20}, []int{1, 2}).Writes(2)
		f.Exec("DELETE FROM t FROM TABLE ?", []int{4, 9}).Writes(1)
		f.WantRows("SELECT * FROM t ORDER BY dbsl_c1", "1|11|1", "2|25|5")

		f.Exec("INSERT INTO u VALUES (?, (SELECT MAX(dbsl_c2) FROM o WHERE dbsl_c1 = ?))", []int{1, 2}, []int{7, 8}).Writes(2)
		f.Exec("INSERT INTO u VALUES (?, (SELECT dbsl_c2 FROM o WHERE dbsl_c1 = ?))", []int{3, 4}, []int{80, 7}).Writes(2)
		f.WantRows("SELECT * FROM u ORDER BY id", "1|70", "2|80", "3|NULL", "4|70")
	})
}
