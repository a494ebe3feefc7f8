//go:build !cgo

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

func TestWithoutCgo(t *testing.T) {
	const remedy = " needs a dbsl that is built with cgo: .* CGO_ENABLED=1 go install"
	t.Setenv(envDatabase, "")
	expect(t, call(t, exitConnection, "", "load", "--create", example), "DuckDB"+remedy+".* postgres://")

	t.Setenv(envDatabase, pgtest.SchemaDSN(t))
	expect(t, call(t, exitOK, "", "load", "--create", example), `^rows written +8$`)
	equal(t, query(t, "SELECT count(*) FROM items"), "count\n8\n")
	expect(t, call(t, exitConnection, "", "copy", "--from", "duckdb:", "--table", "items"), "DuckDB"+remedy, "Check --from")

	path := filepath.Join(t.TempDir(), "items.parquet")
	must(t, os.WriteFile(path, []byte("PAR1 PAR1"), 0o600))
	expect(t, call(t, exitInput, "", "load", path), "items.parquet: Parquet"+remedy)
}
