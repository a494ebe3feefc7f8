package db2

import (
	"fmt"
	"strings"
	"testing"
)

func TestALockTimeoutIsNoDeadlock(t *testing.T) {
	for message, want := range map[string]string{
		`{40001} SQL0911N  The transaction was rolled back.  Reason code "68".  SQLSTATE=40001`: StateLockTimeout,
		`{57033} SQL0913N  Ausführung erfolglos. Ursachencode: »68«.  SQLSTATE=57033`:           StateLockTimeout,
		`{40001} SQL0911N  The transaction was rolled back.  Reason code "2".  Row 68`:          "40001",
	} {
		if got, _ := new(session).Diagnose(fmt.Errorf("SQLExecute: %s", message)); got != want {
			t.Errorf("%s: got state %s, want %s", message, got, want)
		}
	}
}

func TestAFullLogNamesItsRemedy(t *testing.T) {
	db, f := openFake(t)
	full := fmt.Errorf("%w SQL0964C", serverError("57011"))
	f.fail("INSERT", full)
	_, err := db.Exec("INSERT INTO t VALUES (?)", []int{1, 2})
	wantError(t, err, full)
	if !strings.Contains(err.Error(), "LOGSECOND") || State(err) != "57011" {
		t.Errorf("got %v", err)
	}
}
