package contract_test

import (
	"context"
	"database/sql/driver"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/engine"
)

const (
	written   = "written"
	skipped   = "skipped"
	cancelled = "context canceled"
)

func wantSizes(t *testing.T, ts *Turnstile, want ...int) {
	t.Helper()
	WantSameRows(t, "the statements' rows", Mapped(ts.Sizes(), Spell), Mapped(want, Spell))
}

func TestBatcherGathersTheRowsThatArriveMeanwhile(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		b, ts := NewBatcher[Item](t, f, InsertTableT+Accept)
		added := AddBehind(ts, b, Item{ID: 1, V: "a"}, Item{ID: 2, V: "b"}, Item{ID: 1, V: "c"}, Item{ID: 3, V: "d"}, Item{ID: 2, V: "e"})
		WantAdded(t, added, written, written, skipped, written, skipped)
		f.WantT("1|a", "2|b", "3|d")
		WantAdded(t, []*Added{Add(Background, b, Item{ID: 3})}, skipped)
		wantSizes(t, ts, 1, 4, 1)
	})
}

func TestBatcherChangesRows(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		b, ts := NewBatcher[Item](t, f, ModifyT)
		WantAdded(t, AddBehind(ts, b, Item{ID: 1, V: "a"}, Item{ID: 2, V: "b"}, Item{ID: 1, V: "c"}, Item{ID: 2, V: "d"}), written, written, written, written)
		f.WantT("1|c", "2|d")

		pointers, ts := NewBatcher[*Item](t, f, UpdateT)
		WantAdded(t, AddBehind(ts, pointers, &Item{ID: 9}, &Item{ID: 2, V: "e"}, nil, &Item{ID: 8}), skipped, written, "22004", skipped)
		f.WantT("1|c", "2|e")

		keys, ts := NewBatcher[int](t, f, DeleteT)
		WantAdded(t, AddBehind(ts, keys, 9, 1, 1, 8), skipped, written, skipped, skipped)
		f.WantT("2|e")
	})
}

// moody is a value whose method can fail, panic or end its goroutine.
type moody string

func (m moody) Value() (driver.Value, error) {
	switch m {
	case "fails":
		return nil, errInjected
	case "panics":
		panic("a moody value")
	case "exits":
		runtime.Goexit()
	}
	return string(m), nil
}

type moodyItem struct {
	ID any
	V  moody
}

func TestBatcherKeepsABadRowToItsCaller(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		b, ts := NewBatcher[moodyItem](t, f, InsertTableT)
		added := AddBehind(ts, b, moodyItem{1, "a"},
			moodyItem{2, "b"}, moodyItem{1, "stored"}, moodyItem{3, "panics"}, moodyItem{3, "c"}, moodyItem{nil, "null"},
			moodyItem{4, "fails"}, moodyItem{5, "exits"}, moodyItem{2, "repeated"}, moodyItem{6, "d"})
		for i, want := range []string{written, written, "23505", "a moody value", written, "23502", "injected", "goroutine", "23505", written} {
			if got := added[i].String(); got != want && (added[i].Err == nil || !strings.Contains(added[i].Err.Error(), want)) {
				t.Errorf("row %d: %s (%v), want %s", i+1, got, added[i].Err, want)
			}
		}
		if detail, ok := errors.AsType[*dbsl.Error](added[5].Err); !ok || detail.Row != 1 || !strings.EqualFold(detail.Column, "id") {
			t.Errorf("the NULL gave %v, want the error of a statement with one row", added[5].Err)
		}
		f.WantT("1|a", "2|b", "3|c", "6|d")
	})
}

func TestBatcherFindsARowThatNoErrorNames(t *testing.T) {
	t.Parallel()
	f := Postgres.Open(t)
	f.Setup(TableT, "INSERT INTO t VALUES (1, 'v')", "CREATE TABLE c (parent INTEGER REFERENCES t DEFERRABLE INITIALLY DEFERRED)")
	b, ts := NewBatcher[int](t, f, "INSERT INTO c (parent) FROM TABLE ?")
	WantAdded(t, AddBehind(ts, b, 1, 1, 1, 2, 1, 1), written, written, written, "23503", written, written)
	f.WantCount("c", 5)
}

func TestBatcherWithdrawsAWaitingRow(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		b, ts := NewBatcher[Item](t, f, InsertTableT)
		ctx, cancel := context.WithCancel(Background)
		held, release := ts.Hold()
		defer release()
		first := Add(Background, b, Item{ID: 1, V: "first"})
		<-held
		leaves, stays := Add(ctx, b, Item{ID: 2, V: "leaves"}), Add(Background, b, Item{ID: 2, V: "stays"})
		cancel()
		WantAdded(t, []*Added{leaves, Add(ctx, b, Item{ID: 3})}, cancelled, cancelled)
		release()
		WantAdded(t, []*Added{first, stays}, written, written)
		f.WantT("1|first", "2|stays")
	})
}

func TestBatcherCancelsAStatementOnlyForAllItsCallers(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		b, ts := NewBatcher[Item](t, f, InsertTableT)
		// underWay returns once two rows are in one statement, which is held back.
		underWay := func(id int, one, other context.Context) ([]*Added, func()) {
			held, releaseFirst := ts.Hold()
			first := Add(Background, b, Item{ID: id, V: "first"})
			<-held
			added := []*Added{first, Add(one, b, Item{ID: id + 1, V: "one"}), Add(other, b, Item{ID: id + 2, V: "other"})}
			held, release := ts.Hold()
			releaseFirst()
			<-held
			return added, release
		}

		ctx, cancel := context.WithCancel(Background)
		added, release := underWay(1, ctx, Background)
		cancel()
		time.Sleep(20 * time.Millisecond)
		if added[1].Returned() {
			t.Error("Add returned while the statement could still read and write its row")
		}
		release()
		WantAdded(t, added, written, written, written)

		ctx, cancel = context.WithCancel(Background)
		added, release = underWay(4, ctx, ctx)
		defer release()
		cancel()
		WantAdded(t, added, written, cancelled, cancelled)
		f.WantT("1|first", "2|one", "3|other", "4|first")
	})
}

func TestBatcherRefusesNoRowForOneThatWasWithdrawn(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		b, ts := NewBatcher[Item](t, f, InsertTableT)
		ctx, cancel := context.WithCancel(Background)
		held, releaseFirst := ts.Hold()
		first := Add(Background, b, Item{ID: 1, V: "first"})
		<-held
		added := []*Added{first, Add(ctx, b, Item{ID: 2, V: "leaves"}), Add(Background, b, Item{ID: 2, V: "stays"})}
		held, release := ts.Hold()
		releaseFirst()
		<-held
		cancel()
		release()
		WantAdded(t, added, written, cancelled, written)
		f.WantT("1|first", "2|stays")
	})
}

func TestBatcherIsBoundedAndCloseDrainsIt(t *testing.T) {
	const room, beyond = 4096, 50
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		f := tg.Open(t)
		f.Setup(TableT)
		Must(t, f.DB.Close())
		f.WantT()
		ExpectNoLeaks(t, engine.Live)
		b, ts := NewBatcher[Item](t, f, InsertTableT)
		held, release := ts.Hold()
		defer release()
		added := []*Added{Add(Background, b, Item{ID: 1})}
		<-held
		for _, item := range Items(2, room, "v") {
			added = append(added, Add(Background, b, item))
		}
		var waiting sync.WaitGroup
		var admitted atomic.Int64
		for _, item := range Items(room+1, room+beyond, "v") {
			waiting.Go(func() {
				if written, _ := b.Add(Background, item); written {
					admitted.Add(1)
				}
			})
		}
		impatient, cancel := context.WithTimeout(Background, 50*time.Millisecond)
		defer cancel()
		if _, err := b.Add(impatient, Item{ID: -1}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a full batcher gave %v", err)
		}

		time.AfterFunc(50*time.Millisecond, release)
		Must(t, b.Close())
		stored := QueryRows(t, f.Plain, "SELECT COUNT(*) FROM t")
		waiting.Wait()
		WantSameRows(t, "rows after Close", stored, []string{Spell(room + int(admitted.Load()))})
		WantAdded(t, added, slices.Repeat([]string{written}, room)...)
		if sizes := ts.Sizes(); slices.Max(sizes) > room || sizes[1] < room-1 {
			t.Errorf("the statements had %v rows", sizes)
		}
		if _, err := b.Add(Background, Item{ID: -2}); !errors.Is(err, dbsl.ErrBatcherClosed) {
			t.Errorf("a closed batcher gave %v", err)
		}
	})
}

func TestBatcherRefusesAStatementWithoutOutcomesForRows(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'v')")
		for statement, want := range map[string]string{
			"":                           "FROM TABLE ?",
			"DELETE FROM t WHERE id = ?": "FROM TABLE ?",
			"DELETE FROM t WHERE id NOT IN (SELECT value FROM TABLE(?) AS k)": "FROM TABLE ?",
			"MODIFY t (id) FROM TABLE ? DELETING MISSING":                     "every other batch",
			"DELETE FROM nowhere FROM TABLE ?":                                "nowhere",
		} {
			b, _ := NewBatcher[int](t, f, statement)
			if written, err := b.Add(Background, 2); written || err == nil || !ContainsFold(err.Error(), want) {
				t.Errorf("%q: %t, %v; want an error with %q", statement, written, err, want)
			}
		}
		f.WantT("1|v")
	})
}

func TestBatcherRepeatsNoStatementThatPanicsAfterItsCommit(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE n (v INTEGER)")
		b, ts := NewBatcher[int](t, f, "INSERT INTO n (v) FROM TABLE ?", dbsl.WithHook(func(ctx context.Context, _ string) (context.Context, func(*dbsl.Report, error)) {
			return ctx, func(*dbsl.Report, error) { panic("a broken hook") }
		}))
		for _, a := range AddBehind(ts, b, 1, 2, 3) {
			if !errors.Is(a.Wait().Err, dbsl.ErrOutcomeUnknown) {
				t.Errorf("got %v, want an unknown outcome", a.Err)
			}
		}
		f.WantRows("SELECT v FROM n ORDER BY v", "1", "2", "3")
	})
}

// The table has no key, so that a row which is sent twice shows.
func TestBatcherUnderAFaultAtEveryCall(t *testing.T) {
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		f := tg.Open(t)
		f.Setup("CREATE TABLE n (v INTEGER CHECK (v > 0))")
		in, ts := new(Injector), new(Turnstile)
		b := dbsl.NewBatcher[int](f.WithInjector(t, in, ts.Option()).DB, "INSERT INTO n (v) FROM TABLE ?")
		rows, unknown := []int{1, 2, 3, -4, 5}, 0
		for _, fault := range faults[:3] {
			for at, struck := 1, true; struck; at += faultStride(tg) {
				*in = Injector{At: at, Late: fault.late, Strike: func() error { return fault.err }}
				added := Mapped(AddBehind(ts, b, rows[0], rows[1:]...), (*Added).Wait)
				struck = at <= len(in.Calls)
				stored := QueryRows(t, f.Plain, "SELECT v FROM n ORDER BY v")
				for i, a := range added {
					isUnknown := errors.Is(a.Err, dbsl.ErrOutcomeUnknown)
					switch copies := len(slices.DeleteFunc(slices.Clone(stored), func(v string) bool { return v != Spell(rows[i]) })); {
					case copies > 1, !isUnknown && a.Written != (copies == 1), a.Written == (a.Err != nil), !struck && a.Written != (rows[i] > 0):
						t.Fatalf("%s at call %d of %v: row %d is %s, and the table holds %v", fault.name, at, in.Calls, rows[i], a, stored)
					case isUnknown:
						unknown++
					}
				}
				f.Setup("DELETE FROM n")
			}
		}
		if unknown == 0 && faultStride(tg) == 1 {
			t.Error("no fault left an outcome unknown")
		}
	})
}

// reused is overwritten by its caller as soon as Add has returned.
type reused struct {
	ID int
	V  []byte
}

func TestBatcherUnderManyImpatientCallers(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		const callers = 16
		f.Setup("CREATE TABLE n (id INTEGER CHECK (id > 0), v " + f.Types.Blob + ")")
		b := dbsl.NewBatcher[*reused](f.DB, "INSERT INTO n FROM TABLE ?")
		each := f.Scaled(100)
		outcomes := make([]error, callers*each+1)
		var running sync.WaitGroup
		for caller := range callers {
			running.Go(func() {
				row := new(reused)
				for id := caller*each + 1; id <= (caller+1)*each; id++ {
					row.ID, row.V = id, append(row.V[:0], Spell(id)...)
					if id%37 == 0 {
						row.ID = -id
					}
					ctx, cancel := context.WithTimeout(Background, time.Duration(id%7*id%7*id%50)*time.Millisecond/4+time.Duration(id%2)*time.Minute)
					_, outcomes[id] = b.Add(ctx, row)
					cancel()
				}
			})
		}
		running.Wait()
		Must(t, b.Close())

		stored := QueryRows(t, f.Plain, "SELECT id, v FROM n ORDER BY id")
		var want []string
		for id := 1; id < len(outcomes); id++ {
			row := Spell(id) + "|" + Spell(id)
			switch err, patient := outcomes[id], id%2 == 1; {
			case err == nil, !patient && errors.Is(err, dbsl.ErrOutcomeUnknown) && slices.Contains(stored, row):
				want = append(want, row)
			case id%37 == 0 && strings.HasPrefix(dbsl.SQLState(err), "23"):
			case patient || !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, dbsl.ErrOutcomeUnknown):
				t.Errorf("row %d: %v", id, err)
			}
		}
		WantSameRows(t, "the table", stored, want)
	})
}

func TestBatcherFollowsATableThatChangesBetweenLoneRows(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		b, _ := NewBatcher[moodyItem](t, f, InsertTableT)
		for _, c := range []struct {
			column string
			values []any
			want   []string
		}{
			{"SMALLINT", []any{1, nil, "2"}, []string{"1", "2", "NULL"}},
			{"BIGINT", []any{1 << 40, 3}, []string{"3", "1099511627776"}},
			{"VARCHAR(5)", []any{"007", "x"}, []string{"007", "x"}},
			{"DOUBLE PRECISION", []any{0.1, 2}, []string{"0.1", "2"}},
		} {
			f.Setup("CREATE TABLE t (id " + c.column + ", v VARCHAR(5))")
			for _, value := range c.values {
				WantAdded(t, []*Added{Add(Background, b, moodyItem{value, "v"})}, written)
			}
			f.WantRows("SELECT id FROM t ORDER BY id", c.want...)
			f.Setup("DROP TABLE t")
		}
	})
}
