package duckdb_test

import (
	"fmt"
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestDuckDBUpsertReturnsManyRowsInOrder(t *testing.T) {
	t.Parallel()
	const rows = 5000
	f := DuckDB.Open(t)
	f.Setup("CREATE TABLE u (k BIGINT PRIMARY KEY, n INTEGER)", fmt.Sprintf("INSERT INTO u SELECT 2 * i, 0 FROM range(%d) AS r (i)", rows))
	keys := Mapped(IDs(1, rows), func(i int) int { return i * 7919 % rows })
	want := Mapped(IDs(1, rows), func(i int) string { return fmt.Sprint(keys[i-1], "|", i) })
	f.WantQuery("INSERT OR REPLACE INTO u VALUES (?, ?) RETURNING *", []any{keys, IDs(1, rows)}, want...).InBulk()
}

func TestDuckDBUpsertTellsKeysWithOneHashApart(t *testing.T) {
	t.Parallel()
	f := DuckDB.Open(t)
	f.Setup("CREATE TABLE u (k UUID PRIMARY KEY, n INTEGER)")
	// The engine's hash of a UUID does not tell its halves apart.
	keys := []string{"80000000-0000-0001-0000-000000000002", "80000000-0000-0002-0000-000000000001"}
	f.WantRows(fmt.Sprintf("SELECT hash('%s'::UUID) = hash('%s'::UUID)", keys[0], keys[1]), "true")
	f.Setup(fmt.Sprintf("INSERT INTO u VALUES ('%s', 0)", keys[1]))
	f.WantQuery("INSERT OR REPLACE INTO u VALUES (?, ?) RETURNING n", []any{keys, IDs(1, 2)}, "1", "2").InBulk()
}
