// Package random_test checks the contract on random tables and rows. In the deep suite it takes
// as long as the rest of the contract, and so runs beside it.
package random_test

import (
	"testing"

	_ "github.com/go-dbsl/go-dbsl/dbsl/duckdb"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestMain(m *testing.M) { Main(m, append([]*Target{DuckDB, Postgres}, Db2Targets()...)...) }
