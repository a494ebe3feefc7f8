package duckdb_test

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

// drawn is a column type with a source of values that a single-row statement takes.
type drawn struct {
	sql  string
	next func() any
}

type drawer struct{ *rand.Rand }

func pick[T any](r drawer, values ...T) T { return values[r.IntN(len(values))] }

func (r drawer) text() string {
	var text strings.Builder
	for range r.IntN(4) {
		text.WriteString(pick(r, "'", `"`, `\`, ",", "[", "]", "{", "}", "(", ")", "=", ":", " ", "NULL", "null", "\n", "\t", "\x00", "ż😀", "a", `\x41`))
	}
	return text.String()
}

func (r drawer) moment() any {
	return time.Unix(r.Int64N(8e9)-4e9, r.Int64N(1e9)).In(pick(r, time.UTC, time.FixedZone("", -12600), time.FixedZone("", 13*3600)))
}

func (r drawer) float() float64 {
	return pick(r, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 5e-324, 0.1, r.NormFloat64()*1e20)
}

func (r drawer) interval() any {
	return duckdb.Interval{
		Months: pick[int32](r, 0, -1, 14, math.MinInt32), Days: pick[int32](r, 0, 40, -3, math.MaxInt32),
		Micros: pick(r, 0, -1, r.Int64(), -r.Int64(), math.MaxInt64, -math.MaxInt64),
	}
}

func (r drawer) scalar() drawn {
	text := drawn{"VARCHAR", func() any { return r.text() }}
	return pick(r, text, text, text, text,
		drawn{"INTEGER", func() any { return int32(r.Uint32()) }},
		drawn{"UBIGINT", func() any { return r.Uint64() }},
		drawn{"HUGEINT", func() any { return new(big.Int).Lsh(big.NewInt(r.Int64()-1<<62), 60) }},
		drawn{"DOUBLE", func() any { return r.float() }},
		drawn{"FLOAT", func() any { return float32(r.float()) }},
		drawn{"BOOLEAN", func() any { return r.IntN(2) == 0 }},
		drawn{"UUID", func() any { return duckdb.UUID{byte(r.Uint32()), 15: 1} }},
		drawn{"INTERVAL", r.interval},
		drawn{"JSON", func() any { return pick(r, `{"a": "'\\"}`, "null", `"NULL"`, " [1, 2]") }},
		drawn{pick(r, "DATE", "TIME", "TIMETZ", "TIMESTAMP"), r.moment},
		drawn{pick(r, "TIMESTAMPTZ", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"), r.moment},
	)
}

// member is a type that is nested at most so deep, and whose values are sometimes NULL.
func (r drawer) member(depth int) drawn {
	d := r.scalar()
	if depth > 0 && r.IntN(2) == 0 {
		d = r.nested(depth - 1)
	}
	return drawn{d.sql, func() any { return pick(r, d.next(), d.next(), d.next(), nil) }}
}

func (r drawer) nested(depth int) drawn {
	a, b := r.member(depth), r.member(depth)
	some := func(n int) []any { return Mapped(IDs(1, n), func(int) any { return a.next() }) }
	lists := []drawn{
		{a.sql + "[]", func() any { return some(r.IntN(3)) }},
		{a.sql + "[2]", func() any { return some(2) }},
	}
	others := []drawn{
		{"STRUCT(a " + a.sql + ")", func() any { return map[string]any{"a": a.next()} }},
		{`STRUCT("x, ""y' (" ` + a.sql + `, "Order" ` + b.sql + ")", func() any {
			return map[string]any{`x, "y' (`: a.next(), "Order": b.next()}
		}},
		{"MAP(VARCHAR, " + a.sql + ")", func() any {
			var m duckdb.OrderedMap
			for _, value := range some(r.IntN(3)) {
				m.Set(r.text(), value)
			}
			return m
		}},
	}
	if a.sql == "JSON" {
		return pick(r, others...)
	}
	return pick(r, slices.Concat(lists, others)...)
}

// wantSameText compares the twins as the server spells them, which tells NULL from "NULL".
func wantSameText(tw *Twins) {
	tw.T.Helper()
	const query = "SELECT id, x::VARCHAR, x IS NULL FROM @ ORDER BY id"
	tw.WantRows(On(tw.Actual, query), QueryRows(tw.T, tw.Plain, On(tw.Model, query))...)
	tw.WantCount(tw.Actual+" a JOIN "+tw.Model+" m USING (id) WHERE a.x IS DISTINCT FROM m.x", 0)
}

func TestDuckDBNestedValuesAsSingleRowsStoreThem(t *testing.T) {
	const rows = 25
	f := DuckDB.Open(t)
	f.Setup("SET GLOBAL TimeZone = 'America/St_Johns'")
	singly := f.With(t, dbsl.WithMemoryTable(false))
	for seed := range uint64(30) {
		column := drawer{rand.New(rand.NewPCG(seed, 1))}.nested(2)
		values := Mapped(IDs(1, rows), func(int) any { return column.next() })
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			depth.Sample(t, 3)
			t.Log(column.sql)
			const insert = "INSERT INTO @ VALUES (?, ?)"
			tw := f.In(t).Twins("CREATE TABLE @ (id INTEGER, x " + column.sql + ")")
			Must(t, Judge(tw.Single(insert), Transposed([]any{IDs(1, rows), values}), insert).Cause)
			tw.Exec(On(tw.Actual, insert), IDs(1, rows-2), values[:rows-2]).Writes(rows - 2).InBulk()
			singly.In(t).Exec(On(tw.Actual, insert), IDs(rows-1, rows), values[rows-2:]).Writes(2).RowByRow()
			wantSameText(tw)
		})
	}
}

type place struct {
	Name  string    `db:"name"`
	Floor int       `db:"floor"`
	Seen  time.Time `db:"seen"`
	Tags  []string  `db:"tags"`
	Data  []byte    `db:"data"`
	Extra int       `db:"-"`
}

func TestDuckDBStoresWhatOnlyTheAppenderTakes(t *testing.T) {
	at := time.Date(2024, 2, 29, 23, 30, 45, 987654321, Zones[2])
	onDuckDBRoutes(t, func(t *testing.T, f *Fixture) {
		for column, values := range map[string][]any{
			"STRUCT(name VARCHAR, floor TINYINT, seen DATE, tags VARCHAR[], data BLOB)": {
				place{"it's", -3, at, []string{"NULL", ""}, []byte{0, '\\', '\'', 255}, 1},
				place{Tags: []string{}, Data: []byte{}},
			},
			"STRUCT(a FLOAT, b BLOB, c VARCHAR)": {map[string]any{"a": 0.1, "b": `\xFF`, "c": []byte(`ż\`)}},
			"JSON":                               {place{Name: "<'>"}, map[string]any{"b": nil, "a": []int{1}}, []string{"x"}, 1e21, true, at},
			"DECIMAL(9,2)":                       {duckdb.Decimal{Width: 9, Scale: 2, Value: big.NewInt(-1050)}},
			"DECIMAL(9,2)[]":                     {[]duckdb.Decimal{{Width: 9, Scale: 2, Value: big.NewInt(5)}}},
			"ENUM('a,b', 'NULL', ')''')[]":       {[]string{"NULL", ")'", "a,b"}},
		} {
			tw := f.Twins("CREATE TABLE @ (id INTEGER, x " + column + ")")
			appendTo(t, f, tw.Model, values)
			tw.Array("INSERT INTO @ VALUES (?, ?)", IDs(1, len(values)), values).Writes(len(values))
			wantSameText(tw)
		}
	})
}

func appendTo(t *testing.T, f *Fixture, table string, values []any) {
	t.Helper()
	conn, err := f.Plain.Conn(Background)
	Must(t, err)
	Must(t, conn.Raw(func(inner any) error {
		appender, err := duckdb.NewAppenderFromConn(inner.(driver.Conn), "", table)
		Must(t, err)
		for i, value := range values {
			Must(t, appender.AppendRow(i+1, value))
		}
		return appender.Close()
	}))
	Must(t, conn.Close())
}

type (
	point struct{ X, Y int }
	price struct{ cents int }
)

func (p price) Value() (driver.Value, error) { return fmt.Sprint(p.cents, "e-2"), nil }

// storesInEveryShape writes a value as a slice's element, behind a pointer, boxed, as a field and from an iterator.
func storesInEveryShape[T any](f *Fixture, column string, value T, want string) {
	f.T.Helper()
	type row struct {
		ID int
		X  T
	}
	const insert, fromTable = "INSERT INTO e VALUES (?, ?)", "INSERT INTO e FROM TABLE ?"
	f.Setup("CREATE OR REPLACE TABLE e (id INTEGER PRIMARY KEY, x " + column + ")")
	f.Exec(insert, IDs(1, 2), []T{value, value}).InBulk()
	f.Exec(insert, IDs(3, 4), []*T{&value, nil}).InBulk()
	f.Exec(insert, IDs(5, 6), []any{value, &value}).InBulk()
	f.Exec(fromTable, []row{{7, value}, {8, value}}).InBulk()
	f.Exec(fromTable, slices.Values([]row{{9, value}, {10, value}})).InBulk()
	f.Exec("UPDATE e SET x = ? WHERE id = ?", []T{value, value}, IDs(1, 2)).InBulk()
	f.WantRows("SELECT x::VARCHAR, count(*) FROM e GROUP BY 1 ORDER BY 2", "NULL|1", want+"|9")
}

func TestDuckDBEverydayTypesGoInBulk(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup("CREATE TYPE mood AS ENUM ('low', 'high')", "CREATE TYPE spot AS STRUCT(x INTEGER, y INTEGER)")
	storesInEveryShape(f, "spot", point{1, 2}, "{'x': 1, 'y': 2}")
	storesInEveryShape(f, "spot[]", []*point{{1, 2}, nil}, "[{'x': 1, 'y': 2}, NULL]")
	storesInEveryShape(f, "spot", map[string]int{"y": 2}, "{'x': NULL, 'y': 2}")
	storesInEveryShape(f, "spot", map[string]any{"x": 1.0, "y": sql.NullInt64{}}, "{'x': 1, 'y': NULL}")
	storesInEveryShape(f, "MAP(VARCHAR, INTEGER)", map[string]int{"b": 1, "a": 2}, "{a=2, b=1}")
	storesInEveryShape(f, "MAP(spot, mood)", map[point]NamedString{{1, 2}: "low"}, "{{'x': 1, 'y': 2}=low}")
	storesInEveryShape(f, "mood[]", []NamedString{"high", "low"}, "[high, low]")
	storesInEveryShape(f, "JSON", point{1, 2}, `{"X":1,"Y":2}`)
	storesInEveryShape(f, "JSON", struct{ N big.Int }{*big.NewInt(7)}, `{"N":7}`)
	storesInEveryShape(f, "STRUCT(j JSON)", struct{ J point }{point{1, 2}}, `{'j': '{"X":1,"Y":2}'}`)
	storesInEveryShape(f, "INTERVAL", -25*time.Hour-1999, "-25:00:00.000001")
	storesInEveryShape(f, "INTERVAL", duckdb.Interval{Months: 1, Days: -2}, "1 month -2 days")
	storesInEveryShape(f, "INTERVAL[]", []time.Duration{time.Second}, "['00:00:01']")
	storesInEveryShape(f, "VARCHAR", netip.MustParseAddr("2001:db8::1"), "2001:db8::1")
	storesInEveryShape(f, "DECIMAL(6,2)", duckdb.Decimal{Width: 4, Scale: 1, Value: big.NewInt(15)}, "1.50")
	storesInEveryShape(f, "DECIMAL(6,2)", big.NewInt(-7), "-7.00")
	storesInEveryShape(f, "DECIMAL(6,2)", price{199}, "1.99")
	storesInEveryShape(f, "DECIMAL(6,2)[]", []any{price{199}, 1.5, "2.675", 3}, "[1.99, 1.50, 2.68, 3.00]")
}

func TestDuckDBFindsRowsByNestedValues(t *testing.T) {
	homes := []map[string]any{{"s": "a,'", "n": int32(1)}, {"s": "NULL"}, {"n": int32(1)}}
	spans := []duckdb.Interval{{Days: 30}, {Months: 1}, {Micros: -1}}
	onDuckDBRoutes(t, func(_ *testing.T, f *Fixture) {
		tw := f.Twins("CREATE TABLE @ (id INTEGER, home STRUCT(s VARCHAR, n INTEGER), span INTERVAL, u UNION(s VARCHAR, n INTEGER)[])")
		tw.CompareValid("INSERT INTO @ (id, home, span) VALUES (?, ?, ?)", IDs(1, 3), homes, spans)
		tw.CompareValid("UPDATE @ SET id = ? WHERE span = ?", IDs(4, 6), spans)
		tw.CompareValid("UPDATE @ SET id = ? WHERE home = ?", IDs(7, 9), homes)
		tw.CompareValid("UPDATE @ SET home = ? WHERE id >= ?", homes[1:], IDs(8, 9))
		tw.CompareValid("UPDATE @ SET u = ? WHERE id = ?", [][]any{{}, {nil}}, IDs(7, 8))
		tw.CompareValid("DELETE FROM @ WHERE home = ?", homes[:2])
	})
}

func TestDuckDBRefusesNestedValuesByRowAndColumn(t *testing.T) {
	onDuckDBRoutes(t, func(_ *testing.T, f *Fixture) {
		for column, values := range map[string][]any{
			"STRUCT(x INTEGER, z INTEGER)": {point{}, map[string]int{"y": 1}, map[string]any{"x": 1.5}, map[string]any{"x": price{1}}},
			"MAP(INTEGER, INTEGER)":        {duckdb.Map{nil: 1}, point{}},
			"INTEGER[]":                    {map[string]any{}},
			"TINYINT[]":                    {[]int{128}, []string{"x"}},
		} {
			f.Setup("CREATE OR REPLACE TABLE r (id INTEGER, x " + column + ")")
			for _, value := range values {
				f.Exec("INSERT INTO r VALUES (?, ?)", IDs(1, 2), []any{nil, value}).FailsAt(2, "x")
			}
		}
	})
}
