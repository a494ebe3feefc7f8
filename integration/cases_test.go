package integration

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
)

// The tests in this file repeat faults that were reported against other bulk writers.

func TestNullInAnArray(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT, "CREATE TABLE n (id INTEGER, a INTEGER, b INTEGER)")
		f.exec(insertT, ids(1, 3), []*string{nil, new(""), new("x")}).writes(3)
		f.wantT("1|NULL", "2|", "3|x")

		f.exec("INSERT INTO n VALUES (?, ?, ?)", ids(1, 2), []any{nil, 3}, []*int{new(4), nil}).writes(2)
		f.wantRows("SELECT * FROM n ORDER BY id", "1|NULL|4", "2|3|NULL")
	})
}

func TestDecimalsKeepEveryDigit(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE wide (x DECIMAL(31,2))", "CREATE TABLE mixed (x DECIMAL(9,2))")
		f.exec("INSERT INTO wide VALUES (?)", []string{"0.05", "12345678901234567890123456789.01"}).writes(2)
		f.wantCount("wide WHERE x = 0.05", 1)
		f.wantCount("wide WHERE x - 12345678901234567890123456789.00 = 0.01", 1)

		f.exec("INSERT INTO mixed VALUES (?)", []any{7, 1.5, "2.25"}).writes(3)
		f.wantRows("SELECT CAST(x AS VARCHAR(20)) FROM mixed ORDER BY mixed.x", "1.50", "2.25", "7.00")
	})
}

func TestNullEmptyAndLargeBlobs(t *testing.T) {
	large := make([]byte, 100_000)
	for i := range large {
		large[i] = byte(i * 7)
	}
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.setup("CREATE TABLE b (id INTEGER, x " + f.types.blob + ")")
		f.exec("INSERT INTO b VALUES (?, ?)", ids(1, 3), [][]byte{nil, {}, large}).writes(3)
		f.wantRows("SELECT id, OCTET_LENGTH(x) FROM b ORDER BY id", "1|NULL", "2|0", "3|100000")
		var stored []byte
		must(t, f.plain.QueryRow("SELECT x FROM b WHERE id = 3").Scan(&stored))
		if !bytes.Equal(stored, large) {
			t.Error("the large value came back changed")
		}
	})
}

func TestBadValueNamesItsCause(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE d (x DECIMAL(4,2))")
		f.exec("INSERT INTO d VALUES (?)", []float64{1.5, 123.4, 2.5}).failsAt(2, "x").withState("22003").fails("range")
		f.wantCount("d", 0)
	})
}

func TestAMillionRows(t *testing.T) {
	onEveryDatabase(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT)
		n := f.scaled(1_000_000)
		f.exec(insertT, ids(1, n), "v").writes(n).inBulk()
		f.wantRows("SELECT COUNT(v), MIN(id), MAX(id) FROM t", fmt.Sprintf("%d|1|%d", n, n))
	})
}

func TestArrayUpdateWithARepeatedKey(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT, "INSERT INTO t VALUES (1, 'old')")
		f.exec("UPDATE t SET v=? WHERE id=?", []string{"a", "b", "c"}, []int{1, 9, 1}).writes(2)
		f.wantT("1|c")
	})
}

// optionalText is a driver.Valuer that is NULL when empty.
type optionalText struct{ text string }

func (o optionalText) Value() (driver.Value, error) {
	if o.text == "" {
		return nil, nil
	}
	return o.text, nil
}

// rowOf is a row of tableT whose v has any type.
type rowOf[V any] struct {
	ID int
	V  V
}

func TestNullTypesAndValuersInStructs(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT)
		f.exec(insertTableT, []rowOf[sql.NullString]{{ID: 1}, {2, sql.NullString{String: "x", Valid: true}}}).writes(2)
		f.exec(insertTableT, []rowOf[optionalText]{{ID: 3}, {4, optionalText{"x"}}}).writes(2)
		f.wantT("1|NULL", "2|x", "3|NULL", "4|x")
	})
}

func TestLargeInsertRollsBack(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		f.setup(tableT)
		n := f.scaled(300_000)
		tx := f.begin(t)
		tx.exec(insertT, ids(1, n), "v").writes(n).inBulk()
		tx.wantRows("SELECT COUNT(*) FROM t", spell(n))
		must(t, tx.Rollback())
		f.wantT()
	})
}

func TestBatchRepeatsAKey(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT, "INSERT INTO t VALUES (1, 'old')")
		f.exec(insertT+accept, []int{1, 1, 2, 2}, []string{"a", "b", "c", "d"}).writes(1).skips(1, 2, 4)
		f.wantT("1|old", "2|c")
	})
}

const tableU = "CREATE TABLE u (id INTEGER NOT NULL PRIMARY KEY, k INTEGER NOT NULL UNIQUE)"

func TestTwoUniqueKeys(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup(tableU, "INSERT INTO u VALUES (1, 10)")
		f.exec("INSERT INTO u VALUES (?, ?)"+accept, []int{1, 2, 3, 3, 4}, []int{20, 20, 30, 40, 40}).writes(3).skips(1, 4)
		f.wantRows("SELECT * FROM u ORDER BY id", "1|10", "2|20", "3|30", "4|40")
	})
}

func TestNullUniqueKeys(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE n (id INTEGER, k INTEGER)", "CREATE UNIQUE INDEX n_k ON n (k)")
		got := f.exec("INSERT INTO n VALUES (?, ?)"+accept, ids(7, 10), []any{nil, nil, 5, 5})
		if f.nullKeysClash {
			got.writes(2).skips(2, 4)
			f.wantRows("SELECT id FROM n ORDER BY id", "7", "9")
		} else {
			got.writes(3).skips(4)
			f.wantRows("SELECT id FROM n ORDER BY id", "7", "8", "9")
		}
	})
}

func TestModifyKeepsTheLastRowAcrossBlocks(t *testing.T) {
	onEveryDatabase(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT)
		f.exec(modifyT, []item{{1, "a"}, {1, "b"}}).writes(2)
		f.wantT("1|b")

		f.setup("DELETE FROM t")
		n := f.scaled(300_000)
		f.exec(modifyT, slices.Concat([]item{{1, "a"}}, items(2, n+1, "other"), []item{{1, "b"}})).writes(n + 2).inBulk()
		f.wantRows("SELECT v FROM t WHERE id = 1", "b")
		f.wantCount("t", n+1)
	})
}

func TestSkippingTwiceInOneTransaction(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		f.setup(tableT)
		half := f.scaled(50_000)
		even := mapped(ids(1, half), func(i int) int { return 2 * i })
		f.exec(insertT, even, "old").writes(half)

		tx := f.begin(t)
		tx.exec(insertT+accept, ids(1, 2*half), "new").writes(half).skips(even...).inBulk()
		tx.exec(insertT+accept, ids(1, 2*half), "newer").writes(0).skips(ids(1, 2*half)...)
		if f.backend != cli_ini.Db2 {
			tx.wantRows("SELECT table_name FROM information_schema.tables"+
				" WHERE table_schema = current_schema() OR table_type = 'LOCAL TEMPORARY'", "t")
		}
		must(t, tx.Commit())
		f.wantRows("SELECT v, COUNT(*), MIN(id) FROM t GROUP BY v ORDER BY v",
			fmt.Sprintf("new|%d|1", half), fmt.Sprintf("old|%d|2", half))
	})
}

func TestOnlyDuplicatesAreForgiven(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT)
		f.exec(insertT+accept, []any{1, 1, nil}, strings.Fields("a b c")).failsAt(3, "id").withState("23502")
		f.wantT()
	})
}

func TestSkippedRowsAreReported(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.setup(tableT, "INSERT INTO t VALUES (2, 'old')")
		keys := []int{1, 2, 3, 3}
		f.exec(insertT+accept, keys, "new").writes(2).skips(2, 4)
		if !slices.Equal(keys, []int{1, 2, 3, 3}) {
			t.Errorf("the argument became %v", keys)
		}
	})
}

func TestDuplicateIsATypedError(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT, "INSERT INTO t VALUES (6, 'old')")
		f.exec(insertT, ids(5, 7), "new").duplicateAt(2)
		f.wantT("6|old")
	})
}
