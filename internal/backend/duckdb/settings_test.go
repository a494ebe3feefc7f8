package duckdb

import (
	"math"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

func TestWhichKeysAreDense(t *testing.T) {
	for name, c := range map[string]struct {
		keys []int64
		want bool
	}{
		"a run":       {[]int64{1000, 1001, 1002}, true},
		"in disorder": {[]int64{20, -20, 0}, true},
		"a wide gap":  {[]int64{1, 2, 100}, false},
		"both ends":   {[]int64{math.MinInt64, math.MaxInt64}, false},
	} {
		column := vector.Column{Name: "id", Type: vector.Type{Kind: vector.BigInt}}
		block := vector.Block{Vectors: make([]vector.Vector, 1)}
		block.Vectors[0].Reset(column.Type)
		for _, key := range c.keys {
			block.Vectors[0].AppendInt(key)
		}
		store, err := rowsource.NewStore([]vector.Column{column}, rowsource.Options{})
		if err == nil {
			err = store.Put(0, &block)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := areDense(rowsource.All(store)); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
