package postgres_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"net"
	"net/netip"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/dbsl"
	dbslpostgres "github.com/go-dbsl/go-dbsl/dbsl/postgres"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

func hardTexts(n int) []string {
	parts := []string{"'", `"`, `\`, ",", "{", "}", "(", " ", "NULL", `\N`, `\.`, "\n", "\r", "\t", "\v", "\b", "ż😀", "<a"}
	random := rand.New(rand.NewPCG(depth.Seed(1), 0))
	texts := make([]string, n)
	for i := range texts {
		for range random.IntN(4) {
			texts[i] += parts[random.IntN(len(parts))]
		}
	}
	return texts
}

// oddSession has the settings under which text is most easily misread.
func oddSession(t *testing.T) *Fixture {
	t.Helper()
	f := Postgres.Open(t)
	f.Setup(pgTypes)
	for name, value := range map[string]string{"DateStyle": "SQL,DMY", "IntervalStyle": "sql_standard", "TimeZone": "America/St_Johns"} {
		f.DSN = f.DsnWith(name, value)
	}
	return f.With(t)
}

func wantCopied(o *Outcome) {
	o.T.Helper()
	if o.Route != dbslpostgres.RouteCopy {
		o.Failf("the route is %s: %v", o.Route, o.Err)
	}
}

func TestPostgresCopiesEverydayTypes(t *testing.T) {
	f := oddSession(t)
	texts := hardTexts(40)
	lists := append(slices.Collect(slices.Chunk(texts, 3)), []string{}, nil)
	times := []time.Time{time.Date(2024, 3, 1, 1, 2, 3, 456789999, Zones[2]), time.Date(1, 2, 3, 12, 0, 0, 0, time.UTC), Epoch}
	floats := []float64{0.1, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 1e-40, 3e38}
	durations := []time.Duration{0, -1, -1999, math.MinInt64, math.MaxInt64, 61*time.Minute + time.Millisecond}
	intervals := []pgtype.Interval{{Months: -1, Days: 2, Microseconds: 3, Valid: true}, {Days: -1, Microseconds: 1, Valid: true}, {}}
	addresses := append(Mapped([]string{"192.0.2.1", "::ffff:192.0.2.1", "fe80::1%eth0", "::"}, netip.MustParseAddr), netip.Addr{})
	for _, c := range []struct {
		column string
		values any
	}{
		{"text", texts},
		{"bytea", [][]byte{nil, {}, {0, '\\', '\n', 255}}},
		{"real", floats},
		{"float8", floats},
		{"boolean", []bool{true, false}},
		{"numeric(9,2)", []string{"-0.015", "1234567"}},
		{"uuid", [][16]byte{{1, 15: 255}}},
		{"date", times},
		{"time(3)", times},
		{"timestamp", times},
		{"timestamptz", times},
		{"text[]", lists},
		{"text[]", [][]*string{{nil, new("NULL")}}},
		{"varchar(2)[]", [][]NamedString{{"a   ", ""}}},
		{"mood[]", [][]string{{"ok"}, {}}},
		{"bigint[]", [][]int64{{math.MinInt64, 0}, {}, nil}},
		{"float8[]", [][]float64{floats}},
		{"real[]", [][]float64{floats}},
		{"numeric(5,1)[]", [][]float64{{0.25, math.NaN()}}},
		{"bytea[]", [][][]byte{{nil, {}, {'\\', 0}}}},
		{"timestamp(0)[]", [][]time.Time{times}},
		{"timestamptz[]", [][]time.Time{times}},
		{"date[]", [][]time.Time{times}},
		{"interval", durations},
		{"interval(1)", durations},
		{"interval", intervals},
		{"interval[]", [][]pgtype.Interval{intervals}},
		{"interval[]", [][]time.Duration{durations}},
		{"inet", addresses},
		{"inet[]", [][]netip.Addr{addresses}},
		{"inet", []net.IP{net.ParseIP("192.0.2.1"), nil}},
		{"cidr", []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24"), {}}},
		{"numeric", []float64{0.1, math.NaN(), math.Copysign(0, -1), 1e300, 5e-324}},
		{"numeric", []int64{math.MinInt64, 0}},
		{"numeric", []pgtype.Numeric{{Int: big.NewInt(-150), Exp: -2, Valid: true}, {}}},
		{"jsonb", Mapped(texts, func(s string) map[string]any { return map[string]any{s: []any{s, nil}} })},
		{"json", Mapped(texts, func(s string) struct{ S string } { return struct{ S string }{s} })},
		{"jsonb", []map[string]int{nil, {}}},
	} {
		t.Run(c.column, func(t *testing.T) {
			depth.Sample(t, 2)
			// The array makes every COPY one of text.
			tw := f.In(t).Twins("CREATE TABLE @ (id int, a int[], x " + c.column + ")")
			const insert = "INSERT INTO @ VALUES (?, ?, ?)"
			n := reflect.ValueOf(c.values).Len()
			columns := []any{IDs(1, n), make([][]int, n), c.values}
			Must(t, Judge(tw.Single(insert), Transposed(columns), insert).Cause)
			tw.Exec(On(tw.Actual, insert), columns...).InBulk()
			many := Mapped(columns, func(column any) any { return pgRepeated(column, pgCopied) })
			wantCopied(tw.Exec(On(tw.Actual, insert), many...))
			many[2] = Mapped(Transposed(many), func(row []any) any { return row[2] })
			wantCopied(tw.Exec(On(tw.Actual, insert), many...))
			const distinct = "SELECT DISTINCT id, x::text, x IS NULL FROM @ ORDER BY 1, 2"
			tw.WantRows(On(tw.Actual, distinct), QueryRows(t, f.Plain, On(tw.Model, distinct))...)
		})
	}
}

func TestPostgresSlicesOfEnums(t *testing.T) {
	f := oddSession(t)
	type row struct{ Moods []NamedString }
	rows := slices.Repeat([]row{{[]NamedString{"ok", "sad"}}}, pgCopied)
	f.Setup("CREATE TABLE m (moods mood[])")
	wantCopied(f.Exec("INSERT INTO m FROM TABLE ?", slices.Values(rows)))
	f.With(t, dbsl.WithMemoryTable(false)).Exec("INSERT INTO m FROM TABLE ?", rows[:2]).RowByRow()
	f.WantCount("m WHERE moods = '{ok,sad}'", pgCopied+2)
	rows[7].Moods = []NamedString{"glad"}
	f.Exec("INSERT INTO m FROM TABLE ?", rows).FailsAt(8, "moods")
}

func TestPostgresDomainsTakeWhatCopyFromTakes(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE DOMAIN document AS jsonb", "CREATE TABLE d (id int, doc document)")
	const insert = "INSERT INTO d VALUES (?, ?)"
	documents := slices.Repeat([]Item{{ID: 1, V: "a"}}, pgCopied)
	wantCopied(f.Exec(insert, IDs(1, pgCopied), documents))
	f.With(t, dbsl.WithMemoryTable(false)).Exec(insert, IDs(1, 2), documents[:2]).RowByRow()
	f.WantCount(`d WHERE doc = '{"ID": 1, "V": "a"}'`, pgCopied+2)
}

func TestPostgresIntervalOfLimitedFields(t *testing.T) {
	f := Postgres.Open(t)
	for column, value := range map[string]string{"interval year": "1", "interval minute to second": "1:02", "interval day[]": "{1}"} {
		tw := f.Twins("CREATE TABLE @ (id int, x " + column + ")")
		tw.CompareValid("INSERT INTO @ VALUES (?, ?)", IDs(1, pgCopied), slices.Repeat([]any{value}, pgCopied))
	}
}
