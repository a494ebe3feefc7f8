package integration

import (
	"database/sql"
	"flag"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
)

// target is a back end, or one configuration of it, that the suite runs on.
type target struct {
	name    string
	backend cli_ini.Backend
	// newDatabase returns the connection string of an empty database or schema
	// that lasts as long as the test. It skips the test if there is no server.
	newDatabase func(t *testing.T) string
	// openPlain opens that string with the inner driver alone. The suite's DDL,
	// its oracle and its checks go through this pool.
	openPlain func(dsn string) (*sql.DB, error)
	// password, if set, is part of the connection string and must never be shown.
	password string
	// stop, if set, ends the target's server after the last test.
	stop func() error

	types typeSpellings
	capabilities
	// shrink divides the sizes of large cases on a slow server. 0 means 1.
	shrink int
}

// typeSpellings holds the column types that have no spelling common to all back
// ends. An empty one is a type that the back end lacks.
type typeSpellings struct {
	blob        string // holds at least 1 MiB
	longText    string // holds at least 1 MiB
	timestampTZ string
	uuid        string
	json        string
	integerList string
	// generatedKey is an INTEGER that counts from 1 unless a value is given.
	// generatedKeySetup, if set, runs once before a table has such a column.
	generatedKey, generatedKeySetup string
	// decimalDigits is the greatest precision of a DECIMAL, up to 38.
	decimalDigits int
}

// capabilities are the ways in which back ends rightly differ.
type capabilities struct {
	// dollarMarkers says that the inner driver wants $1 in place of ?.
	dollarMarkers bool
	// savepoints says that a transaction outlives a failed statement.
	savepoints bool
	// nullKeysClash says that a unique index admits one NULL only.
	nullKeysClash bool
	// enforcesLength says that VARCHAR(n) refuses a longer value.
	enforcesLength bool
	// onConflict says that INSERT takes an ON CONFLICT clause.
	onConflict bool
	// returning says that an array INSERT can return its rows.
	returning bool
	// valuesRoute says that rows travel as a VALUES list, whose SQL grows with them.
	valuesRoute bool
	// roundsTimestamps says that a stand-in rounds the fraction that Db2 cuts, and so is no oracle for it.
	roundsTimestamps bool
}

// targets is what the package under test gave to Main.
var targets []*target

// helperProcesses maps a value of helperVariable to what the test binary then runs.
var helperProcesses = map[string]func() int{}

// helperVariable is the environment variable that selects a helper process.
const helperVariable = "DBSL_TEST_PROCESS"

// Main runs a package's tests on the targets, and then stops their servers. Call it from TestMain.
func Main(m *testing.M, tested ...*target) {
	if run, ok := helperProcesses[os.Getenv(helperVariable)]; ok {
		os.Exit(run())
	}
	// The machine's own configuration must not steer the tests.
	for _, name := range []string{"DB2CLIINIPATH", "DBSL_PROFILE"} {
		_ = os.Unsetenv(name)
	}
	// More tests at once would use up a server's connections. The command line overrides this.
	_ = flag.Set("test.parallel", strconv.Itoa(min(runtime.GOMAXPROCS(0), 4)))
	targets = tested
	code := m.Run()
	for _, tg := range targets {
		if tg.stop == nil {
			continue
		}
		if err := tg.stop(); err != nil {
			fmt.Fprintf(os.Stderr, "stopping %s: %v\n", tg.name, err)
		}
	}
	os.Exit(code)
}

// onEveryTarget runs a test once for each target.
func onEveryTarget(t *testing.T, test func(t *testing.T, tg *target)) {
	t.Helper()
	for _, tg := range targets {
		t.Run(tg.name, func(t *testing.T) { test(t, tg) })
	}
}

// scaled returns the size of a large case, smaller on a slow server and under -short.
func (tg *target) scaled(size int) int {
	size /= max(tg.shrink, 1)
	if testing.Short() {
		size /= 10
	}
	return max(size, 2)
}
