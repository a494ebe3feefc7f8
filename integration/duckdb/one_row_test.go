package duckdb_test

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// A batch of one row that follows another travels as parameters, and any other as vectors.
func TestDuckDBStoresOneRowAsItDoesSeveral(t *testing.T) {
	t.Parallel()
	f := DuckDB.Open(t)
	f.DB.SetMaxOpenConns(1)
	f.Setup("SET TimeZone = 'Asia/Kathmandu'")
	times := []time.Time{
		time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(1582, 10, 10, 1, 2, 3, 4000, Zones[2]), time.Date(9999, 12, 31, 23, 59, 59, 999999000, time.UTC),
	}
	for sqlType, values := range map[string]any{
		"SMALLINT":       []*int16{new(int16(math.MinInt16)), nil, new(int16(7))},
		"UBIGINT":        []uint64{0, math.MaxInt64},
		"REAL":           []float32{0.1, math.MaxFloat32, math.SmallestNonzeroFloat32, float32(math.NaN()), float32(math.Inf(-1))},
		"DOUBLE":         []float64{0.1, math.Copysign(0, -1), math.NaN()},
		"DECIMAL(38,38)": []string{"-0." + strings.Repeat("9", 38), "0"},
		"BOOLEAN":        []bool{true, false},
		"VARCHAR":        []string{"", "a\x00'é", strings.Repeat("long", 20_000)},
		"BLOB":           [][]byte{{}, nil, []byte(`\x00` + "\x00\xff")},
		"UUID":           [][16]byte{{}, {0: 0x80, 15: 1}},
		"INTEGER[]":      [][]int{{}, {1, 2}},
		"DATE":           times, "TIME": times, "TIMESTAMP": times, "TIMESTAMPTZ": times,
	} {
		f.Setup("CREATE OR REPLACE TABLE one (v "+sqlType+")", "CREATE OR REPLACE TABLE several (v "+sqlType+")")
		f.Exec("INSERT INTO several (v) FROM TABLE ?", values).InBulk()
		all := reflect.ValueOf(values)
		f.Exec("INSERT INTO one (v) FROM TABLE ?", all.Slice(0, 1).Interface())
		f.Exec("DELETE FROM one")
		for i := range all.Len() {
			o := f.Exec("INSERT INTO one (v) FROM TABLE ?", all.Slice(i, i+1).Interface()).Writes(1).InBulk()
			if i == 0 && strings.Contains(o.SQL, "memory_table(") {
				t.Errorf("%s: one row is sent as %s", sqlType, o.SQL)
			}
		}
		stored := func(table string) []string {
			return QueryRows(t, f.DB, "SELECT v::VARCHAR FROM "+table+" ORDER BY rowid")
		}
		WantSameRows(t, sqlType, stored("one"), stored("several"))
	}
}
