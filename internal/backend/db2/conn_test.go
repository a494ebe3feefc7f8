package db2

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

func queryError(db *sql.DB, query string, args ...any) error {
	return db.QueryRow(query, args...).Scan(new(int))
}

func execError(db interface {
	Exec(string, ...any) (sql.Result, error)
}, query string, args ...any,
) error {
	_, err := db.Exec(query, args...)
	return err
}

func TestNoWriteRunsTwice(t *testing.T) {
	for _, loss := range []error{driver.ErrBadConn, serverError("08001"), serverError("40003")} {
		for statement, run := range map[string]func(*sql.DB, string) error{
			"DELETE FROM t": func(db *sql.DB, s string) error { return execError(db, s) },
			"SELECT id FROM FINAL TABLE (INSERT INTO t VALUES 1)": func(db *sql.DB, s string) error { return queryError(db, s) },
			"CALL p()": func(db *sql.DB, s string) error { return queryError(db, s) },
		} {
			db, f := openFake(t)
			f.fail(statement, loss)
			err := run(db, statement)
			wantError(t, err, fault.ErrOutcomeUnknown)
			if errors.Is(err, driver.ErrBadConn) {
				t.Errorf("%v invites a retry", err)
			}
			f.want(t, statement, "close")
		}
	}
}

func TestAReadMovesToAnotherConnection(t *testing.T) {
	db, f := openFake(t)
	f.on = func(call string) error {
		if call == "prepare" {
			return nil
		}
		f.on = nil
		return driver.ErrBadConn
	}
	must(t, queryError(db, "SELECT 1"))
	f.want(t, "SELECT 1", "close", "open", "SELECT 1", "fetch")
}

func TestACommittedWriteReturnsNoContextError(t *testing.T) {
	db, f := openFake(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f.on = func(call string) error {
		if call != "prepare" {
			cancel()
		}
		return nil
	}
	_, err := db.ExecContext(ctx, "DELETE FROM t")
	must(t, err)
}

func TestCommitFailsAfterTheServerRolledBack(t *testing.T) {
	for _, failing := range []string{"SELECT", "fetch"} {
		db, f := openFakeDriver(t)
		tx, err := db.Begin()
		must(t, err)
		deadlock := serverError("40001")
		f.fail(failing, deadlock)
		if err := tx.QueryRow("SELECT 1").Scan(new(int)); !errors.Is(err, deadlock) || err.Error() != deadlock.Error() {
			t.Fatalf("got %v, want the inner error as it is", err)
		}
		f.calls = nil
		wantError(t, execError(tx, "DELETE FROM t"), fault.ErrTransactionLost)
		wantError(t, tx.Commit(), fault.ErrTransactionLost)
		must(t, execError(db, "DELETE FROM u"))
		f.want(t, "rollback", "DELETE FROM u")
	}
}

func TestAFailedCommitEndsTheConnection(t *testing.T) {
	for state, unknown := range map[string]bool{"40001": false, "HY000": true, "08S01": true} {
		db, f := openFake(t)
		f.fail("commit", serverError(state))
		tx, err := db.Begin()
		must(t, err)
		if err := tx.Commit(); err == nil || errors.Is(err, fault.ErrOutcomeUnknown) != unknown {
			t.Errorf("%s: got %v", state, err)
		}
		f.want(t, "begin", "commit", "close")
	}
}

func TestAConnectionThatDiedIdleIsReplaced(t *testing.T) {
	db, f := openFake(t)
	pooled, err := db.Conn(t.Context())
	must(t, err)
	must(t, pooled.Raw(func(c any) error { c.(*conn).lastUsed = time.Time{}; return nil }))
	must(t, pooled.Close())
	f.fail("SYSDUMMY1", serverError("08001"))
	must(t, execError(db, "DELETE FROM t"))
	f.want(t, "SELECT 1 FROM SYSIBM.SYSDUMMY1", "close", "open", "DELETE FROM t")
}

func TestSlicesRunAsScalarsInOneUnit(t *testing.T) {
	db, f := openFake(t)
	result, err := db.Exec("BEGIN", []int8{1, 2}, "s", [][]byte{nil, {9}})
	must(t, err)
	if n, _ := result.RowsAffected(); n != 2 {
		t.Errorf("RowsAffected is %d", n)
	}
	f.want(t, "begin", "BEGIN 1 s <nil>", "BEGIN 2 s [9]", "commit")

	must(t, execError(db, "BEGIN", []string{}))
	f.want(t, "begin", "commit")
	if execError(db, "BEGIN", []string{}, []string{"a"}) == nil {
		t.Error("slices of unequal length were taken")
	}
	wantError(t, queryError(db, "BEGIN", []string{"a"}), errNoResultSet)
	f.want(t, "begin", "BEGIN a", "commit")

	tx, err := db.Begin()
	must(t, err)
	refusal := serverError("23505")
	f.fail("BEGIN b", refusal)
	wantError(t, execError(tx, "BEGIN", []string{"a", "b", "c"}), refusal)
	must(t, tx.Commit())
	f.want(t, "begin", "SAVEPOINT DBSL_UNIT1 ON ROLLBACK RETAIN CURSORS", "BEGIN a", "BEGIN b",
		"ROLLBACK TO SAVEPOINT DBSL_UNIT1", "RELEASE SAVEPOINT DBSL_UNIT1", "commit")
}

func TestAFailedSavepointLosesTheTransaction(t *testing.T) {
	db, f := openFakeDriver(t)
	tx, err := db.Begin()
	must(t, err)
	f.fail("RELEASE", serverError("3B001"))
	wantError(t, execError(tx, "BEGIN", []string{"a"}), fault.ErrTransactionLost)
	wantError(t, tx.Commit(), fault.ErrTransactionLost)
}

func TestAQueryHasAResultSetForEachElement(t *testing.T) {
	db, f := openFake(t)
	sets, err := db.Query("SELECT", []string{"a", "b"})
	must(t, err)
	for more := true; more; more = sets.NextResultSet() {
		if !sets.Next() || sets.Next() {
			t.Fatal("want one row in each result set")
		}
	}
	must(t, errors.Join(sets.Err(), sets.Close()))
	f.want(t, "SELECT a", "fetch", "SELECT b", "fetch")
	wantError(t, queryError(db, "SELECT", []string{}), sql.ErrNoRows)
}

func TestOutParametersGetAFreshStatement(t *testing.T) {
	db, f := openFake(t)
	call, err := db.Prepare("CALL p(?)")
	must(t, err)
	for _, arg := range []any{1, sql.Out{Dest: new(int)}, sql.Out{Dest: new(int)}, 1, 1} {
		_, err := call.Exec(arg)
		must(t, err)
	}
	must(t, call.Close())
	if prepares := len(slices.DeleteFunc(f.calls, func(call string) bool { return call != "prepare" })); prepares != 3 {
		t.Errorf("prepared %d times, want once and again after each OUT parameter", prepares)
	}
}

func TestNamedArgumentsFollowTheirMarkers(t *testing.T) {
	db, f := openFake(t)
	for _, statement := range []string{"CALL p(:b, :A)", "CALL p(?, ?)"} {
		must(t, execError(db, statement, sql.Named("a", "x"), sql.Named("b", "y")))
	}
	f.want(t, "CALL p(:b, :A) y x", "CALL p(?, ?) x y")
}

func TestLastInsertIdNeverAnswersForAnotherInsert(t *testing.T) {
	db, _ := openFake(t)
	for _, want := range []error{errIdentityGone, nil} {
		first, err := db.Exec("INSERT INTO t VALUES 1")
		must(t, errors.Join(err, execError(db, "INSERT INTO t VALUES 2")))
		if id, err := first.LastInsertId(); !errors.Is(err, want) || err == nil && id != 7 {
			t.Errorf("got %d, %v, want %v", id, err, want)
		}
	}
}

func TestANULDoesNotCutAStatement(t *testing.T) {
	db, f := openFake(t)
	if execError(db, "DELETE FROM t\x00 WHERE id = 1") == nil {
		t.Error("the statement was taken")
	}
	f.want(t)
}

func TestConnectHidesThePassword(t *testing.T) {
	f := &fake{}
	f.fail("open", errors.New("bad keyword in "+fakeDSN))
	if _, err := driverConnector(t, f).Connect(t.Context()); err == nil || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v", err)
	}
}

func TestACancelledConnectClosesItsConnection(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	gaveUp, closed := make(chan struct{}), make(chan struct{})
	f := &fake{on: func(call string) error {
		cancel()
		if call == "close" {
			close(closed)
		}
		<-gaveUp
		return nil
	}}
	_, err := newConnector(t, f, fakeDSN).Connect(ctx)
	wantError(t, err, context.Canceled)
	close(gaveUp)
	<-closed
}

func TestOnlyAVerdictOfTheSurveyIsRemembered(t *testing.T) {
	for state, remembered := range map[string]bool{"42884": true, "57011": false, "HYT00": false, "08001": false} {
		f := &fake{}
		c := newConnector(t, f, fakeDSN)
		f.fail("MEMORY_TABLE", serverError(state))
		for attempt := range 2 {
			s, err := c.Connect(t.Context())
			must(t, err)
			f.calls = nil
			found, err := s.(*session).supported(t.Context())
			if lost := state == "08001"; lost != (err != nil) || !lost && !strings.Contains(found.unusable, state) {
				t.Fatalf("%s: got %+v, %v", state, found, err)
			}
			if asked := len(f.calls) > 0; asked != (attempt == 0 || !remembered) {
				t.Errorf("%s: attempt %d made %d calls", state, attempt+1, len(f.calls))
			}
		}
	}
}

func TestAFunctionThatChangesValuesIsNotUsed(t *testing.T) {
	s, err := newConnector(t, &fake{}, fakeDSN).Connect(t.Context())
	must(t, err)
	found, err := s.(*session).supported(t.Context())
	must(t, err)
	if !strings.Contains(found.unusable, "came back changed") {
		t.Errorf("got %+v", found)
	}
}
