package typename

import (
	"cmp"
	"strings"
)

// duckDBNames holds DuckDB's spelling of the types that drivers name otherwise.
var duckDBNames = map[string]string{
	"INT2": "SMALLINT", "INT4": "INTEGER", "INT8": "BIGINT", "FLOAT4": "FLOAT", "REAL": "FLOAT", "FLOAT8": "DOUBLE", "BOOL": "BOOLEAN",
	"BYTEA": "BLOB", "BINARY": "BLOB", "VARBINARY": "BLOB", "JSONB": "JSON",
	"TIMESTAMPTZ": "TIMESTAMP WITH TIME ZONE", "TIMETZ": "TIME WITH TIME ZONE",
}

// InDuckDB returns a driver's name of a type as DuckDB's catalog spells it.
func InDuckDB(name string) string { return cmp.Or(duckDBNames[name], name) }

// unnamedByPgx holds the built-in types for which PostgreSQL's driver gives only a number.
var unnamedByPgx = map[string]string{"790": "MONEY", "791": "_MONEY", "1266": "TIMETZ", "1270": "_TIMETZ"}

// OfResult returns a driver's name of a result's type, with [] for PostgreSQL's mark of an array.
func OfResult(name string) string {
	name = cmp.Or(unnamedByPgx[name], name)
	if element, isArray := strings.CutPrefix(name, "_"); isArray {
		return element + "[]"
	}
	return name
}
