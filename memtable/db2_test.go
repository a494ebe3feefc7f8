package memtable_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/memtable"
	"github.com/go-dbsl/go-dbsl/memtable/db2blob"
)

var db2Orders = []binary.ByteOrder{binary.BigEndian, binary.LittleEndian}

// db2Table builds a table with a column of each type, from a slice for each.
func db2Table(t testing.TB, types []memtable.Type, columns ...any) *memtable.Table {
	t.Helper()
	described := make([]memtable.Column, len(types))
	for i, columnType := range types {
		described[i] = memtable.Column{Name: fmt.Sprint("C", i+1), Type: columnType}
	}
	table, err := memtable.New(described, memtable.Options{})
	if err == nil {
		err = table.AppendColumns(columns...)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = table.Close() })
	return table
}

func db2Types(kinds ...memtable.Kind) (types []memtable.Type) {
	for _, kind := range kinds {
		types = append(types, memtable.Type{Kind: kind})
	}
	return types
}

func db2Rows(t testing.TB, table *memtable.Table) (rows [][]any) {
	t.Helper()
	for row, err := range table.Rows() {
		if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	return rows
}

func db2RoundTrip(t testing.TB, table *memtable.Table, order binary.ByteOrder, columns string) [][]any {
	t.Helper()
	blob, err := table.MarshalDb2(order)
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := memtable.DecodeDb2(blob, columns)
	if err != nil {
		t.Fatal(err)
	}
	return db2Rows(t, decoded)
}

func TestDb2LayoutEqualsIBMs(t *testing.T) {
	file, err := os.ReadFile("../../shared/data/db2-memory-table.json")
	if err != nil {
		t.Skip("the reference bytes are absent:", err)
	}
	var reference struct {
		Columns, Hex string
		Rows         [][]any
	}
	decoder := json.NewDecoder(bytes.NewReader(file))
	decoder.UseNumber()
	if err := decoder.Decode(&reference); err != nil {
		t.Fatal(err)
	}
	columns := make([]any, len(reference.Rows[0]))
	for i := range columns {
		var column []any
		for _, row := range reference.Rows {
			column = append(column, row[i])
		}
		columns[i] = column
	}
	table := db2Table(t, db2Types(memtable.SmallInt, memtable.Integer, memtable.BigInt, memtable.Real,
		memtable.Double, memtable.Varchar, memtable.SmallInt), columns...)
	blob, err := table.MarshalDb2(binary.BigEndian)
	if got := hex.EncodeToString(blob); err != nil || got != reference.Hex {
		t.Fatalf("got %s, %v\nwant %s", got, err, reference.Hex)
	}
	for _, order := range db2Orders {
		if got, want := db2RoundTrip(t, table, order, reference.Columns), db2Rows(t, table); !reflect.DeepEqual(got, want) {
			t.Errorf("%v: got %v, want %v", order, got, want)
		}
	}
}

func TestDb2LittleEndianBytes(t *testing.T) {
	table := db2Table(t, db2Types(memtable.Integer, memtable.Varchar, memtable.Boolean),
		[]any{258, nil}, []any{"a😀", nil}, []any{true, nil})
	blob, err := table.MarshalDb2(binary.LittleEndian)
	if got, want := hex.EncodeToString(blob), "fffe"+"0102010000"+"060061003dd800de"+"010100"+"ffffffff"; err != nil || got != want {
		t.Fatalf("got %s, %v, want %s", got, err, want)
	}
}

func TestDb2SendsUnconfirmedTypesAsText(t *testing.T) {
	texts := []any{"-0.05", "0001-01-01", "23:59:59", "2024-02-29 01:02:03.000004", "6ba7b810-9dad-11d1-80b4-00c04fd430c8"}
	types := append([]memtable.Type{{Kind: memtable.Decimal, Precision: 31, Scale: 2}},
		db2Types(memtable.Date, memtable.Time, memtable.Timestamp, memtable.UUID, memtable.Blob)...)
	var columns []any
	for _, text := range texts {
		columns = append(columns, []any{text, nil})
	}
	table := db2Table(t, types, append(columns, [][]byte{{0, 0xFE}, nil})...)
	got := db2RoundTrip(t, table, binary.BigEndian, "A VARCHAR, B VARCHAR, C VARCHAR, D VARCHAR, E VARCHAR, F VARCHAR")
	if want := [][]any{append(texts, "00fe"), make([]any, 6)}; !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func db2ManyRows(t testing.TB) *memtable.Table {
	const rows = memtable.BlockRows + 1000
	numbers, texts := make([]any, rows), make([]any, rows)
	for i := range rows {
		if i%7 != 0 {
			numbers[i] = i
		}
		if i%5 != 0 {
			texts[i] = strings.Repeat([]string{"ab", "é\x00", "😀\uFFFD"}[i/300%3], i%9)
		}
	}
	return db2Table(t, db2Types(memtable.BigInt, memtable.Varchar), numbers, texts)
}

func TestDb2PiecesHoldEveryRowWithinTheirLimit(t *testing.T) {
	table := db2ManyRows(t)
	for _, order := range db2Orders {
		const limit = 5000
		var got [][]any
		encoder := db2blob.NewEncoder(table.Columns(), order)
		for block, err := range table.View().Blocks() {
			for from := 0; err == nil && from < block.Rows(); {
				var blob []byte
				blob, from, err = encoder.Append(encoder.Start(nil), block, from, limit)
				if len(blob) > limit {
					t.Fatalf("a piece has %d bytes", len(blob))
				}
				piece, err := memtable.DecodeDb2(blob, fmt.Sprintf("N BIGINT, V VARCHAR(%d)", encoder.Longest(1)+1))
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, db2Rows(t, piece)...)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if !reflect.DeepEqual(got, db2Rows(t, table)) {
			t.Errorf("%v: the pieces differ from the table", order)
		}
	}
}

func TestDb2TextLimits(t *testing.T) {
	for _, c := range []struct {
		kind memtable.Kind
		unit string
		most int
	}{
		{memtable.Varchar, "a", db2blob.MaxUnits},
		{memtable.Varchar, "€", db2blob.MaxVarchar / 3},
		{memtable.Varchar, "😀", db2blob.MaxVarchar / 4},
		{memtable.Blob, "a", db2blob.MaxUnits / 2},
	} {
		values := make([]string, memtable.BlockRows+2)
		values[memtable.BlockRows], values[memtable.BlockRows+1] = strings.Repeat(c.unit, c.most), strings.Repeat(c.unit, c.most+1)
		_, err := db2Table(t, db2Types(c.kind), values).MarshalDb2(binary.BigEndian)
		refused, ok := errors.AsType[*fault.Error](err)
		if !ok || !errors.Is(err, db2blob.ErrTooLong) || refused.Row != len(values) || refused.Column != "C1" {
			t.Errorf("%s of %s: got %v, want the last row refused", c.kind, c.unit, err)
		}
	}
}

var corruptDb2 = map[string]string{
	"":                           "byte-order mark",
	"0000":                       "byte-order mark",
	"feff01":                     "row 1, column N: the BLOB is truncated",
	"feff020001":                 "NULL indicator",
	"feffff":                     "NOT NULL",
	"feff010001":                 "column V: the BLOB is truncated",
	"feff010001fffe":             "truncated",
	"feff010001000100":           "UTF-16",
	"feff0100010002d83d":         "UTF-16",
	"feff0100010004de00d83d":     "UTF-16",
	"feff010001ffff01":           "row 2, column N",
	"fffe0101000600610061":       "truncated",
	"feff0100010006006100610061": "too long",
}

const corruptDb2Columns = "N SMALLINT NOT NULL, V VARCHAR(2)"

func TestDb2DecoderRefusesCorruptBLOBs(t *testing.T) {
	for digits, want := range corruptDb2 {
		blob, _ := hex.DecodeString(digits)
		if _, err := memtable.DecodeDb2(blob, corruptDb2Columns); !errors.Is(err, memtable.ErrCorrupt) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", digits, err, want)
		}
	}
}

func TestDb2ColumnDefinitions(t *testing.T) {
	table, err := memtable.DecodeDb2([]byte{0xFE, 0xFF}, ` "a,""b" int not null,d double  precision , V varchar( 2000000000 )`)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(table.Len(), table.Columns()), `0 [{a,"b INTEGER} {d DOUBLE} {V VARCHAR}]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for columns, want := range map[string]string{
		"": "expected a column", "A": "expected a column", "A INT,": "expected a column", "A INT B": "expected a column",
		"A DECIMAL(9,2)": "send it as VARCHAR", "A INT(4)": "length", "A VARCHAR(0)": "length",
		strings.Repeat("A INT,", memtable.MaxColumns) + "A INT": "past the limit",
	} {
		if _, err := memtable.DecodeDb2([]byte{0xFE, 0xFF}, columns); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", columns, err, want)
		}
	}
}

// FuzzDecodeDb2 holds that a BLOB is refused, or is the one encoding of its rows.
func FuzzDecodeDb2(f *testing.F) {
	for digits := range corruptDb2 {
		blob, _ := hex.DecodeString(digits)
		f.Add(blob, corruptDb2Columns)
	}
	for _, order := range db2Orders {
		blob, err := db2Table(f, db2Types(memtable.Double, memtable.Varchar), []any{1.5, nil}, []any{nil, "żó😀"}).MarshalDb2(order)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(blob, `D DOUBLE, "v" VARCHAR(9)`)
	}
	f.Fuzz(func(t *testing.T, blob []byte, columns string) {
		table, err := memtable.DecodeDb2(blob, columns)
		if err != nil {
			return
		}
		again, err := table.MarshalDb2(db2Orders[blob[0]&1])
		if !errors.Is(err, db2blob.ErrTooLong) && !bytes.Equal(again, blob) {
			t.Fatalf("%x came back as %x, %v", blob, again, err)
		}
	})
}

func TestDb2EncoderAllocatesNothingPerRow(t *testing.T) {
	const rows = 4000
	types := append(db2Types(memtable.Integer, memtable.Varchar, memtable.Timestamp, memtable.Blob, memtable.Boolean),
		memtable.Type{Kind: memtable.Decimal, Precision: 9, Scale: 2})
	table := db2Table(t, types, make([]int32, rows), memtable.Repeat{Value: "żó"}, memtable.Repeat{Value: "2024-01-01"},
		memtable.Repeat{Value: []byte{1}}, make([]bool, rows), make([]float64, rows))
	encoder := db2blob.NewEncoder(table.Columns(), binary.BigEndian)
	var blob []byte
	for block, err := range table.View().Blocks() {
		allocations := testing.AllocsPerRun(3, func() { blob, _, _ = encoder.Append(blob[:0], block, 0, 0) })
		if err != nil || allocations > 0 || len(blob) == 0 {
			t.Fatalf("%v allocations for %d bytes, %v", allocations, len(blob), err)
		}
	}
}
