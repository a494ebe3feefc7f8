package duckdb_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestErrorsAsJSONKeepTheirMeaning(t *testing.T) {
	t.Parallel()
	f := DuckDB.Open(t)
	f.DB.SetMaxOpenConns(1)
	f.Setup("SET errors_as_json = true", "CREATE TABLE j (id INTEGER PRIMARY KEY, n INTEGER NOT NULL CHECK (n > 0))")
	const insert = "INSERT INTO j VALUES (?, nullif(?, 9))"
	f.Exec(insert, []int{1, 2, 1}, []int{1, 1, 1}).FailsAt(3, "").WithState("23505")
	f.Exec(insert, []int{1, 2, 3}, []int{1, 0, 1}).FailsAt(2, "").WithState("23514")
	f.Exec(insert, []int{1, 2, 3}, []int{1, 9, 1}).FailsAt(2, "n").WithState("23502")
	f.Exec(insert+" REJECT LIMIT 3", []int{1, 1, 2, 3, 4}, []int{1, 2, 0, 9, 5}).Writes(2)
	f.WantRows("SELECT id, n FROM j ORDER BY id", "1|1", "4|5")
}
