package typename

import "cmp"

// duckDBNames holds DuckDB's spelling of the types that drivers name otherwise.
var duckDBNames = map[string]string{
	"INT2": "SMALLINT", "INT4": "INTEGER", "INT8": "BIGINT", "FLOAT4": "FLOAT", "REAL": "FLOAT", "FLOAT8": "DOUBLE", "BOOL": "BOOLEAN",
	"BYTEA": "BLOB", "BINARY": "BLOB", "VARBINARY": "BLOB", "JSONB": "JSON",
	"TIMESTAMPTZ": "TIMESTAMP WITH TIME ZONE", "TIMETZ": "TIME WITH TIME ZONE",
}

// InDuckDB returns a driver's name of a type as DuckDB's catalog spells it.
func InDuckDB(name string) string { return cmp.Or(duckDBNames[name], name) }
