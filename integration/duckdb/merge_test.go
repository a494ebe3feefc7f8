package duckdb_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestDuckDBOwnMergeClauses(t *testing.T) {
	CompareUpserts(t, DuckDB.Open(t),
		MergeByID+"WHEN NOT MATCHED BY SOURCE THEN DELETE"+OrElseInsert,
		MergeByID+"WHEN NOT MATCHED BY SOURCE THEN UPDATE SET n = z.n + 1",
		MergeByID+"WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT",
		MergeByID+"WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT BY NAME",
		"MERGE INTO @ USING (VALUES (?, ?)) s (id, n) USING (id) WHEN MATCHED THEN UPDATE SET n = s.n"+OrElseInsert,
		"MERGE INTO @ z USING (VALUES (?, ?)) s (id, n) ON z.id = s.id WHEN MATCHED THEN UPDATE SET n = s.n"+OrElseInsert)
}
