package postgres_test

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	_ "github.com/go-dbsl/go-dbsl/dbsl/postgres"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// pgCopied is enough rows for a probe and a COPY.
const pgCopied = 2100

// pgOpen returns a fixture on a given database.
func pgOpen(t *testing.T, dsn string) *Fixture {
	t.Helper()
	tg := *Postgres
	tg.NewDatabase = func(*testing.T) string { return dsn }
	return tg.Open(t)
}

// pgEdit returns the fixture's URL with a change.
func pgEdit(f *Fixture, change func(*url.URL)) string {
	f.T.Helper()
	address, err := url.Parse(f.DSN)
	Must(f.T, err)
	change(address)
	return address.String()
}

// pgAsRole returns the fixture with the driver logged in as a new role. In the setup, @ is that role.
func pgAsRole(t *testing.T, f *Fixture, setup ...string) *Fixture {
	t.Helper()
	role, password := "dbsl_"+strings.ToLower(rand.Text()), rand.Text()
	f.Setup("CREATE ROLE " + role + " LOGIN PASSWORD '" + password + "'")
	t.Cleanup(func() { f.Setup("DROP OWNED BY "+role, "DROP ROLE "+role) })
	f.Setup("GRANT USAGE ON SCHEMA " + QueryRows(t, f.Plain, "SELECT current_schema")[0] + " TO " + role)
	for _, statement := range setup {
		f.Setup(On(role, statement))
	}
	other := f.In(t)
	other.DB = f.OpenPool(t, pgEdit(f, func(u *url.URL) { u.User = url.UserPassword(role, password) }))
	return other
}

// pgAwait waits until a query on the inner driver finds a row.
func pgAwait(f *Fixture, query string) {
	f.T.Helper()
	for deadline := time.Now().Add(time.Minute); len(QueryRows(f.T, f.Plain, query)) == 0; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.T.Fatalf("never found a row: %s", query)
		}
	}
}

// pgHold runs statements on the inner driver in a transaction that it leaves open.
// blocked waits until so many others wait for that transaction.
func pgHold(t *testing.T, f *Fixture, statements ...string) (tx *sql.Tx, blocked func(others int)) {
	t.Helper()
	tx, err := f.Plain.Begin()
	Must(t, err)
	t.Cleanup(func() { _ = tx.Rollback() })
	for _, statement := range statements {
		_, err := tx.Exec(statement)
		Must(t, err)
	}
	pid := QueryRows(t, tx, "SELECT pg_backend_pid()")[0]
	return tx, func(others int) {
		pgAwait(f, fmt.Sprintf("SELECT 1 FROM pg_stat_activity WHERE %s = ANY (pg_blocking_pids(pid)) HAVING count(*) >= %d", pid, others))
	}
}

// pgStart runs a statement in the background and returns the way to its outcome.
func pgStart(run func() *Outcome) (wait func() *Outcome) {
	done := make(chan *Outcome, 1)
	go func() { done <- run() }()
	return func() *Outcome { return <-done }
}

// pgUntyped returns a fixture in pgx's mode for poolers.
func pgUntyped(t *testing.T) *Fixture {
	t.Helper()
	f := Postgres.Open(t)
	f.DB = OpenPool(t, f.DsnWith("default_query_exec_mode", "exec"))
	return f
}
