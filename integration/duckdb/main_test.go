// Package duckdb_test holds the tests of what only DuckDB does.
package duckdb_test

import (
	"testing"

	_ "github.com/go-dbsl/go-dbsl/dbsl/duckdb"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestMain(m *testing.M) { Main(m, DuckDB) }
