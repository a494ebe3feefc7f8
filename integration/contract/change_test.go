package contract_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

// pair is a row of tableU.
type pair struct{ ID, K int }

func TestModifyKeepsColumnsNotSupplied(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(`CREATE TABLE m (id INTEGER NOT NULL PRIMARY KEY, v VARCHAR(9), kept VARCHAR(9) DEFAULT 'default')`,
			"INSERT INTO m VALUES (1, 'old', 'kept'), (2, 'old', 'kept')")
		f.Exec("MODIFY m FROM TABLE ?", []rowOf[*string]{{1, new("a")}, {3, new("b")}, {1, nil}, {3, new("c")}}).Writes(4).Skips()
		f.Exec("MODIFY m FROM TABLE ?", []struct{ ID int }{{2}, {4}, {4}}).Writes(3).Skips()
		f.WantRows("SELECT * FROM m ORDER BY id", "1|NULL|kept", "2|old|kept", "3|c|default", "4|NULL|default")
	})
}

func TestModifyNeedsARequiredColumnOnlyToInsert(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE m (id INTEGER NOT NULL PRIMARY KEY, v VARCHAR(9), required INTEGER NOT NULL)",
			"INSERT INTO m VALUES (1, 'old', 7)")
		f.Exec("MODIFY m FROM TABLE ?", Items(1, 1, "new")).Writes(1)
		f.Exec("MODIFY m FROM TABLE ?", Items(1, 2, "newer")).FailsAt(2, "required").WithState("23502")
		f.WantRows("SELECT * FROM m", "1|new|7")
	})
}

func TestOverwrittenRowIsStillChecked(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE c (id INTEGER NOT NULL PRIMARY KEY, k INTEGER NOT NULL CHECK (k > 0))", "INSERT INTO c VALUES (1, 1)")
		f.Exec("MODIFY c FROM TABLE ?", []pair{{2, 2}, {2, -1}, {2, 3}}).FailsAt(2, "")
		f.Exec("UPDATE c FROM TABLE ?", []pair{{1, -1}, {1, 3}}).FailsAt(1, "")
		f.Exec("UPDATE c SET k = ? WHERE id = ?", []any{2, nil, 3}, 1).FailsAt(2, "k").WithState("23502")
		f.WantRows("SELECT * FROM c", "1|1")

		// A row that matches nothing stores nothing, so no constraint can refuse it.
		f.Exec("UPDATE c SET k = ? WHERE id = ?", []any{nil, -1, 5}, []int{8, 9, 1}).Writes(1)
		f.WantRows("SELECT * FROM c", "1|5")
	})
}

func TestModifyAndAnotherUniqueKey(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(tableU, "INSERT INTO u VALUES (1, 10), (2, 20)")
		const modify = "MODIFY u FROM TABLE ?"
		f.Exec(modify, []pair{{3, 30}, {4, 20}}).DuplicateAt(2)
		f.Exec(modify, []pair{{1, 20}, {2, 10}}).DuplicateAt(1)
		f.Exec(modify, []pair{{3, 10}, {1, 11}}).DuplicateAt(1)
		f.WantRows("SELECT * FROM u ORDER BY id", "1|10", "2|20")

		// A key that an earlier row gives up is free for a later one.
		f.Exec(modify, []pair{{1, 99}, {2, 10}, {1, 20}, {2, 10}}).Writes(4)
		f.Exec(modify+Accept, []pair{{1, 10}, {3, 20}, {1, 21}, {3, 20}, {4, 20}, {3, 10}}).Writes(2).Skips(1, 2, 5, 6)
		f.WantRows("SELECT * FROM u ORDER BY id", "1|21", "2|10", "3|20")
	})
}

func TestChangesNeedThePrimaryKey(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'old')",
			"CREATE TABLE heap (id INTEGER NOT NULL UNIQUE, v VARCHAR(9))", "INSERT INTO heap VALUES (1, 'old')")
		for _, verb := range []string{"MODIFY", "UPDATE", "DELETE FROM"} {
			f.Exec(verb+" heap FROM TABLE ?", Items(1, 2, "new")).Fails("primary key", "heap")
			f.Exec(verb+" t FROM TABLE ?", []struct{ V string }{{"old"}}).Fails("id")
		}
		f.WantT("1|old")
		f.WantRows("SELECT * FROM heap", "1|old")
	})
}

func TestUpdateAndDeleteFromTable(t *testing.T) {
	type row struct {
		V    string
		B, A int
	}
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE p (a INTEGER NOT NULL, b INTEGER NOT NULL, v VARCHAR(9), kept INTEGER, PRIMARY KEY (a, b))",
			"INSERT INTO p VALUES (1, 1, 'old', 7), (1, 2, 'old', 7), (2, 1, 'old', 7)")
		f.Exec("UPDATE p FROM TABLE ?", []row{{"x", 2, 1}, {"none", 2, 2}, {"y", 2, 1}, {"none", 2, 2}, {"old", 1, 1}}).Writes(3).Skips(2, 4)
		f.WantRows("SELECT * FROM p ORDER BY a, b", "1|1|old|7", "1|2|y|7", "2|1|old|7")

		f.Exec("DELETE FROM p FROM TABLE ?", []row{{"ignored", 1, 2}, {"", 2, 2}, {"", 1, 2}}).Writes(1).Skips(2, 3)
		f.Exec("DELETE p FROM TABLE ?", []struct{ A, B int }{{1, 1}}).Writes(1).Skips()
		f.WantRows("SELECT * FROM p", "1|2|y|7")
	})
}

func TestChangesRespectForeignKeys(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'old'), (2, 'old')",
			"CREATE TABLE child (id INTEGER REFERENCES t (id))", "INSERT INTO child VALUES (2)")
		f.Exec(DeleteT, Items(1, 2, "")).FailsAt(2, "")
		f.Exec(ModifyT, Items(1, 3, "new")).Writes(3)
		f.WantT("1|new", "2|new", "3|new")
	})
}

func TestArrayUpdatesAndDeletesEndAsSingleRowsDo(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		tw := f.Twins("CREATE TABLE @ (id INTEGER NOT NULL PRIMARY KEY, grp INTEGER, n INTEGER, x DECIMAL(6,2), v VARCHAR(20))")
		for _, c := range []struct {
			statement string
			args      []any
		}{
			{"UPDATE @ SET n = n + ? WHERE id = ?", []any{[]int{1, 10, 100}, []int{1, 2, 1}}},
			{"UPDATE @ SET n = n + ? WHERE id = ?", []any{5, []int{1, 2, 9}}},
			{"UPDATE @ SET n = n * ?", []any{[]int{2, 3}}},
			{"UPDATE @ SET n = ? WHERE grp = ?", []any{[]int{7, 8, 9, 6}, []any{1, 2, 1, nil}}},
			{"UPDATE @ SET grp = ? WHERE grp = ?", []any{[]int{2, 3}, []int{1, 2}}},
			{"UPDATE @ SET id = ? WHERE id = ?", []any{[]int{9, 1, 2}, []int{1, 2, 9}}},
			{"UPDATE @ SET id = ? WHERE id = ?", []any{[]int{2, 1}, []int{1, 2}}},
			{"UPDATE @ SET n = ? WHERE id = ? AND n < 25", []any{[]int{50, 60, 70}, []int{1, 1, 3}}},
			{"UPDATE @ SET n = ? WHERE id = ? AND n = ?", []any{[]int{11, 12, 13}, 1, []int{10, 11, 10}}},
			{"UPDATE @ SET n = ? WHERE id = ? OR id = 4", []any{[]int{1, 2}, []int{1, 2}}},
			{"UPDATE @ SET n = ? WHERE id BETWEEN ? AND ?", []any{[]int{1, 2}, []int{1, 2}, []int{3, 4}}},
			{"UPDATE @ SET n = (SELECT MAX(n) FROM @) + ? WHERE id = ?", []any{[]int{1, 1}, []int{1, 2}}},
			{"UPDATE @ SET n = grp, grp = n, v = ? WHERE id = ?", []any{[]string{"a", "b", "c"}, []int{1, 2, 1}}},
			{"UPDATE @ AS z SET v = z.v || CAST(? AS VARCHAR(3)) WHERE z.id = ?", []any{[]string{"a", "b", "c"}, []int{1, 1, 2}}},
			{"UPDATE @ SET v = DEFAULT, n = ? WHERE ? = id", []any{[]any{nil, 2}, []int{1, 2}}},
			{"UPDATE @ SET n = ? WHERE x = ?", []any{[]int{1, 2, 3}, []float64{1.004, 2.5, 2.499}}},
			{"UPDATE @ SET n = ? WHERE x = ?", []any{[]int{1, 2, 3}, []string{"1.004", "2.50", "2.5"}}},
			{"UPDATE @ SET n = ? WHERE v = ?", []any{[]int{1, 2, 3}, []string{"one", "one ", "ONE"}}},
			{"UPDATE @ SET n = n + ? WHERE id = ?", []any{[]int{1, 2147483647}, []int{1, 2}}},
			{"UPDATE @ SET x = x * ? WHERE id = ?", []any{[]int{2, 3}, []int{1, 2}}},
			{"UPDATE @ SET n = CASE WHEN n > ? THEN 0 ELSE n + 1 END WHERE id = ?", []any{[]int{5, 5, 50}, []int{1, 1, 2}}},
			{"UPDATE @ SET n = ? WHERE id = ? AND id = ?", []any{[]int{1, 2}, []int{1, 2}, []int{1, 3}}},
			{"UPDATE @ SET n = ? WHERE NOT id = ? AND grp = ?", []any{[]int{1, 2}, []int{1, 2}, []int{1, 1}}},
			{"UPDATE @ SET n = ? WHERE id = ? + 1", []any{[]int{1, 2, 3}, []int{1, 2, 1}}},
			{"UPDATE @ SET n = ? WHERE n BETWEEN 0 AND id + 15 AND grp = ?", []any{[]int{50, 60}, []int{1, 1}}},
			{"UPDATE @ SET n = ? WHERE id = ?", []any{[]int{1, 2}, []int{1, 1 << 40}}},
			{"DELETE FROM @ WHERE x = ?", []any{[]int{1, 1_000_000}}},
			{"DELETE FROM @ WHERE v = ?", []any{[]string{"one", "longer than any value that the column holds"}}},
			{"DELETE FROM @ WHERE id = ?", []any{[]any{1, 9, 1, nil, 2}}},
			{"DELETE FROM @ WHERE grp = ? AND n > 10", []any{[]int{1, 1, 2}}},
			{"DELETE FROM @ WHERE n < ?", []any{[]int{15, 35}}},
			{"DELETE FROM @ WHERE id IN (?, ?)", []any{[]int{1, 2}, []int{2, 3}}},
			{"DELETE FROM @ WHERE grp = ? AND id = (SELECT MIN(id) FROM @)", []any{[]int{1, 1, 2}}},
			{"DELETE FROM @ WHERE x = ?", []any{[]float64{1.004, 2.5}}},
			{"INSERT INTO @ (id, n) SELECT id + CAST(? AS INTEGER), n FROM @", []any{[]int{10, 100}}},
		} {
			t.Run(c.statement, func(t *testing.T) {
				depth.Sample(t, 2)
				tw.Fixture = f.In(t)
				tw.Both("DELETE FROM @", `INSERT INTO @ VALUES (1, 1, 10, 1.00, 'one'), (2, 1, 20, 2.50, 'two'),
					(3, 2, 30, 2.50, 'three'), (4, NULL, 40, NULL, NULL)`)
				tw.CompareColumns(c.statement, c.args...)
			})
		}
	})
}

func TestSimpleChangesAreSetBased(t *testing.T) {
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE c (id INTEGER NOT NULL PRIMARY KEY, k INTEGER)")
		n := f.Scaled(30_000)
		f.Exec("INSERT INTO c VALUES (?, ?)", IDs(1, n), 0).Writes(n)
		f.Exec("UPDATE c SET k = ? WHERE id = ?", IDs(1, n), IDs(1, n)).Writes(n).InBulk()
		f.Exec("UPDATE c SET k = k + ? WHERE id = ?", IDs(1, n), IDs(1, n)).Writes(n).InBulk()
		f.Exec("DELETE FROM c WHERE id = ?", IDs(3, n+5)).Writes(n - 2).InBulk()
		f.WantRows("SELECT * FROM c ORDER BY id", "1|2", "2|4")
	})
}
