package input

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

func TestStoredTextServesUnconvertedWithinItsLimits(t *testing.T) {
	columns := []vector.Column{{Name: "s", Type: vector.Type{Kind: vector.Varchar}}}
	target := value.Target{Column: columns[0], Rules: value.Rules{NoNUL: true, MaxLength: 3}}
	for last, want := range map[string]bool{"": true, "abc": true, "abcd": false, "abc" + " ": false, "a\x00": false} {
		store, err := rowsource.NewStore(columns, rowsource.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for row, text := range []string{"a", last} {
			block := vector.NewBlock(columns)
			block.Vectors[0].AppendString(text)
			if err := store.Put(row, block); err != nil {
				t.Fatal(err)
			}
		}
		if got := StoreInput(store).project([]value.Target{target}) != nil; got != want {
			t.Errorf("%q is projected: %v", last, got)
		}
	}
}
