package contract_test

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// cost is the most that a failed statement may write, with the search for its row.
type cost struct{ sets, rows int }

// onceMore is the manual's bound: the rows once more, in sets that grow with the logarithm of their number.
func onceMore(rows int) cost { return cost{sets: 2 + bits.Len(uint(rows)), rows: 2 * rows} }

// failsWithin runs a statement that must name a row after one attempt, and at no more than a cost.
func failsWithin(t *testing.T, f *Fixture, most cost, row int, statement string, args ...any) *Outcome {
	t.Helper()
	in := &Injector{Strike: func() error { return nil }}
	got := f.WithInjector(t, in).Exec(statement, args...).FailsAt(row, "").InBulk()
	if got.Attempts != 1 || in.Sets > most.sets || in.Rows > most.rows {
		got.Failf("%d attempts wrote %d sets and %d rows to find row %d, want at most %+v", got.Attempts, in.Sets, in.Rows, row, most)
	}
	return got
}

// onesWith returns a column of ones with another value in one row, from 1.
func onesWith(rows, row, value int) []int {
	column := slices.Repeat([]int{1}, rows)
	column[row-1] = value
	return column
}

func TestFindingAnOverflowWritesTheRowsOnceMore(t *testing.T) {
	const rows = 1000
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		f := tg.Open(t)
		f.Setup("CREATE TABLE w (id INTEGER NOT NULL PRIMARY KEY, n INTEGER)")
		f.Exec("INSERT INTO w VALUES (?, 5)", IDs(1, rows)).Writes(rows)
		for _, row := range []int{1, rows / 2, rows} {
			failsWithin(t, f, onceMore(rows), row, "UPDATE w SET n = n + ? WHERE id = ?", onesWith(rows, row, math.MaxInt32), IDs(1, rows))
		}
	})
}

func TestFindingARowDrawsItsIDsOnceMore(t *testing.T) {
	const rows = 300
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		f := tg.Open(t)
		tableWithGeneratedKey(f, "k INTEGER NOT NULL UNIQUE, n INTEGER CHECK (n > 0)")
		nextID := func() (id int) {
			f.Setup("INSERT INTO t (k) VALUES (0)")
			Must(t, f.Plain.QueryRow("SELECT id FROM t").Scan(&id))
			f.Setup("DELETE FROM t")
			return id
		}
		statements := []string{"INSERT INTO t (k, n) VALUES (?, ?)"}
		if tg.OnConflict {
			statements = append(statements, statements[0]+" ON CONFLICT (k) DO UPDATE SET n = excluded.n")
		}
		for _, statement := range statements {
			for _, row := range []int{1, rows/2 + 1, rows} {
				before := nextID()
				failsWithin(t, f, onceMore(rows), row, statement, IDs(1, rows), onesWith(rows, row, 0)).WithState("23514", "23513")
				if drawn := nextID() - before - 1; drawn > 2*rows {
					t.Errorf("%s drew %d ids to find row %d", statement, drawn, row)
				}
			}
		}
	})
}

// The cost does not grow where the server points at the row, or the driver can see its fault.
func TestPlainFaultTakesOneFurtherSet(t *testing.T) {
	const rows = 5000
	type row struct{ ID, N int }
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		if !tg.OnConflict {
			t.Skip("needs COPY or a precheck")
		}
		f := tg.Open(t)
		f.Setup("CREATE TABLE w1 (id INTEGER NOT NULL PRIMARY KEY, n INTEGER CHECK (n > 0))")
		statement, most := "MODIFY w1 FROM TABLE ?", cost{sets: 2, rows: 2 * rows}
		if tg.Savepoints {
			statement, most = "INSERT INTO w1 FROM TABLE ?", cost{sets: 1, rows: rows + 1}
		}
		batch := Mapped(IDs(1, rows), func(id int) row { return row{id, rows - id} })
		failsWithin(t, f, most, rows, statement, batch).WithState("23514")
		// COPY meets a duplicate only after the checks of the rows that it has buffered with it.
		batch[rows-3].ID = 1
		f.Exec("INSERT INTO w1 FROM TABLE ?", batch).DuplicateAt(rows - 2)
	})
}

// Without savepoints, each eightfold narrowing writes the good rows again, unless the rows are independent.
func TestFaultThatOnlyTheEngineFindsTakesAFewReplays(t *testing.T) {
	const rows, narrowings = 4096, 4
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		if tg.Backend != cli_ini.DuckDB {
			t.Skip("the back end has savepoints")
		}
		f := tg.Open(t)
		f.Setup("CREATE TABLE w (id INTEGER PRIMARY KEY, n INTEGER CHECK (n + random() >= 1))")
		most := cost{sets: 12 * narrowings, rows: (2 + narrowings) * rows}
		for _, row := range []int{1, rows/2 + 1, rows - 1} {
			const insert = "INSERT INTO w VALUES (?, ?)"
			ns := onesWith(rows, row, 0)
			failsWithin(t, f, onceMore(rows), row, insert, IDs(1, rows), ns)
			failsWithin(t, f, most, row, insert+" ON CONFLICT (id) DO UPDATE SET n = excluded.n", IDs(1, rows), ns)
		}
	})
}

func TestSequenceThatRunsOutBlamesNoRow(t *testing.T) {
	const rows = 300
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		if !tg.OnConflict {
			t.Skip("needs a sequence as a default")
		}
		f := tg.Open(t)
		f.Setup("CREATE SEQUENCE few MAXVALUE 100", "CREATE TABLE w (id INTEGER DEFAULT nextval('few'), n INTEGER)")
		for _, clause := range []string{"", unlimited} {
			got := f.Exec("INSERT INTO w (n) VALUES (?)"+clause, IDs(1, rows)).Fails().WithState("2200H")
			if got.Attempts != 1 || ContainsFold(got.Err.Error(), "row") {
				got.Failf("%d attempts ended in %v", got.Attempts, got.Err)
			}
		}
	})
}
