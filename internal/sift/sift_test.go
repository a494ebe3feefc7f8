package sift

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable"
)

// Each pool holds values that differ in little, to tempt a fingerprint into confusing them.
var pools = map[memtable.Kind][]any{
	memtable.SmallInt: {nil, 0, 1, -1, 256},
	memtable.BigInt:   {nil, 0, 1, -1, math.MinInt64, 1 << 32},
	memtable.Double:   {nil, 0.0, math.Copysign(0, -1), math.NaN(), -math.NaN(), 1.0},
	memtable.Varchar:  {nil, "", " ", "a", "a ", "a\x00", "\x01a", "fourteen bytes", "fourteen bytes.", "fourteen bytes. "},
}

// identity spells a key plainly, or is "" if the key clashes with none.
func identity(row []any, key Key) string {
	var parts []string
	nulls := 0
	for i, c := range key.Columns {
		value := row[c]
		switch v := value.(type) {
		case nil:
			nulls++
		case float64:
			value = v + 0
		case string:
			if key.Padded[i] {
				value = strings.TrimRight(v, " ")
			}
		}
		parts = append(parts, fmt.Sprintf("%#v", value))
	}
	if nulls > 0 && key.Nulls == backend.NullsDistinct || nulls == len(key.Columns) && key.Nulls == backend.AllNullDistinct {
		return ""
	}
	return strings.Join(parts, ",")
}

func TestSettleMatchesOneRowAtATime(t *testing.T) {
	kinds := []memtable.Kind{memtable.SmallInt, memtable.BigInt, memtable.BigInt, memtable.Double, memtable.Varchar, memtable.Varchar}
	depth.CheckProperty(t, 1, 100, func(t *rapid.T) {
		rows := make([][]any, rapid.IntRange(1, 60).Draw(t, "rows"))
		columns, values := make([]memtable.Column, len(kinds)), make([]any, len(kinds))
		for c, kind := range kinds {
			column := rapid.SliceOfN(rapid.SampledFrom(pools[kind]), len(rows), len(rows)).Draw(t, "column")
			columns[c].Type.Kind, values[c] = kind, column
			for r := range rows {
				rows[r] = append(rows[r], column[r])
			}
		}
		table, err := memtable.New(columns, memtable.Options{})
		if err == nil {
			err = table.AppendColumns(values...)
		}
		if err != nil {
			t.Fatal(err)
		}
		from := rapid.IntRange(0, len(rows)-1).Draw(t, "from")
		keys, all := make([]Key, rapid.IntRange(1, 3).Draw(t, "keys")), []*Groups(nil)
		var grouper Grouper
		for k := range keys {
			key := &keys[k]
			key.Columns = rapid.SliceOfNDistinct(rapid.IntRange(0, len(kinds)-1), 1, 3, rapid.ID).Draw(t, "key")
			key.Padded = slices.Repeat([]bool{rapid.Bool().Draw(t, "padded")}, len(key.Columns))
			key.Nulls = backend.Nulls(rapid.IntRange(0, 2).Draw(t, "nulls"))
			groups, err := grouper.Group(t.Context(), rowsource.ViewOf(table).Range(from, len(rows)), *key)
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, groups)
		}
		stored := rowsource.Set{rapid.Uint64().Draw(t, "stored")}
		failing := rowsource.Set{rapid.Uint64().Draw(t, "failing")}
		written, claimed := NoDuplicates(from, len(rows), stored, failing, all), map[string]bool{}
		for r := from; r < len(rows); r++ {
			var claims []string
			for k, key := range keys {
				if id := identity(rows[r], key); id != "" {
					claims = append(claims, fmt.Sprint(k, ":", id))
				}
			}
			want := !stored.Has(r) && !slices.ContainsFunc(claims, func(claim string) bool { return claimed[claim] })
			if written.Has(r) != want {
				t.Fatalf("row %d: written is %v", r, !want)
			}
			for _, claim := range claims {
				claimed[claim] = claimed[claim] || want && !failing.Has(r)
			}
		}
	})
}
