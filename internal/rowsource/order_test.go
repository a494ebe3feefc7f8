package rowsource

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// keyedStore has rows of a key and, unless that is a multiple of 3, its text. They lie in blocks of the given lengths.
func keyedStore(t *testing.T, keys []int, lengths ...int) *Store {
	t.Helper()
	columns := []vector.Column{{Type: vector.Type{Kind: vector.Integer}}, {Type: vector.Type{Kind: vector.Varchar}}}
	store, err := NewStore(columns, Options{})
	for i := 0; err == nil && store.Len() < len(keys); i++ {
		block := vector.NewBlock(columns)
		for _, key := range keys[store.Len():min(store.Len()+lengths[i%len(lengths)], len(keys))] {
			block.Vectors[0].AppendInt(int64(key))
			if key%3 == 0 {
				block.Vectors[1].AppendNull()
			} else {
				block.Vectors[1].AppendString(strconv.Itoa(key))
			}
		}
		err = store.Put(store.Len(), block)
	}
	if err != nil {
		t.Fatal(err)
	}
	return store
}

// keysOf also checks that each row has kept its text.
func keysOf(t *testing.T, reader BlockReader) (keys []int) {
	t.Helper()
	defer reader.Close()
	for {
		block, err := reader.Next()
		if err != nil {
			t.Fatal(err)
		}
		if block == nil {
			return keys
		}
		for i := range block.Rows() {
			key, text := int(block.Vectors[0].Int(i)), block.Vectors[1].Value(i)
			if key%3 == 0 && text != nil || key%3 != 0 && text != strconv.Itoa(key) {
				t.Fatalf("key %d has the text %v", key, text)
			}
			keys = append(keys, key)
		}
	}
}

func TestSortingLosesNoRowOfAnyBlock(t *testing.T) {
	keys := rand.New(rand.NewPCG(1, 2)).Perm(150_000)
	all, sorted := All(keyedStore(t, keys, 5, 70_000, 1, 3000)), slices.Sorted(slices.Values(keys))
	if got := keysOf(t, all.In(Order{Key: []int{0}, WindowBytes: 1 << 30}).Reader()); !slices.Equal(got, sorted) {
		t.Error("one window does not sort all the rows")
	}
	got := keysOf(t, ReadAhead(all.In(Order{Key: []int{0}, WindowBytes: 20_000}).Split(40_000)...))
	if slices.IsSorted(got) || !slices.Equal(slices.Sorted(slices.Values(got)), sorted) {
		t.Error("small windows give other rows, or hold them all")
	}
}

func TestOmittedRowsCloseUp(t *testing.T) {
	keys, omitted := rand.New(rand.NewPCG(1, 2)).Perm(20), Omitted{0, 3, 4, 5, 6, 7, 10, 19}
	remaining := All(omitted.From(keyedStore(t, keys, 4)))
	for _, row := range slices.Backward(omitted) {
		keys = slices.Delete(keys, row, row+1)
	}
	for from := range keys {
		if got := keysOf(t, remaining.Range(from, len(keys)).Reader()); !slices.Equal(got, keys[from:]) {
			t.Errorf("from row %d: got %v, want %v", from, got, keys[from:])
		}
	}
}

func TestAViewWithoutItsKeyStaysUnsorted(t *testing.T) {
	sorted := All(keyedStore(t, []int{5, 2, 4}, 3)).In(Order{Key: []int{0}, WindowBytes: 1 << 20})
	var numbers []any
	for row, err := range sorted.Select(RowNumber).Rows() {
		if err != nil {
			t.Fatal(err)
		}
		numbers = append(numbers, row[0])
	}
	if !slices.Equal(numbers, []any{int64(0), int64(1), int64(2)}) {
		t.Errorf("got the rows %v", numbers)
	}
}
