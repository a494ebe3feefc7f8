package rowsource

import (
	"errors"
	"slices"
	"testing"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// counting makes its blocks on demand: seven rows each, whose values are their numbers.
type counting struct {
	rows  int
	block vector.Block
}

func (c counting) Columns() []vector.Column {
	return []vector.Column{{Name: "n", Type: vector.Type{Kind: vector.BigInt}}}
}
func (c counting) Len() int            { return c.rows }
func (c counting) Cursor([]int) Cursor { return &counting{c.rows, *vector.NewBlock(c.Columns())} }
func (c counting) Close()              {}

func (c counting) At(row int) (block *vector.Block, from, to int, err error) {
	from = row - row%7
	to = min(from+7, c.rows)
	c.block.Reset()
	for n := from; n < to; n++ {
		c.block.Vectors[0].AppendInt(int64(n))
	}
	return &c.block, from, to, nil
}

func TestViewOfASourceThatHoldsNothing(t *testing.T) {
	only := NewSet(64) // shorter than the source
	for _, row := range []int{1, 6, 7, 8, 40, 63} {
		only.Add(row)
	}
	var got []int64
	for block, err := range All(counting{rows: 100}).Select(RowNumber, 0).Range(2, 90).Only(only).Blocks() {
		if err != nil {
			t.Fatal(err)
		}
		for row := range block.Rows() {
			got = append(got, block.Vectors[0].Int(row), block.Vectors[1].Int(row))
		}
	}
	if !slices.Equal(got, []int64{6, 6, 7, 7, 8, 8, 40, 40, 63, 63}) {
		t.Error(got)
	}
}

func TestReaderCanBeClosedTwice(t *testing.T) {
	view := All(counting{rows: 1})
	closed := view.Reader()
	closed.Close()
	open := view.Reader()
	closed.Close()
	if other := view.Reader(); open.(*rangeReader).readerBuffers == other.(*rangeReader).readerBuffers {
		t.Error("two readers share their buffers")
	}
	if _, err := closed.Next(); !errors.Is(err, ErrClosed) {
		t.Errorf("a closed reader gives %v", err)
	}
}

func TestSkipCountsOnlyTheViewsRows(t *testing.T) {
	some := NewSet(10)
	some.AddAll([]uint32{1, 2, 5, 9})
	for n, want := range [][]int{{1, 2, 5, 9}, {2, 5, 9}, {5, 9}, {9}, nil, nil} {
		rest := All(counting{rows: 10}).Only(some).Skip(n)
		from, _ := rest.Bounds()
		if got := slices.Collect(rest.Numbers()); !slices.Equal(got, want) || want != nil && from != want[0] {
			t.Errorf("without %d rows: got %v from %d, want %v", n, got, from, want)
		}
	}
}

func TestViewsAndSets(t *testing.T) {
	some := NewSet(64) // shorter than the source
	some.AddAll([]uint32{1, 61, 63})
	rest := All(counting{rows: 100}).Range(60, 66).Except(some)
	before, after := rest.Cut(64)
	for name, c := range map[string]struct {
		view View
		want []int
	}{
		"Except":     {rest, []int{60, 62, 64, 65}},
		"before Cut": {before, []int{60, 62}},
		"after Cut":  {after, []int{64, 65}},
		"AddTo":      {All(counting{rows: 100}).Only(rest.AddTo(rest.NewSet())), []int{60, 62, 64, 65}},
	} {
		var got []int
		for start, end := range c.view.Runs() {
			for row := start; row < end; row++ {
				got = append(got, row)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
