package contract_test

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

type (
	namedUint  uint32
	namedFloat float64
	namedBool  bool
	namedBytes []byte
	namedTime  time.Time
	namedSlice []int
)

// byPointer is a driver.Valuer only through its pointer.
type byPointer struct{ n int64 }

func (p *byPointer) Value() (driver.Value, error) {
	if p == nil {
		return nil, nil
	}
	return p.n, nil
}

// words is a slice that is one value.
type words []string

func (w words) Value() (driver.Value, error) { return strings.Join(w, " "), nil }

var errValuer = errors.New("the valuer refuses")

type refusing bool

func (r refusing) Value() (driver.Value, error) {
	if r {
		return nil, errValuer
	}
	return "fine", nil
}

// goValues is a slice of one Go type, and the plainest values that mean the same.
type goValues struct {
	sqlType string
	slice   any
	plain   []any
}

func everyGoType(blob string) []goValues {
	moment := time.Date(2024, 2, 29, 12, 30, 45, 123456000, time.UTC)
	const double = "DOUBLE PRECISION"
	return []goValues{
		{"BIGINT", []int{math.MinInt64, math.MaxInt64}, []any{math.MinInt64, math.MaxInt64}},
		{"BIGINT", []int8{-128, 127}, []any{-128, 127}},
		{"BIGINT", []int16{-32768, 32767}, []any{-32768, 32767}},
		{"BIGINT", []int32{math.MinInt32, math.MaxInt32}, []any{math.MinInt32, math.MaxInt32}},
		{"BIGINT", []int64{math.MinInt64, math.MaxInt64}, []any{math.MinInt64, math.MaxInt64}},
		{"BIGINT", []uint{0, math.MaxInt64}, []any{0, math.MaxInt64}},
		{"BIGINT", []*uint8{nil, new(uint8(255))}, []any{nil, 255}},
		{"BIGINT", []uint16{0, 65535}, []any{0, 65535}},
		{"BIGINT", []uint32{0, math.MaxUint32}, []any{0, math.MaxUint32}},
		{"BIGINT", []uint64{0, math.MaxInt64}, []any{0, math.MaxInt64}},
		{"BIGINT", []NamedInt{-1, 2}, []any{-1, 2}},
		{"BIGINT", []namedUint{1, math.MaxUint32}, []any{1, math.MaxUint32}},
		{"BIGINT", namedSlice{1, 2}, []any{1, 2}},
		{"BIGINT", []time.Duration{1, time.Second}, []any{1, 1_000_000_000}},
		{"BIGINT", []*int32{nil, new(int32(-2))}, []any{nil, -2}},
		{"BIGINT", []**int{new((*int)(nil)), new(new(2))}, []any{nil, 2}},
		{"BIGINT", []sql.NullByte{{Byte: 9}, {Byte: 200, Valid: true}}, []any{nil, 200}},
		{"BIGINT", []sql.NullInt16{{Int16: 9}, {Int16: -2, Valid: true}}, []any{nil, -2}},
		{"BIGINT", []sql.NullInt32{{Int32: 9}, {Int32: -2, Valid: true}}, []any{nil, -2}},
		{"BIGINT", []sql.NullInt64{{Int64: 9}, {Int64: -2, Valid: true}}, []any{nil, -2}},
		{"BIGINT", []*sql.NullInt64{nil, {Int64: -2, Valid: true}}, []any{nil, -2}},
		{"BIGINT", []sql.Null[NamedInt]{{V: 9}, {V: -2, Valid: true}}, []any{nil, -2}},
		{"BIGINT", []sql.Null[Cents]{{V: 9}, {V: 2, Valid: true}}, []any{nil, 200}},
		{"BIGINT", []Cents{1, 2}, []any{100, 200}},
		{"BIGINT", []*Cents{nil, new(Cents(2))}, []any{nil, 200}},
		{"BIGINT", []*byPointer{nil, {2}}, []any{nil, 2}},
		{"BIGINT", []driver.Valuer{nil, Cents(2)}, []any{nil, 200}},
		{"BIGINT", []any{(*int)(nil), new(NamedInt(2))}, []any{nil, 2}},
		{"BIGINT", []float64{-3, 1e15}, []any{-3, 1_000_000_000_000_000}},
		{"BIGINT", []string{"-9223372036854775808", "9007199254740993"}, []any{math.MinInt64, 9007199254740993}},
		{double, []float32{-1.5, 0.25}, []any{-1.5, 0.25}},
		{double, []float64{0.1, 1e300}, []any{0.1, 1e300}},
		{double, []namedFloat{0.1, -2}, []any{0.1, -2.0}},
		{double, []int{-1, 1 << 40}, []any{-1.0, float64(1 << 40)}},
		{double, []*float64{nil, new(0.1)}, []any{nil, 0.1}},
		{double, []sql.NullFloat64{{Float64: 9}, {Float64: 0.1, Valid: true}}, []any{nil, 0.1}},
		{"DECIMAL(22,2)", []uint64{1, math.MaxUint64}, []any{"1", "18446744073709551615"}},
		{"DECIMAL(22,2)", []float32{0.25, -1.5}, []any{"0.25", "-1.5"}},
		{"BOOLEAN", []bool{true, false}, []any{true, false}},
		{"BOOLEAN", []namedBool{true, false}, []any{true, false}},
		{"BOOLEAN", []*bool{nil, new(false)}, []any{nil, false}},
		{"BOOLEAN", []sql.NullBool{{Bool: true}, {Valid: true}}, []any{nil, false}},
		{"VARCHAR(30)", []string{"", "żó😀"}, []any{"", "żó😀"}},
		{"VARCHAR(30)", []NamedString{"a", "longer than twelve"}, []any{"a", "longer than twelve"}},
		{"VARCHAR(30)", []sql.NullString{{String: "no"}, {Valid: true}}, []any{nil, ""}},
		{"VARCHAR(30)", []sql.Null[string]{{V: "no"}, {V: "x", Valid: true}}, []any{nil, "x"}},
		{"VARCHAR(30)", []words{{"a", "b"}, {"c"}}, []any{"a b", "c"}},
		{blob, [][]byte{nil, {0, 255}}, []any{nil, []byte{0, 255}}},
		{blob, []namedBytes{nil, {0, 255}}, []any{nil, []byte{0, 255}}},
		{blob, []*[]byte{nil, {0, 255}}, []any{nil, []byte{0, 255}}},
		{blob, []sql.Null[[]byte]{{V: []byte{1}}, {V: []byte{0, 255}, Valid: true}}, []any{nil, []byte{0, 255}}},
		{"TIMESTAMP", []time.Time{moment, {}}, []any{moment, time.Time{}}},
		{"TIMESTAMP", []namedTime{namedTime(moment), namedTime(moment)}, []any{moment, moment}},
		{"TIMESTAMP", []*time.Time{nil, &moment}, []any{nil, moment}},
		{"TIMESTAMP", []sql.NullTime{{Time: moment}, {Time: moment, Valid: true}}, []any{nil, moment}},
		{"TIMESTAMP", []sql.Null[time.Time]{{V: moment}, {V: moment, Valid: true}}, []any{nil, moment}},
	}
}

func TestEveryGoType(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		tables := map[string]*Twins{}
		for _, c := range everyGoType(f.Types.Blob) {
			t.Run(fmt.Sprintf("%T into %s", c.slice, c.sqlType), func(t *testing.T) {
				depth.Sample(t, 3)
				if tables[c.sqlType] == nil {
					tables[c.sqlType] = f.In(t).Twins("CREATE TABLE @ (id INTEGER, x " + c.sqlType + ")")
				}
				tw := tables[c.sqlType]
				tw.Fixture = f.In(t)
				defer tw.Both("DELETE FROM @")

				const insert = "INSERT INTO @ VALUES (?, ?)"
				tw.Array(insert, IDs(1, 2), c.slice).Writes(2)
				tw.Array("INSERT INTO @ FROM TABLE ?", StructsOf([]string{"id", "x"}, []any{IDs(3, 4), c.slice}).Interface()).Writes(2)
				tw.Array(insert, IDs(5, 6), reflect.ValueOf(c.slice).Index(1).Interface()).Writes(2)
				first, second := c.plain[0], c.plain[1]
				rows := Transposed([]any{IDs(1, 6), []any{first, second, first, second, second, second}})
				Must(t, Judge(tw.Single(insert), rows, insert).Cause)
				WantSameRows(t, "the table", tw.Contents(tw.Actual), tw.Contents(tw.Model))
			})
		}
	})
}

func TestValuerErrorNamesTheRow(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT)
		f.Exec(InsertT, IDs(1, 3), []refusing{false, true, false}).FailsAt(2, "v").FailsWith(errValuer)
		f.Exec(InsertTableT, []rowOf[refusing]{{1, false}, {2, true}}).FailsAt(2, "v").FailsWith(errValuer)
		f.WantT()
	})
}

func TestEveryColumnType(t *testing.T) {
	west := time.FixedZone("west", -(9*3600 + 1800))
	times := []any{
		time.Date(2024, 2, 29, 23, 59, 59, 999999000, west), time.Date(1969, 12, 31, 23, 59, 59, 1000, time.UTC),
		time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		time.Date(1582, 10, 10, 1, 2, 3, 0, time.UTC), time.Date(1960, 1, 1, 0, 0, 0, 123456789, time.UTC),
	}
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		digits := f.Types.DecimalDigits
		nines := strings.Repeat("9", digits)
		for _, c := range []struct {
			sqlType string
			values  []any
		}{
			{"SMALLINT", []any{-32768, 32767, 0, -1}},
			{"INTEGER", []any{math.MinInt32, math.MaxInt32, 0, -1}},
			{"BIGINT", []any{math.MinInt64, math.MaxInt64, 0, -1}},
			{"REAL", []any{0.1, -1.5, 3e38, 1e-37, 16777217.0}},
			{"DOUBLE PRECISION", []any{0.1, 1e308, -1e-307, 1.0 / 3}},
			{"DECIMAL(4,1)", []any{"999.9", "-999.9", 0.5, 7}},
			{"DECIMAL(9,9)", []any{"0.999999999", "-0.000000001", 0}},
			{"DECIMAL(18,3)", []any{"999999999999999.999", "-999999999999999.999", 0.125}},
			{"DECIMAL(19,0)", []any{"9999999999999999999", math.MinInt64}},
			{fmt.Sprintf("DECIMAL(%d,0)", digits), []any{nines, "-" + nines, -1}},
			{fmt.Sprintf("DECIMAL(%d,10)", digits), []any{nines[10:] + "." + nines[:10], "-0.0000000001"}},
			{"BOOLEAN", []any{true, false}},
			{"CHAR(5)", []any{"", "a", "abcde", " a "}},
			{"VARCHAR(40)", []any{"", " ", "twelve bytes", "thirteen byte", "żó😀", `'"\,{}`, "NULL", `\N`, "a\tb\r\nc"}},
			{f.Types.LongText, []any{"", strings.Repeat("ż", 200_000)}},
			{f.Types.Blob, []any{[]byte{0}, []byte(`\x00`), []byte("\xff\xfe thirteen byte")}},
			{"DATE", append([]any{"2024-02-29", "0001-01-01", "9999-12-31"}, times...)},
			{"TIME", []any{"00:00:00", "23:59:59", time.Date(2024, 2, 29, 1, 2, 3, 0, time.UTC)}},
			{"TIMESTAMP", append([]any{"2024-02-29 12:30:45.123456", "1969-12-31 23:59:59"}, times...)},
			{f.Types.TimestampTZ, append([]any{"2024-02-29 12:30:45.123456+05:30", "2024-02-29T12:30:45Z", "2024-07-01 12:00:00"}, times...)},
			{f.Types.UUID, []any{"00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff", "80eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}},
			{f.Types.JSON, []any{`{"a": [1, null]}`, `"text"`, "null", "1.50"}},
		} {
			if c.sqlType == "" {
				continue
			}
			t.Run(c.sqlType, func(t *testing.T) {
				depth.Sample(t, 2)
				tw := f.In(t).Twins("CREATE TABLE @ (id INTEGER, x " + c.sqlType + ")")
				values := append([]any{nil}, c.values...)
				tw.CompareValid("INSERT INTO @ VALUES (?, ?)", IDs(1, len(values)), values)
			})
		}
	})
}

func TestValuesAreRefusedNotBent(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		for _, c := range []struct {
			sqlType string
			good    any
			bad     []any
		}{
			{"SMALLINT", 1, []any{32768, -32769, uint16(65535), 1 << 32, "32768"}},
			{"INTEGER", 1, []any{1 << 31, uint32(1 << 31), 1.5, math.NaN(), math.Inf(1), 1e10, "", "1x", struct{}{}, make(chan int)}},
			{"BIGINT", 1, []any{uint64(1 << 63), float64(1 << 63), "9223372036854775808"}},
			{"REAL", 1.0, []any{1e39, -1e300, "one"}},
			{"DECIMAL(4,2)", 1, []any{100, -100.0, "100.00", 1e30, uint64(math.MaxUint64), "1.2.3", "", math.Inf(1)}},
			{"BOOLEAN", true, []any{"perhaps"}},
			{"VARCHAR(10)", "a", []any{"bad \xff"}},
			{"DATE", "2024-01-01", []any{"2023-02-29", "2024-13-01", "soon", ""}},
			{"TIME", "12:00:00", []any{"25:00:00", "12:61:00"}},
			{"TIMESTAMP", "2024-01-01 00:00:00", []any{"2023-02-29 00:00:00", time.Date(600_000, 1, 1, 0, 0, 0, 0, time.UTC)}},
			{f.Types.UUID, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", []any{"a0eebc99", "g0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}},
			{f.Types.JSON, "{}", []any{"{", ""}},
		} {
			if c.sqlType == "" {
				continue
			}
			table := f.Twins("CREATE TABLE @ (id INTEGER NOT NULL PRIMARY KEY, x " + c.sqlType + ")").Actual
			for i, bad := range c.bad {
				t.Run(fmt.Sprintf("%s %d %T", c.sqlType, i, bad), func(t *testing.T) {
					depth.Sample(t, 2)
					f := f.In(t)
					f.Setup("DELETE FROM " + table)
					values := []any{c.good, c.good, bad, c.good}
					f.Exec("INSERT INTO "+table+" VALUES (?, ?)", IDs(1, 4), values).FailsAt(3, "")
					f.Exec("INSERT INTO "+table+" VALUES (?, ?)"+Accept, []int{1, 2, 1, 3}, values).FailsAt(3, "")
					f.WantCount(table, 0)
				})
			}
		}
	})
}

func TestOverlongText(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		for _, sqlType := range []string{"VARCHAR(3)", "CHAR(3)"} {
			tw := f.Twins("CREATE TABLE @ (x " + sqlType + ")")
			const insert = "INSERT INTO @ VALUES (?)"
			tw.CompareColumns(insert, []string{"abc", "ab     "})
			if f.EnforcesLength {
				tw.Array(insert, []string{"abc", "abcd"}).FailsAt(2, "x").WithState("22001")
				tw.WantCount(tw.Actual, 2)
			} else {
				tw.CompareColumns(insert, []string{"abc", "abcd"})
			}
		}
	})
}

func TestErrorsCountRowsAcrossBlocks(t *testing.T) {
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE q (id INTEGER NOT NULL PRIMARY KEY, qty SMALLINT NOT NULL CHECK (qty >= 0))")
		n := f.Scaled(40_000)
		for _, c := range []struct {
			value  *int
			column string
		}{{nil, "qty"}, {new(40_000), "qty"}, {new(-1), ""}} {
			quantities := slices.Repeat([]*int{new(1)}, n)
			quantities[n/2], quantities[n-1] = c.value, c.value
			keys := IDs(1, n)
			f.Exec("INSERT INTO q VALUES (?, ?)", keys, quantities).FailsAt(n/2+1, c.column)
			keys[1] = keys[0]
			f.Exec("INSERT INTO q VALUES (?, ?)"+Accept, keys, quantities).FailsAt(n/2+1, c.column)
			f.WantCount("q", 0)
		}
	})
}
