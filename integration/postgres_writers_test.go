package integration

import (
	"context"
	"testing"
	"time"
)

// The deadline is below the longest wait for the table's advisory lock.
func TestPostgresWaitingStatementHoldsUpNoOther(t *testing.T) {
	f := postgres.open(t)
	f.setup("CREATE TABLE t (id int PRIMARY KEY, v varchar(10) UNIQUE)", "INSERT INTO t VALUES (1, 'a'), (2, 'b')")
	holder, blocked := pgHold(t, f, "UPDATE t SET v = 'held' WHERE id = 1")
	waiting := pgStart(func() *outcome { return f.exec("UPDATE t FROM TABLE ?", items(1, 1, "late")) })
	blocked(1)
	ctx, cancel := context.WithTimeout(background, 25*time.Second)
	defer cancel()
	f.execOn(ctx, f.db, "MODIFY t FROM TABLE ?", items(3, 3, "b")).duplicateAt(1)
	f.execOn(ctx, f.db, pgInsertT, items(4, 4, "d")).writes(1)
	if got := f.execOn(ctx, f.db, "MODIFY t FROM TABLE ?", items(4, 4, "b")).duplicateAt(1); got.Attempts != 1 {
		t.Errorf("a real duplicate took %d attempts", got.Attempts)
	}

	// A statement that has lost a real race wants the table to itself.
	rival, behindRival := pgHold(t, f, "INSERT INTO t VALUES (5, 'e')")
	racing := pgStart(func() *outcome { return f.execOn(ctx, f.db, "MODIFY t FROM TABLE ?", items(5, 5, "f")) })
	behindRival(1)
	must(t, rival.Commit())
	racing().writes(1)

	must(t, holder.Rollback())
	waiting().writes(1)
	f.wantT("1|late", "2|b", "4|d", "5|f")
}

func pgSnapshot(t *testing.T, f *fixture) *connection {
	t.Helper()
	conn := pgWarm(t, f)
	conn.exec("BEGIN ISOLATION LEVEL REPEATABLE READ")
	conn.wantRows("SELECT 1", "1")
	return conn
}

func TestPostgresConflictWithTheSnapshotIsNotRetried(t *testing.T) {
	f := postgres.open(t)
	f.setup(tableT, "INSERT INTO t VALUES (1, 'a')")
	conn := pgSnapshot(t, f)
	f.setup("UPDATE t SET v = 'b'", "INSERT INTO t VALUES (2, 'b')")
	for attempts, got := range map[int]*outcome{
		1: conn.exec("UPDATE t FROM TABLE ?", items(1, 10, "c")).withState("40001"),
		2: conn.exec(pgInsertT, items(2, 10, "c")).writes(8).skips(1),
	} {
		if got.Attempts != attempts {
			got.failf("%d attempts, want %d", got.Attempts, attempts)
		}
	}
	conn.exec("COMMIT")
	f.wantCount("t", 10)
}

func TestPostgresHeedsConstraintsNewerThanItsSnapshot(t *testing.T) {
	for ddl, check := range map[string]func(*connection){
		"ALTER TABLE t ADD EXCLUDE (v WITH =)": func(conn *connection) {
			conn.exec(pgInsertT, items(1, 2, "same")).failsAt(2, "").withState("23P01")
		},
		"ALTER TABLE t DROP CONSTRAINT t_pkey": func(conn *connection) {
			conn.exec(pgInsertT, append(items(1, pgCopied, "a"), item{1, "again"})).writes(pgCopied + 1)
		},
		"CREATE TRIGGER same BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()": func(conn *connection) {
			conn.exec("MODIFY t FROM TABLE ?", items(1, 2, "a")).writes(2).rowByRow()
		},
		"ANALYZE t": func(conn *connection) { conn.exec(pgInsertT, items(1, 2, "a")).writes(2).inBulk() },
	} {
		f := postgres.open(t)
		f.setup(tableT)
		conn := pgSnapshot(t, f)
		f.setup(ddl)
		check(conn)
		conn.exec("ROLLBACK")
	}
}

func TestPostgresSingleRowsFollowAChangedType(t *testing.T) {
	f := postgres.open(t)
	f.setup("CREATE TABLE t (id int PRIMARY KEY, v int, parent int REFERENCES t)", "CREATE TABLE other (k int)")
	conn := f.connect(t)
	const insert = "INSERT INTO t (id, v) VALUES (?, ?)"
	const remove = "DELETE FROM t WHERE id = ? AND EXISTS (SELECT FROM other WHERE k = ?)"
	conn.exec(insert, ids(1, 2), 1).writes(2).rowByRow()
	conn.exec(remove, ids(1, 2), 1).writes(0).rowByRow()
	f.setup("ALTER TABLE other ALTER k TYPE bool USING k > 0", "INSERT INTO other VALUES (true)")
	conn.exec(remove, ids(1, 2), true).writes(2)
	f.setup("ALTER TABLE t ALTER v TYPE interval USING NULL")
	conn.exec(insert, ids(3, 3), struct{ time.Duration }{time.Hour}).writes(1)
	f.setup("ALTER TABLE t ALTER v TYPE jsonb USING NULL")
	conn.exec(insert, ids(4, 4), map[string]int{"a": 1}).writes(1)
	f.wantT("3|NULL", `4|{"a": 1}`)
}
