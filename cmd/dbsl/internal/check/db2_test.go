//go:build db2

package check_test

import (
	"os"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/backend/db2"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/standin"
)

func init() {
	// standin.Driver leaves a real server's statements as they are.
	backend.Register(cli_ini.Db2, db2.Opener(standin.Driver{}))
	runAndStop = standin.Main
	for name, lacks := range map[string][]standin.Lack{
		"standin":           nil,
		"standin-no-clause": {standin.IgnoreDuplicates, standin.BigEndian},
		"standin-values":    {standin.IgnoreDuplicates, standin.Function},
	} {
		servers[name] = func(t *testing.T) string { return standin.DSN(t, lacks...) }
	}
	if dsn := os.Getenv("DBSL_TEST_DB2_DSN"); dsn != "" {
		servers["db2"] = func(*testing.T) string { return dsn }
	}
}
