package integration

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

const pgInsertT = "INSERT INTO t FROM TABLE ?" + accept

// pgWarm returns a connection that has described tableT and prepared pgInsertT.
func pgWarm(t *testing.T, f *fixture) *connection {
	t.Helper()
	conn := f.connect(t)
	conn.exec(pgInsertT, items(0, 0, "warm")).writes(1)
	conn.exec(pgInsertT, items(0, 0, "warm")).writes(0)
	f.setup("DELETE FROM t WHERE id = 0")
	return conn
}

func TestPostgresNamesResolveAsOnTheServer(t *testing.T) {
	f := pgOpen(t, pgtest.DSN(t))
	f.setup(tableT, `CREATE SCHEMA "Odd.One"`, `CREATE TABLE "Odd.One"."T" (id int, v text)`)
	conn := pgWarm(t, f)
	conn.exec(`INSERT INTO "Odd.One"."T" FROM TABLE ?`, items(1, 2, "quoted")).writes(2)
	conn.exec(`SET search_path = "Odd.One", public`)
	conn.exec(pgInsertT, items(1, 3, "public")).writes(3)
	f.setup(`CREATE TABLE "Odd.One".t (v text, id bigint)`)
	conn.exec(pgInsertT, items(1, 4, "shadow")).writes(4)
	conn.exec("CREATE TEMPORARY TABLE t (id int, v text)")
	conn.exec(pgInsertT, items(1, 5, "temporary")).writes(5)
	conn.wantRows(`SELECT (SELECT count(*) FROM "T"), (SELECT count(*) FROM public.t),
		(SELECT count(*) FROM "Odd.One".t), (SELECT count(*) FROM t)`, "2|3|4|5")
}

func TestPostgresSeesChangesInItsOwnTransaction(t *testing.T) {
	f := postgres.open(t)
	tx := f.begin(t)
	tx.exec("CREATE TABLE p (n numeric(9,0))")
	for scale := range 4 {
		tx.exec(fmt.Sprintf("ALTER TABLE p ALTER n TYPE numeric(9,%d)", scale))
		tx.exec("INSERT INTO p VALUES (?)", []string{"0.111"}).writes(1)
	}
	tx.wantRows("SELECT n FROM p ORDER BY n", "0.000", "0.100", "0.110", "0.111")
}

func TestPostgresSeesChangesToAPartition(t *testing.T) {
	f := postgres.open(t)
	f.setup(tableT+" PARTITION BY RANGE (id)", "CREATE TABLE part PARTITION OF t DEFAULT")
	conn := pgWarm(t, f)
	f.setup("ALTER TABLE part ADD EXCLUDE (v WITH =)")
	conn.exec(pgInsertT, items(1, 2, "same")).failsAt(2, "").withState("23P01")
}

func TestPostgresSeesAChangeOfRole(t *testing.T) {
	f := postgres.open(t)
	f.setup(tableT, "INSERT INTO t VALUES (2, 'old')")
	role := queryRows(t, pgAsRole(t, f, "GRANT INSERT ON t TO @").db, "SELECT current_user")[0]
	conn := pgWarm(t, f)
	conn.exec("SET ROLE " + role)
	conn.exec(pgInsertT, items(1, pgCopied, "a")).writes(pgCopied - 1).skips(2).inBulk()
}

func TestPostgresOpenRowsDoNotCostTheTransaction(t *testing.T) {
	f := postgres.open(t)
	f.setup(tableT)
	conn := pgWarm(t, f)
	conn.exec("BEGIN")
	rows, err := conn.QueryContext(background, "SELECT generate_series(1, 3)")
	must(t, err)
	conn.exec(pgInsertT, items(1, 2, "a")).fails("still open")
	must(t, rows.Close())
	conn.exec(pgInsertT, items(1, 2, "a")).writes(2)
}

func TestPostgresWaitsOutAnAlter(t *testing.T) {
	f := postgres.open(t)
	f.setup("CREATE TABLE t (id int PRIMARY KEY, v varchar(4))")
	conn := pgWarm(t, f)
	alter, blocked := pgHold(t, f, "ALTER TABLE t ALTER v TYPE text")
	wait := pgStart(func() *outcome { return conn.exec(pgInsertT, items(1, 1, "abcd  ")) })
	blocked(1)
	must(t, alter.Commit())
	wait().writes(1)
	f.wantT("1|abcd  ")
}

func TestPostgresSeesPastItsSnapshot(t *testing.T) {
	f := postgres.open(t)
	f.setup("CREATE TABLE t (id int PRIMARY KEY, v varchar(4))")
	conn := pgWarm(t, f)
	conn.exec("BEGIN ISOLATION LEVEL REPEATABLE READ")
	conn.wantRows("SELECT 1", "1")
	f.setup("ALTER TABLE t ALTER v TYPE text", "CREATE TABLE later (id int PRIMARY KEY)")
	conn.exec(pgInsertT, items(1, 1, "abcd  ")).writes(1)
	conn.exec("INSERT INTO later VALUES (?)"+accept, []int{1, 1, 2}).writes(2).skips(2)
	conn.exec("COMMIT")
	conn.exec(pgInsertT, items(1, 2, "longer")).writes(1).inBulk()
	f.wantT("1|abcd  ", "2|longer")
}

func TestPostgresPreparedStatementsComeAndGo(t *testing.T) {
	f := postgres.open(t)
	f.setup("CREATE TYPE word AS ENUM ('warm', 'a')", "CREATE TABLE t (id int PRIMARY KEY, v word)")
	conn := pgWarm(t, f)
	for i, upset := range []string{"ANALYZE t", "DEALLOCATE ALL", "DISCARD PLANS", "ALTER TYPE word RENAME TO other"} {
		conn.exec(upset)
		conn.exec(pgInsertT, items(i, i, "a")).writes(1).inBulk()
	}
	for i := range 100 {
		conn.exec(fmt.Sprintf("INSERT INTO t VALUES (? + %d)", 10*i), []int{10, 11}).writes(2)
	}
	conn.wantRows("SELECT count(*) < 30 FROM pg_prepared_statements", "true")
}

func TestPostgresLeavesTheTransactionAsItWas(t *testing.T) {
	f := postgres.open(t)
	f.setup(tableT)
	conn := pgWarm(t, f)
	conn.exec("SET jit = on")
	conn.exec("BEGIN")
	conn.exec(pgInsertT, items(1, 5000, "a")).writes(5000)
	conn.exec("INSERT INTO t FROM TABLE ?", items(0, 5000, "b")).duplicateAt(2)
	conn.exec("INSERT INTO missing FROM TABLE ?", items(1, 2, "b")).fails("missing")
	conn.exec("INSERT INTO elsewhere.s.t FROM TABLE ?", items(1, 2, "b")).fails("elsewhere")
	conn.exec("UPDATE t SET v = nonsense(?) WHERE id = ?", ids(1, 2), ids(1, 2)).fails("nonsense")
	conn.wantRows(`SELECT count(*), current_setting('jit'), current_setting('lock_timeout') FROM pg_locks
		WHERE locktype = 'advisory' AND pid = pg_backend_pid()`, "0|on|0")
	conn.wantRows("SELECT count(*) FROM t", "5000")
	conn.exec("ROLLBACK")
	f.wantCount("t", 0)
}

func TestPostgresAbortedTransactionIsReported(t *testing.T) {
	f := postgres.open(t)
	f.setup(tableT)
	tx := f.begin(t)
	tx.exec("SELECT 1/0").fails()
	tx.exec(pgInsertT, items(1, 2, "a")).failsWith(dbsl.ErrTransactionLost)
}

func TestPostgresCancelKeepsTheConnection(t *testing.T) {
	f := postgres.open(t)
	f.setup(tableT)
	conn := pgWarm(t, f)
	for _, begin := range []string{"SELECT 1", "BEGIN"} {
		for _, statement := range []string{pgInsertT, "INSERT INTO t FROM TABLE ?", "INSERT INTO t FROM TABLE ? RETURNING id"} {
			for _, n := range []int{3, pgCopied} {
				f.setup("DELETE FROM t")
				conn.exec(begin)
				conn.exec(pgInsertT, items(-1, -1, "before")).writes(1)
				holder, blocked := pgHold(t, f, "INSERT INTO t VALUES (3, 'held')")
				ctx, cancel := context.WithCancel(background)
				wait := pgStart(func() *outcome { return f.execOn(ctx, conn, statement, items(1, n, "a")) })
				blocked(1)
				cancel()
				wait().failsWith(context.Canceled)
				must(t, holder.Rollback())
				conn.exec(pgInsertT, items(1, 1, "after")).writes(1)
				conn.exec("COMMIT")
				f.wantT("-1|before", "1|after")
			}
		}
	}
}

// Both writers are held at the middle key until each has keys that the other needs.
func TestPostgresOppositeOrdersDoNotEndInADeadlock(t *testing.T) {
	for name, options := range map[string]*sql.TxOptions{"autocommit": nil, "transactions": {}} {
		t.Run(name, func(t *testing.T) {
			f := postgres.open(t)
			f.setup(tableT)
			f.db = openPool(t, f.dsnWith("deadlock_timeout", "50ms"))
			const n = 2 * pgCopied
			holder, blocked := pgHold(t, f, fmt.Sprintf("INSERT INTO t VALUES (%d), (%d)", n/2, n/2+1))
			write := func(rows []item) *outcome {
				if options == nil {
					return f.exec(pgInsertT, rows)
				}
				tx, err := f.db.BeginTx(background, options)
				if err != nil {
					return &outcome{t: t, err: err}
				}
				got := f.execOn(background, tx, pgInsertT, rows)
				if err := tx.Commit(); got.err == nil {
					got.err = err
				}
				return got
			}
			up, down := items(1, n, "up"), items(1, n, "down")
			slices.Reverse(down)
			waitUp, waitDown := pgStart(func() *outcome { return write(up) }), pgStart(func() *outcome { return write(down) })
			blocked(2)
			must(t, holder.Rollback())
			first, second := waitUp(), waitDown()
			first.writes(n - int(second.affected))
			second.writes(n - int(first.affected))
			if first.Attempts+second.Attempts < 3 {
				t.Error("the writers never met")
			}
			f.wantCount("t", n)
		})
	}
}

func TestPostgresOverlapsUnderSerializableIsolation(t *testing.T) {
	f := postgres.open(t)
	f.setup(tableT)
	f.db = openPool(t, f.dsnWith("default_transaction_isolation", "serializable")+"&deadlock_timeout=50ms")
	for round, n := range []int{20, 20, 2000} {
		written := together(6, func(writer int) *outcome {
			return f.exec("INSERT INTO t (id) VALUES (?)"+accept, eitherWay(writer, round*100+1, round*100+n))
		})
		if written != n {
			t.Fatalf("the writers count %d rows, want %d", written, n)
		}
	}
}

func TestPostgresProbeDescribesTheServer(t *testing.T) {
	f := postgres.open(t)
	must(t, backend.WithSession(f.connect(t).Conn, func(s backend.Session) error {
		findings, err := s.(backend.Prober).Probe(background)
		if text := fmt.Sprint(findings); err == nil && (!strings.Contains(text, "PostgreSQL 1") || !strings.Contains(text, "writes allowed")) {
			t.Errorf("the findings are %s", text)
		}
		return err
	}))
}
