package harness

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
)

// DuckDB is a database file. A package that tests it imports dbsl/duckdb itself, so that the others link no DuckDB.
var DuckDB = &Target{
	Name:    "duckdb",
	Backend: cli_ini.DuckDB,
	NewDatabase: func(t *testing.T) string {
		return "duckdb:" + filepath.Join(t.TempDir(), "test.duckdb")
	},
	OpenPlain: func(dsn string) (*sql.DB, error) {
		return sql.Open("duckdb", strings.TrimPrefix(dsn, "duckdb:"))
	},
	Types: typeSpellings{
		Blob:              "BLOB",
		LongText:          "VARCHAR",
		TimestampTZ:       "TIMESTAMPTZ",
		UUID:              "UUID",
		JSON:              "JSON",
		IntegerList:       "INTEGER[]",
		GeneratedKey:      "INTEGER DEFAULT nextval('generated_key')",
		GeneratedKeySetup: "CREATE SEQUENCE generated_key",
		DecimalDigits:     38,
	},
	capabilities: capabilities{OnConflict: true, Returning: true},
}
