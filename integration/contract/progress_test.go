package contract_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/progress"
)

func TestProgressIsShownWhileAStatementRuns(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		var calls []dbsl.Progress
		seen, see := context.WithCancel(t.Context())
		defer see()
		ctx := dbsl.WithProgress(t.Context(), func(p dbsl.Progress) {
			calls = append(calls, p)
			if p.RowsRead == 3 {
				see()
			}
		})
		var rows iter.Seq2[Item, error] = func(yield func(Item, error) bool) {
			for _, item := range Items(1, 3, "v") {
				yield(item, nil)
			}
			select {
			case <-seen.Done():
				yield(Items(1, 1, "again")[0], nil)
			case <-time.After(time.Minute):
				yield(Item{}, errors.New("no progress was shown"))
			}
		}
		f.ExecOn(ctx, f.DB, InsertTableT+Accept, rows).Writes(3)
		want := dbsl.Progress{RowsRead: 4, RowsWritten: 3}
		if !slices.Contains(calls, dbsl.Progress{RowsRead: 3}) || calls[len(calls)-1] != want {
			t.Errorf("calls: %v", calls)
		}

		calls = nil
		f.ExecOn(ctx, f.DB, InsertT, 9, "single").Affects(1)
		if calls != nil {
			t.Errorf("a single row has shown %v", calls)
		}
	})
}

func TestEveryRouteCountsEachRowOnce(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		n := f.Scaled(300)
		counted := func(statement string, args ...any) *Outcome {
			t.Helper()
			var meter progress.Meter
			outcome := f.ExecOn(progress.With(t.Context(), &meter), f.DB, statement, args...)
			if read, sent := meter.Counts(); read != int64(n) || sent != int64(n) {
				t.Errorf("%s: %d read and %d sent, want %d", statement, read, sent, n)
			}
			return outcome
		}
		counted(InsertT, IDs(1, n), "a").Writes(n)
		counted(InsertTableT+Accept, slices.Values(Items(n+1, 2*n, "a"))).Writes(n)
		counted(UpdateT, Items(1, n, "b")).Writes(n)
		counted(ModifyT, Items(n+n/2+1, 2*n+n/2, "c")).Writes(n)
		counted(DeleteT, IDs(1, n)).Writes(n)
		counted("DELETE FROM t WHERE id IN (SELECT value FROM TABLE(?) AS k)", IDs(n+1, 2*n)).Affects(n)
	})
}

func TestProgressLeavesOutWhatASearchUndoes(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE c (id INTEGER NOT NULL CHECK (id <> 25))")
		var meter progress.Meter
		f.ExecOn(progress.With(t.Context(), &meter), f.DB, "INSERT INTO c (id) FROM TABLE ? REJECT LIMIT 1", IDs(1, 40))
		f.WantCount("c", 39)
		if read, sent := meter.Counts(); read != 40 || sent < 39 || sent > 40 {
			t.Errorf("%d read and %d sent", read, sent)
		}
	})
}
