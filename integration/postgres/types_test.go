package postgres_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"math"
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	dbslpostgres "github.com/go-dbsl/go-dbsl/dbsl/postgres"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

const pgTypes = `
	CREATE TYPE mood AS ENUM ('sad', 'ok');
	CREATE TYPE duo AS (n int, s varchar(2));
	CREATE DOMAIN code AS varchar(3) CHECK (VALUE <> 'bad');
	CREATE DOMAIN short_code AS code NOT NULL;
	CREATE DOMAIN amount AS numeric(6,2);
	CREATE DOMAIN moment AS timestamp;
	CREATE DOMAIN day AS date;
	CREATE DOMAIN feeling AS mood;
	CREATE DOMAIN numbers AS int[]`

// pgRepeated returns a slice of n values that cycles through the given ones.
func pgRepeated(values any, n int) any {
	from := reflect.ValueOf(values)
	to := reflect.MakeSlice(from.Type(), n, n)
	for i := range n {
		to.Index(i).Set(from.Index(i % from.Len()))
	}
	return to.Interface()
}

func TestPostgresStoresValuesAsSingleRowsDo(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(pgTypes)
	east := time.FixedZone("east", 5*3600)
	times := []time.Time{
		time.Date(2024, 3, 1, 1, 2, 3, 456789999, east), time.Date(1999, 12, 31, 23, 59, 59, 999600000, time.UTC),
		time.Date(1, 1, 1, 12, 0, 0, 0, time.UTC), time.Date(9999, 12, 30, 0, 0, 0, 0, east),
	}
	for _, c := range []struct {
		column string
		values any
		copied bool
	}{
		{"smallint", []any{math.MinInt16, nil, math.MaxInt16}, true},
		{"bigint", []int64{math.MinInt64, -1, math.MaxInt64}, true},
		{"real", []float64{0.1, math.Inf(-1), math.NaN()}, true},
		{"boolean", []bool{true, false}, true},
		{"bytea", [][]byte{nil, {}, {0, 255}}, true},
		{"numeric(9,0)", []string{"0", "-999999999", "10000", "9999"}, true},
		{"numeric(5,5)", []string{"0.00001", "-0.99999", "0", "0.123455"}, true},
		{"numeric(38,7)", []string{"1234567890123456789012345678901.2345678", "-0.0000001", "100000000"}, true},
		{"numeric(6,2)", []string{"1.005", "NaN"}, false},
		{"numeric(5,-2)", []int{149, 150, -99999}, true},
		{"numeric(2,4)", []float64{0.00125, -0.0099}, true},
		{"numeric(50,2)", []string{"123456789012345678901234567890123456789012345678.995"}, true},
		{"numeric", []any{"1.50", 7, 0.1, "1e40", nil}, true},
		{"date", times, true},
		{"time(0)", times[:1], true},
		{"timestamp", times, true},
		{"timestamp(3)", times, true},
		{"timestamptz", times, true},
		{"timestamptz", []string{"infinity", "2024-01-01 00:00+02", "0044-03-15 BC"}, false},
		{"interval", []time.Duration{0, -time.Microsecond, 100 * time.Hour}, true},
		{"uuid", []string{"00112233-4455-6677-8899-aabbccddeeff"}, true},
		{"char(4)", []string{"", "a", "åäöü", "ab      "}, true},
		{"varchar(2)", []string{"", "åä", "a    "}, true},
		{"bit(3)", []string{"101"}, true},
		{"inet", []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}, true},
		{"mood", []any{"ok", nil, "sad"}, true},
		{"duo", []string{"(1,ab)", "(,)"}, true},
		{"json", []json.RawMessage{[]byte(`{"b": 1,  "a": 2}`), nil}, true},
		{"jsonb", []any{map[string]int{"a": 1}, `"text"`, []int{1}, struct{ N int }{2}, nil, 3, true}, true},
		{"int[]", [][]int32{{1, 2}, {}, nil}, true},
		{"int[][]", [][][]int{{{1, 2}, {3, 4}}}, true},
		{"varchar(5)[]", [][]string{{`a"b\`, "NULL", "", " ,{"}}, true},
		{"mood[]", [][]string{{"ok", "sad"}}, true},
		{"int4range", []string{"[1,3]", "empty"}, true},
		{"short_code", []string{"abc", "a    "}, true},
		{"amount", []string{"1.005", "-9999.99"}, true},
		{"moment", times[:2], true},
		{"day", times[:2], true},
		{"feeling", []string{"ok"}, true},
		{"numbers", [][]int{{1, 2}, nil}, true},
	} {
		t.Run(c.column, func(t *testing.T) {
			depth.Sample(t, 2)
			NeedsSyntax(t, f, c.column)
			tw := f.In(t).Twins("CREATE TABLE @ (id int, x " + c.column + ")")
			const insert = "INSERT INTO @ VALUES (?, ?)"
			n := reflect.ValueOf(c.values).Len()
			tw.CompareValid(insert, IDs(1, n), c.values)
			large := tw.Array(insert, pgRepeated(IDs(1, n), pgCopied), pgRepeated(c.values, pgCopied)).Writes(pgCopied).InBulk()
			if copied := large.Route == dbslpostgres.RouteCopy; copied != c.copied {
				t.Errorf("the route is %s", large.Route)
			}
			const distinct = "SELECT DISTINCT id, x::text FROM @ ORDER BY 1, 2"
			tw.WantRows(On(tw.Actual, distinct), QueryRows(t, f.Plain, On(tw.Model, distinct))...)
		})
	}
}

func TestPostgresRefusesWhatSingleRowsRefuse(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(pgTypes)
	inYear := func(year int) time.Time { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC) }
	for _, c := range []struct {
		column    string
		good, bad any
	}{
		{"char(2)", "ab", "abc"},
		{"text", "a", "a\x00b"},
		{"varchar(2)[]", []string{"ab"}, []string{"abc"}},
		{"code[]", []string{"abc"}, []string{"abcd"}},
		{"duo", "(1,ab)", "(1,abc)"},
		{"bit(3)", "101", "1011"},
		{"bit(3)", "101", "1"},
		{"varbit(3)", "1", "1011"},
		{"numeric(5,-2)", 1, 99999999},
		{"mood", "ok", "glad"},
		{"jsonb", "{}", "{"},
		{"code", "abc", "abcd"},
		{"code", "abc", "bad"},
		{"short_code", "abc", nil},
		{"date", "2024-02-29", "2023-02-29"},
		{"date", inYear(20_000), inYear(12_000_000)},
		{"timestamp", inYear(-44), inYear(600_000)},
		{"timestamptz", inYear(20_000), sql.NullTime{Time: inYear(600_000), Valid: true}},
		{"timestamptz[]", []time.Time{inYear(2024)}, []time.Time{inYear(600_000)}},
	} {
		t.Run(c.column, func(t *testing.T) {
			depth.Sample(t, 2)
			NeedsSyntax(t, f, c.column)
			tw := f.In(t).Twins("CREATE TABLE @ (id int PRIMARY KEY, x " + c.column + ")")
			for _, n := range []int{3, pgCopied} {
				keys, values := IDs(1, n), pgRepeated([]any{c.good}, n).([]any)
				values[n-2] = c.bad
				tw.Array("INSERT INTO @ VALUES (?, ?)", keys, values).FailsAt(n-1, "")
				keys[n-2] = 1 // being a duplicate too does not excuse it
				tw.Array("INSERT INTO @ VALUES (?, ?)"+Accept, keys, values).FailsAt(n-1, "")
			}
			tw.WantCount(tw.Actual, 0)
		})
	}
}

func TestPostgresColumnsThatCopyTreatsOtherwise(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(pgTypes,
		"CREATE TABLE a (id int GENERATED ALWAYS AS IDENTITY, n int, twice int GENERATED ALWAYS AS (2 * n) STORED)",
		"CREATE TABLE d (id int, c short_code)")
	numbers := IDs(1, pgCopied)
	f.Exec("INSERT INTO a (id, n) VALUES (?, ?)", numbers, numbers).Fails().WithState("428C9")
	// The SQLSTATE for a generated column depends on the server's version.
	_, err := f.Plain.Exec("INSERT INTO a (n, twice) VALUES (1, 1)")
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	if !refused {
		t.Fatalf("a single row for a generated column gives %v", err)
	}
	f.Exec("INSERT INTO a (n, twice) VALUES (?, ?)", numbers, numbers).Fails().WithState(refusal.Code)
	f.Exec("INSERT INTO d (id) VALUES (?)", numbers).FailsAt(1, "").WithState("23502")
	f.Exec("INSERT INTO a (n) VALUES (?)", numbers).Writes(pgCopied).InBulk()
	f.Exec("INSERT INTO a (id, n) OVERRIDING SYSTEM VALUE VALUES (?, ?)", numbers, numbers).Writes(pgCopied).InBulk()
	f.WantCount("a WHERE id = n AND twice = 2 * n", 2*pgCopied)
}

func TestPostgresLargeValuesGoInPieces(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE b (id int, x bytea)", "CREATE UNIQUE INDEX ON b (abs(id))", "INSERT INTO b VALUES (-2), (-39)")
	blobs := pgRepeated([][]byte{make([]byte, 1<<20)}, 40)
	f.Exec("INSERT INTO b VALUES (?, ?)"+Accept, append(IDs(1, 39), -1), blobs).Writes(37).Skips(2, 39, 40).InBulk()
	f.WantCount("b WHERE length(x) = 1048576", 37)
}

func TestPostgresQuestionMarkOperatorsPassThrough(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE j (id int, doc jsonb)", `INSERT INTO j VALUES (1, '{"a": 1}'), (2, '{"b": 1}')`)
	for query, args := range map[string][]any{
		"SELECT id FROM j WHERE doc ? 'a'":            nil,
		"SELECT id FROM j WHERE doc ? $1":             {"a"},
		"SELECT id FROM j WHERE doc ?| $1":            {[]string{"a", "z"}},
		"SELECT id FROM j WHERE doc ? 'a' AND id = ?": {1},
	} {
		WantSameRows(t, query, QueryRows(t, f.DB, query, args...), []string{"1"})
	}
	f.Exec("DELETE FROM j WHERE doc ?& $1", []string{"b"}).Affects(1)
}
