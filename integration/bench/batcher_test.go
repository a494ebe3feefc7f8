package bench

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

// BenchmarkBatcher has each caller write a row and wait for its commit, again and again.
func BenchmarkBatcher(b *testing.B) {
	const callers, rowsEach, connections = 128, 40, 16
	onBothBackEnds(b, func(b *testing.B, d *database) {
		d.reset(createNarrow)
		d.inner.SetMaxOpenConns(connections)
		d.inner.SetMaxIdleConns(connections)
		batcher := dbsl.NewBatcher[narrow](d.ours, "INSERT INTO item FROM TABLE ?")
		prepared := must(d.inner.Prepare("INSERT INTO item VALUES " + markers(1, 4)))
		defer prepared.Close()

		// A request's context can end, which both ways pay for.
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		var rows atomic.Int64
		add := func() { must(batcher.Add(ctx, newNarrow(rows.Add(1)))) }
		insert := func() {
			r := newNarrow(rows.Add(1))
			must(prepared.ExecContext(ctx, r.ID, r.Qty, r.Name, r.Price))
		}
		together := func(write func()) func() {
			return func() {
				var running sync.WaitGroup
				for range callers {
					running.Go(func() {
						for range rowsEach {
							write()
						}
					})
				}
				running.Wait()
			}
		}

		b.Run("one", func(b *testing.B) {
			t := race{contenders: []contender{{"ours", add}, {"single", insert}}}.medians(200 * *rounds)
			compare(b, d.name+": one goroutine through the batcher", "a prepared single-row insert", t["ours"], t["single"])
		})

		b.Run("many", func(b *testing.B) {
			t := race{before: func() { d.reset() }, contenders: []contender{{"ours", together(add)}, {"single", together(insert)}}}.medians(*rounds)
			compare(b, fmt.Sprintf("%s: %d goroutines through the batcher, %d rows each", d.name, callers, rowsEach),
				fmt.Sprintf("prepared single-row inserts on a pool of %d", connections), t["ours"], t["single"])
		})

		check(batcher.Close())
		n := rows.Load()
		d.expect(narrowDigest, fmt.Sprint(n, n*(n+1)/2, 2*n))
	})
}
