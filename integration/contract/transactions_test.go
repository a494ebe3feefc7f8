package contract_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestTransactionSeesItsOwnRows(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'old'), (2, 'old')")
		for _, commit := range []bool{false, true} {
			tx := f.Begin(t)
			tx.Exec("DELETE FROM t WHERE id = 1").Affects(1)
			tx.Exec(InsertT, 3, "single").Affects(1)
			tx.Exec(InsertT+Accept, IDs(1, 5), "insert").Writes(3).Skips(2, 3)
			tx.Exec(ModifyT, Items(5, 6, "modify")).Writes(2)
			tx.Exec(UpdateT, Items(6, 7, "update")).Writes(1).Skips(2)
			tx.Exec(DeleteT, Items(4, 4, "")).Writes(1)
			if commit {
				Must(t, tx.Commit())
				f.WantT("1|insert", "2|old", "3|single", "5|modify", "6|update")
			} else {
				Must(t, tx.Rollback())
				f.WantT("1|old", "2|old")
			}
		}
	})
}

func TestFailedStatementInATransaction(t *testing.T) {
	type row struct{ ID, K any }
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE w (id INTEGER NOT NULL PRIMARY KEY, k INTEGER NOT NULL UNIQUE CHECK (k > 0))")
		for _, c := range []struct {
			name, statement string
			args            []any
		}{
			{"duplicate", "INSERT INTO w VALUES (?, ?)", []any{[]int{5, 1}, []int{50, 60}}},
			{"null", "INSERT INTO w VALUES (?, ?)" + Accept, []any{IDs(5, 6), []any{50, nil}}},
			{"conversion", "INSERT INTO w VALUES (?, ?)", []any{IDs(5, 6), []any{50, "x"}}},
			{"check", "INSERT INTO w VALUES (?, ?)" + Accept, []any{IDs(5, 6), []int{50, -1}}},
			{"modify", "MODIFY w FROM TABLE ?", []any{[]row{{1, 11}, {6, 20}}}},
			{"update", "UPDATE w SET k = ? WHERE id = ?", []any{[]int{11, -1}, IDs(1, 2)}},
		} {
			t.Run(c.name, func(t *testing.T) {
				f := f.In(t)
				f.Setup("DELETE FROM w", "INSERT INTO w VALUES (1, 10)")
				tx := f.Begin(t)
				tx.Exec("INSERT INTO w VALUES (2, 20)").Affects(1)
				got := tx.Exec(c.statement, c.args...).Fails()
				if c.name != "check" && c.name != "update" || f.Savepoints {
					got.FailsAt(2, "")
				}
				later := tx.Exec("INSERT INTO w VALUES (?, ?)", []int{3}, []int{30})
				commitErr := tx.Commit()
				if commitErr == nil || f.Savepoints {
					Must(t, commitErr)
					later.Writes(1)
					f.WantRows("SELECT * FROM w ORDER BY id", "1|10", "2|20", "3|30")
					return
				}
				got.FailsWith(dbsl.ErrTransactionLost)
				later.Fails()
				f.WantRows("SELECT * FROM w", "1|10")
			})
		}
	})
}

func TestCommitTellsTheTruthAfterAFailedPlainStatement(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		tx := f.Begin(t)
		tx.Exec(InsertT, IDs(1, 2), "v").Writes(2)
		tx.Exec(InsertT, 1, "again").Fails()
		if tx.Commit() == nil {
			f.WantT("1|v", "2|v")
		} else {
			f.WantT()
		}
		f.Exec(InsertT, IDs(3, 4), "v").Writes(2)
	})
}

func TestPreparedStatements(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		prepare := func(statement string) *sql.Stmt {
			stmt, err := f.DB.Prepare(statement)
			Must(t, err)
			t.Cleanup(func() { Must(t, stmt.Close()) })
			return stmt
		}
		run := func(stmt *sql.Stmt, want int64, args ...any) {
			t.Helper()
			if got, err := RowsAffected(stmt.Exec(args...)); got != want || err != nil {
				t.Fatalf("with %v: %d rows, %v; want %d rows", args, got, err, want)
			}
		}
		insert := prepare(InsertT)
		run(insert, 2, IDs(1, 2), "array")
		run(insert, 1, 3, "single")
		run(insert, 0, []int{}, "empty")
		if _, err := insert.Exec(IDs(3, 4), "again"); !errors.Is(err, dbsl.ErrDuplicateKey) {
			t.Fatalf("got %v, want a duplicate key", err)
		}
		run(insert, 1, []int64{4}, []*string{nil})
		run(prepare(InsertT+Accept), 1, IDs(4, 5), "accept")
		modify := prepare(ModifyT)
		run(modify, 2, Items(5, 6, "modify"))
		run(modify, 1, []struct{ ID int }{{7}})
		run(prepare("DELETE FROM t WHERE id = ?"), 1, []int{1, 9})

		tx := f.Begin(t)
		run(tx.Stmt(modify), 2, Items(7, 8, "undone"))
		Must(t, tx.Rollback())
		f.WantT("2|array", "3|single", "4|NULL", "5|modify", "6|modify", "7|NULL")
	})
}

func TestOverlappingInserts(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		for _, c := range []struct{ size, step int }{{1000, 0}, {2100, 0}, {1, 0}, {10, 5}, {f.Scaled(12_000), f.Scaled(3000)}} {
			f.Setup("DELETE FROM t")
			reports := make([]*Outcome, 8)
			sum := Together(8, func(writer int) *Outcome {
				reports[writer] = f.Exec(InsertT+Accept, EitherWay(writer, writer*c.step+1, writer*c.step+c.size), Spell(writer))
				return reports[writer]
			})
			if want := 7*c.step + c.size; sum != want {
				t.Errorf("%+v: the counts add up to %d, want %d", c, sum, want)
			}
			f.WantCount("t", sum)
			for writer, o := range reports {
				f.WantCount(fmt.Sprintf("t WHERE v = '%d'", writer), c.size-len(o.Skipped))
			}
		}
	})
}

func TestOverlappingPlainInsertsHaveOneWinner(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		sum := Together(4, func(writer int) *Outcome {
			o := f.Exec(InsertT, EitherWay(writer, 1, 500), Spell(writer))
			if errors.Is(o.Err, dbsl.ErrDuplicateKey) {
				o.Err = nil
			}
			return o
		})
		if sum != 500 {
			t.Errorf("the counts add up to %d, want 500", sum)
		}
		f.WantRows("SELECT COUNT(*) FROM t GROUP BY v", "500")
	})
}

func TestOverlappingChanges(t *testing.T) {
	type counter struct{ ID, N int }
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE c (id INTEGER NOT NULL PRIMARY KEY, n INTEGER)")
		const writers, size = 6, 200
		rows := func(writer int) []counter {
			return Mapped(EitherWay(writer, 1, size), func(id int) counter { return counter{id, 100} })
		}
		wantSum := func(want int, write func(writer int) *Outcome) {
			t.Helper()
			if sum := Together(writers, write); sum != want {
				t.Fatalf("the counts add up to %d, want %d", sum, want)
			}
		}
		wantSum(writers*size, func(w int) *Outcome { return f.Exec("MODIFY c FROM TABLE ?", rows(w)) })
		wantSum(writers*size, func(w int) *Outcome { return f.Exec("UPDATE c FROM TABLE ?", rows(w)) })
		wantSum(writers*size, func(w int) *Outcome {
			return f.Exec("UPDATE c SET n = n + ? WHERE id = ?", 1, EitherWay(w, 1, size))
		})
		f.WantRows("SELECT n, COUNT(*) FROM c GROUP BY n", "106|200")
		wantSum(size, func(w int) *Outcome { return f.Exec("DELETE FROM c FROM TABLE ?", rows(w)) })
		f.WantCount("c", 0)
	})
}

func TestCancelledContextWritesNothing(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT)
		for _, cancelAt := range []int{1, 3} {
			ctx, cancel := context.WithCancel(Background)
			rows := func(yield func(Item) bool) {
				for id := 1; id <= 3 && yield(Item{ID: id, V: "v"}); id++ {
					if id == cancelAt {
						cancel()
					}
				}
			}
			f.ExecOn(ctx, f.DB, InsertTableT, iter.Seq[Item](rows)).FailsWith(context.Canceled)
			cancel()
			f.ExecOn(ctx, f.DB, InsertT, IDs(1, 3), "v").FailsWith(context.Canceled)
		}
		f.WantT()
		f.Exec(InsertT, IDs(1, 3), "v").Writes(3)
	})
}

// The deadlines grow until one is met, so that they fall on every stage
// of the statement on a machine of any speed.
func TestDeadlineAtAnyMoment(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		n := f.Scaled(60_000)
		for round, statement := range []string{InsertTableT, InsertTableT + Accept, ModifyT} {
			rows := Items(round*n+1, round*n+n, "v")
			for wait := 200 * time.Microsecond; ; wait += wait / 2 {
				Must(t, f.DB.Ping()) // a dial that times out has an error of the inner driver's own
				ctx, cancel := context.WithTimeout(Background, wait)
				got := f.ExecOn(ctx, f.DB, statement, rows)
				cancel()
				if got.Err == nil {
					got.Writes(n)
					break
				}
				got.FailsWith(context.DeadlineExceeded)
				f.WantCount("t", round*n)
			}
			f.WantCount("t", round*n+n)
		}
	})
}
