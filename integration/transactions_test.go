package integration

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

func TestTransactionSeesItsOwnRows(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.setup(tableT, "INSERT INTO t VALUES (1, 'old'), (2, 'old')")
		for _, commit := range []bool{false, true} {
			tx := f.begin(t)
			tx.exec("DELETE FROM t WHERE id = 1").affects(1)
			tx.exec(insertT, 3, "single").affects(1)
			tx.exec(insertT+accept, ids(1, 5), "insert").writes(3).skips(2, 3)
			tx.exec(modifyT, items(5, 6, "modify")).writes(2)
			tx.exec(updateT, items(6, 7, "update")).writes(1).skips(2)
			tx.exec(deleteT, items(4, 4, "")).writes(1)
			if commit {
				must(t, tx.Commit())
				f.wantT("1|insert", "2|old", "3|single", "5|modify", "6|update")
			} else {
				must(t, tx.Rollback())
				f.wantT("1|old", "2|old")
			}
		}
	})
}

func TestFailedStatementInATransaction(t *testing.T) {
	type row struct{ ID, K any }
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.setup("CREATE TABLE w (id INTEGER NOT NULL PRIMARY KEY, k INTEGER NOT NULL UNIQUE CHECK (k > 0))")
		for _, c := range []struct {
			name, statement string
			args            []any
		}{
			{"duplicate", "INSERT INTO w VALUES (?, ?)", []any{[]int{5, 1}, []int{50, 60}}},
			{"null", "INSERT INTO w VALUES (?, ?)" + accept, []any{ids(5, 6), []any{50, nil}}},
			{"conversion", "INSERT INTO w VALUES (?, ?)", []any{ids(5, 6), []any{50, "x"}}},
			{"check", "INSERT INTO w VALUES (?, ?)" + accept, []any{ids(5, 6), []int{50, -1}}},
			{"modify", "MODIFY w FROM TABLE ?", []any{[]row{{1, 11}, {6, 20}}}},
			{"update", "UPDATE w SET k = ? WHERE id = ?", []any{[]int{11, -1}, ids(1, 2)}},
		} {
			t.Run(c.name, func(t *testing.T) {
				f := f.in(t)
				f.setup("DELETE FROM w", "INSERT INTO w VALUES (1, 10)")
				tx := f.begin(t)
				tx.exec("INSERT INTO w VALUES (2, 20)").affects(1)
				got := tx.exec(c.statement, c.args...).fails()
				if c.name != "check" && c.name != "update" || f.savepoints {
					got.failsAt(2, "")
				}
				later := tx.exec("INSERT INTO w VALUES (?, ?)", []int{3}, []int{30})
				commitErr := tx.Commit()
				if commitErr == nil || f.savepoints {
					must(t, commitErr)
					later.writes(1)
					f.wantRows("SELECT * FROM w ORDER BY id", "1|10", "2|20", "3|30")
					return
				}
				got.failsWith(dbsl.ErrTransactionLost)
				later.fails()
				f.wantRows("SELECT * FROM w", "1|10")
			})
		}
	})
}

func TestCommitTellsTheTruthAfterAFailedPlainStatement(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		f.setup(tableT)
		tx := f.begin(t)
		tx.exec(insertT, ids(1, 2), "v").writes(2)
		tx.exec(insertT, 1, "again").fails()
		if tx.Commit() == nil {
			f.wantT("1|v", "2|v")
		} else {
			f.wantT()
		}
		f.exec(insertT, ids(3, 4), "v").writes(2)
	})
}

func TestPreparedStatements(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.setup(tableT)
		prepare := func(statement string) *sql.Stmt {
			stmt, err := f.db.Prepare(statement)
			must(t, err)
			t.Cleanup(func() { must(t, stmt.Close()) })
			return stmt
		}
		run := func(stmt *sql.Stmt, want int64, args ...any) {
			t.Helper()
			if got, err := rowsAffected(stmt.Exec(args...)); got != want || err != nil {
				t.Fatalf("with %v: %d rows, %v; want %d rows", args, got, err, want)
			}
		}
		insert := prepare(insertT)
		run(insert, 2, ids(1, 2), "array")
		run(insert, 1, 3, "single")
		run(insert, 0, []int{}, "empty")
		if _, err := insert.Exec(ids(3, 4), "again"); !errors.Is(err, dbsl.ErrDuplicateKey) {
			t.Fatalf("got %v, want a duplicate key", err)
		}
		run(insert, 1, []int64{4}, []*string{nil})
		run(prepare(insertT+accept), 1, ids(4, 5), "accept")
		modify := prepare(modifyT)
		run(modify, 2, items(5, 6, "modify"))
		run(modify, 1, []struct{ ID int }{{7}})
		run(prepare("DELETE FROM t WHERE id = ?"), 1, []int{1, 9})

		tx := f.begin(t)
		run(tx.Stmt(modify), 2, items(7, 8, "undone"))
		must(t, tx.Rollback())
		f.wantT("2|array", "3|single", "4|NULL", "5|modify", "6|modify", "7|NULL")
	})
}

// together runs a statement from several goroutines at once, and returns the sum of their counts.
func together(writers int, write func(writer int) *outcome) (sum int) {
	outcomes := make([]*outcome, writers)
	var group sync.WaitGroup
	start := make(chan struct{})
	for i := range outcomes {
		group.Go(func() {
			<-start
			outcomes[i] = write(i)
		})
	}
	close(start)
	group.Wait()
	for _, o := range outcomes {
		o.t.Helper()
		sum += int(o.writes(int(o.affected)).affected)
	}
	return sum
}

// eitherWay returns the numbers from first to last, backwards for every other writer.
func eitherWay(writer, first, last int) []int {
	numbers := ids(first, last)
	if writer%2 == 1 {
		slices.Reverse(numbers)
	}
	return numbers
}

func TestOverlappingInserts(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		f.setup(tableT)
		for _, c := range []struct{ size, step int }{{1000, 0}, {1, 0}, {10, 5}, {f.scaled(12_000), f.scaled(3000)}} {
			f.setup("DELETE FROM t")
			reports := make([]*outcome, 8)
			sum := together(8, func(writer int) *outcome {
				reports[writer] = f.exec(insertT+accept, eitherWay(writer, writer*c.step+1, writer*c.step+c.size), spell(writer))
				return reports[writer]
			})
			if want := 7*c.step + c.size; sum != want {
				t.Errorf("%+v: the counts add up to %d, want %d", c, sum, want)
			}
			f.wantCount("t", sum)
			for writer, o := range reports {
				f.wantCount(fmt.Sprintf("t WHERE v = '%d'", writer), c.size-len(o.Skipped))
			}
		}
	})
}

func TestOverlappingPlainInsertsHaveOneWinner(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		f.setup(tableT)
		sum := together(4, func(writer int) *outcome {
			o := f.exec(insertT, eitherWay(writer, 1, 500), spell(writer))
			if errors.Is(o.err, dbsl.ErrDuplicateKey) {
				o.err = nil
			}
			return o
		})
		if sum != 500 {
			t.Errorf("the counts add up to %d, want 500", sum)
		}
		f.wantRows("SELECT COUNT(*) FROM t GROUP BY v", "500")
	})
}

func TestOverlappingChanges(t *testing.T) {
	type counter struct{ ID, N int }
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		f.setup("CREATE TABLE c (id INTEGER NOT NULL PRIMARY KEY, n INTEGER)")
		const writers, size = 6, 200
		rows := func(writer int) []counter {
			return mapped(eitherWay(writer, 1, size), func(id int) counter { return counter{id, 100} })
		}
		wantSum := func(want int, write func(writer int) *outcome) {
			t.Helper()
			if sum := together(writers, write); sum != want {
				t.Fatalf("the counts add up to %d, want %d", sum, want)
			}
		}
		wantSum(writers*size, func(w int) *outcome { return f.exec("MODIFY c FROM TABLE ?", rows(w)) })
		wantSum(writers*size, func(w int) *outcome { return f.exec("UPDATE c FROM TABLE ?", rows(w)) })
		wantSum(writers*size, func(w int) *outcome {
			return f.exec("UPDATE c SET n = n + ? WHERE id = ?", 1, eitherWay(w, 1, size))
		})
		f.wantRows("SELECT n, COUNT(*) FROM c GROUP BY n", "106|200")
		wantSum(size, func(w int) *outcome { return f.exec("DELETE FROM c FROM TABLE ?", rows(w)) })
		f.wantCount("c", 0)
	})
}

func TestCancelledContextWritesNothing(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT)
		for _, cancelAt := range []int{1, 3} {
			ctx, cancel := context.WithCancel(background)
			rows := func(yield func(item) bool) {
				for id := 1; id <= 3 && yield(item{id, "v"}); id++ {
					if id == cancelAt {
						cancel()
					}
				}
			}
			f.execOn(ctx, f.db, insertTableT, iter.Seq[item](rows)).failsWith(context.Canceled)
			cancel()
			f.execOn(ctx, f.db, insertT, ids(1, 3), "v").failsWith(context.Canceled)
		}
		f.wantT()
		f.exec(insertT, ids(1, 3), "v").writes(3)
	})
}

// The deadlines grow until one is met, so that they fall on every stage
// of the statement on a machine of any speed.
func TestDeadlineAtAnyMoment(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		f.setup(tableT)
		n := f.scaled(60_000)
		for round, statement := range []string{insertTableT, insertTableT + accept, modifyT} {
			rows := items(round*n+1, round*n+n, "v")
			for wait := 200 * time.Microsecond; ; wait += wait / 2 {
				must(t, f.db.Ping()) // a dial that times out has an error of the inner driver's own
				ctx, cancel := context.WithTimeout(background, wait)
				got := f.execOn(ctx, f.db, statement, rows)
				cancel()
				if got.err == nil {
					got.writes(n)
					break
				}
				got.failsWith(context.DeadlineExceeded)
				f.wantCount("t", round*n)
			}
			f.wantCount("t", round*n+n)
		}
	})
}
