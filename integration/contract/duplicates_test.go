package contract_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

func TestOtherConstraintsAreNotForgiven(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'parent')",
			`CREATE TABLE c (id INTEGER NOT NULL PRIMARY KEY, qty INTEGER NOT NULL CHECK (qty > 0),
				parent INTEGER REFERENCES t (id))`,
			"INSERT INTO c VALUES (1, 1, 1)")
		const insert = "INSERT INTO c VALUES (?, ?, ?)" + Accept
		f.Exec(insert, IDs(1, 4), []int{1, 1, 0, 1}, 1).FailsAt(3, "").WithState("23514", "23513")
		f.Exec(insert, IDs(1, 4), 1, []int{1, 1, 1, 9}).FailsAt(4, "").WithState("23503")
		// A row that is a duplicate too is still refused for its value.
		f.Exec(insert, []int{2, 1}, []any{1, nil}, 1).FailsAt(2, "qty").WithState("23502")
		f.Exec(insert, []int{2, 2}, []any{1, "many"}, 1).FailsAt(2, "qty")
		f.WantRows("SELECT * FROM c", "1|1|1")
	})
}

func TestDuplicateThatBreaksAnotherConstraintEndsAsSingleRowsDo(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'parent')")
		for _, column := range []string{"n INTEGER CHECK (n = 1)", "n INTEGER REFERENCES t (id)"} {
			for _, keys := range [][]int{{2, 1}, {2, 2}} {
				tw := f.Twins("CREATE TABLE @ (id INTEGER NOT NULL PRIMARY KEY, "+column+")", "INSERT INTO @ VALUES (1, 1)")
				tw.CompareColumns("INSERT INTO @ VALUES (?, ?)"+Accept, keys, []int{1, 9})
			}
		}
	})
}

func TestFirstRowWinsAtEveryDegree(t *testing.T) {
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		f := tg.Open(t, dbsl.WithMaxDegree(4))
		n := f.Scaled(150_000)
		keys := slices.Concat(IDs(1, n), IDs(1, n))
		slices.Reverse(keys[n:])
		for _, degree := range []int{1, 4} {
			table := fmt.Sprint("degree", degree)
			f.Setup("CREATE TABLE " + table + " (id INTEGER NOT NULL PRIMARY KEY, place INTEGER)")
			insert := fmt.Sprintf("INSERT /*+ PARALLEL(%d) */ INTO %s VALUES (?, ?)", degree, table)
			f.Exec(insert+Accept, keys, IDs(1, 2*n)).Writes(n).Skips(IDs(n+1, 2*n)...).InBulk()
			f.WantCount(table+" WHERE id = place", n)
		}
	})
}

func TestSkippedRowShadowsNoLaterRow(t *testing.T) {
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		// Each row clashes with the one before it, by turns in id and in k. So every
		// other row is written, and the stored row decides which half.
		f.Setup(tableU, "INSERT INTO u VALUES (0, -1)")
		n := f.Scaled(11_000)
		rows := IDs(1, 2*n)
		id, k := Mapped(rows, func(i int) int { return i / 2 }), Mapped(rows, func(i int) int { return (i + 1) / 2 })
		odd := Mapped(IDs(1, n), func(i int) int { return 2*i - 1 })
		f.Exec("INSERT INTO u VALUES (?, ?)"+Accept, id, k).Writes(n).Skips(odd...)
		f.WantCount("u WHERE id = k", n)
	})
}

func TestAcceptingDuplicatesWithoutAKey(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE heap (id INTEGER)", "CREATE INDEX heap_id ON heap (id)")
		f.Exec("INSERT INTO heap VALUES (?)"+Accept, []int{1, 1, 1}).Writes(3).Skips()
		f.WantCount("heap", 3)
	})
}

func TestAcceptingDuplicatesWithoutASlice(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT)
		f.Exec(InsertT+Accept, 1, "a").Writes(1).Skips()
		f.Exec(InsertT+Accept, 1, "b").Writes(0).Skips(1)
		f.Exec("INSERT INTO t VALUES (2, 'c')" + Accept).Writes(1).Skips()
		f.Exec("INSERT INTO t VALUES (2, 'd')" + Accept).Writes(0).Skips(1)
		f.WantT("1|a", "2|c")
	})
}

func TestFirstDuplicateIsNamedInALargeBatch(t *testing.T) {
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (0, 'old')")
		n := f.Scaled(30_000)
		for _, clash := range []int{0, 1} {
			keys := IDs(1, n)
			keys[n-1], keys[n*2/3] = 2, clash
			f.Exec(InsertT, keys, "new").DuplicateAt(n*2/3 + 1)
			f.WantT("0|old")
		}
	})
}

func TestKeysAreEqualWhenTheBackEndSaysSo(t *testing.T) {
	noon := time.Date(2024, 2, 29, 12, 0, 0, 0, time.UTC)
	east := time.FixedZone("east", 13*3600)
	times := []time.Time{noon, noon.In(east), noon.Add(time.Nanosecond), noon.Add(600), noon.Add(time.Microsecond), noon.Add(time.Hour)}
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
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
			{"instants", f.Types.TimestampTZ, times},
			{"uuid spellings", f.Types.UUID, []string{"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "a0eebc999c0b4ef8bb6d6bb9bd380a11"}},
			{"nulls", "INTEGER", []any{nil, 0, nil, 0}},
		} {
			if c.sqlType == "" {
				continue
			}
			t.Run(c.name, func(t *testing.T) {
				depth.Sample(t, 2)
				tw := f.In(t).Twins("CREATE TABLE @ (place INTEGER, k "+c.sqlType+")", "CREATE UNIQUE INDEX @_k ON @ (k)")
				places := IDs(1, len(Transposed([]any{c.keys})))
				for range 2 { // first among themselves, then against stored keys
					tw.CompareValid("INSERT INTO @ VALUES (?, ?)"+Accept, places, c.keys)
				}
			})
		}
	})
}

func TestCompositeKeys(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		tw := f.Twins("CREATE TABLE @ (place INTEGER, a VARCHAR(5), b VARCHAR(5))", "CREATE UNIQUE INDEX @_k ON @ (b, a)")
		for range 2 {
			tw.CompareColumns("INSERT INTO @ VALUES (?, ?, ?)"+Accept, IDs(1, 10),
				[]any{"ab", "a", "", "ab", "x", "x", nil, nil, nil, "c"},
				[]any{"c", "bc", "abc", "c", nil, nil, "x", nil, nil, "ab"})
		}
	})
}

func TestKeysFromLiteralsDefaultsAndExpressions(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		for _, insert := range []string{
			"INSERT INTO @ (id) VALUES (?)",
			"INSERT INTO @ (id, tenant) VALUES (?, DEFAULT)",
			"INSERT INTO @ (id, tenant) VALUES (?, 5)",
			"INSERT INTO @ (id, tenant) VALUES (?, 2 + 3)",
			"INSERT INTO @ (id, tenant) VALUES (MOD(CAST(? AS INTEGER), 2), 5)",
			"INSERT INTO @ (id, tenant) VALUES (9, ?)",
		} {
			tw := f.Twins("CREATE TABLE @ (tenant INTEGER NOT NULL DEFAULT 5, id INTEGER NOT NULL, PRIMARY KEY (tenant, id))",
				"INSERT INTO @ VALUES (5, 1), (6, 2)")
			tw.CompareValid(insert+Accept, []int{1, 2, 3, 2, 4})
		}
	})
}

func TestRowsSeeTheRowsBeforeThem(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE r (id INTEGER NOT NULL PRIMARY KEY, seen INTEGER)")
		f.Exec("INSERT INTO r VALUES (?, (SELECT COUNT(*) FROM r))"+Accept, []int{1, 2, 2, 3}).Writes(3).Skips(3)
		f.WantRows("SELECT * FROM r ORDER BY id", "1|0", "2|1", "3|2")
	})
}

func TestForeignKeyToTheSameTable(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE tree (id INTEGER NOT NULL PRIMARY KEY, parent INTEGER REFERENCES tree (id))")
		const insert = "INSERT INTO tree VALUES (?, ?)"
		f.Exec(insert, IDs(1, 3), []any{nil, 3, 1}).FailsAt(2, "").WithState("23503")
		f.WantCount("tree", 0)
		f.Exec(insert+Accept, []int{1, 2, 2, 3}, []any{nil, 1, 1, 2}).Writes(3).Skips(3)
		f.WantRows("SELECT * FROM tree ORDER BY id", "1|NULL", "2|1", "3|2")
	})
}

func TestANullFailsInAnUpdateThatIsADuplicate(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, a INTEGER NOT NULL UNIQUE, v INTEGER NOT NULL)", "INSERT INTO t VALUES (1, 1, 0), (2, 2, 0)")
		f.Exec("UPDATE t (id, a, v) FROM TABLE ?"+Accept, [][]any{{1, 1, 1}, {2, 1, nil}}).FailsAt(2, "").WithState("23502")
	})
}
