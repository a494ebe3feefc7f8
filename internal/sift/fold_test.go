package sift

import (
	"fmt"
	"math"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// oneKey returns rows of one BIGINT, which may be nil, that all have the same key.
func oneKey(t *testing.T, values ...any) (rowsource.View, *Groups) {
	columns := []vector.Column{{Name: "n", Type: vector.Type{Kind: vector.BigInt}}}
	block, groups := vector.NewBlock(columns), NewGroups(0)
	for row, value := range values {
		if n, ok := value.(int); ok {
			block.Vectors[0].AppendInt(int64(n))
		} else {
			block.Vectors[0].AppendNull()
		}
		groups.Join(row, 0, len(values))
	}
	store, err := rowsource.NewStore(columns, rowsource.Options{})
	if err == nil {
		err = store.Put(0, block)
	}
	if err != nil {
		t.Fatal(err)
	}
	return rowsource.All(store), groups
}

func TestFold(t *testing.T) {
	rows, groups := oneKey(t, 2, 1, 2, -3, nil, 5)
	for _, c := range []struct {
		guard *Running
		rule  Rule
		want  string
	}{
		{nil, Sum, "2 3 5 2 <nil> <nil> "},
		{nil, Count, "1 2 3 4 5 6 "},
		{nil, Greatest, "2 2 2 2 2 5 "},
		{nil, Least, "2 1 1 -3 -3 -3 "},
		{nil, First, "2 2 2 2 2 2 "},
		{nil, Last, "2 1 2 -3 -3 5 "},
		{&Running{Rule: Greatest}, Sum, "2 7 "},
		{&Running{Rule: Greatest, LaterWinsTie: true}, Sum, "2 4 9 "},
		{&Running{Rule: Least}, Count, "1 2 3 "},
	} {
		folding := Folding{Guard: c.guard, Running: []Running{{Rule: c.rule}}}
		folded, err := folding.Fold(rows, groups, rowsource.NewSet(rows.Len()).Complement(), rowsource.Options{})
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for row, err := range rowsource.All(folded).Only(folded.Effective).Rows() {
			if err != nil {
				t.Fatal(err)
			}
			got += fmt.Sprint(row[1], " ")
		}
		if got != c.want {
			t.Errorf("rule %d under the guard %v gives %q, want %q", c.rule, c.guard, got, c.want)
		}
	}
}

func TestFirstMisfit(t *testing.T) {
	for _, c := range []struct {
		rule   Rule
		values []any
		want   int
	}{
		{Sum, []any{1, nil, 2}, 3},
		{SumWithoutNulls, []any{1, nil, 2}, 1},
		{Sum, []any{1, math.MinInt64}, 1},
		{Sum, []any{int(6e17), int(-6e17), 1}, 1},
		{Greatest, []any{math.MaxInt64, math.MaxInt64}, 2},
	} {
		rows, _ := oneKey(t, c.values...)
		got, err := (&Folding{Running: []Running{{Rule: c.rule}}}).FirstMisfit(rows)
		if got != c.want || err != nil {
			t.Errorf("rule %d on %v gives row %d and %v, want row %d", c.rule, c.values, got, err, c.want)
		}
	}
}
