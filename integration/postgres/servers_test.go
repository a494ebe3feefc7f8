package postgres_test

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

const (
	pgWriterProcess = "postgres-writer"
	pgWriterDSN     = "DBSL_TEST_WRITER_DSN"
	pgWriterKeys    = 12_000
)

func init() {
	HelperProcesses[pgWriterProcess] = func() int {
		written, err := pgWriteEveryKey(os.Getenv(pgWriterDSN), os.Args[1])
		if err != nil {
			fmt.Println(err)
			return 1
		}
		fmt.Println(written)
		return 0
	}
}

// pgWriteEveryKey offers all the keys in shuffled batches, small and large.
func pgWriteEveryKey(dsn, seed string) (written int64, err error) {
	db, err := sql.Open("dbsl", dsn)
	if err != nil {
		return 0, err
	}
	defer func() { _ = db.Close() }()
	random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(seed))))
	for first, size := 1, 0; first <= pgWriterKeys; first += size {
		size = []int{5, 200, 3000}[random.IntN(3)]
		keys := IDs(first, min(first+size-1, pgWriterKeys))
		random.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		n, err := RowsAffected(db.Exec("INSERT INTO t VALUES (?, ?)"+Accept, keys, strconv.Itoa(os.Getpid())))
		if err != nil {
			return 0, err
		}
		written += n
	}
	return written, nil
}

func TestPostgresSixProcesses(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT)
	start, blocked := pgHold(t, f, "LOCK TABLE t")
	var writers [6]*exec.Cmd
	var outputs [6]strings.Builder
	for i := range writers {
		writers[i] = exec.CommandContext(t.Context(), os.Args[0], fmt.Sprint(depth.Seed(uint64(i))))
		writers[i].Env = append(os.Environ(), HelperVariable+"="+pgWriterProcess, pgWriterDSN+"="+f.DsnWith("deadlock_timeout", "100ms"))
		writers[i].Stdout, writers[i].Stderr = &outputs[i], &outputs[i]
		Must(t, writers[i].Start())
	}
	blocked(len(writers))
	Must(t, start.Commit())
	for i, writer := range writers {
		if err := writer.Wait(); err != nil {
			t.Fatalf("writer %d: %v: %s", i, err, &outputs[i])
		}
	}
	for i, writer := range writers {
		f.WantRows(fmt.Sprintf("SELECT count(*) FROM t WHERE v = '%d'", writer.Process.Pid), strings.TrimSpace(outputs[i].String()))
	}
	f.WantCount("t", pgWriterKeys)
}

func TestPostgresKilledInMidWrite(t *testing.T) {
	depth.OnlyDeep(t)
	server := pgtest.Start(t)
	f := pgOpen(t, server.DSN())
	f.Setup(TableT)
	f.Exec(pgInsertT, Items(-pgCopied, -1, "kept")).Writes(pgCopied)
	const n = 20_000
	_, blocked := pgHold(t, f, fmt.Sprintf("INSERT INTO t VALUES (%d)", n-1))
	wait := pgStart(func() *Outcome { return f.Exec(pgInsertT, Items(1, n, "lost")) })
	blocked(1)
	server.Kill(t)
	pgWantCertainFailure(wait())
	server.Restart(t)

	f.Plain.SetMaxIdleConns(0)
	f.WantRows("SELECT v, count(*) FROM t GROUP BY v", fmt.Sprint("kept|", pgCopied))
	f.Exec(pgInsertT, Items(1, n, "again")).Writes(n)
}

func TestPostgresPartitionsOnOtherServers(t *testing.T) {
	depth.OnlyDeep(t)
	f := pgOpen(t, pgtest.Start(t, "fsync=off").DSN())
	f.Setup("CREATE EXTENSION postgres_fdw", "CREATE TABLE t (id int NOT NULL, v varchar(10)) PARTITION BY HASH (id)")
	var shards [2]*Fixture
	for i := range shards {
		server := pgtest.Start(t, "fsync=off")
		shards[i] = pgOpen(t, server.DSN())
		shards[i].Setup(TableT, "ALTER TABLE t ADD CHECK (v <> 'bad'), ADD EXCLUDE (v WITH =) WHERE (v = 'once')",
			"CREATE TABLE known (v text PRIMARY KEY); INSERT INTO known VALUES ('a'), ('b'), ('once')",
			"ALTER TABLE t ADD FOREIGN KEY (v) REFERENCES known INITIALLY DEFERRED")
		f.Setup(On(fmt.Sprint("shard", i), fmt.Sprintf(`
			CREATE SERVER @ FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '%d', dbname 'postgres');
			CREATE USER MAPPING FOR postgres SERVER @ OPTIONS (user 'postgres', password '%s');
			CREATE FOREIGN TABLE @ PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER %d) SERVER @ OPTIONS (table_name 't')`,
			server.Port, pgtest.Password, i)))
	}

	f.Exec("INSERT INTO t FROM TABLE ?", Items(1, pgCopied, "a")).Writes(pgCopied).InBulk()
	f.Exec(pgInsertT, append(Items(pgCopied-1, 2200, "b"), Item{ID: 2200, V: "a"})).Writes(100).Skips(1, 2, 103).InBulk()
	f.Exec("INSERT INTO t FROM TABLE ?", append(Items(2201, 2220, "a"), Item{ID: 5, V: "a"})).DuplicateAt(21)
	f.Exec(pgInsertT, append(Items(2201, 2220, "a"), Item{ID: 2221, V: "bad"})).FailsAt(21, "").WithState("23514")
	f.Exec(pgInsertT, Items(2201, 2203, "once")).Fails().WithState("23P01")
	f.WantCount("t", 2200)
	for _, shard := range shards {
		shard.WantRows("SELECT count(*) BETWEEN 1 AND 2199 FROM t", "true")
	}

	written := Together(4, func(writer int) *Outcome {
		return f.Exec("INSERT INTO t VALUES (?, 'a')"+Accept, EitherWay(writer, 2201, 2300))
	})
	if written != 100 {
		t.Errorf("the writers count %d rows, want 100", written)
	}
	f.Exec("DELETE FROM t WHERE id = ?", IDs(2291, 2310)).Writes(10)
	f.Exec("UPDATE t SET v = ? WHERE id = ?", "b", IDs(2281, 2300)).Writes(10)
	// One server refuses at commit, when the other may have committed.
	f.Exec("INSERT INTO t FROM TABLE ?", append(Items(2401, 2420, "a"), Item{ID: 2421, V: "unknown"})).FailsWith(dbsl.ErrOutcomeUnknown)
}
