package integration

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/memtable"
)

const spillThreshold = 32 << 10

// openSpilling returns a database with tableT whose driver spills early, and the folder it spills to.
func (tg *target) openSpilling(t *testing.T) (*fixture, string) {
	t.Helper()
	folder := t.TempDir()
	f := tg.open(t, dbsl.WithLOBFileThreshold(spillThreshold), dbsl.WithTempDir(folder))
	f.setup(tableT)
	return f, folder
}

// spillingRows is enough rows to pass spillThreshold and, on a fast server, to fill several blocks.
func (tg *target) spillingRows() int { return max(tg.scaled(50_000), memtable.BlockRows+100) }

// wantNoSpillFile checks that no file of the folder has a name or is held open.
func wantNoSpillFile(t tester, folder string) {
	t.Helper()
	named, err := os.ReadDir(folder)
	must(t, err)
	if open := openFiles(folder); len(named)+len(open) > 0 {
		t.Fatalf("spill files remain: %v named, %v open", named, open)
	}
}

// openFiles returns a path for each descriptor of this process whose file starts with
// the prefix. Only Linux lists them; elsewhere there are none.
func openFiles(prefix string) []string {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	return slices.DeleteFunc(descriptors, func(descriptor string) bool {
		file, err := os.Readlink(descriptor)
		return err != nil || !strings.HasPrefix(file, prefix)
	})
}

func TestSpilledStatements(t *testing.T) {
	onEveryTarget(t, func(t *testing.T, tg *target) {
		f, folder := tg.openSpilling(t)
		n := f.spillingRows()
		spills := func(o *outcome) {
			t.Helper()
			o.inBulk()
			if o.BytesSpilled == 0 || o.BytesEncoded-o.BytesSpilled > spillThreshold {
				o.failf("%d of %d bytes were spilled", o.BytesSpilled, o.BytesEncoded)
			}
			wantNoSpillFile(t, folder)
		}
		spills(f.exec(insertT, ids(1, n), mapped(ids(1, n), spell)).writes(n))
		f.wantCount("t WHERE id = CAST(v AS INTEGER)", n)
		spills(f.exec(insertTableT+accept, slices.Values(items(n-1, 2*n, "accept"))).writes(n).skips(1, 2))
		spills(f.exec(modifyT, pairs(items(2, n+1, "modify"), nil)).writes(n))
		spills(f.exec(deleteT, items(n+3, 2*n+1, "")).writes(n - 2).skips(n - 1))
		f.exec(insertTableT, append(items(2*n, 3*n, "no"), item{1, "no"})).duplicateAt(n + 2)
		spills(f.wantQuery("SELECT COUNT(*) FROM t JOIN TABLE(?) AS k ON k.id = t.id AND k.v = t.v", []any{items(3, n+3, "modify")}, spell(n-1)))
		f.wantRows("SELECT id, v FROM t WHERE v <> 'modify' ORDER BY id", "1|1", fmt.Sprintf("%d|accept", n+2))
	})
}

func TestBrokenIteratorWritesNothing(t *testing.T) {
	errSource := errors.New("the source broke off")
	onEveryTarget(t, func(t *testing.T, tg *target) {
		spilling, folder := tg.openSpilling(t)
		spilling.setup("INSERT INTO t VALUES (1, 'old')")
		for _, c := range []struct {
			f    *fixture
			rows int
		}{{spilling, 0}, {spilling, tg.spillingRows()}, {spilling.with(t, dbsl.WithMemoryTable(false)), 3}} {
			f, rows := c.f, items(1, c.rows, "new")
			panicking := iter.Seq[item](func(yield func(item) bool) {
				slices.Values(rows)(yield)
				panic("the source panicked")
			})
			for _, statement := range []string{insertTableT + accept, modifyT, updateT, deleteT} {
				f.exec(statement, pairs(rows, errSource)).failsWith(errSource)
				f.exec(statement, panicking).fails("the source panicked")
				f.wantT("1|old")
				wantNoSpillFile(t, folder)
			}

			tx := f.begin(t)
			tx.exec(modifyT, pairs(rows, errSource)).failsWith(errSource)
			if err := tx.Commit(); f.savepoints {
				must(t, err)
			}
			f.wantT("1|old")
		}
	})
}

func TestIteratorMayReuseItsBuffers(t *testing.T) {
	type row struct {
		ID    *int
		Data  []byte
		Boxed any
	}
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.setup("CREATE TABLE b (id INTEGER NOT NULL PRIMARY KEY, data " + f.types.blob + ", boxed INTEGER)")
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
		f.exec("INSERT INTO b FROM TABLE ?"+accept, rows).writes(n)
		f.wantRows("SELECT * FROM b ORDER BY id", mapped(ids(0, n-1), func(i int) string { return fmt.Sprintf("%d|%[1]d|%[1]d", i) })...)
		f.setup("DELETE FROM b")
		f.exec("INSERT INTO b FROM TABLE ?", rows).duplicateAt(n + 1)
		if runs != 2 {
			t.Errorf("two statements ran the iterator %d times", runs)
		}
	})
}

func TestIteratorIsStoppedAtABadRow(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.setup(tableT)
		stopped := false
		endless := iter.Seq[item](func(yield func(item) bool) {
			for id := math.MaxInt32 - 1; yield(item{id, "v"}); id++ {
			}
			stopped = true
		})
		f.exec(insertTableT, endless).failsAt(3, "id")
		f.wantT()
		if !stopped {
			t.Error("the iterator was left running")
		}
	})
}

func TestMissingTempDir(t *testing.T) {
	onEveryTarget(t, func(t *testing.T, tg *target) {
		f, folder := tg.openSpilling(t)
		must(t, os.Remove(folder))
		f.exec(insertT, ids(1, 2), "fits").writes(2)
		rows := items(3, f.spillingRows(), "spills")
		f.exec(insertTableT, rows).failsWith(os.ErrNotExist).fails("TempDir", folder)
		f.wantT("1|fits", "2|fits")

		must(t, os.Mkdir(folder, 0o700))
		f.exec(insertTableT, rows).writes(len(rows))
	})
}
