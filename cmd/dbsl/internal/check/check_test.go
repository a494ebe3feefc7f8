package check_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/check"
	"github.com/go-dbsl/go-dbsl/dbsl"
	_ "github.com/go-dbsl/go-dbsl/dbsl/duckdb"
	_ "github.com/go-dbsl/go-dbsl/dbsl/postgres"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

// servers holds, by name, what gives the connection string of an empty database.
var servers = map[string]func(*testing.T) string{
	"duckdb":   func(t *testing.T) string { return "duckdb:" + filepath.Join(t.TempDir(), "test.duckdb") },
	"postgres": func(t *testing.T) string { return pgtest.SchemaDSN(t) },
}

// runAndStop runs the tests and stops their servers.
var runAndStop = pgtest.Main

func TestMain(m *testing.M) {
	// The machine's own configuration must not steer the tests.
	for _, name := range []string{"DB2CLIINIPATH", "DBSL_PROFILE"} {
		_ = os.Unsetenv(name)
	}
	os.Exit(runAndStop(m))
}

func TestServerCheckPasses(t *testing.T) {
	for name, newDatabase := range servers {
		t.Run(name, func(t *testing.T) {
			const threshold = 100
			connector, err := dbsl.NewConnector(newDatabase(t), dbsl.WithParallelThreshold(threshold))
			if err != nil {
				t.Fatal(err)
			}
			db := sql.OpenDB(connector)
			defer db.Close()
			findings := 0
			err = check.Run(t.Context(), db, threshold, func(finding backend.Finding) {
				t.Log(finding.Subject, ":", finding.Result)
				findings++
			})
			if err != nil || findings == 0 {
				t.Errorf("%d findings, %v", findings, err)
			}
		})
	}
}
