package duckdb_test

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
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

const writesInInit = "init"

func init() {
	if os.Getenv(HelperVariable) != writesInInit {
		return
	}
	db, err := sql.Open("dbsl", "duckdb:?threads=4")
	if err == nil {
		_, err = db.Exec(TableT)
	}
	for _, n := range []int{3, 300_000} {
		if err == nil {
			_, err = db.Exec(InsertT+Accept, IDs(1, n), "v")
		}
	}
	count := 0
	if err == nil {
		err = db.QueryRow("SELECT count(*) FROM t JOIN TABLE(?) AS k ON k.value = id", IDs(0, 200_000)).Scan(&count)
	}
	fmt.Print(count, err)
	os.Exit(0)
}

func TestDuckDBArrayStatementInInit(t *testing.T) {
	ctx, cancel := context.WithTimeout(Background, 3*time.Minute)
	defer cancel()
	program := exec.CommandContext(ctx, os.Args[0])
	program.Env = append(os.Environ(), HelperVariable+"="+writesInInit)
	out, err := program.CombinedOutput()
	if err != nil || string(out) != "200000 <nil>" {
		t.Fatalf("got %q, %v", out, err)
	}
}

func TestDuckDBCancelTellsOfALostTransaction(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup(TableT)
	keys := IDs(1, 20_000)
	for try := range f.Scaled(200) {
		tx := f.Begin(t)
		tx.Exec("CREATE TEMPORARY TABLE unrelated (n INTEGER)") // so that the table is described again
		ctx, cancel := context.WithTimeout(Background, time.Duration(try%20)*time.Millisecond)
		var got *Outcome
		if try%3 == 0 {
			_, got = f.QueryOn(ctx, tx.Tx, "SELECT count(DISTINCT a.value) FROM TABLE(?) AS a, range(1000)", keys)
		} else {
			got = f.ExecOn(ctx, tx.Tx, InsertT+Accept, keys, "v")
		}
		cancel()
		_, err := tx.Tx.Exec("SELECT 1")
		if lost := err != nil; lost != errors.Is(got.Err, dbsl.ErrTransactionLost) {
			t.Fatalf("the statement gave %v, and the next one %v", got.Err, err)
		}
		Must(t, tx.Rollback())
	}
}
