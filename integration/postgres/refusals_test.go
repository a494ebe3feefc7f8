package postgres_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestPostgresRefusalsNameTheColumnAndTheIndex(t *testing.T) {
	type row struct{ ID, Twice int }
	t.Parallel()
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE t (id integer PRIMARY KEY, v text, gone boolean, twice integer GENERATED ALWAYS AS (2 * id) STORED)",
		"CREATE UNIQUE INDEX living ON t (v) WHERE NOT gone")
	f.Exec(InsertTableT, []row{{1, 2}}).Fails("column twice is generated")
	f.Exec(ModifyT+" KEY (v)", Items(1, 1, "a")).Fails("living does not count, as it is partial")
}
