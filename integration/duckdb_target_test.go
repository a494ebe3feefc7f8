package integration

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	_ "github.com/go-dbsl/go-dbsl/dbsl/duckdb"
)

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

func init() { register(duckDB) }
