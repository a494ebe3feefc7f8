package postgres_test

import (
	"database/sql"
	"fmt"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	dbslpostgres "github.com/go-dbsl/go-dbsl/dbsl/postgres"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// pgReturned is enough rows for a COPY with RETURNING.
const pgReturned = 1100

const pgReturnIDs = "INSERT INTO t (n) VALUES (?) RETURNING id"

func pgWantRoute(o *Outcome, route string) {
	o.T.Helper()
	if o.Route != route || o.Attempts != 1 {
		o.Failf("went by %s in %d attempts", o.Route, o.Attempts)
	}
}

func TestPostgresReturnsIDsWithTheRightsOfSingleRows(t *testing.T) {
	t.Parallel()
	numbers := IDs(1, pgReturned)
	for grant, route := range map[string]string{"SELECT, INSERT (n)": dbslpostgres.RouteCopy, "SELECT (id), INSERT": dbsl.RouteMemoryTable} {
		f := Postgres.Open(t)
		f.Setup("CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int)")
		f = pgAsRole(t, f, "GRANT "+grant+" ON t TO @")
		pgWantRoute(f.WantQuery(pgReturnIDs, []any{numbers}, Mapped(numbers, Spell)...), route)
		_, got := f.Query(pgReturnIDs+", n", numbers)
		if route == dbslpostgres.RouteCopy {
			got.Writes(pgReturned)
		} else {
			got.Fails().WithState("42501")
		}
	}
}

func TestPostgresReturnsNoRowOfAnotherWriter(t *testing.T) {
	t.Parallel()
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE t (id serial PRIMARY KEY, n int UNIQUE)")
	holder, blocked := pgHold(t, f, "INSERT INTO t (n) VALUES (500)")
	var returned []string
	tx := f.Begin(t)
	wait := pgStart(func() (o *Outcome) {
		returned, o = f.QueryOn(Background, tx.Tx, pgReturnIDs, IDs(1, pgReturned))
		return o
	})
	blocked(1)
	f.Setup("INSERT INTO t (n) VALUES (-1)")
	Must(t, holder.Rollback())
	pgWantRoute(wait().Writes(pgReturned), dbslpostgres.RouteCopy)
	Must(t, tx.Commit())
	f.WantRows("SELECT id FROM t WHERE n > 0 ORDER BY n", returned...)
	f.WantCount("t WHERE id < (SELECT max(id) FROM t) AND n < 0", 1)
}

func TestPostgresReturnsWhatWasInserted(t *testing.T) {
	t.Parallel()
	f, numbers := Postgres.Open(t), IDs(1, pgReturned)
	f.Setup("CREATE TABLE t (id serial PRIMARY KEY, n int)",
		"CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN UPDATE t SET n = 0; RETURN NULL; END$$",
		"CREATE TRIGGER g AFTER INSERT ON t EXECUTE FUNCTION f()")
	f.WantQuery("INSERT /*+ AS_SET */ INTO t (n) VALUES (?) RETURNING n", []any{numbers}, Mapped(numbers, Spell)...)
	f.Setup("DROP TRIGGER g ON t", "TRUNCATE t RESTART IDENTITY")
	f.WantQuery("INSERT INTO t (n) VALUES (?) RETURNING currval('t_id_seq')", []any{numbers}, Mapped(numbers, Spell)...)
}

func TestPostgresReadsNoRowsBackUnderSerializable(t *testing.T) {
	t.Parallel()
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE t (id serial PRIMARY KEY, n int)")
	var both []*sql.Tx
	for range 2 {
		tx, err := f.DB.BeginTx(Background, &sql.TxOptions{Isolation: sql.LevelSerializable})
		Must(t, err)
		both = append(both, tx)
	}
	for _, tx := range append(both, both...) {
		_, got := f.QueryOn(Background, tx, pgReturnIDs+", n", IDs(1, pgReturned))
		got.Writes(pgReturned)
	}
	for _, tx := range both {
		Must(t, tx.Commit())
	}
}

func TestPostgresUpsertsRowsThatTheIndexCannotCompute(t *testing.T) {
	t.Parallel()
	const index = "((v::int)) WHERE v <> 'none'"
	tw := Postgres.Open(t).Twins("CREATE TABLE @ (id serial PRIMARY KEY, v text, n int)", "CREATE UNIQUE INDEX ON @ "+index)
	values := Mapped(IDs(1, 40), func(n int) string { return []string{"none", "01", fmt.Sprint(n)}[n%3] })
	tw.CompareValid("INSERT INTO @ (v, n) VALUES (?, ?) ON CONFLICT "+index+" DO UPDATE SET n = excluded.n", values, IDs(1, 40))
}

func TestPostgresReturnsIDsBesideRowsLeftOut(t *testing.T) {
	t.Parallel()
	type row struct {
		ID int `db:"id,default"`
		N  int
	}
	rows := Mapped(IDs(1, 4*pgReturned), func(n int) row { return row{N: n} })
	rows[pgReturned].N, rows[3*pgReturned].N = -1, 1
	for _, clause := range []string{" REJECT LIMIT 2", Accept + " REJECT LIMIT 1"} {
		f := Postgres.Open(t)
		f.Setup("CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int UNIQUE CHECK (n > 0))")
		returned, got := f.Query("INSERT INTO t FROM TABLE ?"+clause+" RETURNING id", rows)
		got.Writes(len(rows) - 2)
		f.WantRows("SELECT id FROM t ORDER BY n", returned...)
		f.Setup("TRUNCATE t RESTART IDENTITY")
		ids := Mapped(IDs(1, pgReturned), Spell)
		pgWantRoute(f.WantQuery("INSERT INTO t FROM TABLE ? RETURNING id", []any{rows[:pgReturned]}, ids...), dbslpostgres.RouteCopy)
	}
}

// The search for the bad row draws new ids, so there the first row lacks its parent.
func TestPostgresDoesNotBlameARowThatRefersToItsDrawnID(t *testing.T) {
	const insert, n = "INSERT INTO t (k, parent) VALUES (?, ?)", 100
	f := Postgres.Open(t)
	failWith := func(lastKey int) *Outcome {
		f.Setup("DROP TABLE IF EXISTS t", "CREATE TABLE t (id serial PRIMARY KEY, k int UNIQUE CHECK (k > 0), parent int REFERENCES t)")
		keys, parents := append(IDs(1, n-1), lastKey), make([]*int, n)
		parents[0] = new(1)
		return f.Exec(insert, keys, parents)
	}
	failWith(2).DuplicateAt(n)
	failWith(0).Fails().WithState("23514")
}
