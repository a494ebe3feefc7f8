package rowsource

import (
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// spilledPairs returns a store whose file holds 100 rows of n and -n.
func spilledPairs(t *testing.T) *Store {
	t.Helper()
	columns := []vector.Column{{Name: "n", Type: vector.Type{Kind: vector.BigInt}}, {Name: "negated", Type: vector.Type{Kind: vector.Integer}}}
	store, err := NewStore(columns, Options{Threshold: 1, TempDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	block := vector.NewBlock(columns)
	for n := range int64(100) {
		block.Vectors[0].AppendInt(n)
		block.Vectors[1].AppendInt(-n)
	}
	if err := store.Put(0, block); err != nil {
		t.Fatal(err)
	}
	return store
}

func TestDamagedFileIsNoticed(t *testing.T) {
	store := spilledPairs(t)
	if _, err := store.file.WriteAt([]byte("rot"), 500); err != nil {
		t.Fatal(err)
	}
	if _, err := store.WriteTo(io.Discard); !errors.Is(err, errChecksum) {
		t.Errorf("a damaged file gave %v", err)
	}
}

func TestProjectionBorrowsTheFile(t *testing.T) {
	store := spilledPairs(t)
	check := func(s *Store, want ...any) {
		t.Helper()
		var got []any
		for values, err := range All(s).Range(7, 8).Rows() {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, values...)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	swapped := store.Project([]int{1, 0}, []vector.Column{store.Columns()[1], store.Columns()[0]})
	check(swapped, int64(-7), int64(7))
	if err := swapped.Close(); err != nil {
		t.Fatal(err)
	}
	check(store, int64(7), int64(-7))
}
