package duckdb_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestDuckDBFindsKeysThatItRounds(t *testing.T) {
	f := DuckDB.Open(t)
	for keyType, key := range map[string]any{
		"TIMESTAMP_MS": Nanoseconds, "TIMESTAMP_S": "2026-04-25 14:30:05.7", "TIMESTAMP": "2026-04-25 14:30:05.1234567",
		"DECIMAL(9,2)": " 1.005", "INTEGER": "1.6", "REAL": 0.1, "HUGEINT": 2.0, "VARCHAR": 1.5,
	} {
		FindsWhatItWrote(f, keyType, key)
	}
}
