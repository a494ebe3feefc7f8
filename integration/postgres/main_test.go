// Package postgres_test holds the tests of what only PostgreSQL does. It links no DuckDB.
package postgres_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestMain(m *testing.M) { Main(m, Postgres) }
