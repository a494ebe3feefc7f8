package input_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

func ok[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func rowsOf(tb testing.TB, view rowsource.View) (rows [][]any) {
	tb.Helper()
	for row, err := range view.Rows() {
		if err != nil {
			tb.Fatal(err)
		}
		rows = append(rows, slices.Clone(row))
	}
	return rows
}

type (
	cents    int32
	shouting string
	counter  struct{ n int64 }
)

func (s shouting) Value() (driver.Value, error) { return strings.ToUpper(string(s)), nil }
func (c *counter) Value() (driver.Value, error) { return c.n, nil }

// state stands for a refusal with that SQLSTATE.
type state string

func TestConversions(t *testing.T) {
	of := func(kind vector.Kind) vector.Type { return vector.Type{Kind: kind} }
	money, huge := vector.Type{Kind: vector.Decimal, Precision: 4, Scale: 2}, vector.Type{Kind: vector.Decimal, Precision: 38, Scale: 10}
	evening := time.Date(2026, 3, 4, 23, 30, 0, 123456789, time.FixedZone("", -2*3600))
	for i, c := range []struct {
		to          vector.Type
		rules       value.Rules
		given, want any
	}{
		{of(vector.SmallInt), value.Rules{}, -32768, int64(-32768)},
		{of(vector.SmallInt), value.Rules{}, 32768, state("22003")},
		{of(vector.SmallInt), value.Rules{Max: 255}, int16(-1), state("22003")},
		{of(vector.Integer), value.Rules{}, uint32(1 << 31), state("22003")},
		{of(vector.BigInt), value.Rules{}, uint64(1 << 63), state("22003")},
		{of(vector.BigInt), value.Rules{}, "-9223372036854775808", int64(math.MinInt64)},
		{of(vector.BigInt), value.Rules{}, "9223372036854775808", state("22003")},
		{of(vector.BigInt), value.Rules{}, float64(1 << 63), state("22003")},
		{of(vector.Integer), value.Rules{}, 2.0, int64(2)},
		{of(vector.Integer), value.Rules{}, 2.5, state("22003")},
		{of(vector.Integer), value.Rules{}, new(cents(7)), int64(7)},
		{of(vector.Integer), value.Rules{}, (*int)(nil), nil},
		{of(vector.Integer), value.Rules{NotNull: true}, sql.NullInt32{}, state("23502")},
		{of(vector.Integer), value.Rules{}, sql.Null[cents]{V: 3, Valid: true}, int64(3)},
		{of(vector.Integer), value.Rules{}, &counter{9}, int64(9)},
		{of(vector.Real), value.Rules{}, 1e39, state("22003")},
		{of(vector.Real), value.Rules{}, math.Inf(-1), math.Inf(-1)},
		{of(vector.Double), value.Rules{}, float32(0.5), 0.5},
		{money, value.Rules{}, "1.005", "1.01"},
		{money, value.Rules{}, "-1.005", "-1.01"},
		{money, value.Rules{Rounding: value.Truncate}, "1.009", "1.00"},
		{money, value.Rules{}, 1.005, "1.01"},
		{money, value.Rules{Rounding: value.ScaledFloat}, 1.005, "1.00"},
		{money, value.Rules{}, "99.995", state("22003")},
		{money, value.Rules{}, ".5e1", "5.00"},
		{money, value.Rules{}, "1e-400", "0.00"},
		{money, value.Rules{}, -99, "-99.00"},
		{money, value.Rules{}, 100, state("22003")},
		{money, value.Rules{}, "1,5", state("22018")},
		{huge, value.Rules{}, "-1234567890123456789012345678.0123456789", "-1234567890123456789012345678.0123456789"},
		{huge, value.Rules{}, "1e28", state("22003")},
		{huge, value.Rules{}, sql.Null[uint64]{V: math.MaxUint64, Valid: true}, "18446744073709551615.0000000000"},
		{of(vector.Boolean), value.Rules{}, true, true},
		{of(vector.Varchar), value.Rules{}, shouting("ß a"), "ß A"},
		{of(vector.Varchar), value.Rules{}, "\xff", state("22021")},
		{of(vector.Varchar), value.Rules{NoNUL: true}, "a\x00", state("22021")},
		{of(vector.Varchar), value.Rules{MaxLength: 2}, "żó  ", "żó"},
		{of(vector.Varchar), value.Rules{MaxLength: 2, LengthUnit: value.Octets}, "żó", state("22001")},
		{of(vector.Varchar), value.Rules{MaxLength: 1, LengthUnit: value.UTF16Units}, "😀", state("22001")},
		{of(vector.Blob), value.Rules{}, []byte(nil), nil},
		{of(vector.Blob), value.Rules{}, []byte{}, []byte{}},
		{of(vector.Date), value.Rules{}, evening, "2026-03-04"},
		{of(vector.Date), value.Rules{}, "2026-02-30", state("22018")},
		{of(vector.Time), value.Rules{Tick: time.Second}, evening, "23:30:00"},
		{of(vector.Timestamp), value.Rules{}, evening, "2026-03-05 01:30:00.123456"},
		{of(vector.Timestamp), value.Rules{WallClock: true}, evening, "2026-03-04 23:30:00.123456"},
		{of(vector.Timestamp), value.Rules{}, time.Time{}, "0001-01-01 00:00:00"},
		{of(vector.TimestampTZ), value.Rules{}, "1969-12-31 23:00:00.5+02", "1969-12-31 21:00:00.5+00:00"},
		{of(vector.UUID), value.Rules{}, "00112233445566778899AABBCCDDEEFF", "00112233-4455-6677-8899-aabbccddeeff"},
		{of(vector.UUID), value.Rules{}, [16]byte{0: 0xff}, "ff000000-0000-0000-0000-000000000000"},
	} {
		typed := reflect.Append(reflect.Zero(reflect.SliceOf(reflect.TypeOf(c.given))), reflect.ValueOf(c.given))
		// The typed loops, the boxing one and a repeated value must all agree.
		for _, column := range []any{typed.Interface(), []any{c.given}, input.Repeat{Value: c.given}} {
			target := value.Target{Column: vector.Column{Name: "c", Type: c.to}, Rules: c.rules}
			table, _, err := ok(input.ColumnInput(column))(t).Encode(t.Context(), []value.Target{target}, rowsource.Options{})
			var got any = err
			if refused, is := errors.AsType[*fault.Error](err); is && refused.Row == 1 && refused.Column == "c" {
				got = state(refused.State)
			} else if err == nil {
				got = rowsOf(t, rowsource.All(table))[0][0]
			}
			if !reflect.DeepEqual(got, c.want) {
				t.Errorf("case %d, %T %v into %s: got %#v, want %#v", i, column, c.given, c.to, got, c.want)
			}
		}
	}
}

func TestUnreadTextTurnsItsColumnToText(t *testing.T) {
	days := slices.Repeat([]string{"2026-01-02"}, 2*vector.BlockRows+5)
	days[vector.BlockRows+300] = "infinity"
	for _, rows := range []any{days, slices.Values(days)} {
		asked := []value.Target{{Column: vector.Column{Name: "d", Type: vector.Type{Kind: vector.Date}}, Rules: value.Rules{ServerParses: true}}}
		table, targets, err := ok(input.RowInput(rows))(t).Encode(t.Context(), asked, rowsource.Options{Threshold: 1, TempDir: t.TempDir()})
		if err != nil || asked[0].AsText {
			t.Fatalf("%T: %v, or the argument has changed", rows, err)
		}
		var got []string
		for _, row := range rowsOf(t, rowsource.All(table)) {
			got = append(got, row[0].(string))
		}
		if !targets[0].AsText || table.Columns()[0].Type.Kind != vector.Varchar || !slices.Equal(got, days) {
			t.Errorf("%T: AsText %v, %d rows", rows, targets[0].AsText, len(got))
		}
		_ = table.Close()
	}
}

func TestConversionAllocatesPerBlockNotPerRow(t *testing.T) {
	type row struct {
		ID    int
		Name  *string
		Price sql.NullFloat64
		At    time.Time
		Sum   string
	}
	rows := slices.Repeat([]row{{1, new("name"), sql.NullFloat64{Valid: true}, time.Now(), "12.50"}}, 4*vector.BlockRows)
	in := ok(input.RowInput(rows))(t)
	targets := make([]value.Target, len(in.Fields))
	for i := range targets {
		natural, _ := in.TypeOf(i)
		targets[i] = ok(in.NaturalTarget(i, natural))(t)
	}
	targets[4].Type = vector.Type{Kind: vector.Decimal, Precision: 9, Scale: 2}
	allocations := testing.AllocsPerRun(3, func() {
		converted, _, err := in.Encode(context.Background(), targets, rowsource.Options{})
		if err != nil {
			t.Fatal(err)
		}
		_ = converted.Close()
	})
	if allocations > float64(len(rows))/20 {
		t.Errorf("%v allocations for %d rows", allocations, len(rows))
	}
}

// Servers read escapes in text that is cast to a binary string, so bytes cannot follow their column into text.
func TestIteratorDoesNotTurnBytesToText(t *testing.T) {
	targets := []value.Target{{Column: vector.Column{Name: "b", Type: vector.Type{Kind: vector.Blob}}, Rules: value.Rules{ServerParses: true}}}
	encode := func(values ...any) (input.Rows, error) {
		table, _, err := ok(input.RowInput(slices.Values(values)))(t).Encode(t.Context(), targets, rowsource.Options{})
		return table, err
	}
	_, err := encode("plain", []byte(`\x41`), `\x42`)
	if refused, is := errors.AsType[*fault.Error](err); !is || refused.Row != 2 || !errors.Is(err, value.ErrNeedsDriver) {
		t.Errorf("got %v", err)
	}
	got := rowsOf(t, rowsource.All(ok(encode("plain", []byte("too"), nil, `\x42`))(t)))
	if want := [][]any{{"plain"}, {"too"}, {nil}, {`\x42`}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}
