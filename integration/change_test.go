package integration

import (
	"testing"
)

// pair is a row of tableU.
type pair struct{ ID, K int }

func TestModifyKeepsColumnsNotSupplied(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup(`CREATE TABLE m (id INTEGER NOT NULL PRIMARY KEY, v VARCHAR(9), kept VARCHAR(9) DEFAULT 'default')`,
			"INSERT INTO m VALUES (1, 'old', 'kept'), (2, 'old', 'kept')")
		f.exec("MODIFY m FROM TABLE ?", []rowOf[*string]{{1, new("a")}, {3, new("b")}, {1, nil}, {3, new("c")}}).writes(4).skips()
		f.exec("MODIFY m FROM TABLE ?", []struct{ ID int }{{2}, {4}, {4}}).writes(3).skips()
		f.wantRows("SELECT * FROM m ORDER BY id", "1|NULL|kept", "2|old|kept", "3|c|default", "4|NULL|default")
	})
}

func TestModifyNeedsARequiredColumnOnlyToInsert(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE m (id INTEGER NOT NULL PRIMARY KEY, v VARCHAR(9), required INTEGER NOT NULL)",
			"INSERT INTO m VALUES (1, 'old', 7)")
		f.exec("MODIFY m FROM TABLE ?", items(1, 1, "new")).writes(1)
		f.exec("MODIFY m FROM TABLE ?", items(1, 2, "newer")).failsAt(2, "required").withState("23502")
		f.wantRows("SELECT * FROM m", "1|new|7")
	})
}

func TestOverwrittenRowIsStillChecked(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE c (id INTEGER NOT NULL PRIMARY KEY, k INTEGER NOT NULL CHECK (k > 0))", "INSERT INTO c VALUES (1, 1)")
		f.exec("MODIFY c FROM TABLE ?", []pair{{2, 2}, {2, -1}, {2, 3}}).failsAt(2, "")
		f.exec("UPDATE c FROM TABLE ?", []pair{{1, -1}, {1, 3}}).failsAt(1, "")
		f.exec("UPDATE c SET k = ? WHERE id = ?", []any{2, nil, 3}, 1).failsAt(2, "k").withState("23502")
		f.wantRows("SELECT * FROM c", "1|1")

		// A row that matches nothing stores nothing, so no constraint can refuse it.
		f.exec("UPDATE c SET k = ? WHERE id = ?", []any{nil, -1, 5}, []int{8, 9, 1}).writes(1)
		f.wantRows("SELECT * FROM c", "1|5")
	})
}

func TestModifyAndAnotherUniqueKey(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup(tableU, "INSERT INTO u VALUES (1, 10), (2, 20)")
		const modify = "MODIFY u FROM TABLE ?"
		f.exec(modify, []pair{{3, 30}, {4, 20}}).duplicateAt(2)
		f.exec(modify, []pair{{1, 20}, {2, 10}}).duplicateAt(1)
		f.exec(modify, []pair{{3, 10}, {1, 11}}).duplicateAt(1)
		f.wantRows("SELECT * FROM u ORDER BY id", "1|10", "2|20")

		// A key that an earlier row gives up is free for a later one.
		f.exec(modify, []pair{{1, 99}, {2, 10}, {1, 20}, {2, 10}}).writes(4)
		f.exec(modify+accept, []pair{{1, 10}, {3, 20}, {1, 21}, {3, 20}, {4, 20}, {3, 10}}).writes(2).skips(1, 2, 5, 6)
		f.wantRows("SELECT * FROM u ORDER BY id", "1|21", "2|10", "3|20")
	})
}

func TestChangesNeedThePrimaryKey(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT, "INSERT INTO t VALUES (1, 'old')",
			"CREATE TABLE heap (id INTEGER NOT NULL UNIQUE, v VARCHAR(9))", "INSERT INTO heap VALUES (1, 'old')")
		for _, verb := range []string{"MODIFY", "UPDATE", "DELETE FROM"} {
			f.exec(verb+" heap FROM TABLE ?", items(1, 2, "new")).fails("primary key", "heap")
			f.exec(verb+" t FROM TABLE ?", []struct{ V string }{{"old"}}).fails("id")
		}
		f.wantT("1|old")
		f.wantRows("SELECT * FROM heap", "1|old")
	})
}

func TestUpdateAndDeleteFromTable(t *testing.T) {
	type row struct {
		V    string
		B, A int
	}
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE p (a INTEGER NOT NULL, b INTEGER NOT NULL, v VARCHAR(9), kept INTEGER, PRIMARY KEY (a, b))",
			"INSERT INTO p VALUES (1, 1, 'old', 7), (1, 2, 'old', 7), (2, 1, 'old', 7)")
		f.exec("UPDATE p FROM TABLE ?", []row{{"x", 2, 1}, {"none", 2, 2}, {"y", 2, 1}, {"none", 2, 2}, {"old", 1, 1}}).writes(3).skips(2, 4)
		f.wantRows("SELECT * FROM p ORDER BY a, b", "1|1|old|7", "1|2|y|7", "2|1|old|7")

		f.exec("DELETE FROM p FROM TABLE ?", []row{{"ignored", 1, 2}, {"", 2, 2}, {"", 1, 2}}).writes(1).skips(2, 3)
		f.exec("DELETE p FROM TABLE ?", []struct{ A, B int }{{1, 1}}).writes(1).skips()
		f.wantRows("SELECT * FROM p", "1|2|y|7")
	})
}

func TestChangesRespectForeignKeys(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT, "INSERT INTO t VALUES (1, 'old'), (2, 'old')",
			"CREATE TABLE child (id INTEGER REFERENCES t (id))", "INSERT INTO child VALUES (2)")
		f.exec(deleteT, items(1, 2, "")).failsAt(2, "")
		f.exec(modifyT, items(1, 3, "new")).writes(3)
		f.wantT("1|new", "2|new", "3|new")
	})
}

func TestArrayUpdatesAndDeletesEndAsSingleRowsDo(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		tw := f.twins("CREATE TABLE @ (id INTEGER NOT NULL PRIMARY KEY, grp INTEGER, n INTEGER, x DECIMAL(6,2), v VARCHAR(20))")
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
			{"UPDATE @ SET n = ? WHERE NOT id = ?", []any{[]int{1, 2}, []int{1, 2}}},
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
				tw.fixture = f.in(t)
				tw.both("DELETE FROM @", `INSERT INTO @ VALUES (1, 1, 10, 1.00, 'one'), (2, 1, 20, 2.50, 'two'),
					(3, 2, 30, 2.50, 'three'), (4, NULL, 40, NULL, NULL)`)
				tw.compareColumns(c.statement, c.args...)
			})
		}
	})
}

func TestSimpleChangesAreSetBased(t *testing.T) {
	onEveryDatabase(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE c (id INTEGER NOT NULL PRIMARY KEY, k INTEGER)")
		n := f.scaled(30_000)
		f.exec("INSERT INTO c VALUES (?, ?)", ids(1, n), 0).writes(n)
		f.exec("UPDATE c SET k = ? WHERE id = ?", ids(1, n), ids(1, n)).writes(n).inBulk()
		f.exec("UPDATE c SET k = k + ? WHERE id = ?", ids(1, n), ids(1, n)).writes(n).inBulk()
		f.exec("DELETE FROM c WHERE id = ?", ids(3, n+5)).writes(n - 2).inBulk()
		f.wantRows("SELECT * FROM c ORDER BY id", "1|2", "2|4")
	})
}
