//go:build unix

package duckdb_test

import (
	"bufio"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

const killBatchRows = 3000

// killRow belongs to a batch. A negative key is rewritten by every other batch.
type killRow struct {
	ID, Batch int
	Filler    string
}

func init() {
	HelperProcesses["writer"] = func() int {
		fmt.Fprintln(os.Stderr, writeUntilKilled(os.Args[1], os.Args[2]))
		return 1
	}
}

// writeUntilKilled writes batch after batch, and prints the number of each that succeeded.
func writeUntilKilled(dsn, tempDir string) error {
	connector, err := dbsl.NewConnector(dsn+"?checkpoint_threshold=1MB", dbsl.WithLOBFileThreshold(1024), dbsl.WithTempDir(tempDir))
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	var batch int
	if err := db.QueryRow("SELECT COALESCE(MAX(batch), 0) FROM log").Scan(&batch); err != nil {
		return err
	}
	for {
		// This also fails, and ends the process, once the test has gone.
		if _, err := fmt.Println(batch); err != nil {
			return err
		}
		batch++
		rows := Mapped(IDs(1, killBatchRows), func(i int) killRow { return killRow{batch*killBatchRows + i, batch, "some text to spill"} })
		statement := "INSERT INTO log FROM TABLE ?" + Accept
		if batch%2 == 0 {
			// MODIFY needs more than one statement on the server.
			statement, rows = "MODIFY log FROM TABLE ?", append(rows, killRow{-1, batch, ""})
		}
		if _, err := db.Exec(statement, slices.Values(rows)); err != nil {
			return err
		}
	}
}

// killWriter starts a writer and kills it some way through a batch, by the time that
// its first batch took. It returns the last batch acknowledged.
func killWriter(t *testing.T, dsn, tempDir string, moment float64) (acknowledged int) {
	writer := exec.Command(os.Args[0], dsn, tempDir)
	writer.Env = append(os.Environ(), HelperVariable+"=writer")
	var complaint strings.Builder
	writer.Stderr = &complaint
	output, err := writer.StdoutPipe()
	Must(t, err)
	Must(t, writer.Start())

	lines := bufio.NewScanner(output)
	next := func() bool {
		if !lines.Scan() {
			return false
		}
		_, err := fmt.Sscan(lines.Text(), &acknowledged)
		return err == nil
	}
	next()
	start := time.Now()
	next()
	time.Sleep(time.Duration(moment * float64(time.Since(start))))
	killErr := killBetweenWrites(writer.Process)
	for next() {
	}
	if err := writer.Wait(); killErr != nil || complaint.Len() > 0 {
		t.Fatalf("the writer ended by itself: %v: %s", err, &complaint)
	}
	return acknowledged
}

// killBetweenWrites stops a process first, which lets it finish a system call. A kill alone can cut a write short. If
// that is DuckDB's checkpoint overwriting its metadata block, the file no longer opens, whatever the driver has done.
func killBetweenWrites(process *os.Process) error {
	err := process.Signal(syscall.SIGSTOP)
	if err == nil {
		_, err = syscall.Wait4(process.Pid, nil, syscall.WUNTRACED, nil)
	}
	return errors.Join(err, process.Kill())
}

func TestKilledWriterLeavesWholeBatches(t *testing.T) {
	t.Parallel()
	dsn, tempDir := DuckDB.NewDatabase(t), t.TempDir()
	inspect := func(look func(f *Fixture)) {
		plain, err := DuckDB.OpenPlain(dsn)
		Must(t, err)
		defer func() { Must(t, plain.Close()) }()
		look(&Fixture{Target: DuckDB, T: t, Plain: plain})
	}
	inspect(func(f *Fixture) {
		f.Setup("CREATE TABLE log (id INTEGER PRIMARY KEY, batch INTEGER, filler VARCHAR)", "INSERT INTO log VALUES (-1, 0, '')")
	})

	moments := rand.New(rand.NewPCG(9, 9))
	for range DuckDB.Scaled(50) {
		acknowledged := killWriter(t, dsn, tempDir, 2*moments.Float64())
		WantNoSpillFile(t, tempDir)
		inspect(func(f *Fixture) {
			var last int
			Must(t, f.Plain.QueryRow("SELECT MAX(batch) FROM log").Scan(&last))
			if last != acknowledged && last != acknowledged+1 {
				t.Fatalf("the last batch stored is %d, and the last acknowledged %d", last, acknowledged)
			}
			f.WantRows("SELECT batch, COUNT(*) FROM log WHERE id > 0 GROUP BY batch ORDER BY batch",
				Mapped(IDs(1, last), func(batch int) string { return fmt.Sprintf("%d|%d", batch, killBatchRows) })...)
			f.WantRows("SELECT batch FROM log WHERE id = -1", Spell(last-last%2))
		})
	}
}
