package contract_test

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestContextEndsAnIteratorThatQueriesItsOwnTransaction(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		for _, statement := range []string{"INSERT INTO t FROM TABLE ?", "INSERT INTO t SELECT k.id, k.v FROM TABLE(?) AS k"} {
			tx := f.Begin(t)
			ctx, cancel := context.WithCancel(Background)
			wantsMore := make(chan bool)
			rows := func(yield func(Item) bool) {
				yield(Item{ID: 1, V: "a"})
				time.AfterFunc(10*time.Millisecond, cancel)
				_, err := tx.ExecContext(Background, "DELETE FROM t")
				wantsMore <- yield(Item{ID: 2, V: "b"}) || err != nil
			}
			f.ExecOn(ctx, tx.Tx, statement, rows).FailsWith(context.Canceled)
			if <-wantsMore {
				t.Error("the iterator was asked to go on, or its own statement failed")
			}
			Must(t, tx.Commit())
			f.WantT()
		}
	})
}

type panicking struct{}

func (panicking) Value() (driver.Value, error) { panic("no value") }

func TestPanickingValuerNamesItsRow(t *testing.T) {
	type row struct {
		ID int
		V  panicking
	}
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		for _, rows := range []any{[]row{{ID: 1}}, slices.Values([]row{{ID: 1}})} {
			got := f.Exec("INSERT INTO t FROM TABLE ?", rows).FailsAt(1, "v").Fails("no value")
			if strings.Contains(got.Err.Error(), "iterator") {
				t.Errorf("the iterator is blamed: %v", got.Err)
			}
		}
	})
}

func TestReportCountsTheRowsOfARefusedBatch(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		if got := f.Exec(InsertT, []int64{1, 1 << 40, 3}, "v").FailsAt(2, "id"); got.Rows != 3 {
			t.Errorf("the report has %d rows, want 3", got.Rows)
		}
	})
}

func TestTypedIteratorsAreIterators(t *testing.T) {
	type row struct {
		ID   int
		Name *string
	}
	const insert, n = "INSERT INTO item FROM TABLE ?", 1500
	broken := errors.New("broken")
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE item (id INTEGER NOT NULL PRIMARY KEY, name VARCHAR(9))")
		f.Exec(insert, dbsl.Seq2(func(yield func(row, error) bool) {
			_ = yield(row{ID: 1}, nil) && yield(row{}, broken)
		})).FailsAt(2, "").FailsWith(broken)
		f.Exec(insert, dbsl.Seq(slices.Values([]*row{{ID: 1}, nil}))).FailsAt(2, "")
		f.Exec(insert, dbsl.Seq(func(yield func(row) bool) {
			var name string // reused
			for id := 1; id <= n; id++ {
				name = fmt.Sprint(id)
				if !yield(row{id, &name}) {
					return
				}
			}
		})).Writes(n)
		f.WantCount("item WHERE CAST(name AS INTEGER) = id", n)
		f.Exec(insert, dbsl.Seq(slices.Values([]map[string]any{{"id": -1}, {"id": -2}}))).Writes(2)
		f.Exec("DELETE FROM item WHERE id IN (SELECT value FROM TABLE(?) AS k)", dbsl.Seq(slices.Values([]int{1, 2}))).Affects(2)
	})
}

// fromGoroutines yields a row for each id from 1 to n, from four goroutines at once.
func fromGoroutines[T any](n int, row func(id int) T) iter.Seq[T] {
	return func(yield func(T) bool) {
		var workers sync.WaitGroup
		for ids := range slices.Chunk(IDs(1, n), n/4) {
			workers.Go(func() {
				for _, id := range ids {
					if !yield(row(id)) {
						return
					}
				}
			})
		}
		workers.Wait()
	}
}

func TestIteratorMayYieldFromSeveralGoroutines(t *testing.T) {
	const n = 8000
	items := fromGoroutines(n, func(id int) Item { return Item{ID: id, V: Spell(id)} })
	records := fromGoroutines(n, func(id int) map[string]any { return map[string]any{"id": id, "v": Spell(id)} })
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT)
		for _, rows := range []any{items, dbsl.Seq(items), records, dbsl.Seq(records)} {
			f.Exec("INSERT INTO t FROM TABLE ?", rows).Writes(n)
			f.WantCount("t WHERE CAST(v AS INTEGER) = id", n)
			f.Setup("DELETE FROM t")
		}
	})
}

func wantLateYieldToPanic[T any](f *Fixture, row T) {
	var kept func(T) bool
	rows := iter.Seq[T](func(yield func(T) bool) {
		kept = yield
		yield(row)
	})
	for _, argument := range []any{rows, dbsl.Seq(rows)} {
		f.Exec("MODIFY t FROM TABLE ?", argument).Writes(1)
		func() {
			defer func() {
				if cause := recover(); !strings.Contains(fmt.Sprint(cause), "after it returned") {
					f.T.Errorf("a late yield of a %T ended with %v", argument, cause)
				}
			}()
			kept(row)
		}()
	}
}

func TestYieldAfterTheIteratorHasReturnedPanics(t *testing.T) {
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT)
		wantLateYieldToPanic(f, Item{ID: 1, V: "a"})
		wantLateYieldToPanic(f, map[string]any{"id": 1, "v": "a"})
	})
}
