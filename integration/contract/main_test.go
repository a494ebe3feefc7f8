// Package contract_test holds the tests that every back end must pass.
package contract_test

import (
	"testing"

	_ "github.com/go-dbsl/go-dbsl/dbsl/duckdb"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestMain(m *testing.M) { Main(m, append([]*Target{DuckDB, Postgres}, Db2Targets()...)...) }
