package postgres_test

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

const pgInsertT = "INSERT INTO t FROM TABLE ?" + Accept

// pgWarm returns a connection that has described TableT and prepared pgInsertT.
func pgWarm(t *testing.T, f *Fixture) *Connection {
	t.Helper()
	conn := f.Connect(t)
	conn.Exec(pgInsertT, Items(0, 0, "warm")).Writes(1)
	conn.Exec(pgInsertT, Items(0, 0, "warm")).Writes(0)
	f.Setup("DELETE FROM t WHERE id = 0")
	return conn
}

func TestPostgresNamesResolveAsOnTheServer(t *testing.T) {
	f := pgOpen(t, pgtest.DSN(t))
	f.Setup(TableT, `CREATE SCHEMA "Odd.One"`, `CREATE TABLE "Odd.One"."T" (id int, v text)`)
	conn := pgWarm(t, f)
	conn.Exec(`INSERT INTO "Odd.One"."T" FROM TABLE ?`, Items(1, 2, "quoted")).Writes(2)
	conn.Exec(`SET search_path = "Odd.One", public`)
	conn.Exec(pgInsertT, Items(1, 3, "public")).Writes(3)
	f.Setup(`CREATE TABLE "Odd.One".t (v text, id bigint)`)
	conn.Exec(pgInsertT, Items(1, 4, "shadow")).Writes(4)
	conn.Exec("CREATE TEMPORARY TABLE t (id int, v text)")
	conn.Exec(pgInsertT, Items(1, 5, "temporary")).Writes(5)
	conn.WantRows(`SELECT (SELECT count(*) FROM "T"), (SELECT count(*) FROM public.t),
		(SELECT count(*) FROM "Odd.One".t), (SELECT count(*) FROM t)`, "2|3|4|5")
}

func TestPostgresSeesChangesInItsOwnTransaction(t *testing.T) {
	f := Postgres.Open(t)
	tx := f.Begin(t)
	tx.Exec("CREATE TABLE p (n numeric(9,0))")
	for scale := range 4 {
		tx.Exec(fmt.Sprintf("ALTER TABLE p ALTER n TYPE numeric(9,%d)", scale))
		tx.Exec("INSERT INTO p VALUES (?)", []string{"0.111"}).Writes(1)
	}
	tx.WantRows("SELECT n FROM p ORDER BY n", "0.000", "0.100", "0.110", "0.111")
}

func TestPostgresSeesChangesToAPartition(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT+" PARTITION BY RANGE (id)", "CREATE TABLE part PARTITION OF t DEFAULT")
	conn := pgWarm(t, f)
	f.Setup("ALTER TABLE part ADD EXCLUDE (v WITH =)")
	conn.Exec(pgInsertT, Items(1, 2, "same")).FailsAt(2, "").WithState("23P01")
}

func TestPostgresSeesAChangeOfRole(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT, "INSERT INTO t VALUES (2, 'old')")
	role := QueryRows(t, pgAsRole(t, f, "GRANT INSERT ON t TO @").DB, "SELECT current_user")[0]
	conn := pgWarm(t, f)
	conn.Exec("SET ROLE " + role)
	conn.Exec(pgInsertT, Items(1, pgCopied, "a")).Writes(pgCopied - 1).Skips(2).InBulk()
}

func TestPostgresOpenRowsDoNotCostTheTransaction(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT)
	conn := pgWarm(t, f)
	conn.Exec("BEGIN")
	rows, err := conn.QueryContext(Background, "SELECT generate_series(1, 3)")
	Must(t, err)
	conn.Exec(pgInsertT, Items(1, 2, "a")).Fails("still open")
	Must(t, rows.Close())
	conn.Exec(pgInsertT, Items(1, 2, "a")).Writes(2)
}

func TestPostgresWaitsOutAnAlter(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE t (id int PRIMARY KEY, v varchar(4))")
	conn := pgWarm(t, f)
	alter, blocked := pgHold(t, f, "ALTER TABLE t ALTER v TYPE text")
	wait := pgStart(func() *Outcome { return conn.Exec(pgInsertT, Items(1, 1, "abcd  ")) })
	blocked(1)
	Must(t, alter.Commit())
	wait().Writes(1)
	f.WantT("1|abcd  ")
}

func TestPostgresSeesPastItsSnapshot(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE t (id int PRIMARY KEY, v varchar(4))")
	conn := pgWarm(t, f)
	conn.Exec("BEGIN ISOLATION LEVEL REPEATABLE READ")
	conn.WantRows("SELECT 1", "1")
	f.Setup("ALTER TABLE t ALTER v TYPE text", "CREATE TABLE later (id int PRIMARY KEY)")
	conn.Exec(pgInsertT, Items(1, 1, "abcd  ")).Writes(1)
	conn.Exec("INSERT INTO later VALUES (?)"+Accept, []int{1, 1, 2}).Writes(2).Skips(2)
	conn.Exec("COMMIT")
	conn.Exec(pgInsertT, Items(1, 2, "longer")).Writes(1).InBulk()
	f.WantT("1|abcd  ", "2|longer")
}

func TestPostgresPreparedStatementsComeAndGo(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TYPE word AS ENUM ('warm', 'a')", "CREATE TABLE t (id int PRIMARY KEY, v word)")
	conn := pgWarm(t, f)
	for i, upset := range []string{"ANALYZE t", "DEALLOCATE ALL", "DISCARD PLANS", "ALTER TYPE word RENAME TO other"} {
		conn.Exec(upset)
		conn.Exec(pgInsertT, Items(i, i, "a")).Writes(1).InBulk()
	}
	for i := range 100 {
		conn.Exec(fmt.Sprintf("INSERT INTO t VALUES (? + %d)", 10*i), []int{10, 11}).Writes(2)
	}
	conn.WantRows("SELECT count(*) < 30 FROM pg_prepared_statements", "true")
}

func TestPostgresLeavesTheTransactionAsItWas(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT)
	conn := pgWarm(t, f)
	conn.Exec("SET jit = on")
	conn.Exec("BEGIN")
	conn.Exec(pgInsertT, Items(1, 5000, "a")).Writes(5000)
	conn.Exec("INSERT INTO t FROM TABLE ?", Items(0, 5000, "b")).DuplicateAt(2)
	conn.Exec("INSERT INTO missing FROM TABLE ?", Items(1, 2, "b")).Fails("missing")
	conn.Exec("INSERT INTO elsewhere.s.t FROM TABLE ?", Items(1, 2, "b")).Fails("elsewhere")
	conn.Exec("UPDATE t SET v = nonsense(?) WHERE id = ?", IDs(1, 2), IDs(1, 2)).Fails("nonsense")
	conn.WantRows(`SELECT count(*), current_setting('jit'), current_setting('lock_timeout') FROM pg_locks
		WHERE locktype = 'advisory' AND pid = pg_backend_pid()`, "0|on|0")
	conn.WantRows("SELECT count(*) FROM t", "5000")
	conn.Exec("ROLLBACK")
	f.WantCount("t", 0)
}

func TestPostgresAbortedTransactionIsReported(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT)
	tx := f.Begin(t)
	tx.Exec("SELECT 1/0").Fails()
	tx.Exec(pgInsertT, Items(1, 2, "a")).FailsWith(dbsl.ErrTransactionLost)
}

func TestPostgresCancelKeepsTheConnection(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT)
	conn := pgWarm(t, f)
	for _, begin := range []string{"SELECT 1", "BEGIN"} {
		for _, statement := range []string{pgInsertT, "INSERT INTO t FROM TABLE ?", "INSERT INTO t FROM TABLE ? RETURNING id"} {
			for _, n := range []int{3, pgCopied} {
				f.Setup("DELETE FROM t")
				conn.Exec(begin)
				conn.Exec(pgInsertT, Items(-1, -1, "before")).Writes(1)
				holder, blocked := pgHold(t, f, "INSERT INTO t VALUES (3, 'held')")
				ctx, cancel := context.WithCancel(Background)
				wait := pgStart(func() *Outcome { return f.ExecOn(ctx, conn, statement, Items(1, n, "a")) })
				blocked(1)
				cancel()
				wait().FailsWith(context.Canceled)
				Must(t, holder.Rollback())
				conn.Exec(pgInsertT, Items(1, 1, "after")).Writes(1)
				conn.Exec("COMMIT")
				f.WantT("-1|before", "1|after")
			}
		}
	}
}

// Both writers are held at the middle key until each has keys that the other needs.
func TestPostgresOppositeOrdersDoNotEndInADeadlock(t *testing.T) {
	for name, options := range map[string]*sql.TxOptions{"autocommit": nil, "transactions": {}} {
		t.Run(name, func(t *testing.T) {
			f := Postgres.Open(t)
			f.Setup(TableT)
			f.DB = OpenPool(t, f.DsnWith("deadlock_timeout", "50ms"))
			const n, unsorted = 2 * pgCopied, "/*+ NO_PARALLEL */ " + pgInsertT
			holder, blocked := pgHold(t, f, fmt.Sprintf("INSERT INTO t VALUES (%d), (%d)", n/2, n/2+1))
			write := func(rows []Item) *Outcome {
				if options == nil {
					return f.Exec(unsorted, rows)
				}
				tx, err := f.DB.BeginTx(Background, options)
				if err != nil {
					return &Outcome{T: t, Err: err}
				}
				got := f.ExecOn(Background, tx, unsorted, rows)
				if err := tx.Commit(); got.Err == nil {
					got.Err = err
				}
				return got
			}
			up, down := Items(1, n, "up"), Items(1, n, "down")
			slices.Reverse(down)
			waitUp, waitDown := pgStart(func() *Outcome { return write(up) }), pgStart(func() *Outcome { return write(down) })
			blocked(2)
			Must(t, holder.Rollback())
			first, second := waitUp(), waitDown()
			first.Writes(n - int(second.Affected))
			second.Writes(n - int(first.Affected))
			if first.Attempts+second.Attempts < 3 {
				t.Error("the writers never met")
			}
			f.WantCount("t", n)
		})
	}
}

// Key order keeps overlapping batches from a deadlock, so it also holds where the server skips the duplicates of a small one.
func TestPostgresSkipsFewRowsInKeyOrder(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE t (id int PRIMARY KEY, v text UNIQUE)", "INSERT INTO t VALUES (1, 'old')")
	rows := Mapped(IDs(1, 600), func(i int) Item { return Item{ID: 601 - i, V: fmt.Sprintf("%03d", 601-i)} })
	f.Exec(InsertTableT+Accept, rows).Writes(599).Skips(600)
	f.WantRows("SELECT id FROM t", Mapped(IDs(1, 600), Spell)...)

	// Rows that share any key must meet in input order.
	f.Setup("TRUNCATE t")
	rows[599].ID = 600
	f.Exec(InsertTableT+Accept, rows).Writes(599).Skips(600)
	f.WantRows("SELECT v FROM t WHERE id = 600", "600")
}

func TestPostgresOverlapsUnderSerializableIsolation(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT)
	f.DB = OpenPool(t, f.DsnWith("default_transaction_isolation", "serializable")+"&deadlock_timeout=50ms")
	for round, n := range []int{20, 20, pgCopied} {
		written := Together(6, func(writer int) *Outcome {
			return f.Exec("INSERT INTO t (id) VALUES (?)"+Accept, EitherWay(writer, round*100+1, round*100+n))
		})
		if written != n {
			t.Fatalf("the writers count %d rows, want %d", written, n)
		}
	}
}

func TestPostgresProbeDescribesTheServer(t *testing.T) {
	f := Postgres.Open(t)
	Must(t, bulk.WithRunner(f.Connect(t).Conn, func(r *bulk.Runner) error {
		findings, err := r.Session.Survey(Background)
		if text := fmt.Sprint(findings); err == nil && (!strings.Contains(text, "PostgreSQL 1") || !strings.Contains(text, "writes allowed")) {
			t.Errorf("the findings are %s", text)
		}
		return err
	}))
}
