package harness

import (
	"database/sql"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
)

// Target is a back end, or one configuration of it, that the suite runs on.
type Target struct {
	Name    string
	Backend cli_ini.Backend
	// NewDatabase returns the connection string of an empty database or schema
	// that lasts as long as the test. It skips the test if there is no server.
	NewDatabase func(t *testing.T) string
	// OpenPlain opens that string with the inner driver alone. The suite's DDL,
	// its oracle and its checks go through this pool.
	OpenPlain func(dsn string) (*sql.DB, error)
	// Password, if set, is part of the connection string and must never be shown.
	Password string
	// stop, if set, ends the target's server after the last test.
	stop func() error

	Types typeSpellings
	capabilities
	// Shrink divides the sizes of large cases on a slow server. 0 means 1.
	Shrink int
}

// typeSpellings holds the column types that have no spelling common to all back
// ends. An empty one is a type that the back end lacks.
type typeSpellings struct {
	Blob        string // holds at least 1 MiB
	LongText    string // holds at least 1 MiB
	TimestampTZ string
	UUID        string
	JSON        string
	IntegerList string
	// GeneratedKey is an INTEGER that counts from 1 unless a value is given.
	// GeneratedKeySetup, if set, runs once before a table has such a column.
	GeneratedKey, GeneratedKeySetup string
	// DecimalDigits is the greatest precision of a DECIMAL, up to 38.
	DecimalDigits int
}

// capabilities are the ways in which back ends rightly differ.
type capabilities struct {
	// DollarMarkers says that the inner driver wants $1 in place of ?.
	DollarMarkers bool
	// Savepoints says that a transaction outlives a failed statement.
	Savepoints bool
	// NullKeysClash says that a unique index admits one NULL only.
	NullKeysClash bool
	// EnforcesLength says that VARCHAR(n) refuses a longer value.
	EnforcesLength bool
	// OnConflict says that INSERT takes an ON CONFLICT clause.
	OnConflict bool
	// Returning says that an array INSERT can return its rows.
	Returning bool
	// ValuesRoute says that rows travel as a VALUES list, whose SQL grows with them.
	ValuesRoute bool
	// roundsTimestamps says that a stand-in rounds the fraction that Db2 cuts, and so is no oracle for it.
	roundsTimestamps bool
}

// targets is what the package under test gave to Main.
var targets []*Target

// HelperProcesses maps a value of HelperVariable to what the test binary then runs.
var HelperProcesses = map[string]func() int{}

// HelperVariable is the environment variable that selects a helper process.
const HelperVariable = "DBSL_TEST_PROCESS"

// Main runs a package's tests on the targets, and then stops their servers. Call it from TestMain.
func Main(m *testing.M, tested ...*Target) {
	if run, ok := HelperProcesses[os.Getenv(HelperVariable)]; ok {
		os.Exit(run())
	}
	// The machine's own configuration must not steer the tests.
	for _, name := range []string{"DB2CLIINIPATH", "DBSL_PROFILE"} {
		_ = os.Unsetenv(name)
	}
	// Four at once keep two cores busy while some wait, and more would use up a server's connections.
	// The command line overrides this.
	_ = flag.Set("test.parallel", "4")
	targets = tested
	code := m.Run()
	// Backwards, since the stand-ins live on PostgreSQL's server.
	for _, tg := range slices.Backward(targets) {
		if tg.stop == nil {
			continue
		}
		if err := tg.stop(); err != nil {
			fmt.Fprintf(os.Stderr, "stopping %s: %v\n", tg.Name, err)
		}
	}
	os.Exit(code)
}

// OnEveryTarget runs a test once for each target.
func OnEveryTarget(t *testing.T, test func(t *testing.T, tg *Target)) {
	t.Helper()
	for _, tg := range targets {
		t.Run(tg.Name, func(t *testing.T) { test(t, tg) })
	}
}

// Scaled returns the size of a large case, smaller on a slow server and outside a full run of the deep suite.
func (tg *Target) Scaled(size int) int {
	size /= max(tg.Shrink, 1)
	if !depth.Full() {
		size /= 10
	}
	return max(size, 2)
}
