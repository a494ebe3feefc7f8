package bench

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

// failAt runs a statement whose error must name a row.
func (d *database) failAt(row int, statement string, args ...any) {
	_, err := d.ours.Exec(statement, args...)
	if e, ok := errors.AsType[*dbsl.Error](err); !ok || e.Row != row {
		panic(fmt.Sprintf("%s gave %v, want an error in row %d", statement, err, row))
	}
}

func compareFailure(b *testing.B, work string, before, fail, succeed func()) {
	times := race{before: before, contenders: []contender{{"failure", fail}, {"success", succeed}}}.medians(*rounds)
	compare(b, work, "the same without the fault", times["failure"], times["success"])
}

func BenchmarkFailureByOverflow(b *testing.B) {
	const n, update = 20_000, "UPDATE item SET qty = qty + ? WHERE id = ?"
	ids, good := make([]int64, n), slices.Repeat([]int32{1}, n)
	for i := range ids {
		ids[i] = int64(i)
	}
	bad := append(slices.Clone(good[1:]), math.MaxInt32)
	d := openDuckDB(b)
	compareFailure(b, "DuckDB: an overflow in the last of 20k updates",
		func() { d.reset(dropNarrow, createNarrow, fillNarrow(n, 1)) },
		func() { d.failAt(n, update, bad, ids) },
		func() { must(d.ours.Exec(update, good, ids)) })
}

func BenchmarkFailureByCheck(b *testing.B) {
	const n, insert = 1_000_000, "INSERT INTO item FROM TABLE ?"
	good := make([]narrow, n)
	for i := range good {
		good[i] = newNarrow(int64(i))
	}
	bad := slices.Clone(good)
	bad[n-1].Qty = 0
	d := openPostgres(b)
	compareFailure(b, "PostgreSQL: a CHECK in the last of 1M inserts",
		func() { d.reset(dropNarrow, createNarrow, "ALTER TABLE item ADD CHECK (qty > 0)") },
		func() { d.failAt(n, insert, bad) },
		func() { must(d.ours.Exec(insert, good)) })
}
