package memtable

import (
	"context"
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

	"github.com/go-dbsl/go-dbsl/internal/fault"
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

func rowsOf(tb testing.TB, view View) (rows [][]any) {
	tb.Helper()
	for block, err := range view.Blocks() {
		if err != nil {
			tb.Fatal(err)
		}
		for i := range block.Rows() {
			row := make([]any, len(block.Vectors))
			for c := range row {
				row[c] = block.Vectors[c].Value(i)
			}
			rows = append(rows, row)
		}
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
	of := func(kind Kind) Type { return Type{Kind: kind} }
	money, huge := Type{Decimal, 4, 2}, Type{Decimal, 38, 10}
	evening := time.Date(2026, 3, 4, 23, 30, 0, 123456789, time.FixedZone("", -2*3600))
	for i, c := range []struct {
		to          Type
		rules       Rules
		value, want any
	}{
		{of(SmallInt), Rules{}, -32768, int64(-32768)},
		{of(SmallInt), Rules{}, 32768, state("22003")},
		{of(SmallInt), Rules{Max: 255}, int16(-1), state("22003")},
		{of(Integer), Rules{}, uint32(1 << 31), state("22003")},
		{of(BigInt), Rules{}, uint64(1 << 63), state("22003")},
		{of(BigInt), Rules{}, "-9223372036854775808", int64(math.MinInt64)},
		{of(BigInt), Rules{}, "9223372036854775808", state("22003")},
		{of(BigInt), Rules{}, float64(1 << 63), state("22003")},
		{of(Integer), Rules{}, 2.0, int64(2)},
		{of(Integer), Rules{}, 2.5, state("22003")},
		{of(Integer), Rules{}, new(cents(7)), int64(7)},
		{of(Integer), Rules{}, (*int)(nil), nil},
		{of(Integer), Rules{NotNull: true}, sql.NullInt32{}, state("23502")},
		{of(Integer), Rules{}, sql.Null[cents]{V: 3, Valid: true}, int64(3)},
		{of(Integer), Rules{}, &counter{9}, int64(9)},
		{of(Real), Rules{}, 1e39, state("22003")},
		{of(Real), Rules{}, math.Inf(-1), math.Inf(-1)},
		{of(Double), Rules{}, float32(0.5), 0.5},
		{money, Rules{}, "1.005", "1.01"},
		{money, Rules{}, "-1.005", "-1.01"},
		{money, Rules{Rounding: Truncate}, "1.009", "1.00"},
		{money, Rules{}, 1.005, "1.01"},
		{money, Rules{Rounding: ScaledFloat}, 1.005, "1.00"},
		{money, Rules{}, "99.995", state("22003")},
		{money, Rules{}, ".5e1", "5.00"},
		{money, Rules{}, "1e-400", "0.00"},
		{money, Rules{}, -99, "-99.00"},
		{money, Rules{}, 100, state("22003")},
		{money, Rules{}, "1,5", state("22018")},
		{huge, Rules{}, "-1234567890123456789012345678.0123456789", "-1234567890123456789012345678.0123456789"},
		{huge, Rules{}, "1e28", state("22003")},
		{huge, Rules{}, sql.Null[uint64]{V: math.MaxUint64, Valid: true}, "18446744073709551615.0000000000"},
		{of(Boolean), Rules{}, true, true},
		{of(Varchar), Rules{}, shouting("ß a"), "ß A"},
		{of(Varchar), Rules{}, "\xff", state("22021")},
		{of(Varchar), Rules{NoNUL: true}, "a\x00", state("22021")},
		{of(Varchar), Rules{MaxLength: 2}, "żó  ", "żó"},
		{of(Varchar), Rules{MaxLength: 2, LengthUnit: Octets}, "żó", state("22001")},
		{of(Varchar), Rules{MaxLength: 1, LengthUnit: UTF16Units}, "😀", state("22001")},
		{of(Blob), Rules{}, []byte(nil), nil},
		{of(Blob), Rules{}, []byte{}, []byte{}},
		{of(Date), Rules{}, evening, "2026-03-04"},
		{of(Date), Rules{}, "2026-02-30", state("22018")},
		{of(Time), Rules{Tick: time.Second}, evening, "23:30:00"},
		{of(Timestamp), Rules{}, evening, "2026-03-05 01:30:00.123456"},
		{of(Timestamp), Rules{WallClock: true}, evening, "2026-03-04 23:30:00.123456"},
		{of(Timestamp), Rules{}, time.Time{}, "0001-01-01 00:00:00"},
		{of(TimestampTZ), Rules{}, "1969-12-31 23:00:00.5+02", "1969-12-31 21:00:00.5+00:00"},
		{of(UUID), Rules{}, "00112233445566778899AABBCCDDEEFF", "00112233-4455-6677-8899-aabbccddeeff"},
		{of(UUID), Rules{}, [16]byte{0: 0xff}, "ff000000-0000-0000-0000-000000000000"},
	} {
		typed := reflect.Append(reflect.Zero(reflect.SliceOf(reflect.TypeOf(c.value))), reflect.ValueOf(c.value))
		// The typed loops, the boxing one and a repeated value must all agree.
		for _, column := range []any{typed.Interface(), []any{c.value}, Repeat{c.value}} {
			target := Target{Column: Column{"c", c.to}, Rules: c.rules}
			table, err := ok(ColumnInput(column))(t).Encode(t.Context(), []Target{target}, Options{})
			var got any
			if refused, is := errors.AsType[*fault.Error](err); is && refused.Row == 1 && refused.Column == "c" {
				got = state(refused.State)
			} else if got = err; err == nil {
				got = rowsOf(t, table.View())[0][0]
			}
			if !reflect.DeepEqual(got, c.want) {
				t.Errorf("case %d, %T %v into %s: got %#v, want %#v", i, column, c.value, c.to, got, c.want)
			}
		}
	}
}

func TestFirstBadRowIsNamed(t *testing.T) {
	a, b := make([]int, 5*BlockRows), make([]int, 5*BlockRows)
	a[3*BlockRows], a[BlockRows+9], b[BlockRows+7] = 1<<20, 1<<20, 1<<20
	table := ok(New([]Column{{"a", Type{Kind: SmallInt}}, {"b", Type{Kind: SmallInt}}}, Options{}))(t)
	err := table.AppendColumns(a, b)
	if want := fmt.Sprintf("row %d, column b:", BlockRows+8); err == nil || !strings.HasPrefix(err.Error(), want) || table.Len() != 0 {
		t.Fatalf("got %v and %d rows, want %q and none", err, table.Len(), want)
	}
}

func TestStructFields(t *testing.T) {
	type Audit struct {
		ID int
		By string
	}
	type inner struct{ Deep bool }
	type row struct {
		ID int32
		*Audit
		inner
		Note    sql.NullString `db:"remark,omitempty"`
		Ignored int            `db:"-"`
		private int
	}
	table := ok(FromRows([]*row{{1, &Audit{9, "me"}, inner{true}, sql.NullString{String: "x", Valid: true}, 5, 6}, {ID: 2, private: 7}}, Options{}))(t)
	if got, want := fmt.Sprint(table.Columns(), rowsOf(t, table.View())),
		"[{ID INTEGER} {By VARCHAR} {Deep BOOLEAN} {remark VARCHAR}] [[1 me true x] [2 <nil> false <nil>]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := FromRows([]*row{{}, nil}, Options{}); err == nil || !strings.Contains(err.Error(), "row 2") {
		t.Errorf("a nil row gave %v", err)
	}
}

func TestUnreadTextTurnsItsColumnToText(t *testing.T) {
	days := slices.Repeat([]string{"2026-01-02"}, 2*BlockRows+5)
	days[BlockRows+300] = "infinity"
	for _, rows := range []any{days, slices.Values(days)} {
		targets := []Target{{Column: Column{"d", Type{Kind: Date}}, Rules: Rules{ServerParses: true}}}
		table := ok(ok(RowInput(rows))(t).Encode(t.Context(), targets, Options{Threshold: 1, TempDir: t.TempDir()}))(t)
		var got []string
		for _, row := range rowsOf(t, table.View()) {
			got = append(got, row[0].(string))
		}
		if !targets[0].AsText || table.Columns()[0].Type.Kind != Varchar || !slices.Equal(got, days) {
			t.Errorf("%T: AsText %v, %d rows", rows, targets[0].AsText, len(got))
		}
		table.Close()
	}
}

func TestIteratorMayReuseItsBuffers(t *testing.T) {
	type row struct {
		N *int
		B []byte
	}
	table := ok(FromRows(func(yield func(row) bool) {
		shared := row{new(int), []byte{0}}
		for i := range 3 {
			*shared.N, shared.B[0] = i, byte(i)
			yield(shared)
		}
	}, Options{}))(t)
	if got := fmt.Sprint(rowsOf(t, table.View())); got != "[[0 [0]] [1 [1]] [2 [2]]]" {
		t.Error(got)
	}
}

func TestLargeValuesEndBlocksEarly(t *testing.T) {
	big := strings.Repeat("x", blockBytes/2)
	table := ok(FromRows(slices.Repeat([]string{big, "y"}, 20), Options{}))(t)
	for _, block := range table.blocks {
		if block.size > 2*blockBytes {
			t.Fatalf("a block of %d bytes", block.size)
		}
	}
	if rows := rowsOf(t, table.View()); len(rows) != 40 || rows[38][0] != big || rows[39][0] != "y" {
		t.Fatal("the rows changed")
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
	rows := slices.Repeat([]row{{1, new("name"), sql.NullFloat64{Valid: true}, time.Now(), "12.50"}}, 4*BlockRows)
	in := ok(RowInput(rows))(t)
	targets := ok(in.NaturalTargets())(t)
	targets[4].Type = Type{Decimal, 9, 2}
	allocations := testing.AllocsPerRun(3, func() { ok(in.Encode(context.Background(), targets, Options{}))(t) })
	if allocations > float64(len(rows))/50 {
		t.Errorf("%v allocations for %d rows", allocations, len(rows))
	}
}
