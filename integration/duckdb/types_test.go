package duckdb_test

import (
	"database/sql"
	"math"
	"math/big"
	"testing"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

func TestDuckDBColumnTypes(t *testing.T) {
	largest := new(big.Int).Sub(new(big.Int).Lsh(big.NewInt(1), 127), big.NewInt(1))
	moment := time.Date(2024, 2, 29, 12, 30, 45, 987654321, Zones[2])
	onDuckDBRoutes(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TYPE mood AS ENUM ('low', 'it''s')", "CREATE TYPE amount AS DECIMAL(6,2)")
		for _, c := range []struct {
			sqlType   string
			good, bad any
		}{
			{"TINYINT", []int{-128, 127}, []int{1, 128}},
			{"UTINYINT", []int{0, 255}, []int{1, -1}},
			{"USMALLINT", []uint16{0, 65535}, []int{1, 65536}},
			{"UINTEGER", []uint32{0, math.MaxUint32}, []int{1, 1 << 32}},
			{"UBIGINT", []any{uint64(1 << 62), "18446744073709551615"}, []int{1, -1}},
			{"HUGEINT", []*big.Int{largest, new(big.Int).Neg(largest)}, []string{"1", largest.String() + "0"}},
			{"UHUGEINT", []any{7, "340282366920938463463374607431768211455"}, []int{1, -1}},
			{"BIGNUM", []string{"-1", largest.String() + "000"}, []string{"1", "x"}},
			{"DOUBLE", []float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1)}, []string{"1", "x"}},
			{"amount", []any{1.005, "2.675", 3}, []int{1, 10_000}},
			{"mood", []NamedString{"low", "it's"}, []string{"low", "LOW"}},
			{"JSON", []string{`{"a": 1}`, "[]"}, []string{"1", "{"}},
			{"VARCHAR", []any{1, 1.5, true, float32(0.1), 1e21}, nil},
			{"BOOLEAN", []any{0, 2, "true", "f"}, []string{"t", "perhaps"}},
			{"BLOB", []string{"text", `\xFF`}, nil},
			{"DATE", []string{"infinity", "2024-2-9", "2024-02-09 23:00:00"}, []string{"epoch", "soon"}},
			{"TIMESTAMP_S", []time.Time{moment, Epoch}, nil},
			{"TIMESTAMP_MS", []time.Time{moment, Epoch}, nil},
			{"TIMESTAMP_NS", []time.Time{moment, Epoch}, []time.Time{Epoch, Epoch.AddDate(400, 0, 0)}},
			{"TIME", []any{moment, "24:00:00", "12:00:00.1234567"}, nil},
			{"TIMETZ", []any{moment, "12:00:00+05:30"}, []string{"12:00:00", "noon"}},
			{"INTERVAL", []any{"1 day", duckdb.Interval{Months: 1, Micros: 2}}, []string{"1 day", "long"}},
			{"UUID", []string{"{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}", "a0eebc999c0b4ef8bb6d6bb9bd380a11"}, nil},
			{"BIT", []string{"0101", "1"}, []string{"1", "2"}},
			{"INTEGER[]", [][]int32{{1, 2}, {}}, [][]int{{1}, {1 << 40}}},
			{"BIGINT[]", [][]any{{int64(1), nil}, {nil}}, [][]any{{1}, {"x"}}},
			{"DOUBLE[]", [][]float64{{0.1, 1e300, 5e-324}, {math.NaN(), math.Inf(-1)}}, nil},
			{"FLOAT[]", [][]float32{{0.1, 3e38}, {1e-40}}, nil},
			{"BOOLEAN[]", [][]bool{{true, false}, {}}, nil},
			{"TIMESTAMP[]", [][]time.Time{{moment}, {Epoch, moment}}, nil},
			{"INTEGER[2]", [][]int32{{1, 2}, {3, 4}}, [][]int32{{1, 2}, {3}}},
			{"VARCHAR[]", [][]string{{"a,b", "'", "NULL", "[", ""}, {" x ", `\`, `\'`, `"`, `a\\b`, "null", "\n", "żó😀", "\x00"}}, nil},
			{"INTEGER[][]", [][][]int32{{{1}, {2, 3}}, {{}}}, nil},
			{"STRUCT(a INTEGER, b VARCHAR)", []map[string]any{{"a": int32(1), "b": "x"}, {"a": int32(2), "b": "'"}}, nil},
			{"MAP(VARCHAR, INTEGER)", []string{"{a=1}", "{}"}, []string{"{}", "{"}},
		} {
			t.Run(c.sqlType, func(t *testing.T) {
				depth.Sample(t, 2)
				tw := f.In(t).Twins("CREATE TABLE @ (id INTEGER, x " + c.sqlType + ")")
				tw.CompareValid("INSERT INTO @ VALUES (?, ?)", IDs(1, len(Transposed([]any{c.good}))), c.good)
				if c.bad != nil {
					tw.Array("INSERT INTO @ VALUES (?, ?)", IDs(1, 2), c.bad).FailsAt(2, "")
				}
			})
		}
	})
}

func TestDuckDBListsOfAnyGoType(t *testing.T) {
	onDuckDBRoutes(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE l (id INTEGER PRIMARY KEY, n INTEGER[], s VARCHAR[])")
		f.Exec("INSERT INTO l VALUES (?, ?, ?)", IDs(1, 3), [][]int{{1, 2}, {}, nil}, [][]*string{{nil, new("NULL")}, {}, nil}).Writes(3)
		f.Exec("MODIFY l FROM TABLE ?", []struct {
			ID int
			N  []NamedInt
		}{{4, []NamedInt{7}}}).Writes(1)
		f.WantRows("SELECT id, n::VARCHAR, len(s), list_count(s) FROM l ORDER BY id",
			"1|[1, 2]|2|1", "2|[]|0|0", "3|NULL|NULL|NULL", "4|[7]|NULL|NULL")
	})
}

func TestDuckDBMarkersOfOpenType(t *testing.T) {
	onDuckDBRoutes(t, func(t *testing.T, f *Fixture) {
		tw := f.Twins("CREATE TABLE @ (id INTEGER PRIMARY KEY, n INTEGER, x DECIMAL(20,2), v VARCHAR, tags VARCHAR[])",
			"INSERT INTO @ VALUES (1, 10, 123456789012345678.25, 'a', []), (2, 20, 0.25, 'b', NULL)")
		for _, c := range []struct {
			set    string
			values any
		}{
			{"n = n + ?", []float64{0.5, 1.5}},
			{"n = n * ?", []any{2, 1.25}},
			{"n = n // ?", []any{3, 2.5}},
			{"x = x + ?", []int{1, 2}},
			{"x = x + ?", []any{1, 0.5}},
			{"v = v || ?", []string{"x", "y"}},
			{"v = v || ?", []any{1, 1.5}},
			{"v = typeof(?)", []int16{1, 2}},
			{"v = typeof(?)", []float32{1, 2}},
			{"v = ? + 0", []float32{0.1, 2}},
			{"n = coalesce(?, n)", []*int{nil, new(5)}},
		} {
			tw.CompareValid("UPDATE @ SET "+c.set+" WHERE id = ?", c.values, IDs(1, 2))
		}
		tw.SameAsInner("UPDATE @ SET tags = ? WHERE id = ? + 1 OR id < 0", []string{"p", "q"}, 0)
		tw.SameAsInner("DELETE FROM @ WHERE list_contains(?, v)", []string{"p", "q"})
		tw.SameAsInner("UPDATE @ SET n = len(?) WHERE id IN ?", []string{"p", "q", "r"}, []int64{1, 2})
		tw.SameAsInner("UPDATE @ SET tags = $tags WHERE id = $id", sql.Named("id", 2), sql.Named("tags", []string{"r", "s"}))

		f.Setup("CREATE TABLE c (id INTEGER PRIMARY KEY, n INTEGER)", "INSERT INTO c VALUES (1, 0), (2, 0)")
		tx := f.Begin(t)
		tx.Exec("UPDATE c SET n = n + ? WHERE id = ?", IDs(1, 3), []int{1, 2, 1}).Writes(3)
		Must(t, tx.Commit())
		f.WantRows("SELECT n FROM c ORDER BY id", "4", "2")
	})
}

func TestDuckDBSessionTimeZone(t *testing.T) {
	onDuckDBRoutes(t, func(_ *testing.T, f *Fixture) {
		f.Setup("SET GLOBAL TimeZone = 'America/St_Johns'")
		moments := []any{Epoch, Epoch.In(Zones[1]), Epoch.Add(time.Hour).In(Zones[2]), "1969-12-25 00:00:00", "1969-12-25 00:00:00+02"}
		for _, sqlType := range []string{"TIMESTAMPTZ", "TIMESTAMP", "DATE"} {
			tw := f.Twins("CREATE TABLE @ (place INTEGER, k " + sqlType + " UNIQUE)")
			tw.CompareValid("INSERT INTO @ VALUES (?, ?)"+Accept, IDs(1, 3), moments[:3])
			tw.CompareValid("INSERT INTO @ VALUES (?, ?)"+Accept, IDs(1, 5), moments)
			tw.CompareValid("DELETE FROM @ WHERE k = ?", moments[1:3])
		}
	})
}

func TestDuckDBLargestUnsignedInteger(t *testing.T) {
	onDuckDBRoutes(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE n (u UBIGINT PRIMARY KEY, h HUGEINT)")
		values := []uint64{math.MaxUint64, 1 << 63, math.MaxUint64}
		f.Exec("INSERT INTO n VALUES (?, ?)"+Accept, values, values).Writes(2).Skips(3)
		f.WantRows("SELECT u FROM n WHERE u = h ORDER BY u", "9223372036854775808", "18446744073709551615")
	})
}

func TestDuckDBComparesUnsignedIntegersWithDecimals(t *testing.T) {
	onDuckDBRoutes(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE n (u UBIGINT)", "INSERT INTO n VALUES (1), (2), (3)")
		keys := []*big.Rat{big.NewRat(3, 2), big.NewRat(3, 1)}
		f.Exec("DELETE FROM n WHERE u IN (SELECT value FROM TABLE(?) AS k)", keys).Affects(1)
		f.WantRows("SELECT u FROM n ORDER BY u", "1", "2")
	})
}
