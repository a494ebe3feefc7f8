package contract_test

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/memtable"
)

const spillThreshold = 32 << 10

// openSpilling returns a database with TableT whose driver spills early, and the folder it spills to.
func openSpilling(tg *Target, t *testing.T) (*Fixture, string) {
	t.Helper()
	folder := t.TempDir()
	f := tg.Open(t, dbsl.WithLOBFileThreshold(spillThreshold), dbsl.WithTempDir(folder))
	f.Setup(TableT)
	return f, folder
}

// spillingRows is enough rows to pass spillThreshold and, on a fast server, to fill several blocks and make MODIFY a join.
func spillingRows(tg *Target) int { return max(tg.Scaled(50_000), memtable.BlockRows+2000) }

func TestSpilledStatements(t *testing.T) {
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		f, folder := openSpilling(tg, t)
		n := spillingRows(f.Target)
		spills := func(o *Outcome) {
			t.Helper()
			o.InBulk()
			if o.BytesSpilled == 0 || o.BytesEncoded-o.BytesSpilled > spillThreshold {
				o.Failf("%d of %d bytes were spilled", o.BytesSpilled, o.BytesEncoded)
			}
			WantNoSpillFile(t, folder)
		}
		spills(f.Exec(InsertTableT, slices.Values(Mapped(IDs(1, n), func(id int) Item { return Item{ID: id, V: Spell(id)} }))).Writes(n))
		f.WantCount("t WHERE id = CAST(v AS INTEGER)", n)
		spills(f.Exec(InsertTableT+Accept, slices.Values(Items(n-1, 2*n, "accept"))).Writes(n).Skips(1, 2))
		spills(f.Exec(ModifyT, pairs(Items(2, n+1, "modify"), nil)).Writes(n))
		spills(f.Exec(DeleteT, slices.Values(Items(n+3, 2*n+1, ""))).Writes(n - 2).Skips(n - 1))
		f.Exec(InsertTableT, append(Items(2*n, 3*n, "no"), Item{ID: 1, V: "no"})).DuplicateAt(n + 2)
		spills(f.WantQuery("SELECT COUNT(*) FROM t JOIN TABLE(?) AS k ON k.id = t.id AND k.v = t.v", []any{slices.Values(Items(3, n+3, "modify"))}, Spell(n-1)))
		f.WantRows("SELECT id, v FROM t WHERE v <> 'modify' ORDER BY id", "1|1", fmt.Sprintf("%d|accept", n+2))
	})
}

func TestBrokenIteratorWritesNothing(t *testing.T) {
	errSource := errors.New("the source broke off")
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		spilling, folder := openSpilling(tg, t)
		spilling.Setup("INSERT INTO t VALUES (1, 'old')")
		for _, c := range []struct {
			f    *Fixture
			rows int
		}{{spilling, 0}, {spilling, spillingRows(tg)}, {spilling.With(t, dbsl.WithMemoryTable(false)), 3}} {
			f, rows := c.f, Items(1, c.rows, "new")
			panicking := iter.Seq[Item](func(yield func(Item) bool) {
				slices.Values(rows)(yield)
				panic("the source panicked")
			})
			for _, statement := range []string{InsertTableT + Accept, ModifyT, UpdateT, DeleteT} {
				f.Exec(statement, pairs(rows, errSource)).FailsWith(errSource)
				f.Exec(statement, panicking).Fails("the source panicked")
				f.WantT("1|old")
				WantNoSpillFile(t, folder)
			}

			tx := f.Begin(t)
			tx.Exec(ModifyT, pairs(rows, errSource)).FailsWith(errSource)
			if err := tx.Commit(); f.Savepoints {
				Must(t, err)
			}
			f.WantT("1|old")
		}
	})
}

func TestIteratorMayReuseItsBuffers(t *testing.T) {
	type row struct {
		ID    *int
		Data  []byte
		Boxed any
	}
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE b (id INTEGER NOT NULL PRIMARY KEY, data " + f.Types.Blob + ", boxed INTEGER)")
		const n = 40
		runs := 0
		rows := iter.Seq[*row](func(yield func(*row) bool) {
			runs++
			shared := row{ID: new(0), Data: make([]byte, 0, 8)}
			shared.Boxed = shared.ID
			for i := range 2 * n {
				*shared.ID = i % n
				shared.Data = fmt.Append(shared.Data[:0], i)
				if !yield(&shared) {
					return
				}
			}
		})
		f.Exec("INSERT INTO b FROM TABLE ?"+Accept, rows).Writes(n)
		f.WantRows("SELECT * FROM b ORDER BY id", Mapped(IDs(0, n-1), func(i int) string { return fmt.Sprintf("%d|%[1]d|%[1]d", i) })...)
		f.Setup("DELETE FROM b")
		f.Exec("INSERT INTO b FROM TABLE ?", rows).DuplicateAt(n + 1)
		if runs != 2 {
			t.Errorf("two statements ran the iterator %d times", runs)
		}
	})
}

func TestIteratorIsStoppedAtABadRow(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		stopped := false
		endless := iter.Seq[Item](func(yield func(Item) bool) {
			for id := math.MaxInt32 - 1; yield(Item{ID: id, V: "v"}); id++ {
			}
			stopped = true
		})
		f.Exec(InsertTableT, endless).FailsAt(3, "id")
		f.WantT()
		if !stopped {
			t.Error("the iterator was left running")
		}
	})
}

func TestMissingTempDir(t *testing.T) {
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		f, folder := openSpilling(tg, t)
		Must(t, os.Remove(folder))
		f.Exec(InsertT, IDs(1, 2), "fits").Writes(2)
		rows := Items(3, spillingRows(f.Target), "spills")
		f.Exec(InsertTableT, slices.Values(rows)).FailsWith(os.ErrNotExist).Fails("TempDir", folder)
		f.WantT("1|fits", "2|fits")

		Must(t, os.Mkdir(folder, 0o700))
		f.Exec(InsertTableT, slices.Values(rows)).Writes(len(rows))
	})
}
