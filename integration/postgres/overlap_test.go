package postgres_test

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

const pgFeed = "MODIFY t FROM TABLE ? DELETING MISSING"

// pgAwaitWaiter waits until a session of the fixture's own database waits for a lock.
func pgAwaitWaiter(f *Fixture) {
	f.T.Helper()
	pgAwait(f, "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")
}

func pgWantNoAdvisoryLock(f *Fixture) {
	f.T.Helper()
	f.WantCount("pg_locks l JOIN pg_database d ON d.oid = l.database WHERE locktype = 'advisory' AND datname = current_database()", 0)
}

// pgAtLevel returns the fixture with another default isolation level.
func pgAtLevel(t *testing.T, f *Fixture, level string) *Fixture {
	other := f.In(t)
	other.DB = OpenPool(t, strings.ReplaceAll(f.DsnWith("default_transaction_isolation", level), "+", "%20"))
	return other
}

func TestPostgresFeedsTakeTurns(t *testing.T) {
	t.Parallel()
	f := pgOpen(t, pgtest.DSN(t))
	f.Setup(TableT, pgRevoke("%advisory%"))
	lockless := pgAsRole(t, f, "GRANT ALL ON t TO @")
	pooled := f.In(t)
	pooled.DB = OpenPool(t, pgtest.Pooler(t, f.DSN, 2))
	feeders := map[string]*Fixture{"plain": f, "lockless": lockless, "pooled": pooled}
	seconds := map[string]*Fixture{"plain": f, "lockless": lockless, "pooled": pooled, "serializable": pgAtLevel(t, f, "serializable")}
	for firstName, first := range feeders {
		for secondName, second := range seconds {
			t.Log(firstName, "and then", secondName)
			f.Setup("TRUNCATE t")
			tx := first.Begin(t)
			tx.Exec(pgFeed, Items(1, 2, "a")).Writes(2)
			wait := pgStart(func() *Outcome { return second.Exec(pgFeed+" WHERE id < ?", Items(3, 4, "b"), 10) })
			pgAwaitWaiter(f)
			tx.Exec(ModifyT, Items(5, 5, "a")).Writes(1)
			Must(t, tx.Commit())
			wait().Writes(5)
			f.WantT("3|b", "4|b")
		}
	}
	pgWantNoAdvisoryLock(f)
}

func TestPostgresOneOfManyFeedsIsLast(t *testing.T) {
	t.Parallel()
	for _, level := range []string{"read committed", "repeatable read", "serializable"} {
		f := Postgres.Open(t)
		f.Setup(TableT)
		f = pgAtLevel(t, f, level)
		const feeds, rows = 6, 50
		sum := Together(feeds, func(feed int) *Outcome { return f.Exec(pgFeed, Items(feed*rows+1, (feed+1)*rows, Spell(feed))) })
		f.WantRows("SELECT count(*), count(DISTINCT v) FROM t", fmt.Sprint(rows, "|1"))
		if sum != (2*feeds-1)*rows {
			t.Errorf("%s: %d rows were written or deleted", level, sum)
		}
	}
}

func TestPostgresFeedKeepsItsTurnUntilTheCommit(t *testing.T) {
	t.Parallel()
	f := pgOpen(t, pgtest.DSN(t))
	f.Setup(TableT+" PARTITION BY RANGE (id)", "CREATE TABLE part PARTITION OF t DEFAULT")
	conn := f.Connect(t)
	conn.Exec("BEGIN")
	conn.Exec(pgFeed, Items(1, 2, "a")).Writes(2)
	f.Exec(ModifyT, Items(9, 9, "other")).Writes(1)
	f.Setup("ANALYZE t")

	impatient := f.Begin(t)
	ctx, cancel := context.WithCancel(Background)
	wait := pgStart(func() *Outcome { return f.ExecOn(ctx, impatient.Tx, pgFeed, Items(7, 7, "c")) })
	pgAwaitWaiter(f)
	cancel()
	wait().FailsWith(context.Canceled)

	wait = pgStart(func() *Outcome { return impatient.Exec("MODIFY part FROM TABLE ? DELETING MISSING", Items(3, 3, "b")) })
	pgAwaitWaiter(f)
	conn.Exec(ModifyT, Items(1, 2, "a")).Writes(2)
	conn.Exec("COMMIT")
	wait().Writes(4)
	Must(t, impatient.Commit())
	f.WantT("3|b")

	conn.Exec("BEGIN")
	conn.Exec(pgFeed, []Item{{ID: 1}, {ID: 2, V: "far too long"}}).FailsAt(2, "v")
	conn.Exec(pgFeed+" WHERE id / 0 = 1", Items(1, 1, "a")).Fails("zero")
	pgWantNoAdvisoryLock(f)
}

// The server is its own, so that the test knows of every commit.
func TestPostgresFeedRefusesASnapshotThatMayMissAnother(t *testing.T) {
	t.Parallel()
	f := pgOpen(t, pgtest.Start(t, "fsync=off", "autovacuum=off").DSN())
	f.Setup(TableT)
	for _, level := range []sql.IsolationLevel{sql.LevelRepeatableRead, sql.LevelSerializable} {
		begin := func() *sql.Tx {
			tx, err := f.DB.BeginTx(Background, &sql.TxOptions{Isolation: level})
			Must(t, err)
			QueryRows(t, tx, "SELECT txid_current()")
			return tx
		}
		f.Setup("TRUNCATE t")
		open := f.Begin(t)
		open.Exec(pgFeed, Items(1, 2, "a")).Writes(2)
		late := begin()
		Must(t, open.Commit())
		f.ExecOn(Background, late, pgFeed, Items(3, 3, "b")).Fails("READ COMMITTED").WithState("40001")
		Must(t, late.Commit())

		f.Setup("TRUNCATE t")
		late = begin()
		f.Exec(pgFeed, Items(1, 2, "a")).Writes(2)
		f.ExecOn(Background, late, pgFeed, Items(3, 3, "b")).WithState("40001")
		Must(t, late.Commit())

		open = f.Begin(t)
		open.Exec(ModifyT+" ONLY CHANGED DELETING MISSING", Items(1, 3, "a")).Writes(1)
		late = begin()
		wait := pgStart(func() *Outcome {
			return f.ExecOn(Background, late, ModifyT+" ONLY CHANGED DELETING MISSING", Items(1, 2, "a"))
		})
		pgAwaitWaiter(f)
		Must(t, open.Commit())
		wait().WithState("40001")
		Must(t, late.Commit())

		fresh := begin()
		f.Setup("SELECT txid_current()") // a commit elsewhere is no reason to fail
		f.ExecOn(Background, fresh, pgFeed, Items(3, 3, "b")).Writes(3).InBulk()
		f.Setup("SELECT txid_current()")
		f.ExecOn(Background, fresh, pgFeed, Items(4, 4, "c")).Writes(2)
		Must(t, fresh.Commit())
		f.WantT("4|c")
	}
}

func TestPostgresMergeSurvivesARaceForAKey(t *testing.T) {
	const (
		source  = "MERGE INTO t USING (VALUES (CAST(? AS int), CAST(? AS text))) AS s (id, v) ON t.id = s.id"
		actions = " WHEN MATCHED THEN UPDATE SET n = t.n + 1 WHEN NOT MATCHED THEN INSERT (id, v) VALUES (s.id, s.v)"
	)
	tables := map[string]string{
		"one key":        "CREATE TABLE t (id int PRIMARY KEY, v text, n int DEFAULT 1)",
		"two keys":       "CREATE TABLE t (v text PRIMARY KEY, id int UNIQUE, n int DEFAULT 1)",
		"sequence":       "CREATE TABLE t (k serial PRIMARY KEY, id int UNIQUE, v text, n int DEFAULT 1)",
		"all of that":    "CREATE TABLE t (k serial PRIMARY KEY, v text UNIQUE, id int UNIQUE, n int DEFAULT 1)",
		"deferrable key": "CREATE TABLE t (id int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, v text, n int DEFAULT 1)",
	}
	ids := IDs(1, 40)
	columns := []any{ids, Mapped(ids, Spell)}
	for form, c := range map[string]struct {
		statement string
		args      []any
	}{
		"set":          {source + actions, columns},
		"row by row":   {source + " AND true" + actions, columns},
		"REJECT LIMIT": {source + " AND true" + actions + " REJECT LIMIT 5", columns},
		"TABLE(?)":     {"MERGE INTO t USING TABLE(?) AS s ON t.id = s.id" + actions, []any{Mapped(ids, func(id int) Item { return Item{ID: id, V: Spell(id)} })}},
	} {
		for name, table := range tables {
			t.Run(form+"/"+name, func(t *testing.T) {
				t.Parallel()
				f := Postgres.Open(t)
				PGNeedsVersion(t, f, 15)
				f.Setup(table)
				rival, blocked := pgHold(t, f, "INSERT INTO t (id, v) VALUES (5, '5')")
				wait := pgStart(func() *Outcome { return f.Exec(c.statement, c.args...) })
				blocked(1)
				Must(t, rival.Commit())
				wait().Writes(len(ids))
				f.WantRows("SELECT count(*), sum(n) FROM t", "40|41")
			})
		}
	}
	for _, name := range []string{"two keys", "all of that"} {
		f := Postgres.Open(t)
		PGNeedsVersion(t, f, 15)
		f.Setup(tables[name])
		f.Exec(source+actions, IDs(1, 3), []string{"a", "b", "a"}).DuplicateAt(3)
		f.Exec(source+" AND true"+actions, IDs(1, 3), []string{"a", "b", "a"}).DuplicateAt(3)
	}
}
