package postgres_test

import (
	"fmt"
	"math"
	"net/url"
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

func pgFunction(body string) string {
	return "CREATE OR REPLACE FUNCTION fired() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " + body + " END $$"
}

func pgTrigger(when, body string) []string {
	return []string{TableT, "CREATE TABLE seen (n bigint)", pgFunction(body), "CREATE TRIGGER fired " + when + " EXECUTE FUNCTION fired()"}
}

const pgNotesCount = "INSERT INTO seen SELECT count(*) FROM t; RETURN NEW;"

func TestPostgresSingleRowsArePipelined(t *testing.T) {
	server := pgtest.Start(t, "fsync=off")
	f := pgOpen(t, server.DSN())
	f.Setup(pgTrigger("AFTER INSERT OR UPDATE OR DELETE ON t FOR EACH ROW", "INSERT INTO seen VALUES (1); RETURN NULL;")...)
	proxy, address := pgStartProxy(t, fmt.Sprint("127.0.0.1:", server.Port))
	f.DB = OpenPool(t, pgEdit(f, func(u *url.URL) { u.Host = address }))
	const n, mostRequests = 1000, 12
	f.Exec(InsertT, IDs(-1, 0), "first").Writes(2)
	for _, c := range []struct {
		statement string
		args      []any
		written   int
	}{
		{InsertT, []any{IDs(1, n), "a"}, n},
		{InsertT + Accept, []any{IDs(n/2+1, n/2+n), "b"}, n / 2},
		{"MODIFY t FROM TABLE ?", []any{Items(n+1, 2*n, "c")}, n},
		{"UPDATE t FROM TABLE ?" + Accept, []any{Items(1, n, "d")}, n},
		{"WITH gone AS (SELECT ?::int AS id) DELETE FROM t WHERE id IN (TABLE gone)", []any{IDs(1, n)}, n},
	} {
		proxy.countdown.Store(math.MaxInt32)
		got := f.Exec(c.statement, c.args...).Writes(c.written).RowByRow()
		if requests := math.MaxInt32 - proxy.countdown.Load(); requests > mostRequests {
			got.Failf("%d rows took %d requests", n, requests)
		}
	}
	f.WantCount("seen", 2+4*n+n/2)
}

func TestPostgresPipelineNamesTheFirstFault(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(pgTrigger("AFTER INSERT ON t FOR EACH STATEMENT", "RETURN NULL;")...)
	rows := Items(1, 1700, "a")
	rows[1300].ID, rows[1400].V = 5, "a value that is too long for its column"
	f.Exec("INSERT INTO t FROM TABLE ?", rows).DuplicateAt(1301)
	f.Exec("INSERT INTO t FROM TABLE ?"+Accept, rows).FailsAt(1401, "v")
	f.WantT()
	f.Exec("INSERT INTO t FROM TABLE ?"+Accept, rows[:1400]).Writes(1399).Skips(1301)
}

func TestPostgresAsSetFiresTriggersAsTheServerDoes(t *testing.T) {
	for when, want := range map[string][]string{"FOR EACH STATEMENT": {"3"}, "FOR EACH ROW": {"3", "3", "3"}} {
		f := Postgres.Open(t)
		f.Setup(pgTrigger("AFTER INSERT ON t "+when, pgNotesCount)...)
		f.Exec("INSERT /*+ AS_SET */ INTO t FROM TABLE ?", Items(1, 3, "a")).Writes(3).InBulk()
		f.WantRows("DELETE FROM seen RETURNING n", want...)
		f.Exec("INSERT INTO t FROM TABLE ?", Items(4, 5, "a")).Writes(2).RowByRow()
		f.WantRows("SELECT n FROM seen ORDER BY n", "4", "5")
	}
}

func TestPostgresNoticesAReplacedTriggerFunction(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(pgTrigger("BEFORE INSERT OR UPDATE ON t FOR EACH ROW", "NEW.v := upper(NEW.v); RETURN NEW;")...)
	conn := f.Connect(t)
	for range 3 { // until the connection trusts its description
		conn.Exec("MODIFY t FROM TABLE ?", Items(1, 2, "a")).Writes(2).InBulk()
	}
	f.Setup(pgFunction(pgNotesCount))
	conn.Exec("MODIFY t FROM TABLE ?", Items(2, 3, "b")).Writes(2).RowByRow()
	f.WantT("1|A", "2|b", "3|b")
}

func TestPostgresSubqueryThatSeesTheTableGoesRowByRow(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE t (id int, v text) PARTITION BY LIST (id)", "CREATE TABLE part PARTITION OF t DEFAULT", "CREATE VIEW shown AS TABLE t")
	for i, source := range []string{"t", "part", "shown"} {
		f.Exec("INSERT INTO t VALUES (?, (SELECT count(*) FROM "+source+"))", IDs(2*i, 2*i+1)).Writes(2).RowByRow()
	}
	f.WantT("0|0", "1|1", "2|2", "3|3", "4|4", "5|5")
}

func TestPostgresNoticesATriggerThatADeleteReaches(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT, "CREATE TABLE seen (n bigint)", "CREATE TABLE child (id int REFERENCES t ON DELETE CASCADE)", pgFunction(pgNotesCount),
		"INSERT INTO t VALUES (1), (2)", "INSERT INTO child VALUES (1), (2)")
	conn := f.Connect(t)
	for range 3 { // until the connection trusts its description
		conn.Exec("DELETE FROM t WHERE id = ?", IDs(8, 9)).Writes(0).InBulk()
	}
	f.Setup("CREATE TRIGGER fired AFTER DELETE ON child FOR EACH ROW EXECUTE FUNCTION fired()")
	conn.Exec("DELETE FROM t WHERE id = ?", IDs(1, 2)).Writes(2)
	f.WantRows("SELECT n FROM seen ORDER BY n", "0", "1")
}

func TestPostgresDuplicateInATriggerDrawsAsSingleRowsDo(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE t (id serial PRIMARY KEY, k int UNIQUE, c int)", "CREATE TABLE u (c int UNIQUE)",
		pgFunction("INSERT INTO u VALUES (NEW.c); RETURN NULL;"), "CREATE TRIGGER fired AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION fired()")
	const insert = "INSERT INTO t (k, c) VALUES (?, ?)" + Accept
	f.Exec(insert, []int{1, 1, 3, 4, 5}, []int{1, 9, 2, 2, 3}).Writes(3).Skips(2, 4)
	f.WantRows("SELECT id, k FROM t ORDER BY id", "1|1", "3|3", "5|5")

	conn := f.Connect(t)
	conn.Exec("BEGIN ISOLATION LEVEL REPEATABLE READ")
	conn.WantRows("SELECT 1", "1")
	f.Setup("INSERT INTO t (k, c) VALUES (7, 7)")
	conn.Exec(insert, []int{1, 6, 7, 8}, IDs(10, 13)).Writes(2).Skips(1, 3)
	conn.Exec("COMMIT")
	f.WantRows("SELECT k FROM t ORDER BY k", "1", "3", "5", "6", "7", "8")
}

func TestPostgresModifyInsertsNoRowWhoseUpdateWasDropped(t *testing.T) {
	const suppress = " FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()"
	for name, ddl := range map[string][]string{
		"built in": {"CREATE TRIGGER same BEFORE UPDATE ON t" + suppress},
		"PL/pgSQL": pgTrigger("BEFORE UPDATE ON t FOR EACH ROW", "IF NEW.v = OLD.v THEN RETURN NULL; END IF; RETURN NEW;")[1:],
		"rule":     {"CREATE RULE same AS ON UPDATE TO t WHERE NEW.v = OLD.v DO INSTEAD NOTHING"},
		"child":    {"CREATE TABLE child () INHERITS (t)", "CREATE TRIGGER same BEFORE UPDATE ON child" + suppress},
	} {
		t.Run(name, func(t *testing.T) {
			f, holder := Postgres.Open(t), "t"
			if name == "child" {
				holder = name
			}
			f.Setup(TableT)
			f.Setup(ddl...)
			rows := []Item{{ID: 1, V: "a"}, {ID: 2, V: "b"}, {ID: 3, V: "c"}, {ID: 2, V: "b"}}
			for _, clause := range []string{"", Accept, " ONLY CHANGED", " REJECT LIMIT 0", " RETURNING id"} {
				f.Setup("DELETE FROM t", "INSERT INTO "+holder+" VALUES (1, 'a'), (2, 'a')")
				returned, o := f.Query(ModifyT+clause, rows)
				if o.Err != nil || o.Inserted != 1 || o.Updated != 1 || o.Unchanged != 2 || o.Subrc != 0 {
					o.Failf("%+v, %v", o.Report, o.Err)
				}
				if returned != nil {
					WantSameRows(t, clause, returned, []string{"1", "2", "3", "2"})
				}
				f.WantT("1|a", "2|b", "3|c")
				f.Setup("DELETE FROM t", "INSERT INTO "+holder+" VALUES (1, 'a'), (2, 'a')")
				f.Exec(ModifyT+clause, rows).Writes(2).Skips()
				f.WantT("1|a", "2|b", "3|c")
			}
		})
	}
}

func TestPostgresTakesNoOtherMissedUpdateForADroppedOne(t *testing.T) {
	for _, returning := range []string{"", " RETURNING id"} {
		f := Postgres.Open(t)
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'a')", "CREATE TRIGGER same BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()")
		other, blocked := pgHold(t, f, "DELETE FROM t", "INSERT INTO t VALUES (2, 'other')")
		wait := pgStart(func() *Outcome {
			_, o := f.Query(ModifyT+returning, Items(1, 2, "ours"))
			return o
		})
		blocked(1)
		Must(t, other.Commit())
		Must(t, wait().Err)
		f.WantT("1|ours", "2|ours")

		reader := pgAsRole(t, f, "GRANT ALL ON t TO @", "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
			"CREATE POLICY reads ON t FOR SELECT USING (true)", "CREATE POLICY inserts ON t FOR INSERT WITH CHECK (true)")
		_, o := reader.Query(ModifyT+returning, Items(1, 1, "forbidden"))
		o.DuplicateAt(1)
	}
}
