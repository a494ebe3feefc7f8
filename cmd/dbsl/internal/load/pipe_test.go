package load_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

// The ways that a copy can take.
const piped, usual = "pipe", "usual"

func expectWay(t *testing.T, summary *load.Summary, want string) {
	t.Helper()
	if (summary.Route == piped) != (want == piped) {
		t.Errorf("the route is %q", summary.Route)
	}
}

func TestPipeTakesOnlyTypesThatKeepEveryValue(t *testing.T) {
	t.Parallel()
	db := open(t, pgtest.SchemaDSN(t), "CREATE TYPE mood AS ENUM ('sad', 'ok')", "CREATE TYPE temper AS ENUM ('ok')",
		"CREATE DOMAIN cents AS NUMERIC(4,2)")
	for _, c := range []struct {
		from, value, to string
		// want is "" if the value is refused.
		want string
		way  string
	}{
		{"NUMERIC(4,2)", "1.50", "cents", "1.50", piped},
		{"NUMERIC(5,3)", "1.005", "NUMERIC", "1.005", piped},
		{"NUMERIC(5,3)", "1.005", "cents", "", usual},
		{"NUMERIC(5,3)[]", "{1.005}", "NUMERIC(4,2)[]", "", usual},
		{"INTEGER[]", "[0:1]={1,NULL}", "INTEGER[]", "[0:1]={1,NULL}", piped},
		{"INTEGER", "1", "REAL", "1", usual},
		{"TIMESTAMP", "2026-03-04 10:00:00.5", "TIMESTAMP(0)", "", usual},
		{"DATE", "infinity", "DATE", "infinity", piped},
		{"VARCHAR(3)", "żó ", "TEXT", "żó ", piped},
		{"CHAR(3)", "a", "TEXT", "a", usual},
		{"mood", "ok", "temper", "ok", piped},
		{"mood", "sad", "temper", "", usual},
		{"mood[]", "{ok}", "temper[]", "{ok}", usual},
		{"JSON", `{"b": 1, "b": 2}`, "JSON", `{"b": 1, "b": 2}`, piped},
		{"REGCLASS", "pg_class", "REGCLASS", "pg_class", usual},
	} {
		t.Run(c.from+" into "+c.to, func(t *testing.T) {
			db.exec(t, "DROP TABLE IF EXISTS t", "CREATE TABLE t (v "+c.to+")")
			summary, err := db.load(t, load.Options{From: db.DB, Query: fmt.Sprintf("SELECT '%s'::%s AS v", c.value, c.from)})
			if c.want == "" {
				expectFault(t, err, "row 1")
				return
			}
			must(t, err)
			expectWay(t, summary, c.way)
			db.expect(t, "SELECT v::TEXT FROM t", c.want)
		})
	}
}

func TestPipeEndsAsTheUsualWayDoes(t *testing.T) {
	t.Parallel()
	const (
		plain   = "CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER)"
		trigger = `; CREATE OR REPLACE FUNCTION counted() RETURNS trigger LANGUAGE plpgsql AS
			'BEGIN UPDATE t SET v = (SELECT count(*) FROM t) WHERE id = NEW.id; RETURN NULL; END';
			CREATE TRIGGER counted AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION counted()`
	)
	db := open(t, pgtest.SchemaDSN(t), "CREATE TABLE s (v INTEGER, other MONEY, id INTEGER)", "INSERT INTO s VALUES (2, 0, 1), (9, 0, 2), (1, 0, 3)")
	for name, c := range map[string]struct {
		table   string
		options load.Options
		want    string
		fault   string
		way     string
	}{
		"a table":      {table: plain, want: "1|2 2|9 3|1", way: piped},
		"a query":      {table: plain, options: load.Options{Query: "TABLE s ORDER BY v LIMIT 2; -- few"}, want: "1|2 3|1", way: piped},
		"a function":   {table: plain, options: load.Options{Query: "SELECT generate_series(1, 1) AS id"}, want: "1|∅", way: piped},
		"a volatile":   {table: plain, options: load.Options{Query: "SELECT 1 AS id WHERE random() < 2"}, want: "1|∅"},
		"a dry run":    {table: plain, options: load.Options{DryRun: true}, way: piped},
		"a new table":  {options: load.Options{Create: true, Key: []string{"id"}}, want: "2|1 9|2 1|3", way: piped},
		"a late key":   {options: load.Options{Create: true, Key: []string{"id"}, Query: "SELECT id % 2 AS id FROM s"}, fault: "row 3"},
		"a duplicate":  {table: plain + "; INSERT INTO t VALUES (2)", fault: "row 2", want: "2|∅"},
		"a late check": {table: plain + "; ALTER TABLE t ADD FOREIGN KEY (v) REFERENCES t INITIALLY DEFERRED", fault: "t_v_fkey"},
		"a rejected row": {
			table: plain + "; ALTER TABLE t ADD CHECK (v < 9)", options: load.Options{RejectLimit: 1}, want: "1|2 3|1",
		},
		"a sequence": {table: "CREATE TABLE t (n SERIAL, id INTEGER, v INTEGER)", want: "1|1|2 2|2|9 3|3|1"},
		"a trigger":  {table: plain + trigger, want: "1|1 2|2 3|3"},
		"a rule":     {table: plain + "; CREATE RULE never AS ON INSERT TO t DO INSTEAD NOTHING"},
		"kept ids": {
			table: "CREATE TABLE t (id INTEGER GENERATED ALWAYS AS IDENTITY, v INTEGER)", options: load.Options{KeepIDs: true},
			want: "1|2 2|9 3|1", way: piped,
		},
	} {
		t.Run(name, func(t *testing.T) {
			db.exec(t, "DROP TABLE IF EXISTS t; "+c.table)
			c.options.From, c.options.Ignore = db.DB, []string{"other"}
			if c.options.Query == "" {
				c.options.Query = "s"
			}
			summary, err := db.load(t, c.options)
			if c.fault == "" {
				must(t, err)
				expectWay(t, summary, c.way)
			} else if err == nil || !strings.Contains(err.Error(), c.fault) {
				t.Errorf("got %v", err)
			}
			if c.table != "" || err == nil {
				db.expect(t, "SELECT * FROM t ORDER BY id -- "+name, strings.Fields(c.want)...) // pgx keeps a text's columns
			}
		})
	}
}

// The rows outgrow the sockets' buffers, so that the source is still sending when the target fails.
const manyRows = "CREATE TABLE s AS SELECT id, repeat('x', 1000) AS v FROM generate_series(1, 12000) AS id"

func TestPipeIsAllOrNothingAndSeesNoRowOfItsOwn(t *testing.T) {
	t.Parallel()
	db := open(t, pgtest.SchemaDSN(t), manyRows, "CREATE TABLE t (id INTEGER CHECK (id <> 2), v TEXT)")
	_, err := db.load(t, load.Options{From: db.DB, Query: "s"})
	expectFault(t, err, "row 2")
	_, err = db.load(t, load.Options{From: db.DB, Query: "SELECT 3 + 0 / (9000 - id) AS id, v FROM s"})
	if err == nil || !strings.Contains(err.Error(), "division by zero") {
		t.Errorf("got %v", err)
	}
	db.expect(t, "SELECT count(*) FROM t", "0")

	expectWay(t, db.mustLoad(t, load.Options{From: db.DB, Table: "s"}), piped)
	db.expect(t, "SELECT count(*) FROM s", "24000")
}

// Only a table that outgrows a quarter of the server's cache would show the difference.
func TestCopyScansFromTheFirstRow(t *testing.T) {
	t.Parallel()
	db := open(t, pgtest.SchemaDSN(t), "CREATE TABLE t (v TEXT)")
	db.mustLoad(t, load.Options{From: db.DB, Query: "SELECT current_setting('synchronize_seqscans') AS v"})
	db.expect(t, "TABLE t", "off")
}

// Another session holds the target and wants the source. The server cannot see that the source waits for the target.
func TestPipeGivesWayToALock(t *testing.T) {
	t.Parallel()
	db := open(t, pgtest.SchemaDSN(t), manyRows, "CREATE TABLE t (LIKE s)")
	other, err := db.BeginTx(t.Context(), nil)
	must(t, err)
	_, err = other.Exec("LOCK TABLE t IN SHARE MODE")
	must(t, err)
	ctx, isWriting := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		<-ctx.Done()
		_, err := other.Exec("LOCK TABLE s")
		ended <- errors.Join(err, other.Commit())
	}()
	summary := db.mustLoad(t, load.Options{From: db.DB, Query: "s", Progress: func(step string, _, _ int64) {
		if step == "writing" {
			isWriting()
		}
	}})
	must(t, <-ended)
	expectWay(t, summary, usual)
	db.expect(t, "SELECT count(*) FROM t", "12000")
}

// openQueue has a view that gives its rows only once, as one over a replication slot does. No rollback frees the lock that it takes.
func openQueue(t *testing.T) database {
	t.Helper()
	return open(t, pgtest.SchemaDSN(t),
		`CREATE FUNCTION once() RETURNS SETOF INTEGER LANGUAGE plpgsql AS 'BEGIN
			IF NOT pg_advisory_unlock(pg_backend_pid()) THEN
				PERFORM pg_advisory_lock(pg_backend_pid());
				RETURN QUERY VALUES (1), (2), (3);
			END IF; END'`,
		"CREATE VIEW queue AS SELECT once() AS id")
}

func TestCreateSizesNoColumnByAViewThatMayNotRunTwice(t *testing.T) {
	t.Parallel()
	source, db := openQueue(t), open(t, "duckdb:")
	_, err := db.load(t, load.Options{From: source.DB, Query: "SELECT id::numeric FROM queue", Create: true})
	if err == nil || !strings.Contains(err.Error(), "new column id takes two runs") {
		t.Fatalf("got %v", err)
	}
	db.mustLoad(t, load.Options{From: source.DB, Query: "SELECT id::numeric(9) FROM queue", Create: true})
	db.expect(t, "SELECT count(*) FROM t", "3")
}

func TestPipeLeavesAViewThatMayNotRunTwice(t *testing.T) {
	t.Parallel()
	db := openQueue(t)
	db.exec(t, "CREATE TABLE t (id INTEGER CHECK (id <> 2))")
	db.mustLoad(t, load.Options{From: db.DB, Query: "queue", RejectLimit: 1})
	db.expect(t, "SELECT id FROM t ORDER BY id", "1", "3")
}

// The target's check ends the source's session, which has sent its one row by then.
func TestPipeOutlivesASourceThatHasSentAll(t *testing.T) {
	t.Parallel()
	db := open(t, pgtest.SchemaDSN(t), "CREATE TABLE t (pid INTEGER CHECK (pg_terminate_backend(pid) AND pg_sleep(0.05) IS NOT NULL))")
	expectWay(t, db.mustLoad(t, load.Options{From: db.DB, Query: "SELECT pg_backend_pid() AS pid"}), piped)
	db.expect(t, "SELECT count(*) FROM t", "1")
}

func TestPipeReadsThroughAPooler(t *testing.T) {
	t.Parallel()
	source := open(t, pgtest.Pooler(t, pgtest.DSN(t), 1)+"&default_query_exec_mode=exec")
	db := open(t, pgtest.SchemaDSN(t), "CREATE TABLE t (id INTEGER PRIMARY KEY)")
	expectWay(t, db.mustLoad(t, load.Options{From: source.DB, Query: "SELECT generate_series(1, 3) AS id"}), piped)
	expectWay(t, db.mustLoad(t, load.Options{From: source.DB, Query: "SELECT generate_series(3, 5) AS id", RejectLimit: 1}), usual)
	db.expect(t, "SELECT count(*) FROM t", "5")
	source.expect(t, "SHOW lock_timeout", "0")
}
