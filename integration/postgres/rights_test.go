package postgres_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

// pgRevoke takes the functions whose names are like a pattern from all but superusers.
func pgRevoke(pattern string) string {
	return `DO $$ DECLARE f regprocedure; BEGIN
		FOR f IN SELECT oid FROM pg_proc WHERE proname LIKE '` + pattern + `' LOOP
			EXECUTE format('REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC', f);
		END LOOP; END $$`
}

func TestPostgresNeedsNoRightsOnLocksOrFunctions(t *testing.T) {
	t.Parallel()
	f := pgOpen(t, pgtest.DSN(t))
	f.Setup(TableT, "REVOKE SELECT ON pg_proc FROM PUBLIC",
		"CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.v := upper(NEW.v); RETURN NEW; END$$",
		"CREATE TRIGGER shout BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION shout()")
	role := func() *Fixture { return pgAsRole(t, f, "GRANT ALL ON t TO @") }
	write := func(on *Connection) {
		t.Helper()
		on.Exec(InsertTableT, Items(1, 2, "a")).Writes(2).InBulk()
		on.Exec(ModifyT, Items(1, pgCopied, "b")).Writes(pgCopied)
		on.Exec(pgFeed, Items(1, 1, "c")).Writes(pgCopied)
		on.WantRows("SELECT v FROM t", "C")
		on.Exec("DELETE FROM t WHERE id IN (SELECT value FROM TABLE(?) AS k)", IDs(1, 1)).Writes(1)
	}
	for _, pattern := range []string{"pg_advisory_lock", "pg_try_advisory_xact%", "%advisory%"} {
		warm := role().Connect(t)
		write(warm)
		f.Setup(pgRevoke(pattern))
		write(warm)
		write(role().Connect(t))
		inTransaction := role().Connect(t)
		inTransaction.Exec("BEGIN")
		write(inTransaction)
		inTransaction.Exec("COMMIT")
		pgWantNoAdvisoryLock(f)
	}
}

func TestPostgresNeedsNoRightOnATypesSchema(t *testing.T) {
	t.Parallel()
	f := pgOpen(t, pgtest.DSN(t))
	f.Setup("CREATE SCHEMA closed", "CREATE TYPE closed.mood AS ENUM ('sad', 'ok')", "CREATE DOMAIN required AS int NOT NULL DEFAULT 0",
		`CREATE TABLE t (id int PRIMARY KEY, v closed.mood DEFAULT 'ok', "it's" closed.mood[], r required)`,
		"CREATE TABLE k (v closed.mood PRIMARY KEY)")
	f = pgAsRole(t, f, "GRANT ALL ON t, k TO @")
	atOnce := func(o *Outcome) {
		t.Helper()
		if o.InBulk().Attempts != 1 {
			o.Failf("%d attempts", o.Attempts)
		}
	}
	atOnce(f.Exec(InsertTableT, Items(1, 2, "sad")).Writes(2))
	atOnce(f.Exec("MODIFY t FROM TABLE ? ONLY CHANGED", append(Items(1, 1, "sad"), Items(2, 3, "ok")...)).Writes(2))
	atOnce(f.Exec(`UPDATE t SET "it's" = ? WHERE id = ? AND v = ?`, [][]string{{"ok", "sad"}}, []int{1}, "sad").Writes(1))
	f.Exec("MODIFY t FROM TABLE ?", Items(3, 3, "glad")).FailsAt(1, "v")
	f.Exec("MODIFY t FROM TABLE ? ONLY CHANGED REJECT LIMIT 1", Items(3, 3, "ok")).Writes(0)
	f.WantRows(`SELECT id, v, "it's" FROM t ORDER BY id`, "1|sad|{ok,sad}", "2|ok|NULL", "3|ok|NULL")
	for _, mood := range []string{"sad", "ok"} {
		atOnce(f.Exec("MODIFY k FROM TABLE ? DELETING MISSING", []string{mood}))
	}
	f.WantRows("SELECT v FROM k", "ok")
}

func TestPostgresNeedsToReadOnlyTheKey(t *testing.T) {
	t.Parallel()
	f := Postgres.Open(t)
	f.Setup(TableT, "CREATE TABLE u (id int PRIMARY KEY, v text UNIQUE)")
	f = pgAsRole(t, f, "GRANT SELECT (id), INSERT, UPDATE, DELETE ON t, u TO @")
	f.Exec(ModifyT, Items(1, 3, "a")).Writes(3).InBulk()
	f.Exec("UPDATE t FROM TABLE ?", Items(2, 4, "b")).Writes(2).InBulk()
	f.Exec("DELETE FROM t FROM TABLE ?", IDs(3, 4)).Writes(1).InBulk()
	f.WantT("1|a", "2|b")
	f.Exec("INSERT INTO u FROM TABLE ?"+Accept, Items(1, pgCopied, "same")).Writes(1).InBulk()
	f.Exec("MODIFY u FROM TABLE ?", Items(1, 2, "same")).DuplicateAt(2)
}
