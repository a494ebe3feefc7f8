package postgres

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// This file has the server look the rows of a TABLE(?) up in an index, in key order, where = ANY would.

const (
	// lookupDiscount is how much cheaper a lookup from sorted keys is than the planner thinks, who expects a random read.
	lookupDiscount = 32
	// mostEstimated rows fit the default work_mem. For more the planner would not hash a NOT IN, which is then quadratic.
	mostEstimated = 1 << 15
	// lookupWindow is the bytes of rows that are sorted together.
	lookupWindow = 32 << 20
)

// looksUp reports whether so many rows go as a lookupSource.
func looksUp(rows int, delivery backend.Delivery) bool {
	return delivery.Whole && delivery.AnyOrder && rows > reusedPlanRows
}

// estimateOf returns the rows that the planner is to expect, which are never more than there are.
// It is a power of two, so that a few prepared statements serve all sizes.
func estimateOf(rows int) int {
	estimate := min(max(rows/lookupDiscount, reusedPlanRows), mostEstimated)
	return 1 << (bits.Len(uint(estimate)) - 1)
}

// lookupSource is unnest with an estimate of our own. A subquery hides the length of each array from
// the planner, who then goes by the series beside them. That ends before they do, and so adds no row.
func lookupSource(columns []vector.Column, rows int, delivery backend.Delivery) sqltext.Source {
	arrays := make([]string, len(columns))
	for i, c := range columns {
		arrays[i] = "unnest((SELECT " + arrayMarker(c, delivery.FirstSlot+i) + "))"
	}
	source := sqltext.SourceOver(fmt.Sprintf("(SELECT %s, generate_series(1, %d))", commas(arrays), estimateOf(rows)), len(columns))
	// The server would remove repeats by hashing, and so lose the order. DISTINCT ON sorts instead.
	// But that is slow for text, and takes the floats 0 and -0 for repeats.
	keepsRepeats := func(c vector.Column) bool { return c.Type.Kind == vector.Varchar || c.Type.Kind.IsFloat() }
	if delivery.AnyRepeats && !slices.ContainsFunc(columns, keepsRepeats) {
		return sqltext.SourceOver(fmt.Sprintf("(SELECT DISTINCT ON (%[1]s) %[1]s FROM %s)", commas(source.Columns), source.From), len(columns))
	}
	return source
}
