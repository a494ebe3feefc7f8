package contract_test

import (
	"database/sql"
	"slices"
	"testing"

	"github.com/google/uuid"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/memtable"
)

func tableWithGeneratedKey(f *Fixture, columns string) {
	if f.Types.GeneratedKeySetup != "" {
		f.Setup(f.Types.GeneratedKeySetup)
	}
	f.Setup("CREATE TABLE t (id " + f.Types.GeneratedKey + " NOT NULL PRIMARY KEY, " + columns + ")")
}

func TestFreshStructsAreRefused(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		tableWithGeneratedKey(f, "v VARCHAR(10)")
		fresh := []Item{{ID: 7, V: "set"}, {ID: 0, V: "a"}, {ID: 0, V: "b"}}
		table, err := memtable.FromRows(fresh, memtable.Options{})
		Must(t, err)
		defer table.Close()
		for _, statement := range []string{"INSERT INTO t FROM TABLE ?", "INSERT INTO t FROM TABLE ?" + Accept, "MODIFY t FROM TABLE ?"} {
			for _, rows := range []any{fresh, slices.Values(fresh), table} {
				f.Exec(statement, rows).FailsAt(2, "id").Fails("column list")
			}
		}
		f.WantT()

		f.Exec("INSERT INTO t (v) FROM TABLE ?"+Accept, fresh[1:]).Writes(2)
		f.Exec("INSERT INTO t (id, v) FROM TABLE ?"+Accept, fresh[1:]).Writes(1)
		f.WantT("0|a", "1|a", "2|b")
		f.Exec("MODIFY t (id, v) FROM TABLE ?", fresh[2:]).Writes(1)
		f.Exec("MODIFY t (v) FROM TABLE ?", fresh[2:]).Fails("primary key", "id")
		f.WantT("0|b", "1|a", "2|b")

		type explicit struct {
			ID sql.NullInt64
			V  string
		}
		f.Exec("MODIFY t FROM TABLE ?", []explicit{{sql.NullInt64{Valid: true}, "c"}}).Writes(1)
		f.Exec("UPDATE t FROM TABLE ?", fresh[1:2]).Writes(1)
		f.Exec("DELETE FROM t FROM TABLE ?", fresh[1:2]).Writes(1)
	})
}

func TestFreshStructsWithARandomKeyAreRefused(t *testing.T) {
	type row struct {
		ID   uuid.UUID
		Rank int
	}
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		if f.Types.UUID == "" {
			t.Skip("the back end has no UUID")
		}
		f.Setup("CREATE TABLE u (id UUID DEFAULT CAST(md5(CAST(random() AS VARCHAR)) AS UUID) PRIMARY KEY, rank INTEGER DEFAULT 5 UNIQUE)")
		f.Exec("INSERT INTO u FROM TABLE ?"+Accept, []row{{Rank: 1}, {Rank: 2}}).FailsAt(1, "id")
		f.Exec("INSERT INTO u FROM TABLE ?", []row{{ID: uuid.New()}}).Writes(1)
		f.WantRows("SELECT rank FROM u", "0")
	})
}

func TestTheTextZeroIsAKey(t *testing.T) {
	type row struct{ ID, V string }
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		if f.Types.UUID == "" {
			t.Skip("the back end has no a random default")
		}
		f.Setup("CREATE TABLE t (id VARCHAR(40) DEFAULT md5(CAST(random() AS VARCHAR)) PRIMARY KEY, v VARCHAR(10))")
		f.Exec("INSERT INTO t FROM TABLE ?"+Accept, []row{{"1", "a"}, {"", "b"}}).FailsAt(2, "id")
		f.Exec("INSERT INTO t FROM TABLE ?"+Accept, []row{{"0", "a"}, {"1", "b"}}).Writes(2)
		f.WantT("0|a", "1|b")
	})
}

func TestUpsertDrawsWhatSingleRowsDraw(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		if !f.OnConflict {
			t.Skip("the back end has no ON CONFLICT")
		}
		tableWithGeneratedKey(f, "k INTEGER UNIQUE, v INTEGER")
		f.Exec("INSERT INTO t (k, v) VALUES (?, ?) ON CONFLICT (k) DO UPDATE SET v = excluded.v", []int{1, 2, 1, 3}, IDs(1, 4)).Writes(4)
		f.WantRows("SELECT id, k, v FROM t ORDER BY id", "1|1|3", "2|2|2", "4|3|4")
	})
}

func TestLocatingAnErrorDrawsTheBatchAtMostOnceMore(t *testing.T) {
	const n = 2100
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE parent (id INTEGER NOT NULL PRIMARY KEY)", "INSERT INTO parent VALUES (1)")
		tableWithGeneratedKey(f, "k INTEGER NOT NULL UNIQUE CHECK (k > 0), p INTEGER REFERENCES parent (id)")
		next := func() (id int) {
			f.Setup("INSERT INTO t (k) VALUES (1)")
			Must(t, f.Plain.QueryRow("SELECT id FROM t").Scan(&id))
			f.Setup("DELETE FROM t")
			return id
		}
		for _, bad := range []int{2, n / 2, n/2 + 1, n} {
			for _, c := range []struct {
				clause      string
				k, p, limit int
			}{{"", 1, 1, n}, {"", -1, 1, 2 * n}, {"", n + 1, 9, 2 * n}, {Accept, -1, 1, 2 * n}} {
				keys, parents := IDs(1, n), slices.Repeat([]int{1}, n)
				keys[bad-1], parents[bad-1] = c.k, c.p
				before := next()
				f.Exec("INSERT INTO t (k, p) VALUES (?, ?)"+c.clause, keys, parents).FailsAt(bad, "")
				if drawn := next() - before - 1; drawn > c.limit {
					t.Errorf("row %d, %+v: %d values were drawn", bad, c, drawn)
				}
			}
		}
	})
}

func TestDrawnDuplicateIsNotDrawnAgain(t *testing.T) {
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		tableWithGeneratedKey(f, "v INTEGER")
		f.Setup("INSERT INTO t VALUES (2, 0)")
		f.Exec("INSERT INTO t (v) VALUES (?)", IDs(1, 5)).WithState("23505")
		f.WantT("2|0")
	})
}

func TestSkippedRowsDrawAmongMany(t *testing.T) {
	const n = 6000
	keys := Mapped(IDs(1, n), func(i int) int { return i - i%3/2 }) // every third row repeats the one before it
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		if f.Backend == cli_ini.Db2 {
			t.Skip("the contract does not say what Db2 draws")
		}
		tableWithGeneratedKey(f, "k INTEGER UNIQUE")
		const insert = "INSERT INTO t (k) VALUES (?)" + Accept
		f.Exec(insert, keys).Writes(n - n/3).InBulk()
		f.Exec(insert, IDs(n, 2*n-1)).Writes(n - 1)
		f.WantRows("SELECT id - k, COUNT(*) FROM t GROUP BY 1 ORDER BY 1", "0|4000", "1|5999")

		// The sequence now lags behind a stored id, and so costs the row that draws it.
		f.Setup("INSERT INTO t VALUES (12005, 0)")
		f.Exec(insert, IDs(2*n+1, 3*n)).Writes(n - 1).Skips(5)
		f.WantCount("t WHERE id = k AND k > 12000", n-1)
	})
}
