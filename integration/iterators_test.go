package integration

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestContextEndsAnIteratorThatQueriesItsOwnTransaction(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.setup(tableT)
		for _, statement := range []string{"INSERT INTO t FROM TABLE ?", "INSERT INTO t SELECT k.id, k.v FROM TABLE(?) AS k"} {
			tx := f.begin(t)
			ctx, cancel := context.WithCancel(background)
			wantsMore := make(chan bool)
			rows := func(yield func(item) bool) {
				yield(item{1, "a"})
				time.AfterFunc(10*time.Millisecond, cancel)
				_, err := tx.ExecContext(background, "DELETE FROM t")
				wantsMore <- yield(item{2, "b"}) || err != nil
			}
			f.execOn(ctx, tx.Tx, statement, rows).failsWith(context.Canceled)
			if <-wantsMore {
				t.Error("the iterator was asked to go on, or its own statement failed")
			}
			must(t, tx.Commit())
			f.wantT()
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
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.setup(tableT)
		for _, rows := range []any{[]row{{ID: 1}}, slices.Values([]row{{ID: 1}})} {
			got := f.exec("INSERT INTO t FROM TABLE ?", rows).failsAt(1, "v").fails("no value")
			if strings.Contains(got.err.Error(), "iterator") {
				t.Errorf("the iterator is blamed: %v", got.err)
			}
		}
	})
}

func TestReportCountsTheRowsOfARefusedBatch(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.setup(tableT)
		if got := f.exec(insertT, []int64{1, 1 << 40, 3}, "v").failsAt(2, "id"); got.Rows != 3 {
			t.Errorf("the report has %d rows, want 3", got.Rows)
		}
	})
}
