package contract_test

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// The tests in this file repeat faults that were reported against other bulk writers.

func TestNullInAnArray(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT, "CREATE TABLE n (id INTEGER, a INTEGER, b INTEGER)")
		f.Exec(InsertT, IDs(1, 3), []*string{nil, new(""), new("x")}).Writes(3)
		f.WantT("1|NULL", "2|", "3|x")

		f.Exec("INSERT INTO n VALUES (?, ?, ?)", IDs(1, 2), []any{nil, 3}, []*int{new(4), nil}).Writes(2)
		f.WantRows("SELECT * FROM n ORDER BY id", "1|NULL|4", "2|3|NULL")
	})
}

func TestDecimalsKeepEveryDigit(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE wide (x DECIMAL(31,2))", "CREATE TABLE mixed (x DECIMAL(9,2))")
		f.Exec("INSERT INTO wide VALUES (?)", []string{"0.05", "12345678901234567890123456789.01"}).Writes(2)
		f.WantCount("wide WHERE x = 0.05", 1)
		f.WantCount("wide WHERE x - 12345678901234567890123456789.00 = 0.01", 1)

		f.Exec("INSERT INTO mixed VALUES (?)", []any{7, 1.5, "2.25"}).Writes(3)
		f.WantRows("SELECT CAST(x AS VARCHAR(20)) FROM mixed ORDER BY mixed.x", "1.50", "2.25", "7.00")
	})
}

func TestNullEmptyAndLargeBlobs(t *testing.T) {
	large := make([]byte, 100_000)
	for i := range large {
		large[i] = byte(i * 7)
	}
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE b (id INTEGER, x " + f.Types.Blob + ")")
		f.Exec("INSERT INTO b VALUES (?, ?)", IDs(1, 3), [][]byte{nil, {}, large}).Writes(3)
		f.WantRows("SELECT id, OCTET_LENGTH(x) FROM b ORDER BY id", "1|NULL", "2|0", "3|100000")
		var stored []byte
		Must(t, f.Plain.QueryRow("SELECT x FROM b WHERE id = 3").Scan(&stored))
		if !bytes.Equal(stored, large) {
			t.Error("the large value came back changed")
		}
	})
}

func TestBadValueNamesItsCause(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE d (x DECIMAL(4,2))")
		f.Exec("INSERT INTO d VALUES (?)", []float64{1.5, 123.4, 2.5}).FailsAt(2, "x").WithState("22003").Fails("range")
		f.WantCount("d", 0)
	})
}

func TestAMillionRows(t *testing.T) {
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT)
		n := f.Scaled(1_000_000)
		f.Exec(InsertT, IDs(1, n), "v").Writes(n).InBulk()
		f.WantRows("SELECT COUNT(v), MIN(id), MAX(id) FROM t", fmt.Sprintf("%d|1|%d", n, n))
	})
}

func TestArrayUpdateWithARepeatedKey(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'old')")
		f.Exec("UPDATE t SET v=? WHERE id=?", []string{"a", "b", "c"}, []int{1, 9, 1}).Writes(2)
		f.WantT("1|c")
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

// rowOf is a row of TableT whose v has any type.
type rowOf[V any] struct {
	ID int
	V  V
}

func TestNullTypesAndValuersInStructs(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT)
		f.Exec(InsertTableT, []rowOf[sql.NullString]{{ID: 1}, {2, sql.NullString{String: "x", Valid: true}}}).Writes(2)
		f.Exec(InsertTableT, []rowOf[optionalText]{{ID: 3}, {4, optionalText{"x"}}}).Writes(2)
		f.WantT("1|NULL", "2|x", "3|NULL", "4|x")
	})
}

func TestLargeInsertRollsBack(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		n := f.Scaled(300_000)
		tx := f.Begin(t)
		tx.Exec(InsertT, IDs(1, n), "v").Writes(n).InBulk()
		tx.WantRows("SELECT COUNT(*) FROM t", Spell(n))
		Must(t, tx.Rollback())
		f.WantT()
	})
}

func TestBatchRepeatsAKey(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'old')")
		f.Exec(InsertT+Accept, []int{1, 1, 2, 2}, []string{"a", "b", "c", "d"}).Writes(1).Skips(1, 2, 4)
		f.WantT("1|old", "2|c")
	})
}

const tableU = "CREATE TABLE u (id INTEGER NOT NULL PRIMARY KEY, k INTEGER NOT NULL UNIQUE)"

func TestTwoUniqueKeys(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(tableU, "INSERT INTO u VALUES (1, 10)")
		f.Exec("INSERT INTO u VALUES (?, ?)"+Accept, []int{1, 2, 3, 3, 4}, []int{20, 20, 30, 40, 40}).Writes(3).Skips(1, 4)
		f.WantRows("SELECT * FROM u ORDER BY id", "1|10", "2|20", "3|30", "4|40")
	})
}

func TestNullUniqueKeys(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE n (id INTEGER, k INTEGER)", "CREATE UNIQUE INDEX n_k ON n (k)")
		got := f.Exec("INSERT INTO n VALUES (?, ?)"+Accept, IDs(7, 10), []any{nil, nil, 5, 5})
		if f.NullKeysClash {
			got.Writes(2).Skips(2, 4)
			f.WantRows("SELECT id FROM n ORDER BY id", "7", "9")
		} else {
			got.Writes(3).Skips(4)
			f.WantRows("SELECT id FROM n ORDER BY id", "7", "8", "9")
		}
	})
}

func TestModifyKeepsTheLastRowAcrossBlocks(t *testing.T) {
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT)
		f.Exec(ModifyT, []Item{{ID: 1, V: "a"}, {ID: 1, V: "b"}}).Writes(2)
		f.WantT("1|b")

		f.Setup("DELETE FROM t")
		n := f.Scaled(300_000)
		f.Exec(ModifyT, slices.Concat([]Item{{ID: 1, V: "a"}}, Items(2, n+1, "other"), []Item{{ID: 1, V: "b"}})).Writes(n + 2).InBulk()
		f.WantRows("SELECT v FROM t WHERE id = 1", "b")
		f.WantCount("t", n+1)
	})
}

func TestSkippingTwiceInOneTransaction(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		half := f.Scaled(50_000)
		even := Mapped(IDs(1, half), func(i int) int { return 2 * i })
		f.Exec(InsertT, even, "old").Writes(half)

		tx := f.Begin(t)
		tx.Exec(InsertT+Accept, IDs(1, 2*half), "new").Writes(half).Skips(even...).InBulk()
		tx.Exec(InsertT+Accept, IDs(1, 2*half), "newer").Writes(0).Skips(IDs(1, 2*half)...)
		if f.Backend != cli_ini.Db2 {
			tx.WantRows("SELECT table_name FROM information_schema.tables"+
				" WHERE table_schema = current_schema() OR table_type = 'LOCAL TEMPORARY'", "t")
		}
		Must(t, tx.Commit())
		f.WantRows("SELECT v, COUNT(*), MIN(id) FROM t GROUP BY v ORDER BY v",
			fmt.Sprintf("new|%d|1", half), fmt.Sprintf("old|%d|2", half))
	})
}

func TestOnlyDuplicatesAreForgiven(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT)
		f.Exec(InsertT+Accept, []any{1, 1, nil}, strings.Fields("a b c")).FailsAt(3, "id").WithState("23502")
		f.WantT()
	})
}

func TestSkippedRowsAreReported(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (2, 'old')")
		keys := []int{1, 2, 3, 3}
		f.Exec(InsertT+Accept, keys, "new").Writes(2).Skips(2, 4)
		if !slices.Equal(keys, []int{1, 2, 3, 3}) {
			t.Errorf("the argument became %v", keys)
		}
	})
}

func TestDuplicateIsATypedError(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (6, 'old')")
		f.Exec(InsertT, IDs(5, 7), "new").DuplicateAt(2)
		f.WantT("6|old")
	})
}
