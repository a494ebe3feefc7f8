package contract_test

import (
	"math"
	"slices"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

type named struct {
	ID   int `db:",default"`
	Name string
}

func wantCounts(o *Outcome, inserted, updated, unchanged, deleted int64) *Outcome {
	o.T.Helper()
	o.Writes(int(inserted + updated + deleted))
	if o.Inserted != inserted || o.Updated != updated || o.Unchanged != unchanged || o.Deleted != deleted {
		o.Failf("%d inserted, %d updated, %d unchanged and %d deleted", o.Inserted, o.Updated, o.Unchanged, o.Deleted)
	}
	return o
}

func TestKeyMustBeAUniqueKey(t *testing.T) {
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE t (id INTEGER NOT NULL, v VARCHAR(10) NOT NULL, n INTEGER NOT NULL, UNIQUE (v, n))")
		f.Exec(ModifyT, Items(1, 1, "a")).Fails("no primary key", "KEY (columns)")
		for _, key := range []string{"id", "v", "id, v, n"} {
			f.Exec(ModifyT+" KEY ("+key+")", Items(1, 1, "a")).Fails("no unique key").WithState("42P10")
		}
		f.Exec(UpdateT+" KEY (v, nope)", Items(1, 1, "a")).Fails("no column")
		f.Exec(DeleteT+" KEY (n, v)", Items(1, 1, "a")).Fails("no field holds the key's column n")
		f.Exec(InsertTableT+" KEY (v, n)", Items(1, 1, "a")).Fails("KEY needs MODIFY")
		f.WantCount("t", 0)
	})
}

func TestModifyByANaturalKeyKeepsIDs(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.TableG()
		f.Exec("INSERT INTO g FROM TABLE ?", []named{{Name: "a"}, {Name: "b"}}).Writes(2)
		rows := []named{{Name: "d"}, {Name: "b"}, {ID: 70, Name: "x"}, {Name: "c"}, {Name: "d"}, {ID: 80, Name: "a"}}
		if f.Returning {
			o := f.WantQuery("MODIFY g FROM TABLE ? KEY (name) RETURNING *", []any{rows}, "3|d", "2|b", "70|x", "4|c", "3|d", "1|a")
			wantCounts(o, 3, 3, 0, 0)
		} else {
			wantCounts(f.Exec("MODIFY g FROM TABLE ? KEY (name)", rows), 3, 3, 0, 0)
		}
		f.Exec("MODIFY g FROM TABLE ?", []named{{Name: "e"}, {ID: 2, Name: "B"}, {Name: "f"}}).Writes(3)
		f.Exec("DELETE FROM g FROM TABLE ? KEY (name)", []string{"x", "y"}).Writes(1).Skips(2)
		f.WantRows("SELECT * FROM g ORDER BY id", "1|a", "2|B", "3|d", "4|c", "5|e", "6|f")
	})
}

func TestZeroFieldsTakeTheDefault(t *testing.T) {
	type row struct {
		ID     int
		Status string `db:",default"`
		Qty    *int   `db:"n,default"`
	}
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE d (id INTEGER NOT NULL PRIMARY KEY, status VARCHAR(10) DEFAULT 'new' NOT NULL, n INTEGER DEFAULT 7)")
		rows := []row{{1, "", nil}, {2, "old", new(0)}, {3, "", new(1)}, {2, "", nil}}
		f.Exec("INSERT INTO d FROM TABLE ?"+Accept, slices.Values(rows)).Writes(3).Skips(4)
		f.WantRows("SELECT * FROM d ORDER BY id", "1|new|7", "2|old|0", "3|new|1")
		wantCounts(f.Exec("UPDATE d FROM TABLE ? ONLY CHANGED", rows), 0, 1, 3, 0)
		f.Exec("INSERT INTO d FROM TABLE ?", []row{{ID: 4}}).Writes(1)
		f.WantRows("SELECT * FROM d ORDER BY id", "1|new|7", "2|new|7", "3|new|1", "4|new|7")
		f.WantQuery("SELECT COUNT(*) FROM TABLE(?) AS k WHERE k.status = ''", []any{rows}, "3")
	})
}

func TestOnlyChangedComparesAsStored(t *testing.T) {
	type row struct {
		ID    int
		Price float64
		Name  *string
	}
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE p (id INTEGER NOT NULL PRIMARY KEY, price DECIMAL(6,2), name VARCHAR(10))",
			"INSERT INTO p VALUES (1, 1.25, 'a'), (2, 1, NULL), (3, 1, 'a'), (4, 1, 'a'), (5, 1, NULL)")
		rows := []row{{1, 1.251, new("a")}, {2, 1, nil}, {3, 1, new("a ")}, {4, 1, nil}, {5, 1, new("")}, {6, 1, nil}, {6, 1, nil}, {6, 2, nil}}
		wantCounts(f.Exec("MODIFY p FROM TABLE ? ONLY CHANGED", rows), 1, 4, 3, 0).Skips()
		wantCounts(f.Exec("MODIFY p (id) FROM TABLE ? ONLY CHANGED", rows), 0, 0, 8, 0)
		f.WantCount("p WHERE id = 6 AND price = 2 OR LENGTH(name) = 2", 2)
	})
}

// A feed that starts with new rows is compared in another way than one that starts with stored ones.
func TestOnlyChangedAmongManyNewRows(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'old'), (4999, 'a'), (5000, 'old')")
		rows := Items(1, 5000, "a")
		wantCounts(f.Exec(ModifyT+" ONLY CHANGED", rows), 4997, 2, 1, 0)
		rows[4000].V = "b"
		wantCounts(f.Exec(ModifyT+" ONLY CHANGED", append(rows, Item{ID: 5001})), 1, 1, 4999, 0)
		f.WantCount("t WHERE v = 'a'", 4999)
	})
}

func TestDeletingMissing(t *testing.T) {
	const feed = ModifyT + " DELETING MISSING"
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'b'), (4, NULL)")
		f.Exec(feed, []Item{}).Fails("without input rows")
		f.Exec(feed, slices.Values([]Item{})).Fails("without input rows")
		f.Exec(feed+" WHERE v = ?", Items(1, 1, "a")).Fails("2 arguments")
		f.Exec(feed+" WHERE id NOT IN (?)", Items(1, 1, "a"), []int{2, 3}).Fails("argument 2 is a slice")
		f.Exec(feed, []Item{{ID: 1}, {ID: 1 << 40}}).FailsAt(2, "id")
		f.Exec(feed+" REJECT LIMIT UNLIMITED", []Item{{ID: 1}, {ID: 1 << 40}}).FailsAt(2, "id")
		f.WantCount("t", 4)
		wantCounts(f.Exec(feed+" WHERE v = ? OR id > ?", Items(1, 1, "x"), "a", 3), 0, 1, 0, 2)
		f.WantT("1|x", "3|b")

		// A rejected row's key is not missing.
		o := f.Exec(feed+" REJECT LIMIT 1", []Item{{ID: 3, V: "\xff"}, {ID: 5, V: "c"}})
		wantRejected(wantCounts(o, 1, 0, 0, 1), 1)
		f.WantT("3|b", "5|c")

		f.Setup("CREATE TABLE child (parent INTEGER REFERENCES t (id))", "INSERT INTO child VALUES (3)")
		if o := f.Exec(feed+" REJECT LIMIT 9", Items(6, 7, "no")).Fails("deleting the missing rows"); len(o.Rejected) > 0 {
			t.Errorf("rows are blamed: %v", o.Rejected)
		}
		f.WantT("3|b", "5|c")
	})
}

func wantRejected(o *Outcome, rows ...int) *Outcome {
	o.T.Helper()
	if !o.Mode.Unreported {
		WantSameRows(o.T, o.Statement+": rejected", Mapped(o.Rejected, func(e *dbsl.Error) string { return Spell(e.Row) }), Mapped(rows, Spell))
	}
	return o
}

func rejectingTables(f *Fixture) {
	f.Setup("CREATE TABLE kind (id INTEGER NOT NULL PRIMARY KEY)", "INSERT INTO kind VALUES (1)",
		"CREATE TABLE r (id INTEGER NOT NULL PRIMARY KEY, qty SMALLINT NOT NULL CHECK (qty > 0), kind INTEGER REFERENCES kind (id))")
}

func TestRejectedRowsAreListedWithTheirCauses(t *testing.T) {
	const insert = "INSERT INTO r VALUES (?, ?, ?) REJECT LIMIT "
	ids, kinds := []int{1, 2, 3, 4, 5, 1, 4}, []int{1, 1, 1, 1, 2, 1, 1}
	quantities := []*int{new(1), new(1 << 20), nil, new(0), new(1), new(1), new(4)}
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		rejectingTables(f)
		tx := f.Begin(t)
		tooMany := tx.Exec(insert+"4", ids, quantities, kinds).Fails("REJECT LIMIT 4")
		if !f.Unreported && len(tooMany.Rejected) != 5 {
			t.Errorf("past the limit, the report lists %v", tooMany.Rejected)
		}
		Must(t, tx.Rollback())
		f.Exec(insert+"0", ids[:2], quantities[:2], 1).FailsAt(2, "qty")
		f.WantCount("r", 0)

		o := wantRejected(f.Exec(insert+"5", ids, quantities, kinds).Writes(2), 2, 3, 4, 5, 6)
		f.WantRows("SELECT id, qty FROM r ORDER BY id", "1|1", "4|4")
		for i, rejected := range o.Rejected {
			states, columns := []string{"22003", "23502", "2351", "23503", "23505"}, []string{"qty", "qty", "qty", "kind", "id"}
			if !ContainsFold(rejected.SQLState, states[i]) || rejected.Column != "" && !ContainsFold(rejected.Column, columns[i]) || rejected.Err == nil {
				t.Errorf("row %d has SQLSTATE %s: %v", rejected.Row, rejected.SQLState, rejected)
			}
		}
		wantRejected(f.Exec("UPDATE r SET qty = qty - ? WHERE id = ? REJECT LIMIT UNLIMITED", []int{1, 2, 2, 1}, []int{1, 4, 4, 4}).Writes(2), 1, 3)
		wantRejected(f.Exec("DELETE FROM kind FROM TABLE ? REJECT LIMIT 1", []int{1, 2}).Writes(0).Skips(2), 1)
		f.WantRows("SELECT id, qty FROM r ORDER BY id", "1|1", "4|1")
	})
}

func TestFewRejectedAmongMany(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		rejectingTables(f)
		n := max(f.Scaled(40_000), 4000)
		ids := shuffledIDs(1, n)
		quantities, kinds, bad := slices.Repeat([]int{1}, n), slices.Repeat([]int{1}, n), []int{1, 2, 2048, 2049, 3000, 3500, n}
		quantities[0], quantities[1], quantities[2047], kinds[2048], kinds[n-1], quantities[2999] = 0, 1<<20, 0, 2, 2, -1<<20
		ids[3499], ids[3600] = ids[10], ids[0]
		tx := f.Begin(t)
		wantRejected(tx.Exec("INSERT INTO r VALUES (?, ?, ?) REJECT LIMIT 7", ids, quantities, kinds).Writes(n-len(bad)).InBulk(), bad...)
		Must(t, tx.Commit())
		f.WantCount("r", n-len(bad))
	})
}

func TestBatcherTellsARejectedRowItsCause(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		batcher := dbsl.NewBatcher[Item](f.DB, InsertTableT+" REJECT LIMIT UNLIMITED")
		for i, want := range []string{"", "23505"} {
			if written, err := batcher.Add(Background, Item{ID: 1}); written != (i == 0) || dbsl.SQLState(err) != want {
				t.Errorf("row %d: written %t, %v", i+1, written, err)
			}
		}
		Must(t, batcher.Close())
	})
}

func TestAReferredRowThatIsMissingSparesTheTransaction(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT, "CREATE TABLE child (parent INTEGER REFERENCES t (id))", "INSERT INTO t VALUES (1, 'a'), (2, 'b')", "INSERT INTO child VALUES (2)")
		tx := f.Begin(t)
		tx.Exec(ModifyT+" DELETING MISSING", Items(3, 3, "c")).Fails("deleting the missing rows").WithState("23503", "23504")
		tx.Exec(ModifyT+" DELETING MISSING WHERE v = ?", Items(3, 3, "c"), "a").Writes(2)
		Must(t, tx.Commit())
		f.WantT("2|b", "3|c")
	})
}

func TestAKeyMatchesByItsComputedDefault(t *testing.T) {
	type row struct {
		Owner string `db:",default"`
		ID, N int
	}
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE k (owner VARCHAR(128) DEFAULT CURRENT_USER NOT NULL, id INTEGER NOT NULL, n INTEGER, kept INTEGER, PRIMARY KEY (owner, id))",
			"INSERT INTO k (id, kept) VALUES (1, 9), (2, 9)")
		wantCounts(f.Exec("MODIFY k FROM TABLE ? DELETING MISSING", []row{{"", 1, 5}, {"", 3, 6}}), 1, 1, 0, 1)
		f.WantRows("SELECT id, n, kept FROM k ORDER BY id", "1|5|9", "3|6|NULL")
	})
}

func TestOnlyChangedTellsTheZerosApart(t *testing.T) {
	type row struct {
		ID, U int
		V     *float64
	}
	numbered := func(values ...*float64) []row {
		return Mapped(IDs(1, len(values)), func(id int) row { return row{id, id, values[id-1]} })
	}
	minusZero, nan := new(math.Copysign(0, -1)), new(math.NaN())
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		if f.Backend == cli_ini.Db2 {
			t.Skip("Db2's floats are compared by =")
		}
		for _, sqlType := range []string{"REAL", "DOUBLE PRECISION"} {
			// Without a key among the assignments DuckDB updates in place, and then itself keeps a zero's sign.
			f.Setup("DROP TABLE IF EXISTS t", "CREATE TABLE t (id INTEGER PRIMARY KEY, u INTEGER UNIQUE, v "+sqlType+")")
			f.Exec(InsertTableT, numbered(new(0.0), minusZero, new(0.0), nan, minusZero, nan, nil)).Writes(7)
			rows := numbered(minusZero, new(0.0), nil, new(0.0), minusZero, nan, nil)
			wantCounts(f.Exec(ModifyT+" ONLY CHANGED", rows), 0, 4, 3, 0)
			f.WantT("1|-0", "2|0", "3|NULL", "4|0", "5|-0", "6|NaN", "7|NULL")
		}
	})
}
