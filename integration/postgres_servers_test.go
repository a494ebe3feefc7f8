package integration

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

const (
	pgWriterProcess = "postgres-writer"
	pgWriterDSN     = "DBSL_TEST_WRITER_DSN"
	pgWriterKeys    = 12_000
)

func init() {
	helperProcesses[pgWriterProcess] = func() int {
		written, err := pgWriteEveryKey(os.Getenv(pgWriterDSN))
		if err != nil {
			fmt.Println(err)
			return 1
		}
		fmt.Println(written)
		return 0
	}
}

// pgWriteEveryKey offers all the keys in shuffled batches, small and large.
func pgWriteEveryKey(dsn string) (written int64, err error) {
	db, err := sql.Open("dbsl", dsn)
	if err != nil {
		return 0, err
	}
	defer func() { _ = db.Close() }()
	for first, size := 1, 0; first <= pgWriterKeys; first += size {
		size = []int{5, 200, 3000}[rand.N(3)]
		keys := ids(first, min(first+size-1, pgWriterKeys))
		rand.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		n, err := rowsAffected(db.Exec("INSERT INTO t VALUES (?, ?)"+accept, keys, strconv.Itoa(os.Getpid())))
		if err != nil {
			return 0, err
		}
		written += n
	}
	return written, nil
}

func TestPostgresSixProcesses(t *testing.T) {
	f := postgres.open(t)
	f.setup(tableT)
	start, blocked := pgHold(t, f, "LOCK TABLE t")
	var writers [6]*exec.Cmd
	var outputs [6]strings.Builder
	for i := range writers {
		writers[i] = exec.CommandContext(t.Context(), os.Args[0])
		writers[i].Env = append(os.Environ(), helperVariable+"="+pgWriterProcess, pgWriterDSN+"="+f.dsnWith("deadlock_timeout", "100ms"))
		writers[i].Stdout, writers[i].Stderr = &outputs[i], &outputs[i]
		must(t, writers[i].Start())
	}
	blocked(len(writers))
	must(t, start.Commit())
	for i, writer := range writers {
		if err := writer.Wait(); err != nil {
			t.Fatalf("writer %d: %v: %s", i, err, &outputs[i])
		}
	}
	for i, writer := range writers {
		f.wantRows(fmt.Sprintf("SELECT count(*) FROM t WHERE v = '%d'", writer.Process.Pid), strings.TrimSpace(outputs[i].String()))
	}
	f.wantCount("t", pgWriterKeys)
}

func TestPostgresKilledInMidWrite(t *testing.T) {
	server := pgtest.Start(t)
	f := pgOpen(t, server.DSN())
	f.setup(tableT)
	f.exec(pgInsertT, items(-pgCopied, -1, "kept")).writes(pgCopied)
	const n = 20_000
	_, blocked := pgHold(t, f, fmt.Sprintf("INSERT INTO t VALUES (%d)", n-1))
	wait := pgStart(func() *outcome { return f.exec(pgInsertT, items(1, n, "lost")) })
	blocked(1)
	server.Kill(t)
	pgWantCertainFailure(wait())
	server.Restart(t)

	f.plain.SetMaxIdleConns(0)
	f.wantRows("SELECT v, count(*) FROM t GROUP BY v", fmt.Sprint("kept|", pgCopied))
	f.exec(pgInsertT, items(1, n, "again")).writes(n)
}

func TestPostgresPartitionsOnOtherServers(t *testing.T) {
	f := pgOpen(t, pgtest.Start(t, "fsync=off").DSN())
	f.setup("CREATE EXTENSION postgres_fdw", "CREATE TABLE t (id int NOT NULL, v varchar(10)) PARTITION BY HASH (id)")
	var shards [2]*fixture
	for i := range shards {
		server := pgtest.Start(t, "fsync=off")
		shards[i] = pgOpen(t, server.DSN())
		shards[i].setup(tableT, "ALTER TABLE t ADD CHECK (v <> 'bad'), ADD EXCLUDE (v WITH =) WHERE (v = 'once')",
			"CREATE TABLE known (v text PRIMARY KEY); INSERT INTO known VALUES ('a'), ('b'), ('once')",
			"ALTER TABLE t ADD FOREIGN KEY (v) REFERENCES known INITIALLY DEFERRED")
		f.setup(on(fmt.Sprint("shard", i), fmt.Sprintf(`
			CREATE SERVER @ FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '%d', dbname 'postgres');
			CREATE USER MAPPING FOR postgres SERVER @ OPTIONS (user 'postgres', password '%s');
			CREATE FOREIGN TABLE @ PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER %d) SERVER @ OPTIONS (table_name 't')`,
			server.Port, pgtest.Password, i)))
	}

	f.exec("INSERT INTO t FROM TABLE ?", items(1, pgCopied, "a")).writes(pgCopied).inBulk()
	f.exec(pgInsertT, append(items(pgCopied-1, 700, "b"), item{700, "a"})).writes(100).skips(1, 2, 103).inBulk()
	f.exec("INSERT INTO t FROM TABLE ?", append(items(701, 720, "a"), item{5, "a"})).duplicateAt(21)
	f.exec(pgInsertT, append(items(701, 720, "a"), item{721, "bad"})).failsAt(21, "").withState("23514")
	f.exec(pgInsertT, items(701, 703, "once")).fails().withState("23P01")
	f.wantCount("t", 700)
	for _, shard := range shards {
		shard.wantRows("SELECT count(*) BETWEEN 1 AND 699 FROM t", "true")
	}

	written := together(4, func(writer int) *outcome {
		return f.exec("INSERT INTO t VALUES (?, 'a')"+accept, eitherWay(writer, 701, 800))
	})
	if written != 100 {
		t.Errorf("the writers count %d rows, want 100", written)
	}
	f.exec("DELETE FROM t WHERE id = ?", ids(791, 810)).writes(10)
	f.exec("UPDATE t SET v = ? WHERE id = ?", "b", ids(781, 800)).writes(10)
	// One server refuses at commit, when the other may have committed.
	f.exec("INSERT INTO t FROM TABLE ?", append(items(901, 920, "a"), item{921, "unknown"})).failsWith(dbsl.ErrOutcomeUnknown)
}

func TestPostgresBackEndBuildsWithoutCgo(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the back end a second time")
	}
	build := exec.Command("go", "build", "github.com/go-dbsl/go-dbsl/dbsl/postgres")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}
