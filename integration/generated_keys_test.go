package integration

import (
	"database/sql"
	"slices"
	"testing"

	"github.com/google/uuid"

	"github.com/go-dbsl/go-dbsl/memtable"
)

func (f *fixture) tableWithGeneratedKey(columns string) {
	if f.types.generatedKeySetup != "" {
		f.setup(f.types.generatedKeySetup)
	}
	f.setup("CREATE TABLE t (id " + f.types.generatedKey + " NOT NULL PRIMARY KEY, " + columns + ")")
}

func TestFreshStructsAreRefused(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.tableWithGeneratedKey("v VARCHAR(10)")
		fresh := []item{{7, "set"}, {0, "a"}, {0, "b"}}
		table, err := memtable.FromRows(fresh, memtable.Options{})
		must(t, err)
		defer table.Close()
		for _, statement := range []string{"INSERT INTO t FROM TABLE ?", "INSERT INTO t FROM TABLE ?" + accept, "MODIFY t FROM TABLE ?"} {
			for _, rows := range []any{fresh, slices.Values(fresh), table} {
				f.exec(statement, rows).failsAt(2, "id").fails("column list")
			}
		}
		f.wantT()

		f.exec("INSERT INTO t (v) FROM TABLE ?"+accept, fresh[1:]).writes(2)
		f.exec("INSERT INTO t (id, v) FROM TABLE ?"+accept, fresh[1:]).writes(1)
		f.wantT("0|a", "1|a", "2|b")
		f.exec("MODIFY t (id, v) FROM TABLE ?", fresh[2:]).writes(1)
		f.exec("MODIFY t (v) FROM TABLE ?", fresh[2:]).fails("primary key", "id")
		f.wantT("0|b", "1|a", "2|b")

		type explicit struct {
			ID sql.NullInt64
			V  string
		}
		f.exec("MODIFY t FROM TABLE ?", []explicit{{sql.NullInt64{Valid: true}, "c"}}).writes(1)
		f.exec("UPDATE t FROM TABLE ?", fresh[1:2]).writes(1)
		f.exec("DELETE FROM t FROM TABLE ?", fresh[1:2]).writes(1)
	})
}

func TestFreshStructsWithARandomKeyAreRefused(t *testing.T) {
	type row struct {
		ID   uuid.UUID
		Rank int
	}
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		needs(t, f.types.uuid != "", "UUID")
		f.setup("CREATE TABLE u (id UUID DEFAULT CAST(md5(CAST(random() AS VARCHAR)) AS UUID) PRIMARY KEY, rank INTEGER DEFAULT 5 UNIQUE)")
		f.exec("INSERT INTO u FROM TABLE ?"+accept, []row{{Rank: 1}, {Rank: 2}}).failsAt(1, "id")
		f.exec("INSERT INTO u FROM TABLE ?", []row{{ID: uuid.New()}}).writes(1)
		f.wantRows("SELECT rank FROM u", "0")
	})
}

func TestTheTextZeroIsAKey(t *testing.T) {
	type row struct{ ID, V string }
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		needs(t, f.types.uuid != "", "a random default")
		f.setup("CREATE TABLE t (id VARCHAR(40) DEFAULT md5(CAST(random() AS VARCHAR)) PRIMARY KEY, v VARCHAR(10))")
		f.exec("INSERT INTO t FROM TABLE ?"+accept, []row{{"1", "a"}, {"", "b"}}).failsAt(2, "id")
		f.exec("INSERT INTO t FROM TABLE ?"+accept, []row{{"0", "a"}, {"1", "b"}}).writes(2)
		f.wantT("0|a", "1|b")
	})
}

func TestUpsertDrawsWhatSingleRowsDraw(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		needs(t, f.onConflict, "ON CONFLICT")
		f.tableWithGeneratedKey("k INTEGER UNIQUE, v INTEGER")
		f.exec("INSERT INTO t (k, v) VALUES (?, ?) ON CONFLICT (k) DO UPDATE SET v = excluded.v", []int{1, 2, 1, 3}, ids(1, 4)).writes(4)
		f.wantRows("SELECT id, k, v FROM t ORDER BY id", "1|1|3", "2|2|2", "4|3|4")
	})
}

func TestLocatingAnErrorDrawsTheBatchAtMostOnceMore(t *testing.T) {
	const n = 1000
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		f.setup("CREATE TABLE parent (id INTEGER NOT NULL PRIMARY KEY)", "INSERT INTO parent VALUES (1)")
		f.tableWithGeneratedKey("k INTEGER NOT NULL UNIQUE CHECK (k > 0), p INTEGER REFERENCES parent (id)")
		next := func() (id int) {
			f.setup("INSERT INTO t (k) VALUES (1)")
			must(t, f.plain.QueryRow("SELECT id FROM t").Scan(&id))
			f.setup("DELETE FROM t")
			return id
		}
		for _, bad := range []int{2, n / 2, n/2 + 1, n} {
			for _, c := range []struct {
				clause      string
				k, p, limit int
			}{{"", 1, 1, n}, {"", -1, 1, 2 * n}, {"", n + 1, 9, 2 * n}, {accept, -1, 1, 2 * n}} {
				keys, parents := ids(1, n), slices.Repeat([]int{1}, n)
				keys[bad-1], parents[bad-1] = c.k, c.p
				before := next()
				f.exec("INSERT INTO t (k, p) VALUES (?, ?)"+c.clause, keys, parents).failsAt(bad, "")
				if drawn := next() - before - 1; drawn > c.limit {
					t.Errorf("row %d, %+v: %d values were drawn", bad, c, drawn)
				}
			}
		}
	})
}

func TestDrawnDuplicateIsNotDrawnAgain(t *testing.T) {
	onEveryDatabase(t, func(_ *testing.T, f *fixture) {
		f.tableWithGeneratedKey("v INTEGER")
		f.setup("INSERT INTO t VALUES (2, 0)")
		f.exec("INSERT INTO t (v) VALUES (?)", ids(1, 5)).withState("23505")
		f.wantT("2|0")
	})
}
