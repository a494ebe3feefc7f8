package integration

import (
	"database/sql"
	"math"
	"math/big"
	"testing"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

func TestDuckDBColumnTypes(t *testing.T) {
	largest := new(big.Int).Sub(new(big.Int).Lsh(big.NewInt(1), 127), big.NewInt(1))
	moment := time.Date(2024, 2, 29, 12, 30, 45, 987654321, zones[2])
	onDuckDBRoutes(t, func(t *testing.T, f *fixture) {
		f.setup("CREATE TYPE mood AS ENUM ('low', 'it''s')", "CREATE TYPE amount AS DECIMAL(6,2)")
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
			{"mood", []namedString{"low", "it's"}, []string{"low", "LOW"}},
			{"JSON", []string{`{"a": 1}`, "[]"}, []string{"1", "{"}},
			{"VARCHAR", []any{1, 1.5, true, float32(0.1), 1e21}, nil},
			{"BOOLEAN", []any{0, 2, "true", "f"}, []string{"t", "perhaps"}},
			{"BLOB", []string{"text", `\xFF`}, nil},
			{"DATE", []string{"infinity", "2024-2-9", "2024-02-09 23:00:00"}, []string{"epoch", "soon"}},
			{"TIMESTAMP_S", []time.Time{moment, epoch}, nil},
			{"TIMESTAMP_MS", []time.Time{moment, epoch}, nil},
			{"TIMESTAMP_NS", []time.Time{moment, epoch}, []time.Time{epoch, epoch.AddDate(400, 0, 0)}},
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
			{"TIMESTAMP[]", [][]time.Time{{moment}, {epoch, moment}}, nil},
			{"INTEGER[2]", [][]int32{{1, 2}, {3, 4}}, [][]int32{{1, 2}, {3}}},
			{"VARCHAR[]", [][]string{{"a,b", "'", "NULL", "[", ""}, {" x ", `\`, `\'`, `"`, `a\\b`, "null", "\n", "żó😀", "\x00"}}, nil},
			{"INTEGER[][]", [][][]int32{{{1}, {2, 3}}, {{}}}, nil},
			{"STRUCT(a INTEGER, b VARCHAR)", []map[string]any{{"a": int32(1), "b": "x"}, {"a": int32(2), "b": "'"}}, nil},
			{"MAP(VARCHAR, INTEGER)", []string{"{a=1}", "{}"}, []string{"{}", "{"}},
		} {
			t.Run(c.sqlType, func(t *testing.T) {
				tw := f.in(t).twins("CREATE TABLE @ (id INTEGER, x " + c.sqlType + ")")
				tw.compareValid("INSERT INTO @ VALUES (?, ?)", ids(1, len(transposed([]any{c.good}))), c.good)
				if c.bad != nil {
					tw.array("INSERT INTO @ VALUES (?, ?)", ids(1, 2), c.bad).failsAt(2, "")
				}
			})
		}
	})
}

func TestDuckDBListsOfAnyGoType(t *testing.T) {
	onDuckDBRoutes(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE l (id INTEGER PRIMARY KEY, n INTEGER[], s VARCHAR[])")
		f.exec("INSERT INTO l VALUES (?, ?, ?)", ids(1, 3), [][]int{{1, 2}, {}, nil}, [][]*string{{nil, new("NULL")}, {}, nil}).writes(3)
		f.exec("MODIFY l FROM TABLE ?", []struct {
			ID int
			N  []namedInt
		}{{4, []namedInt{7}}}).writes(1)
		f.wantRows("SELECT id, n::VARCHAR, len(s), list_count(s) FROM l ORDER BY id",
			"1|[1, 2]|2|1", "2|[]|0|0", "3|NULL|NULL|NULL", "4|[7]|NULL|NULL")
	})
}

func TestDuckDBMarkersOfOpenType(t *testing.T) {
	onDuckDBRoutes(t, func(t *testing.T, f *fixture) {
		tw := f.twins("CREATE TABLE @ (id INTEGER PRIMARY KEY, n INTEGER, x DECIMAL(20,2), v VARCHAR, tags VARCHAR[])",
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
			tw.compareValid("UPDATE @ SET "+c.set+" WHERE id = ?", c.values, ids(1, 2))
		}
		tw.sameAsInner("UPDATE @ SET tags = ? WHERE id = ? + 1 OR id < 0", []string{"p", "q"}, 0)
		tw.sameAsInner("DELETE FROM @ WHERE list_contains(?, v)", []string{"p", "q"})
		tw.sameAsInner("UPDATE @ SET n = len(?) WHERE id IN ?", []string{"p", "q", "r"}, []int64{1, 2})
		tw.sameAsInner("UPDATE @ SET tags = $tags WHERE id = $id", sql.Named("id", 2), sql.Named("tags", []string{"r", "s"}))

		f.setup("CREATE TABLE c (id INTEGER PRIMARY KEY, n INTEGER)", "INSERT INTO c VALUES (1, 0), (2, 0)")
		tx := f.begin(t)
		tx.exec("UPDATE c SET n = n + ? WHERE id = ?", ids(1, 3), []int{1, 2, 1}).writes(3)
		must(t, tx.Commit())
		f.wantRows("SELECT n FROM c ORDER BY id", "4", "2")
	})
}

func TestDuckDBSessionTimeZone(t *testing.T) {
	onDuckDBRoutes(t, func(_ *testing.T, f *fixture) {
		f.setup("SET GLOBAL TimeZone = 'America/St_Johns'")
		moments := []any{epoch, epoch.In(zones[1]), epoch.Add(time.Hour).In(zones[2]), "1969-12-25 00:00:00", "1969-12-25 00:00:00+02"}
		for _, sqlType := range []string{"TIMESTAMPTZ", "TIMESTAMP", "DATE"} {
			tw := f.twins("CREATE TABLE @ (place INTEGER, k " + sqlType + " UNIQUE)")
			tw.compareValid("INSERT INTO @ VALUES (?, ?)"+accept, ids(1, 3), moments[:3])
			tw.compareValid("INSERT INTO @ VALUES (?, ?)"+accept, ids(1, 5), moments)
			tw.compareValid("DELETE FROM @ WHERE k = ?", moments[1:3])
		}
	})
}

func TestDuckDBLargestUnsignedInteger(t *testing.T) {
	onDuckDBRoutes(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE n (u UBIGINT PRIMARY KEY, h HUGEINT)")
		values := []uint64{math.MaxUint64, 1 << 63, math.MaxUint64}
		f.exec("INSERT INTO n VALUES (?, ?)"+accept, values, values).writes(2).skips(3)
		f.wantRows("SELECT u FROM n WHERE u = h ORDER BY u", "9223372036854775808", "18446744073709551615")
	})
}
