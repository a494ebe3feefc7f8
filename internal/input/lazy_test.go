package input

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// gatheredColumns has sorted and unsorted stretches, NULL keys, and long keys and values. A value starts with its row's number.
func gatheredColumns(rows int, random *rand.Rand) (keys []*string, values []string) {
	for row := range rows {
		key, value := strconv.Itoa(1_000_000+row), strconv.Itoa(row)+" "
		if row/3000%2 == 0 {
			key = strconv.Itoa(random.Int())
		}
		switch random.IntN(2000) {
		case 0:
			key += strings.Repeat("k", 600_000)
		case 1:
			value += strings.Repeat("v", 600_000)
		}
		keys, values = append(keys, &key), append(values, value)
		if row < 3000 && row%11 == 0 {
			keys[row] = nil
		}
	}
	return keys, values
}

func TestEachRowIsGatheredOnceInAnyWindow(t *testing.T) {
	random, text := rand.New(rand.NewPCG(1, 2)), vector.Type{Kind: vector.Varchar}
	targets := []value.Target{{Column: vector.Column{Name: "key", Type: text}}, {Column: vector.Column{Name: "value", Type: text}, Field: 1}}
	for _, rows := range []int{1, RunRows - 1, RunRows, RunRows + 1, 7*RunRows + 1} {
		keys, values := gatheredColumns(rows, random)
		in, err := ColumnInput(keys, values)
		if err != nil {
			t.Fatal(err)
		}
		some := rowsource.NewSet(rows)
		for range rows {
			some.Add(random.IntN(rows))
		}
		for _, window := range []int{1, 200_000, 1 << 30} {
			for _, only := range []rowsource.Set{nil, some} {
				lazy, _, err := in.Defer(targets, rowsource.Options{})
				if err != nil {
					t.Fatal(err)
				}
				view := rowsource.All(lazy).Range(rows/5, rows).Only(only).In(rowsource.Order{Key: []int{0}, WindowBytes: window})
				if got := gatheredRows(t, view, keys, values); !slices.Equal(got, slices.Collect(view.Numbers())) {
					t.Errorf("%d rows, window %d: got %d rows, not the view's %d", rows, window, len(got), view.Len())
				}
				if err := lazy.CheckRest(t.Context()); err != nil || !lazy.Checked() {
					t.Errorf("%d rows, window %d: some are unchecked, %v", rows, window, err)
				}
				_ = lazy.Close()
			}
		}
	}
}

// gatheredRows checks each of a view's rows against the input, and returns their numbers, sorted.
func gatheredRows(t *testing.T, view rowsource.View, keys []*string, values []string) (rows []int) {
	t.Helper()
	for cells, err := range view.Rows() {
		if err != nil {
			t.Fatal(err)
		}
		number, _, _ := strings.Cut(cells[1].(string), " ")
		row, _ := strconv.Atoi(number)
		var key any
		if keys[row] != nil {
			key = *keys[row]
		}
		if cells[0] != key || cells[1] != values[row] {
			t.Fatalf("row %d has become %.40q", row, cells)
		}
		rows = append(rows, row)
	}
	slices.Sort(rows)
	return rows
}
