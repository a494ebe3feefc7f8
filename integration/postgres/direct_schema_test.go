package postgres_test

import (
	"context"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

// pgDumpKey is the random line that newer versions of pg_dump start and end with.
var pgDumpKey = regexp.MustCompile(`(?m)^\\(un)?restrict .*$`)

func pgDumpSchema(f *Fixture) []string {
	f.T.Helper()
	bin, err := exec.Command("pg_config", "--bindir").Output()
	Must(f.T, err)
	dump, err := exec.Command(filepath.Join(strings.TrimSpace(string(bin)), "pg_dump"), "--schema-only", f.DSN).Output()
	Must(f.T, err)
	return strings.Split(pgDumpKey.ReplaceAllString(string(dump), ""), "\n")
}

func TestDirectPathLeavesTheSchemaAsItWas(t *testing.T) {
	t.Parallel()
	const eventTrigger = "CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no DDL'; END $$;" +
		"CREATE EVENT TRIGGER refuse ON ddl_command_start WHEN TAG IN ('ALTER TABLE', 'DROP INDEX') EXECUTE FUNCTION refuse()"
	server := pgOpen(t, pgtest.DSN(t))
	for _, c := range []struct {
		name, ddl string
		// part is set aside, unless stays is why not.
		part, stays string
		version     int
	}{
		{name: "comments", part: "line_pkey", ddl: `COMMENT ON INDEX line_pkey IS 'it''s \ 100%s ?'; COMMENT ON CONSTRAINT line_pkey ON line IS 'é $1';
			COMMENT ON CONSTRAINT line_parent_fkey ON line IS 'a'; COMMENT ON INDEX line_parent_idx IS 'b'`},
		{name: "storage options", part: "line_code_key", ddl: "ALTER INDEX line_code_key SET (fillfactor = 70); ALTER INDEX line_parent_idx SET (fillfactor = 50)"},
		{name: "cluster", part: "line_pkey", ddl: "CLUSTER line USING line_pkey"},
		{name: "odd names", part: `a "b" USING btree (`, ddl: `CREATE INDEX "a ""b"" USING btree (" ON line (qty DESC NULLS LAST, code COLLATE "POSIX" text_pattern_ops) INCLUDE (id)`},
		{name: "covering key", part: "covering", ddl: "ALTER TABLE line ADD CONSTRAINT covering UNIQUE (code, qty) INCLUDE (parent)"},
		{name: "nulls not distinct", part: "x", version: 15, ddl: "ALTER TABLE line ADD CONSTRAINT x UNIQUE NULLS NOT DISTINCT (code, parent)"},
		{name: "actions", part: "x", ddl: "ALTER TABLE line ADD CONSTRAINT x FOREIGN KEY (parent) REFERENCES parent MATCH FULL ON DELETE SET NULL ON UPDATE CASCADE DEFERRABLE"},
		{name: "partial", part: "x", ddl: "CREATE INDEX x ON line (qty) WHERE parent IS NULL AND code <> '?'"},
		{name: "expression", part: "x", ddl: "CREATE INDEX x ON line (lower(code), (qty + 1))"},
		{name: "gin", part: "x", ddl: "CREATE INDEX x ON line USING gin (to_tsvector('simple', code)) WITH (fastupdate = off)"},
		{name: "respelled", part: "x", stays: "spell", ddl: "ALTER TABLE line ADD state varchar(9); CREATE INDEX x ON line (qty) WHERE state IN ('new', 'open')"},
		{name: "partial key", part: "x", stays: "partial", ddl: "CREATE UNIQUE INDEX x ON line (qty) WHERE parent IS NULL"},
		{name: "statistics target", part: "x", stays: "statistics", ddl: "CREATE INDEX x ON line (lower(code)); ALTER INDEX x ALTER 1 SET STATISTICS 500"},
		{name: "own function", part: "x", stays: "function", ddl: "CREATE FUNCTION half(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 / 2'; CREATE INDEX x ON line (half(qty))"},
		{name: "brin", part: "x", stays: "brin", ddl: "CREATE INDEX x ON line USING brin (qty)"},
		{name: "replica identity", part: "line_pkey", stays: "replication", ddl: "ALTER TABLE line REPLICA IDENTITY USING INDEX line_pkey"},
		{name: "publication", part: "line_pkey", stays: "replication", ddl: "CREATE PUBLICATION lines FOR TABLE line"},
		{name: "referred key", part: "line_code_key", stays: "refers to it", ddl: "CREATE TABLE note (code text REFERENCES line (code))"},
		{name: "view on the key", part: "line_pkey", stays: "depends", ddl: "CREATE VIEW v AS SELECT id, code FROM line GROUP BY id"},
		{name: "deferrable key", part: "x", stays: "deferrable", ddl: "ALTER TABLE line ADD CONSTRAINT x UNIQUE (qty) DEFERRABLE INITIALLY DEFERRED"},
		{name: "exclusion", part: "x", stays: "exclusion", ddl: "ALTER TABLE line ADD CONSTRAINT x EXCLUDE (qty WITH =)"},
		{name: "not valid", part: "x", stays: "NOT VALID", ddl: "ALTER TABLE line ADD CONSTRAINT x FOREIGN KEY (qty) REFERENCES parent NOT VALID"},
		{name: "disabled check", part: "line_parent_fkey", stays: "disabled", ddl: "ALTER TABLE parent DISABLE TRIGGER ALL"},
		{name: "inheritance", part: "line_parent_idx", ddl: "CREATE TABLE heir () INHERITS (line)"},
		{name: "event trigger", part: "line_parent_idx", stays: "event trigger", ddl: eventTrigger},
	} {
		t.Run(c.name, func(t *testing.T) {
			depth.Sample(t, 3)
			PGNeedsVersion(t, server, c.version)
			f := pgDirect(t, server, DroppingForeignKeys)
			f.Setup("DROP SCHEMA public CASCADE", "CREATE SCHEMA public", "DROP PUBLICATION IF EXISTS lines")
			f.Setup(append(slices.Clone(pgLineTables), c.ddl)...)
			before := pgDumpSchema(f)
			got := f.Exec(pgInsertLines, pgLines(1, 19)).Writes(19)
			if c.stays != "" {
				got.Leaves(c.part, c.stays)
			} else if !slices.ContainsFunc(got.SetAside, func(line string) bool { return strings.Contains(line, c.part+": ") }) {
				got.Failf("%s stayed: %q", c.part, got.LeftInPlace)
			}
			f.Exec(pgInsertLines, pgLines(19, 29)).Fails()
			pgDirect(t, server, SkippingChecks).Exec(pgInsertLines, pgLines(31, 39)).Writes(9)
			WantSameRows(t, "the schema", pgDumpSchema(f), before)
		})
	}
}

func TestDirectPathKeepsTablespaces(t *testing.T) {
	t.Parallel()
	PGNeedsVersion(t, Postgres.Open(t), 15) // for allow_in_place_tablespaces
	f := pgDirect(t, pgOpen(t, pgtest.Start(t, "fsync=off", "allow_in_place_tablespaces=on").DSN()), SkippingChecks)
	f.Setup(pgLineTables...)
	f.Setup("CREATE TABLESPACE fast LOCATION ''", "CREATE TABLESPACE slow LOCATION ''", "ALTER INDEX line_code_key SET TABLESPACE fast")
	before, conn := pgDumpSchema(f), f.Connect(t)
	conn.Exec("SET default_tablespace = slow")
	conn.Exec(pgInsertLines, pgLines(1, 9)).Writes(9).SetsAside(pgLineParts...)
	WantSameRows(t, "the schema", pgDumpSchema(f), before)
}

func TestDirectPathOnPartitions(t *testing.T) {
	t.Parallel()
	f := pgDirect(t, pgOpen(t, pgtest.DSN(t)), SkippingChecks)
	f.Setup("CREATE TABLE parent (id int PRIMARY KEY) PARTITION BY HASH (id)",
		"CREATE TABLE even PARTITION OF parent FOR VALUES WITH (MODULUS 2, REMAINDER 0)",
		"CREATE TABLE odd PARTITION OF parent FOR VALUES WITH (MODULUS 2, REMAINDER 1)", "INSERT INTO parent SELECT generate_series(1, 100)",
		"CREATE TABLE line (code text, parent int CONSTRAINT whole REFERENCES parent, qty int) PARTITION BY RANGE (qty)", "CREATE INDEX ON line (parent)",
		"CREATE TABLE low PARTITION OF line FOR VALUES FROM (0) TO (5)", "CREATE TABLE high PARTITION OF line DEFAULT",
		"ALTER TABLE high ADD CONSTRAINT own FOREIGN KEY (qty) REFERENCES parent", "CREATE INDEX ON high (code)")
	before := pgDumpSchema(f)
	f.Exec(pgInsertLines, pgLines(1, 9)).Writes(9).SetsAside("whole", "own").Leaves("line_parent_idx", "partitioned")
	f.Exec(pgInsertLines, pgLines(99, 101)).FailsAt(3, "").WithState("23503")
	f.Exec("INSERT INTO high FROM TABLE ?", pgLines(11, 19)).Writes(9).SetsAside("whole", "own", "high_code_idx").Leaves("high_parent_idx", "partitioned")
	f.Exec("INSERT INTO low FROM TABLE ?", []pgLine{{Parent: new(999)}}).FailsAt(1, "").WithState("23503")
	pgDirect(t, f, DroppingForeignKeys).Exec("INSERT INTO high FROM TABLE ?", pgLines(21, 29)).Writes(9).Leaves("whole", "each partition")
	WantSameRows(t, "the schema", pgDumpSchema(f), before)
}

func TestDirectPathThatIsCutShortLeavesTheSchema(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	f := pgDirect(t, pgOpen(t, server.DSN()), DroppingForeignKeys)
	f.Setup(pgLineTables...)
	// The first id waits for this lock, and so after all is set aside.
	const holdsSequence = "ALTER SEQUENCE line_id_seq INCREMENT 1"
	const setAside = "SELECT 1 FROM pg_locks WHERE relation = 'line_id_seq'::regclass AND NOT granted AND pid IN (SELECT pid FROM pg_stat_activity WHERE query LIKE 'COPY%')" +
		" AND pid IN (SELECT pid FROM pg_locks WHERE relation = 'parent'::regclass AND mode = 'AccessExclusiveLock')"
	f.Setup("CREATE TABLE note (line int REFERENCES line)") // so that the key stays, and its sequence is not asked
	before := pgDumpSchema(f)
	for _, cut := range []func(context.CancelFunc){
		func(cancel context.CancelFunc) { cancel() },
		func(context.CancelFunc) { f.Setup("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted") },
		func(context.CancelFunc) { server.Kill(t); server.Restart(t) },
	} {
		ctx, cancel := context.WithCancel(Background)
		holder, _ := pgHold(t, f, holdsSequence)
		wait := pgStart(func() *Outcome { return f.ExecOn(ctx, f.DB, pgInsertLines, pgLines(1, 9)) })
		pgAwait(f, setAside)
		cut(cancel)
		wait().Fails()
		cancel()
		_ = holder.Rollback() // it may have gone with the server
		WantSameRows(t, "the schema", pgDumpSchema(f), before)
	}
	pgOpen(t, server.DSN()).WantCount("line", 0)
}
