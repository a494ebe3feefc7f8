package db2

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/backend"
)

// fake is an inner driver that logs its calls and fails on request, in ways
// that only IBM's client does. Like go_ibm_db, it looks at a context after the work.
type fake struct {
	calls []string
	// on runs with each call and gives its error.
	on func(call string) error
}

func serverError(state string) error {
	return fmt.Errorf("SQLExecute: {%s} [IBM][CLI Driver] failed", state)
}

func (f *fake) call(format string, args ...any) error {
	f.calls = append(f.calls, fmt.Sprintf(format, args...))
	if f.on == nil {
		return nil
	}
	return f.on(f.calls[len(f.calls)-1])
}

// fail makes the calls that contain a text fail.
func (f *fake) fail(text string, err error) {
	f.on = func(call string) error {
		if strings.Contains(call, text) {
			return err
		}
		return nil
	}
}

// want checks the calls since the last check, leaving out those that only prepare.
func (f *fake) want(t *testing.T, calls ...string) {
	t.Helper()
	got := slices.DeleteFunc(f.calls, func(call string) bool { return call == "prepare" })
	f.calls = nil
	if !slices.Equal(got, calls) {
		t.Fatalf("the inner driver got\n%q, want\n%q", got, calls)
	}
}

func (f *fake) Open(string) (driver.Conn, error) { return f, f.call("open") }
func (f *fake) Close() error                     { return f.call("close") }
func (f *fake) Begin() (driver.Tx, error)        { return f, f.call("begin") }
func (f *fake) Commit() error                    { return f.call("commit") }
func (f *fake) Rollback() error                  { return f.call("rollback") }
func (f *fake) Prepare(query string) (driver.Stmt, error) {
	return fakeStmt{nil, f, query}, f.call("prepare")
}
func (f *fake) RowsAffected() (int64, error) { return 1, nil }
func (f *fake) LastInsertId() (int64, error) { return 7, f.call("identity") }

type fakeStmt struct {
	driver.Stmt
	*fake
	query string
}

func (s fakeStmt) NumInput() int { return -1 }
func (s fakeStmt) Close() error  { return nil }

func (s fakeStmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	call := s.query
	for _, arg := range args {
		call += fmt.Sprintf(" %v", arg.Value)
	}
	if err := s.call("%s", call); err != nil {
		return nil, err
	}
	return s.fake, ctx.Err()
}

func (s fakeStmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	_, err := s.ExecContext(ctx, args)
	return &fakeRows{fake: s.fake}, err
}

// fakeRows has one row.
type fakeRows struct {
	*fake
	done bool
}

func (r *fakeRows) Columns() []string { return []string{"N"} }
func (r *fakeRows) Close() error      { return nil }

func (r *fakeRows) Next(dest []driver.Value) error {
	if r.done {
		return io.EOF
	}
	r.done, dest[0] = true, int32(1)
	return r.call("fetch")
}

// plainConnector gives database/sql the hardened connections alone.
type plainConnector struct{ backend.Connector }

func (c plainConnector) Driver() driver.Driver { return nil }

func (c plainConnector) Connect(ctx context.Context) (driver.Conn, error) {
	s, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return s.Conn(), nil
}

func newConnector(t *testing.T, inner driver.Driver, dsn string) backend.Connector {
	t.Helper()
	config, err := cli_ini.Load(dsn)
	must(t, err)
	c, err := Opener(inner)(config)
	must(t, err)
	return c
}

const fakeDSN = "DATABASE=d;UID=u;PWD=s3cret"

// openFake returns a pool that has one connection open.
func openFake(t *testing.T) (*sql.DB, *fake) {
	t.Helper()
	f := &fake{}
	return openPool(t, f, plainConnector{newConnector(t, f, fakeDSN)})
}

// openFakeDriver is openFake with the dbsl driver above the connections.
func openFakeDriver(t *testing.T) (*sql.DB, *fake) {
	t.Helper()
	f := &fake{}
	return openPool(t, f, driverConnector(t, f))
}

func driverConnector(t *testing.T, inner driver.Driver) driver.Connector {
	t.Helper()
	backend.Register(cli_ini.Db2, Opener(inner))
	connector, err := dbsl.NewConnector(fakeDSN)
	must(t, err)
	return connector
}

func openPool(t *testing.T, f *fake, connector driver.Connector) (*sql.DB, *fake) {
	t.Helper()
	db := sql.OpenDB(connector)
	t.Cleanup(func() { _ = db.Close() })
	must(t, db.Ping())
	f.calls = nil
	return db, f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}
