package contract_test

import (
	"database/sql/driver"
	"iter"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// lateRow is past the rows that are converted before the server starts.
const lateRow = 7000

func TestSlicesNeedNoSpillFile(t *testing.T) {
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		f, folder := openSpilling(tg, t)
		Must(t, os.Remove(folder))
		for _, statement := range []string{InsertTableT, ModifyT, UpdateT, DeleteT, InsertTableT + Accept} {
			o := f.Exec(statement, Items(1, 2*lateRow, "v")).Writes(2 * lateRow)
			if o.BytesSpilled != 0 || o.BytesEncoded < 8*lateRow {
				o.Failf("%d of %d bytes were spilled", o.BytesSpilled, o.BytesEncoded)
			}
		}
		f.WantQuery("SELECT COUNT(*) FROM t JOIN TABLE(?) AS k ON k.value = t.id", []any{IDs(1, 3*lateRow)}, Spell(2*lateRow))
	})
}

func TestLateBadValueWritesNothing(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, v SMALLINT)")
		ids, values := IDs(1, lateRow+100), IDs(1, lateRow+100)
		values[lateRow-1], values[lateRow+50] = 1<<20, 1<<20
		f.Exec(InsertT, ids, values).FailsAt(lateRow, "v")
		f.WantCount("t", 0)

		tx := f.Begin(t)
		tx.Exec(InsertT, ids, values).FailsAt(lateRow, "v")
		tx.Exec(InsertT, ids[3000:], 0).Writes(len(ids) - 3000)
		Must(t, tx.Commit())

		// Nothing would read the stored rows but to check them.
		f.Exec(InsertT+Accept, ids, values).FailsAt(lateRow, "v")
		f.WantCount("t", len(ids)-3000)
	})
}

func TestLateValueChangesTheRoute(t *testing.T) {
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		f.TableG()
		f.Setup("CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, v INTEGER)", "ALTER TABLE g ADD COLUMN v INTEGER")
		ids := IDs(1, lateRow)
		texts := Mapped(ids, Spell)
		texts[lateRow-1] = " " + texts[lateRow-1] // only the server reads that
		f.Exec(InsertT, ids, texts).Writes(lateRow).InBulk()
		f.WantCount("t WHERE id = v", lateRow)
		f.Exec("INSERT INTO g (name, v) VALUES (?, ?)", texts, texts).Writes(lateRow)
		f.WantCount("g WHERE id = v", lateRow)
	})
}

// counter is not safe on several goroutines, which the race detector would see.
type counter struct{ calls *int }

func (c counter) Value() (driver.Value, error) {
	*c.calls++
	return int64(*c.calls), nil
}

func TestValuerIsAskedOnce(t *testing.T) {
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT)
		calls := 0
		ids := slices.Repeat([]counter{{&calls}}, lateRow)
		f.Exec(InsertT, ids, "v").Writes(lateRow)
		f.Exec(InsertT+Accept, ids, "v").Writes(lateRow)
		f.WantRows("SELECT COUNT(*), MAX(id) FROM t", Spell(calls)+"|"+Spell(2*lateRow))
	})
}

func TestLongIteratorMayReuseWhatItsRowsPointTo(t *testing.T) {
	type Stamp struct{ Made *time.Time }
	type row struct {
		*Stamp
		ID   **int
		Text *string
		Data []byte
	}
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE b (id INTEGER NOT NULL PRIMARY KEY, made TIMESTAMP, text VARCHAR(10), data VARCHAR(10))")
		shared := row{Stamp: &Stamp{new(time.Time)}, ID: new(new(0))}
		text := new("")
		f.Exec("INSERT INTO b FROM TABLE ?", iter.Seq[*row](func(yield func(*row) bool) {
			for id := range lateRow {
				**shared.ID, *text, *shared.Made = id, Spell(id), Epoch.Add(time.Duration(id)*time.Second)
				shared.Text, shared.Data = text, append(shared.Data[:0], Spell(id)...)
				if id%2 == 0 {
					shared.Text = nil
				}
				if !yield(&shared) {
					return
				}
			}
		})).Writes(lateRow)
		f.WantRows("SELECT COUNT(DISTINCT made), COUNT(text) FROM b WHERE id = CAST(COALESCE(text, data) AS INTEGER)", Spell(lateRow)+"|"+Spell(lateRow/2))
	})
}

func TestLongValuesBesideShortOnes(t *testing.T) {
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE big (id INTEGER NOT NULL PRIMARY KEY, v " + f.Types.LongText + ", n INTEGER)")
		ids := shuffledIDs(1, 300)
		lengths := Mapped(ids, func(id int) int { return []int{1, 70_000, 1_000_000, 20}[min(id%50, 3)] })
		texts := Mapped(lengths, func(n int) string { return strings.Repeat("x", n) })
		f.Exec("INSERT INTO big VALUES (?, ?, ?)"+Accept, ids[:20], texts[:20], lengths[:20]).Writes(20)
		f.Exec("INSERT INTO big VALUES (?, ?, ?)"+Accept, ids, texts, lengths).Writes(280)
		f.WantCount("big WHERE LENGTH(v) = n", 300)
	})
}
