package contract_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

type status uint8

func TestSliceOfANamedByteIsAColumn(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, n SMALLINT, v VARCHAR(9), b " + f.Types.Blob + ")")
		statuses, letters := []status{1, 2}, []status{'a', 'b'}
		f.Exec("INSERT INTO t VALUES (?, ?, ?, ?)", []int{1, 2}, statuses, statuses, letters).Writes(2)
		f.Exec("INSERT INTO t (id, b) VALUES (?, ?)", []status{3, 4}, [][]status{{'c'}, {'d'}}).Writes(2)
		f.Exec("INSERT INTO t (id, b) VALUES (?, ?)", []int{5}, letters).Writes(1)
		f.Exec("INSERT INTO t (id) FROM TABLE ?", []status{6, 7, 8}).Writes(3)
		f.Exec("UPDATE t SET n = n + ? WHERE id = ?", statuses, statuses).Writes(2)
		f.Exec("DELETE FROM t WHERE id = ?", []status{6, 7}).Writes(2)
		f.WantQuery("SELECT id FROM t JOIN TABLE(?) AS k ON k.value = t.n", []any{statuses}, "1")
		f.WantRows("SELECT * FROM t ORDER BY id", "1|2|1|ab", "2|4|2|ab", "3|NULL|NULL|c", "4|NULL|NULL|d", "5|NULL|NULL|ab", "8|NULL|NULL|NULL")
	})
}

func TestSliceOfANamedByteIsAList(t *testing.T) {
	type row struct {
		ID int
		L  []status
	}
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		if f.Types.IntegerList == "" {
			t.Skip("the back end has no lists")
		}
		f.Setup("CREATE TABLE t (id INTEGER, l " + f.Types.IntegerList + ")")
		f.Exec("INSERT INTO t VALUES (?, ?)", []int{1, 2}, []status{7, 8}).Writes(2)
		f.Exec("INSERT INTO t VALUES (?, ?)", []int{3, 4}, [][]status{{1, 2}, {3}}).Writes(2)
		f.Exec(InsertTableT, []row{{5, []status{4, 5}}}).Writes(1)
		f.WantRows("SELECT l[1], l[2] FROM t ORDER BY id", "7|8", "7|8", "1|2", "3|NULL", "4|5")
	})
}
