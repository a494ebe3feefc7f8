package duckdb_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestDuckDBOwnMergeClauses(t *testing.T) {
	CompareUpserts(t, DuckDB.Open(t),
		MergeByID+"WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT",
		MergeByID+"WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT BY NAME",
		"MERGE INTO @ USING (VALUES (?, ?)) s (id, n) USING (id) WHEN MATCHED THEN UPDATE SET n = s.n"+OrElseInsert,
		"MERGE INTO @ z USING (VALUES (?, ?)) s (id, n) ON z.id = s.id WHEN MATCHED THEN UPDATE SET n = s.n"+OrElseInsert)
}

func TestDuckDBMergeOfSlicesSparesTheOtherRows(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup(TableT, "INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'b'), (4, 'b')")
	const merge = "MERGE INTO t USING (SELECT ? AS id) AS s ON t.id = s.id WHEN NOT MATCHED BY SOURCE "
	f.Exec(merge+"THEN DELETE", []int{1, 3}).Fails("DELETING MISSING")
	f.Exec(merge+"THEN UPDATE SET v = 'gone'", []int{1, 3}).Fails("USING TABLE(?)")
	f.Exec(merge+"AND t.v = ? THEN DELETE", []int{1, 3}, []string{"a", "b"}).Writes(2)
	f.Exec("MERGE INTO t USING TABLE(?) AS s ON t.id = s.value WHEN NOT MATCHED BY SOURCE THEN DELETE", []int{1, 2}).Affects(1)
	f.WantT("1|a")
}
