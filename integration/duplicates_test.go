package integration

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

func TestOtherConstraintsAreNotForgiven(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT, "INSERT INTO t VALUES (1, 'parent')",
			`CREATE TABLE c (id INTEGER NOT NULL PRIMARY KEY, qty INTEGER NOT NULL CHECK (qty > 0),
				parent INTEGER REFERENCES t (id))`,
			"INSERT INTO c VALUES (1, 1, 1)")
		const insert = "INSERT INTO c VALUES (?, ?, ?)" + accept
		f.exec(insert, ids(1, 4), []int{1, 1, 0, 1}, 1).failsAt(3, "").withState("23514", "23513")
		f.exec(insert, ids(1, 4), 1, []int{1, 1, 1, 9}).failsAt(4, "").withState("23503")
		// A row that is a duplicate too is still refused for its value.
		f.exec(insert, []int{2, 1}, []any{1, nil}, 1).failsAt(2, "qty").withState("23502")
		f.exec(insert, []int{2, 2}, []any{1, "many"}, 1).failsAt(2, "qty")
		f.wantRows("SELECT * FROM c", "1|1|1")
	})
}

func TestDuplicateThatBreaksAnotherConstraintEndsAsSingleRowsDo(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT, "INSERT INTO t VALUES (1, 'parent')")
		for _, column := range []string{"n INTEGER CHECK (n = 1)", "n INTEGER REFERENCES t (id)"} {
			for _, keys := range [][]int{{2, 1}, {2, 2}} {
				tw := f.twins("CREATE TABLE @ (id INTEGER NOT NULL PRIMARY KEY, "+column+")", "INSERT INTO @ VALUES (1, 1)")
				tw.compareColumns("INSERT INTO @ VALUES (?, ?)"+accept, keys, []int{1, 9})
			}
		}
	})
}

func TestFirstRowWinsAtEveryDegree(t *testing.T) {
	onEveryTarget(t, func(t *testing.T, tg *target) {
		f := tg.open(t, dbsl.WithMaxDegree(4))
		n := f.scaled(150_000)
		keys := slices.Concat(ids(1, n), ids(1, n))
		slices.Reverse(keys[n:])
		for _, degree := range []int{1, 4} {
			table := fmt.Sprint("degree", degree)
			f.setup("CREATE TABLE " + table + " (id INTEGER NOT NULL PRIMARY KEY, place INTEGER)")
			insert := fmt.Sprintf("INSERT /*+ PARALLEL(%d) */ INTO %s VALUES (?, ?)", degree, table)
			f.exec(insert+accept, keys, ids(1, 2*n)).writes(n).skips(ids(n+1, 2*n)...).inBulk()
			f.wantCount(table+" WHERE id = place", n)
		}
	})
}

func TestSkippedRowShadowsNoLaterRow(t *testing.T) {
	onEveryDatabase(t, func(_ *testing.T, f *fixture) {
		// Each row clashes with the one before it, by turns in id and in k. So every
		// other row is written, and the stored row decides which half.
		f.setup(tableU, "INSERT INTO u VALUES (0, -1)")
		n := f.scaled(10_000)
		rows := ids(1, 2*n)
		id, k := mapped(rows, func(i int) int { return i / 2 }), mapped(rows, func(i int) int { return (i + 1) / 2 })
		odd := mapped(ids(1, n), func(i int) int { return 2*i - 1 })
		f.exec("INSERT INTO u VALUES (?, ?)"+accept, id, k).writes(n).skips(odd...)
		f.wantCount("u WHERE id = k", n)
	})
}

func TestAcceptingDuplicatesWithoutAKey(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE heap (id INTEGER)", "CREATE INDEX heap_id ON heap (id)")
		f.exec("INSERT INTO heap VALUES (?)"+accept, []int{1, 1, 1}).writes(3).skips()
		f.wantCount("heap", 3)
	})
}

func TestAcceptingDuplicatesWithoutASlice(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT)
		f.exec(insertT+accept, 1, "a").writes(1).skips()
		f.exec(insertT+accept, 1, "b").writes(0).skips(1)
		f.exec("INSERT INTO t VALUES (2, 'c')" + accept).writes(1).skips()
		f.exec("INSERT INTO t VALUES (2, 'd')" + accept).writes(0).skips(1)
		f.wantT("1|a", "2|c")
	})
}

func TestFirstDuplicateIsNamedInALargeBatch(t *testing.T) {
	onEveryDatabase(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT, "INSERT INTO t VALUES (0, 'old')")
		n := f.scaled(30_000)
		for _, clash := range []int{0, 1} {
			keys := ids(1, n)
			keys[n-1], keys[n*2/3] = 2, clash
			f.exec(insertT, keys, "new").duplicateAt(n*2/3 + 1)
			f.wantT("0|old")
		}
	})
}

func TestKeysAreEqualWhenTheBackEndSaysSo(t *testing.T) {
	noon := time.Date(2024, 2, 29, 12, 0, 0, 0, time.UTC)
	east := time.FixedZone("east", 13*3600)
	times := []time.Time{noon, noon.In(east), noon.Add(time.Nanosecond), noon.Add(600), noon.Add(time.Microsecond), noon.Add(time.Hour)}
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		for _, c := range []struct {
			name, sqlType string
			keys          any
		}{
			{"trailing blanks", "VARCHAR(5)", []string{"a", "a ", "A", " a", "", " ", "a  "}},
			{"padded", "CHAR(3)", []string{"a", "a ", "a  ", "b", ""}},
			{"composed and decomposed", "VARCHAR(5)", []string{"\u00e9", "e\u0301", "e", "\u00e9"}},
			{"decimal spellings", "DECIMAL(6,2)", []any{"1.5", "1.50", 1.5, "01.5", "0", "-0.00", 2, "2.0"}},
			{"rounded decimals", "DECIMAL(6,2)", []string{"1.001", "1.004", "1.005", "1.01", "-0.004", "0"}},
			{"rounded floats", "DECIMAL(6,2)", []float64{1.001, 1.004, 1.005, 1.01, 2.675, 2.68, 2.67}},
			{"signed zeros", "DOUBLE PRECISION", []float64{0, math.Copysign(0, -1), 1, 1}},
			{"narrowed floats", "REAL", []float64{0.1, float64(float32(0.1)), 1, 1 + 1e-12}},
			{"integer spellings", "BIGINT", []any{7, "7", int8(7), 7.0, "007", 8}},
			{"days", "DATE", times},
			{"timestamps", "TIMESTAMP", times},
			{"instants", f.types.timestampTZ, times},
			{"uuid spellings", f.types.uuid, []string{"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "a0eebc999c0b4ef8bb6d6bb9bd380a11"}},
			{"nulls", "INTEGER", []any{nil, 0, nil, 0}},
		} {
			if c.sqlType == "" {
				continue
			}
			t.Run(c.name, func(t *testing.T) {
				tw := f.in(t).twins("CREATE TABLE @ (place INTEGER, k "+c.sqlType+")", "CREATE UNIQUE INDEX @_k ON @ (k)")
				places := ids(1, len(transposed([]any{c.keys})))
				for range 2 { // first among themselves, then against stored keys
					tw.compareValid("INSERT INTO @ VALUES (?, ?)"+accept, places, c.keys)
				}
			})
		}
	})
}

func TestCompositeKeys(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		tw := f.twins("CREATE TABLE @ (place INTEGER, a VARCHAR(5), b VARCHAR(5))", "CREATE UNIQUE INDEX @_k ON @ (b, a)")
		for range 2 {
			tw.compareColumns("INSERT INTO @ VALUES (?, ?, ?)"+accept, ids(1, 10),
				[]any{"ab", "a", "", "ab", "x", "x", nil, nil, nil, "c"},
				[]any{"c", "bc", "abc", "c", nil, nil, "x", nil, nil, "ab"})
		}
	})
}

func TestKeysFromLiteralsDefaultsAndExpressions(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		for _, insert := range []string{
			"INSERT INTO @ (id) VALUES (?)",
			"INSERT INTO @ (id, tenant) VALUES (?, DEFAULT)",
			"INSERT INTO @ (id, tenant) VALUES (?, 5)",
			"INSERT INTO @ (id, tenant) VALUES (?, 2 + 3)",
			"INSERT INTO @ (id, tenant) VALUES (MOD(CAST(? AS INTEGER), 2), 5)",
			"INSERT INTO @ (id, tenant) VALUES (9, ?)",
		} {
			tw := f.twins("CREATE TABLE @ (tenant INTEGER NOT NULL DEFAULT 5, id INTEGER NOT NULL, PRIMARY KEY (tenant, id))",
				"INSERT INTO @ VALUES (5, 1), (6, 2)")
			tw.compareValid(insert+accept, []int{1, 2, 3, 2, 4})
		}
	})
}

func TestRowsSeeTheRowsBeforeThem(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE r (id INTEGER NOT NULL PRIMARY KEY, seen INTEGER)")
		f.exec("INSERT INTO r VALUES (?, (SELECT COUNT(*) FROM r))"+accept, []int{1, 2, 2, 3}).writes(3).skips(3)
		f.wantRows("SELECT * FROM r ORDER BY id", "1|0", "2|1", "3|2")
	})
}

func TestForeignKeyToTheSameTable(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE tree (id INTEGER NOT NULL PRIMARY KEY, parent INTEGER REFERENCES tree (id))")
		const insert = "INSERT INTO tree VALUES (?, ?)"
		f.exec(insert, ids(1, 3), []any{nil, 3, 1}).failsAt(2, "").withState("23503")
		f.wantCount("tree", 0)
		f.exec(insert+accept, []int{1, 2, 2, 3}, []any{nil, 1, 1, 2}).writes(3).skips(3)
		f.wantRows("SELECT * FROM tree ORDER BY id", "1|NULL", "2|1", "3|2")
	})
}
