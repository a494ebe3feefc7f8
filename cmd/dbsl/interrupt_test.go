package main

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

func TestAnInterruptCancelsTheQuery(t *testing.T) {
	t.Setenv(envDatabase, pgtest.SchemaDSN(t))
	const slow = "SELECT pg_sleep(600) AS interrupted"
	await := func(count string) {
		t.Helper()
		const running = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND query = '" + slow + "'"
		for start := time.Now(); query(t, running) != "count\n"+count+"\n"; time.Sleep(20 * time.Millisecond) {
			if time.Since(start) > time.Minute {
				t.Fatalf("there are never %s such queries", count)
			}
		}
	}
	command := exec.CommandContext(t.Context(), os.Args[0], "sql", slow)
	command.Env = append(os.Environ(), envAsCommand+"=1")
	must(t, command.Start())
	await("1")
	must(t, command.Process.Signal(os.Interrupt))
	if err := command.Wait(); command.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("the command ended with %v", err)
	}
	await("0")
}
