package rowsource

import (
	"slices"
	"testing"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

func TestPresenceColumnsAreNullWhereCellsAreAbsent(t *testing.T) {
	const blocks, blockRows = 3, 70
	columns := slices.Repeat([]vector.Column{{Name: "c", Type: vector.Type{Kind: vector.Integer}}}, 4)
	store, err := NewStore(columns, Options{Threshold: 1, TempDir: t.TempDir()})
	block := vector.NewBlock(columns)
	for i := range blockRows * len(columns) {
		block.Vectors[i%len(columns)].AppendInt(1)
	}
	for i := 0; err == nil && i < blocks; i++ {
		err = store.Put(store.Len(), block)
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = store.Close() }()

	some, others := Set{}.With(0).With(69).With(70), Set{}.With(209)
	extended, presence := store.WithPresence([]Set{some, nil, others, slices.Clone(some)})
	if !slices.Equal(presence, []int{4, 0, 5, 4}) || len(store.Columns()) != len(columns) {
		t.Fatalf("the presence columns are %v", presence)
	}
	for column, want := range map[int][]int{4: {0, 69, 70}, 5: {209}} {
		nulls := NewSet(extended.Len())
		err := All(extended).Select(column).AddNulls(nulls)
		if got := slices.Collect(All(extended).Only(nulls).Numbers()); err != nil || !slices.Equal(got, want) {
			t.Errorf("column %d is NULL in rows %v, want %v; %v", column, got, want, err)
		}
	}
}
