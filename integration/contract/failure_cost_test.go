package contract_test

import (
	"math"
	"slices"
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// counted runs a statement on a pool that names its calls to the back end.
func counted(t *testing.T, f *Fixture, statement string, args ...any) (o *Outcome, count func(call string) int) {
	t.Helper()
	in := &Injector{Strike: func() error { return nil }}
	o = f.WithInjector(t, in).Exec(statement, args...)
	return o, func(call string) int {
		return len(slices.DeleteFunc(slices.Clone(in.Calls), func(name string) bool { return name != call }))
	}
}

func TestOverflowIsConfirmedByOneSingleRow(t *testing.T) {
	const rows = 1000
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		f := tg.Open(t)
		f.Setup("CREATE TABLE w (id INTEGER NOT NULL PRIMARY KEY, n INTEGER)")
		f.Exec("INSERT INTO w VALUES (?, 5)", IDs(1, rows)).Writes(rows)
		for _, row := range []int{1, rows / 2, rows} {
			amounts := slices.Repeat([]int{1}, rows)
			amounts[row-1] = math.MaxInt32
			got, count := counted(t, f, "UPDATE w SET n = n + ? WHERE id = ?", amounts, IDs(1, rows))
			got.FailsAt(row, "").InBulk()
			if got.Attempts != 1 || count("Write") > 12 {
				got.Failf("%d attempts and %d sets for an overflow in row %d", got.Attempts, count("Write"), row)
			}
		}
	})
}

func TestFailureIsFoundWithoutASearch(t *testing.T) {
	const rows = 5000
	type row struct{ ID, N int }
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		if !tg.OnConflict {
			t.Skip("needs COPY or vetting")
		}
		f := tg.Open(t)
		f.Setup("CREATE TABLE w1 (id INTEGER NOT NULL PRIMARY KEY, n INTEGER CHECK (n > 0))")
		statement := "MODIFY w1 FROM TABLE ?"
		if tg.Savepoints {
			statement = "INSERT INTO w1 FROM TABLE ?"
		}
		batch := Mapped(IDs(1, rows), func(id int) row { return row{id, rows - id} })
		got, count := counted(t, f, statement, batch)
		got.FailsAt(rows, "").WithState("23514")
		if sets := count("Write") + count(CopyWrite); sets > 2 {
			got.Failf("%d sets were written", sets)
		}
		// COPY meets a duplicate only after the checks of the rows that it has buffered with it.
		batch[rows-3].ID = 1
		f.Exec("INSERT INTO w1 FROM TABLE ?", batch).DuplicateAt(rows - 2)
	})
}
