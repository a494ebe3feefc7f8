package value

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// catalogTypes are those that no name describes.
var catalogTypes = map[string]*sqltype.Type{
	"euros":        {Name: "money", Kind: sqltype.Money, HasScale: true, Scale: 2, Mark: ",", Symbol: "€"},
	"tsrange":      tsrange,
	"tsmultirange": {Name: "tsmultirange", Kind: sqltype.Multirange, Members: []*sqltype.Type{tsrange}},
	"line item":    {Name: "line_item", Kind: sqltype.Composite, Members: []*sqltype.Type{textType, sqltype.Parse("numeric(4,2)[]")}},
}

var tsrange = &sqltype.Type{Name: "tsrange", Kind: sqltype.Range, Members: []*sqltype.Type{sqltype.Parse("timestamp")}}

func typeNamed(name string) *sqltype.Type {
	if t := catalogTypes[name]; t != nil {
		return t
	}
	return sqltype.OfResult(name)
}

// conversion is a value, and what becomes of it under Exact and, if that differs, under Round. A refusal is "!" and some of its words.
type conversion struct {
	value                  any
	from, to, exact, round string
}

func checkConversions(t *testing.T, syntax Syntax, conversions []conversion) {
	t.Helper()
	for _, c := range conversions {
		if c.round == "" {
			c.round = c.exact
		}
		for policy, want := range map[Policy]string{Exact: c.exact, Round: c.round} {
			got, err := Converter{Policy: policy, Syntax: syntax, ToText: true}.Convert(c.value, typeNamed(c.from), typeNamed(c.to))
			words, isRefused := strings.CutPrefix(want, "!")
			if isRefused != (err != nil) || isRefused && !strings.Contains(err.Error(), words) || !isRefused && fmt.Sprint(got) != want {
				t.Errorf("%s %v into %s under policy %d: got %v, %v; want %s", c.from, c.value, c.to, policy, got, err, want)
			}
		}
	}
}

func TestNumbersAreConverted(t *testing.T) {
	checkConversions(t, Braces, []conversion{
		{"1.50", "NUMERIC", "numeric(4,2)", "1.50", ""},
		{"1.500", "NUMERIC", "numeric(4,2)", "1.500", ""},
		{"-1.005", "NUMERIC", "numeric(4,2)", "!more digits", "-1.01"},
		{"1005e-3", "TEXT", "numeric(4,2)", "!more digits", "1.01"},
		{"1200", "NUMERIC", "numeric(4,-2)", "1200", ""},
		{int64(1250), "INT8", "numeric(4,-2)", "!more digits", "1250"},
		{"12345678901234567", "NUMERIC", "DECFLOAT(16)", "!more digits", "12345678901234567"},
		{"7.00", "NUMERIC", "integer", "7", ""},
		{7.5, "FLOAT8", "UBIGINT", "!not a whole number", ""},
		{"NaN", "NUMERIC", "numeric(4,2)", "NaN", ""},
		{"1,5", "TEXT", "numeric", "!no number", ""},
		{"0.1", "NUMERIC", "real", "0.1", ""},
		{int64(16777217), "INT8", "real", "!more digits", "16777216"},
		{1e300, "FLOAT8", "real", "!out of range", ""},
		{math.Inf(-1), "FLOAT8", "real", "-Infinity", ""},
		{"1.5", "NUMERIC", "euros", "1,50", ""},
		{"1.234,567 €", "TEXT", "euros", "!more digits", "1234,57"},
		{"-$1,234.50", "790", "numeric", "-1234.50", ""},
	})
}

func TestTimesAreConverted(t *testing.T) {
	noon := time.Date(2026, 4, 25, 12, 0, 0, 1_500_000, time.FixedZone("", 2*3600))
	checkConversions(t, Braces, []conversion{
		{noon, "TIMESTAMPTZ", "timestamp", "2026-04-25 10:00:00.0015", ""},
		{noon, "TIMESTAMP", "timestamp(3)", "!is finer", "2026-04-25 12:00:00.002"},
		{noon, "TIMESTAMP", "date", "!time of day", ""},
		{noon, "TIMESTAMP", "time", "!no value", ""},
		{noon, "TIME", "timetz", "!cannot be stored", ""},
		{time.Date(-43, 3, 15, 0, 0, 0, 0, time.UTC), "DATE", "date", "0044-03-15 BC", ""},
		{time.UnixMicro(math.MaxInt64), "TIMESTAMP", "timestamp", "infinity", ""},
		{"2026-04-25 12:00:00+02", "TEXT", "timestamptz", "2026-04-25 10:00:00+00", ""},
		{"2026-04-25 12:00:00+02", "TEXT", "timestamp", "!has an offset", ""},
		{"2026-04-25 24:00", "TEXT", "date", "!time of day", ""},
		{"03/04/2026", "TEXT", "date", "!no ISO 8601", ""},
		{"23:59:59.9", "TEXT", "time(0)", "!is finer", "!out of range"},
		{"10:00:00.5+02", "TEXT", "time(0) with time zone", "!is finer", "10:00:00.5+02"},
		{"1 day 12:00:00", "INTERVAL", "interval day", "!is finer", "2 days"},
		{"P1Y2M", "TEXT", "interval year", "!cannot keep", ""},
		{"24:00:00", "TIME", "interval year", "!cannot keep", ""},
		{"13:00:00", "TIME", "interval day", "!is finer", "1 days"},
		{"-1-2", "INTERVAL", "interval", "-14 months", ""},
	})
}

func TestPostgresMembersAreConverted(t *testing.T) {
	checkConversions(t, Braces, []conversion{
		{"[0:1]={1.005,NULL}", "_NUMERIC", "numeric(4,2)[]", "!more digits", `[0:1]={"1.01",NULL}`},
		{"{{1, 2}, {3, 4.005}}", "TEXT", "numeric(4,2)[]", "!more digits", `{{1, 2},{3,"4.01"}}`},
		{[]any{[]any{int32(1)}, []any{}}, "INTEGER[][]", "integer[]", "!one length", ""},
		{[]any{`a"b`, nil}, "VARCHAR[]", "text[]", `{"a\"b",NULL}`, ""},
		{`("a,""b","{1.5,2.005}")`, "TEXT", "line item", "!more digits", `("a,""b","{1.5,\"2.01\"}")`},
		{`["2026-04-25 12:00:00+02",)`, "TEXT", "tsrange", "!has an offset", ""},
		{`{[2026-04-25,), empty}`, "TEXT", "tsmultirange", `{["2026-04-25 00:00:00",), empty}`, ""},
		{"1,2", "TEXT", "numeric(4,2)[]", "!no value of", ""},
		{`{"2026-04-25 12:00:00+02"}`, "_TIMESTAMPTZ", "text", `{"2026-04-25 10:00:00+00"}`, ""},
		{map[string]any{"a": 1.5}, "STRUCT(a DOUBLE)", "jsonb", `{"a":1.5}`, ""},
	})
}

func TestDuckDBMembersAreConverted(t *testing.T) {
	const record = "STRUCT(name VARCHAR, price DECIMAL(4,2))"
	checkConversions(t, Brackets, []conversion{
		{"[1.5, NULL, 2.005]", "VARCHAR", "DECIMAL(4,2)[]", "!more digits", `[1.5, NULL,"2.01"]`},
		{`{'name': O\'Hara, 'PRICE': 1.005}`, "VARCHAR", record, "!more digits", `{'name': O\'Hara, 'PRICE':"1.01"}`},
		{`{name: C:\, price: 1.005}`, "VARCHAR", record, "!more digits", `{name: C:\, price:"1.01"}`},
		{`{name: a "b, price: 1.005, c"}`, "VARCHAR", record, `{name: a "b, price: 1.005, c"}`, ""},
		{`{"name": "a\nb"}`, "VARCHAR", record, "!JSON's escapes", ""},
		{`["\u00e9"]`, "VARCHAR", "VARCHAR[]", "!JSON's escapes", ""},
		{`["a\\n\""]`, "VARCHAR", "VARCHAR[]", `["a\\n\""]`, ""},
		{`["\u00e9"]`, "VARCHAR", "JSON[]", `["\u00e9"]`, ""},
		{`{"name": "a\\n\""}`, "VARCHAR", record, `{"name": "a\\n\""}`, ""},
		{"('a, 1.005', 1.5)", "VARCHAR", record, "('a, 1.005', 1.5)", ""},
		{"{1.5=a}", "VARCHAR", "MAP(INTEGER, VARCHAR)", "!not a whole number", ""},
		{"['0044-03-15 BC']", "VARCHAR", "DATE[]", `["0044-03-15 (BC)"]`, ""},
		{`{"a,b",NULL}`, "_TEXT", "VARCHAR[]", "[a,b <nil>]", ""},
		{"[0:0]={1}", "_INT4", "INTEGER[]", "!would be lost", ""},
		{map[string]any{"cost": 1.5}, "STRUCT(cost DOUBLE)", record, "!is no field", ""},
	})
}

func TestGoValuesAreStoredAsTheDriverWould(t *testing.T) {
	cents := vector.Type{Kind: vector.Decimal, Precision: 4, Scale: 2}
	for _, c := range []struct {
		value any
		to    vector.Type
		rules Rules
		want  string
	}{
		{1.005, cents, Rules{}, "1.01"},
		{1.005, cents, Rules{Rounding: ScaledFloat}, "1.00"},
		{"1.009", cents, Rules{Rounding: Truncate}, "1.00"},
		{"1.005", cents, Rules{Policy: Exact}, "!" + ErrNeedsDriver.Error()},
		{100, cents, Rules{}, "!out of range"},
		{7.5, vector.Type{Kind: vector.Integer}, Rules{}, "!not a whole number"},
		{"ab  ", vector.Type{Kind: vector.Varchar}, Rules{MaxLength: 3}, "ab "},
		{"abcd", vector.Type{Kind: vector.Varchar}, Rules{MaxLength: 3}, "!too long"},
		{"2026-04-25T14:30:05", vector.Type{Kind: vector.Timestamp}, Rules{}, "2026-04-25 14:30:05"},
		{"20260425", vector.Type{Kind: vector.Date}, Rules{}, "!unrecognised"},
		{"2026-04-25 14:30:05", vector.Type{Kind: vector.TimestampTZ}, Rules{}, "!unrecognised"},
		{nil, cents, Rules{NotNull: true}, "!NOT NULL"},
	} {
		target, stored := Target{Column: vector.Column{Type: c.to}, Rules: c.rules}, vector.Vector{Type: c.to}
		stored.Reset(c.to)
		err := target.PutAny(&stored, c.value)
		words, isRefused := strings.CutPrefix(c.want, "!")
		if isRefused != (err != nil) || isRefused && !strings.Contains(err.Error(), words) {
			t.Errorf("%v into %s: got %v, want %s", c.value, c.to, err, c.want)
		} else if !isRefused && string(stored.FormatText(nil, 0)) != c.want {
			t.Errorf("%v into %s: got %s, want %s", c.value, c.to, stored.FormatText(nil, 0), c.want)
		}
	}
}
