package harness

import (
	"context"
	"database/sql"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

// Statements on TableT, and the clause that skips duplicates.
const (
	InsertT      = "INSERT INTO t (id, v) VALUES (?, ?)"
	InsertTableT = "INSERT INTO t FROM TABLE ?"
	ModifyT      = "MODIFY t FROM TABLE ?"
	UpdateT      = "UPDATE t FROM TABLE ?"
	DeleteT      = "DELETE FROM t FROM TABLE ?"
	Accept       = " ACCEPTING DUPLICATE KEYS"
)

// Route is a configuration that changes how rows travel, but never the outcome.
type Route struct {
	Name    string
	options []dbsl.Option
	mode    Mode
}

var routes = []Route{
	{Name: "default"},
	{Name: "large and spilled", options: []dbsl.Option{dbsl.WithParallelThreshold(0), dbsl.WithLOBFileThreshold(1)}},
	{Name: "no report", mode: Mode{Unreported: true}},
	{Name: "row by row", options: []dbsl.Option{dbsl.WithMemoryTable(false)}},
	{Name: "low thresholds", mode: Mode{LowThresholds: true}},
	{Name: "direct path", mode: Mode{LowThresholds: true, Direct: SkippingChecks}},
}

// TestedRoutes is every route in the deep suite. In the quick one it is the default route, and
// for a quarter of the tests one other, picked by the test's name. Under -short it is the one
// with the most moving parts.
func TestedRoutes(t *testing.T) []Route {
	if depth.Full() {
		return routes
	}
	if testing.Short() {
		return routes[1:2]
	}
	others := routes[1:]
	picked := depth.Pick(t, 4*len(others))
	if picked >= len(others) {
		return routes[:1]
	}
	return []Route{routes[0], others[picked]}
}

// Open returns a fresh database whose statements take the route.
func (r Route) Open(t *testing.T, tg *Target) *Fixture {
	t.Helper()
	return tg.OpenUnder(t, r.mode, r.options...)
}

// OnEveryRoute runs a test of few rows on a fresh database for each target and tested route.
// The test runs beside others. One that changes or measures the process uses OnEveryTarget.
func OnEveryRoute(t *testing.T, test func(t *testing.T, f *Fixture)) {
	t.Helper()
	t.Parallel()
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		for _, r := range TestedRoutes(t) {
			if r.mode.Direct != "" && tg.Backend != cli_ini.Postgres { // it would repeat the low thresholds
				continue
			}
			t.Run(r.Name, func(t *testing.T) { test(t, r.Open(t, tg)) })
		}
	})
}

// OnEveryDatabase is OnEveryRoute with the default settings only.
func OnEveryDatabase(t *testing.T, test func(t *testing.T, f *Fixture)) {
	t.Helper()
	t.Parallel()
	OnEveryTarget(t, func(t *testing.T, tg *Target) { test(t, tg.Open(t)) })
}

// Begin starts a transaction that is rolled back unless the test commits it.
func (f *Fixture) Begin(t *testing.T) *Transaction {
	t.Helper()
	tx, err := f.DB.Begin()
	Must(t, err)
	t.Cleanup(func() { _ = tx.Rollback() })
	return &Transaction{tx, pinned{f, tx}}
}

// Connect takes one connection out of the pool until it is closed or the test ends.
func (f *Fixture) Connect(t *testing.T) *Connection {
	t.Helper()
	conn, err := f.DB.Conn(Background)
	Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return &Connection{conn, pinned{f, conn}}
}

// Transaction is a transaction whose statements return an Outcome.
type Transaction struct {
	*sql.Tx
	pinned
}

// Exec hides the method of sql.Tx, which would make the name ambiguous.
func (tx *Transaction) Exec(statement string, args ...any) *Outcome {
	return tx.pinned.Exec(statement, args...)
}

// Connection is one connection whose statements return an Outcome.
type Connection struct {
	*sql.Conn
	pinned
}

// pinned runs a fixture's statements on one connection.
type pinned struct {
	F  *Fixture
	on Runner
}

func (p pinned) Exec(statement string, args ...any) *Outcome {
	return p.F.ExecOn(Background, p.on, statement, args...)
}

func (p pinned) WantRows(query string, want ...string) {
	p.F.T.Helper()
	WantSameRows(p.F.T, query, QueryRows(p.F.T, p.on, query), want)
}

// Query runs a statement through the driver's Query, and returns its rows with the outcome.
func (f *Fixture) Query(statement string, args ...any) ([]string, *Outcome) {
	return f.QueryOn(Background, f.DB, statement, args...)
}

// QueryOn is Query with a context, on any pool, connection or transaction.
func (f *Fixture) QueryOn(ctx context.Context, on Runner, statement string, args ...any) ([]string, *Outcome) {
	ctx, o := f.Observe(ctx, statement)
	rows, err := ReadRows(on.QueryContext(ctx, f.Hinted(statement), args...))
	o.Affected, o.Err = int64(len(rows)), err
	return rows, o
}

// WantQuery checks the rows of a query through the driver.
func (f *Fixture) WantQuery(statement string, args []any, want ...string) *Outcome {
	f.T.Helper()
	rows, o := f.Query(statement, args...)
	if o.Err != nil {
		o.Failf("unexpected error: %v", o.Err)
	}
	WantSameRows(f.T, statement, rows, want)
	return o
}

// TableG creates g, a table with a generated key and a unique name.
func (f *Fixture) TableG() {
	f.T.Helper()
	if f.Types.GeneratedKeySetup != "" {
		f.Setup(f.Types.GeneratedKeySetup)
	}
	f.Setup("CREATE TABLE g (id " + f.Types.GeneratedKey + " NOT NULL PRIMARY KEY, name VARCHAR(20) NOT NULL UNIQUE)")
}
