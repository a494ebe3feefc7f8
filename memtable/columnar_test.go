package memtable

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

// everyType has a value, a NULL and an extreme of each kind.
func everyType(tb testing.TB) *Table {
	tb.Helper()
	var columns []Column
	var values []any
	add := func(t Type, usual, extreme any) {
		columns, values = append(columns, Column{Name: fmt.Sprint("c", len(columns)), Type: t}), append(values, []any{usual, nil, extreme})
	}
	add(Type{Kind: SmallInt}, 1, -32768)
	add(Type{Kind: Integer}, 2, 2147483647)
	add(Type{Kind: BigInt}, 3, "-9223372036854775808")
	add(Type{Kind: Real}, 1.5, -0.25)
	add(Type{Kind: Double}, 0.1, 1e300)
	add(Type{Kind: Decimal, Precision: 4, Scale: 2}, "1.25", "-99.99")
	add(Type{Kind: Decimal, Precision: 38, Scale: 0}, 7, strings.Repeat("9", 38))
	add(Type{Kind: Boolean}, true, false)
	add(Type{Kind: Varchar}, "żó😀", "")
	add(Type{Kind: Blob}, []byte{0, 255}, []byte{})
	add(Type{Kind: Date}, "2026-12-31", "0001-01-01")
	add(Type{Kind: Time}, "12:00:00", "23:59:59.999999")
	add(Type{Kind: Timestamp}, "2026-12-31 12:00:00", "9999-12-31 23:59:59.999999")
	add(Type{Kind: TimestampTZ}, "2026-12-31T12:00:00+01:00", "1969-12-31T23:59:59Z")
	add(Type{Kind: UUID}, "00112233-4455-6677-8899-aabbccddeeff", "ffffffff-ffff-ffff-ffff-ffffffffffff")
	table := ok(New(columns, Options{}))(tb)
	for range 2 { // two blocks
		if err := table.AppendColumns(values...); err != nil {
			tb.Fatal(err)
		}
	}
	return table
}

// A saved BLOB must open in every later release, so this file never changes.
func TestVersion1StaysReadable(t *testing.T) {
	text := ok(os.ReadFile("testdata/columnar-v1.hex"))(t)
	saved := ok(hex.DecodeString(strings.Join(strings.Fields(string(text)), "")))(t)
	want, got := everyType(t), ok(Decode(saved))(t)
	if !slices.Equal(got.Columns(), want.Columns()) || !reflect.DeepEqual(rowsOf(t, got.View()), rowsOf(t, want.View())) {
		t.Errorf("got %v", rowsOf(t, got.View()))
	}
	if !bytes.Equal(ok(want.MarshalBinary())(t), saved) {
		t.Error("the encoder no longer writes version 1")
	}
}

func TestDamageIsRefusedOrHarmless(t *testing.T) {
	table := everyType(t)
	blob, want := ok(table.MarshalBinary())(t), rowsOf(t, table.View())
	for n := range blob {
		if _, err := Decode(blob[:n]); !errors.Is(err, ErrCorrupt) {
			t.Fatalf("the first %d bytes gave %v", n, err)
		}
	}
	if _, err := Decode(append(slices.Clone(blob), 0)); !errors.Is(err, ErrCorrupt) {
		t.Fatalf("a trailing byte gave %v", err)
	}
	for bit := range 8 * len(blob) {
		damaged := slices.Clone(blob)
		damaged[bit/8] ^= 1 << (bit % 8)
		if got, err := Decode(damaged); err == nil && !reflect.DeepEqual(rowsOf(t, got.View()), want) {
			t.Fatalf("flipping bit %d changed the rows", bit)
		}
	}
}

// forged has good checksums around a vector that is not valid.
func forged(tb testing.TB, v Vector) []byte {
	tb.Helper()
	table := ok(New([]Column{{Name: "c", Type: v.Type}}, Options{}))(tb)
	block := &Block{Vectors: []Vector{v}}
	if table.AppendBlock(block) == nil {
		tb.Fatal("AppendBlock took the vector")
	}
	if err := table.store.Put(0, block); err != nil { // which checks nothing
		tb.Fatal(err)
	}
	return ok(table.MarshalBinary())(tb)
}

func forgeries(tb testing.TB) map[string][]byte {
	text := Type{Kind: Varchar}
	return map[string][]byte{
		"not a valid VARCHAR":      forged(tb, Vector{Type: text, Rows: 2, Offsets: []byte{0, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0}, Data: []byte("ż")}),
		"do not ascend":            forged(tb, Vector{Type: text, Rows: 2, Offsets: []byte{0, 0, 0, 0, 9, 0, 0, 0, 2, 0, 0, 0}, Data: []byte("ab")}),
		"do not span":              forged(tb, Vector{Type: text, Rows: 1, Offsets: []byte{0, 0, 0, 0, 255, 255, 255, 127}}),
		"not a valid BOOLEAN":      forged(tb, Vector{Type: Type{Kind: Boolean}, Rows: 1, Data: []byte{2}}),
		"not a valid DECIMAL(2,0)": forged(tb, Vector{Type: Type{Kind: Decimal, Precision: 2, Scale: 0}, Rows: 1, Data: binary.LittleEndian.AppendUint64(nil, 100)}),
		"past its limit":           forged(tb, Vector{Type: Type{Kind: BigInt}, Rows: MaxRows}),
	}
}

func TestInvalidValuesAreRefused(t *testing.T) {
	for want, blob := range forgeries(t) {
		if _, err := Decode(blob); !errors.Is(err, ErrCorrupt) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(ok(everyType(f).MarshalBinary())(f))
	for _, blob := range forgeries(f) {
		f.Add(blob)
	}
	f.Fuzz(func(t *testing.T, blob []byte) {
		table, err := Decode(blob)
		if err != nil {
			if !errors.Is(err, ErrCorrupt) {
				t.Fatal(err)
			}
			return
		}
		again := ok(Decode(ok(table.MarshalBinary())(t)))(t)
		if rows := rowsOf(t, table.View()); len(rows) != table.Len() || fmt.Sprint(rows) != fmt.Sprint(rowsOf(t, again.View())) {
			t.Fatal("the table does not survive a round trip")
		}
	})
}

func TestSpilledViews(t *testing.T) {
	type row struct {
		N    int
		Text *string
	}
	rows, every3rd := make([]row, 3*BlockRows+11), rowsource.NewSet(3*BlockRows+11)
	for i := range rows {
		rows[i].N = i
		if i%5 != 0 {
			rows[i].Text = new(fmt.Sprint("row ", i))
		}
		if i%3 == 0 {
			every3rd.Add(i)
		}
	}
	const threshold = 200_000
	dir := t.TempDir()
	table := ok(FromRows(rows, Options{Threshold: threshold, TempDir: dir}))(t)
	defer table.Close()
	if encoded, spilled := table.Size(); spilled == 0 || encoded-spilled > threshold || len(ok(os.ReadDir(dir))(t)) > 0 {
		t.Fatalf("%d bytes encoded, %d spilled, or the file has a name", encoded, spilled)
	}
	next := 102
	for _, part := range rowsource.ViewOf(table).Select(1, 0).Numbered().Range(100, len(rows)).Only(every3rd).Split(1000) {
		for _, got := range rowsOf(t, part) {
			var text any
			if rows[next].Text != nil {
				text = *rows[next].Text
			}
			if want := []any{text, int64(next), int64(next)}; !slices.Equal(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
			next += 3
		}
		if part.Len() != 1000 && next < len(rows) {
			t.Fatalf("a part of %d rows", part.Len())
		}
	}
	if next < len(rows) {
		t.Fatalf("the view ended before row %d", next)
	}
}

func TestColumnLimit(t *testing.T) {
	columns := slices.Repeat([]Column{{Name: "c", Type: Type{Kind: Integer}}}, MaxColumns+1)
	ok(New(columns[1:], Options{}))(t)
	if _, err := New(columns, Options{}); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Error(err)
	}
}
