package main

import (
	"database/sql"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

func TestTimeoutEndsAWaitForALock(t *testing.T) {
	dsn := pgtest.SchemaDSN(t)
	t.Setenv(envDatabase, dsn)
	query(t, "CREATE TABLE t (id INTEGER PRIMARY KEY)")
	db, err := sql.Open("dbsl", dsn)
	must(t, err)
	defer db.Close()
	other, err := db.Begin()
	must(t, err)
	_, err = other.Exec("INSERT INTO t VALUES (2)")
	must(t, err)
	expect(t, call(t, exitTimedOut, "id\n1\n2\n", "load", "--table", "t", "--timeout", "200ms"), "nothing was loaded: --timeout 200ms has passed")
	must(t, other.Rollback())
	equal(t, call(t, exitOK, "", "sql", "--timeout", "1h", "SELECT count(*) FROM t"), "count\n0\n")
}

func TestTimeoutEndsAQueryAndAWaitForInput(t *testing.T) {
	useFile(t)
	expect(t, call(t, exitTimedOut, "", "sql", "--timeout", "100ms", "SELECT sum(hash(range)) FROM range(1000000000000)"), "--timeout 100ms")
	expect(t, call(t, exitUsage, "", "sql", "--timeout", "-1s", "SELECT 1"), "such as 90s")

	silent, writer := io.Pipe()
	defer func() { must(t, writer.Close()) }()
	var stderr strings.Builder
	code := run(t.Context(), []string{"load", "--create", "--table", "t", "--timeout", "100ms"}, silent, io.Discard, &stderr)
	if code != exitTimedOut {
		t.Errorf("exit code %d: %s", code, &stderr)
	}
}

func TestTimeoutEndsAWaitForTheOtherEndOfAPipe(t *testing.T) {
	useFile(t)
	query(t, "CREATE TABLE t (id INTEGER)")
	for _, flags := range [][]string{nil, {"--skipped"}} {
		pipe := filepath.Join(t.TempDir(), "pipe")
		must(t, exec.Command("mkfifo", pipe).Run())
		call(t, exitTimedOut, "id\n1\n", slices.Concat([]string{"load", "--table", "t", "--timeout", "200ms"}, flags, []string{pipe})...)
	}

	unread, writer := io.Pipe()
	defer func() { must(t, unread.Close()) }()
	code := run(t.Context(), []string{"sql", "--timeout", "200ms", "SELECT 1"}, nil, writer, io.Discard)
	if code != exitTimedOut {
		t.Errorf("exit code %d", code)
	}
}
