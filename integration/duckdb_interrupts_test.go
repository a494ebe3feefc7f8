package integration

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

const writesInInit = "init"

func init() {
	if os.Getenv(helperVariable) != writesInInit {
		return
	}
	db, err := sql.Open("dbsl", "duckdb:?threads=4")
	if err == nil {
		_, err = db.Exec(tableT)
	}
	for _, n := range []int{3, 300_000} {
		if err == nil {
			_, err = db.Exec(insertT+accept, ids(1, n), "v")
		}
	}
	count := 0
	if err == nil {
		err = db.QueryRow("SELECT count(*) FROM t JOIN TABLE(?) AS k ON k.value = id", ids(0, 200_000)).Scan(&count)
	}
	fmt.Print(count, err)
	os.Exit(0)
}

func TestDuckDBArrayStatementInInit(t *testing.T) {
	ctx, cancel := context.WithTimeout(background, 3*time.Minute)
	defer cancel()
	program := exec.CommandContext(ctx, os.Args[0])
	program.Env = append(os.Environ(), helperVariable+"="+writesInInit)
	out, err := program.CombinedOutput()
	if err != nil || string(out) != "200000 <nil>" {
		t.Fatalf("got %q, %v", out, err)
	}
}

func TestDuckDBCancelTellsOfALostTransaction(t *testing.T) {
	f := duckDB.open(t)
	f.setup(tableT)
	keys := ids(1, 20_000)
	for try := range f.scaled(200) {
		tx := f.begin(t)
		tx.exec("CREATE TEMPORARY TABLE unrelated (n INTEGER)") // so that the table is described again
		ctx, cancel := context.WithTimeout(background, time.Duration(try%20)*time.Millisecond)
		var got *outcome
		if try%3 == 0 {
			_, got = f.queryOn(ctx, tx.Tx, "SELECT count(DISTINCT a.value) FROM TABLE(?) AS a, range(1000)", keys)
		} else {
			got = f.execOn(ctx, tx.Tx, insertT+accept, keys, "v")
		}
		cancel()
		_, err := tx.Exec("SELECT 1")
		if lost := err != nil; lost != errors.Is(got.err, dbsl.ErrTransactionLost) {
			t.Fatalf("the statement gave %v, and the next one %v", got.err, err)
		}
		must(t, tx.Rollback())
	}
}
