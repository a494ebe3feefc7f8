package integration

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
)

// duckDB is a database file. A package that tests it imports dbsl/duckdb itself, so that the others link no DuckDB.
var duckDB = &target{
	name:    "duckdb",
	backend: cli_ini.DuckDB,
	newDatabase: func(t *testing.T) string {
		return "duckdb:" + filepath.Join(t.TempDir(), "test.duckdb")
	},
	openPlain: func(dsn string) (*sql.DB, error) {
		return sql.Open("duckdb", strings.TrimPrefix(dsn, "duckdb:"))
	},
	types: typeSpellings{
		blob:              "BLOB",
		longText:          "VARCHAR",
		timestampTZ:       "TIMESTAMPTZ",
		uuid:              "UUID",
		json:              "JSON",
		integerList:       "INTEGER[]",
		generatedKey:      "INTEGER DEFAULT nextval('generated_key')",
		generatedKeySetup: "CREATE SEQUENCE generated_key",
		decimalDigits:     38,
	},
	capabilities: capabilities{onConflict: true, returning: true},
}
