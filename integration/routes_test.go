package integration

import (
	"context"
	"database/sql"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

const (
	insertT      = "INSERT INTO t (id, v) VALUES (?, ?)"
	insertTableT = "INSERT INTO t FROM TABLE ?"
	modifyT      = "MODIFY t FROM TABLE ?"
	updateT      = "UPDATE t FROM TABLE ?"
	deleteT      = "DELETE FROM t FROM TABLE ?"
	accept       = " ACCEPTING DUPLICATE KEYS"
)

// route is a configuration that changes how rows travel, but never the outcome.
type route struct {
	name    string
	options []dbsl.Option
	mode    mode
}

var routes = []route{
	{name: "default"},
	{name: "large and spilled", options: []dbsl.Option{dbsl.WithParallelThreshold(0), dbsl.WithLOBFileThreshold(1)}},
	{name: "no report", mode: mode{unreported: true}},
	{name: "row by row", options: []dbsl.Option{dbsl.WithMemoryTable(false)}},
	{name: "low thresholds", mode: mode{lowThresholds: true}},
}

// testedRoutes is every route or, under -short, the one with the most moving parts.
func testedRoutes() []route {
	if testing.Short() {
		return routes[1:2]
	}
	return routes
}

// open returns a fresh database whose statements take the route.
func (r route) open(t *testing.T, tg *target) *fixture {
	t.Helper()
	return tg.openUnder(t, r.mode, r.options...)
}

// onEveryRoute runs a test of few rows on a fresh database for each target and route.
// The test runs beside others. One that changes or measures the process uses onEveryTarget.
func onEveryRoute(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Helper()
	t.Parallel()
	onEveryTarget(t, func(t *testing.T, tg *target) {
		for _, r := range testedRoutes() {
			t.Run(r.name, func(t *testing.T) { test(t, r.open(t, tg)) })
		}
	})
}

// onEveryDatabase is onEveryRoute with the default settings only.
func onEveryDatabase(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Helper()
	t.Parallel()
	onEveryTarget(t, func(t *testing.T, tg *target) { test(t, tg.open(t)) })
}

// begin starts a transaction that is rolled back unless the test commits it.
func (f *fixture) begin(t *testing.T) *transaction {
	t.Helper()
	tx, err := f.db.Begin()
	must(t, err)
	t.Cleanup(func() { _ = tx.Rollback() })
	return &transaction{tx, pinned{f, tx}}
}

// connect takes one connection out of the pool until it is closed or the test ends.
func (f *fixture) connect(t *testing.T) *connection {
	t.Helper()
	conn, err := f.db.Conn(background)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return &connection{conn, pinned{f, conn}}
}

type transaction struct {
	*sql.Tx
	pinned
}

type connection struct {
	*sql.Conn
	pinned
}

// pinned runs a fixture's statements on one connection.
type pinned struct {
	f  *fixture
	on runner
}

func (p pinned) exec(statement string, args ...any) *outcome {
	return p.f.execOn(background, p.on, statement, args...)
}

func (p pinned) wantRows(query string, want ...string) {
	p.f.t.Helper()
	wantSameRows(p.f.t, query, queryRows(p.f.t, p.on, query), want)
}

// query runs a statement through the driver's Query, and returns its rows with the outcome.
func (f *fixture) query(statement string, args ...any) ([]string, *outcome) {
	return f.queryOn(background, f.db, statement, args...)
}

func (f *fixture) queryOn(ctx context.Context, on runner, statement string, args ...any) ([]string, *outcome) {
	ctx, o := f.observe(ctx, statement)
	rows, err := readRows(on.QueryContext(ctx, statement, args...))
	o.affected, o.err = int64(len(rows)), err
	return rows, o
}

// wantQuery checks the rows of a query through the driver.
func (f *fixture) wantQuery(statement string, args []any, want ...string) *outcome {
	f.t.Helper()
	rows, o := f.query(statement, args...)
	if o.err != nil {
		o.failf("unexpected error: %v", o.err)
	}
	wantSameRows(f.t, statement, rows, want)
	return o
}

// needs skips a test on a back end that lacks a feature.
func needs(t *testing.T, has bool, feature string) {
	t.Helper()
	if !has {
		t.Skip("the back end has no " + feature)
	}
}

// tableG creates g, a table with a generated key and a unique name.
func (f *fixture) tableG() {
	f.t.Helper()
	if f.types.generatedKeySetup != "" {
		f.setup(f.types.generatedKeySetup)
	}
	f.setup("CREATE TABLE g (id " + f.types.generatedKey + " NOT NULL PRIMARY KEY, name VARCHAR(20) NOT NULL UNIQUE)")
}
