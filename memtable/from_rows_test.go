package memtable

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"iter"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/raw"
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

func rowsOf(tb testing.TB, view interface {
	Blocks() iter.Seq2[*Block, error]
},
) (rows [][]any) {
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

func TestFirstBadRowIsNamed(t *testing.T) {
	a, b := make([]int, 5*BlockRows), make([]int, 5*BlockRows)
	a[3*BlockRows], a[BlockRows+9], b[BlockRows+7] = 1<<20, 1<<20, 1<<20
	table := ok(New([]Column{{Name: "a", Type: Type{Kind: SmallInt}}, {Name: "b", Type: Type{Kind: SmallInt}}}, Options{}))(t)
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
	big := strings.Repeat("x", raw.BlockBytes/2)
	table := ok(FromRows(slices.Repeat([]string{big, "y"}, 20), Options{}))(t)
	for block, err := range table.View().Blocks() {
		v := &ok(block, err)(t).Vectors[0]
		if size := len(v.Validity) + len(v.Offsets) + len(v.Data); size >= 2*raw.BlockBytes {
			t.Fatalf("a block of %d bytes", size)
		}
	}
	if rows := rowsOf(t, table.View()); len(rows) != 40 || rows[38][0] != big || rows[39][0] != "y" {
		t.Fatal("the rows changed")
	}
}

type valued struct{ text string }

func (v valued) Value() (driver.Value, error) { return v.text, nil }

func TestDecimalTypesGiveDecimalColumns(t *testing.T) {
	// Decimal has the name and the method by which a decimal package's type is known.
	type Decimal struct{ valued }
	decimals := func(texts ...string) (values []Decimal) {
		for _, text := range texts {
			values = append(values, Decimal{valued{text}})
		}
		return values
	}
	huge := strings.Repeat("9", 38)
	for _, c := range []struct {
		rows any
		want string
	}{
		{decimals("1.5", "-20.25", "3e2"), "DECIMAL(18,2) [[1.50] [-20.25] [300.00]]"},
		{slices.Values(decimals("0.001", "7")), "DECIMAL(18,3) [[0.001] [7.000]]"},
		{[]any{decimals("0.5")[0], nil, 2}, "DECIMAL(18,1) [[0.5] [<nil>] [2.0]]"},
		{[]*big.Rat{big.NewRat(1, 8), nil}, "DECIMAL(18,3) [[0.125] [<nil>]]"},
		{decimals(), "DECIMAL(18,0) []"},
		{decimals(huge), "DECIMAL(38,0) [[" + huge + "]]"},
		{decimals(huge, "0.5"), "VARCHAR [[" + huge + "] [0.5]]"},
		{decimals("1.5", "NaN"), "VARCHAR [[1.5] [NaN]]"},
	} {
		table := ok(FromRows(c.rows, Options{}))(t)
		if got := fmt.Sprint(table.Columns()[0].Type, rowsOf(t, table.View())); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
