package postgres_test

import (
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestPostgresOnlyChangedComparesADomainInAnySession(t *testing.T) {
	type row struct {
		ID int
		V  string
	}
	t.Parallel()
	const stored, changed = "(0.3,1)", "(0.30000000000000004,1)"
	for _, r := range TestedRoutes(t) {
		f := r.Open(t, Postgres)
		f.Setup("CREATE DOMAIN place AS point", "CREATE TABLE t (id integer PRIMARY KEY, v place)",
			"INSERT INTO t VALUES (1, '"+stored+"'), (2, '"+stored+"')")
		conn := f.Connect(t)
		conn.Exec("SET extra_float_digits = 0").Affects(0)
		o := conn.Exec(ModifyT+" ONLY CHANGED", []row{{1, stored}, {2, changed}})
		if o.Err != nil || o.Updated != 1 || o.Unchanged != 1 {
			t.Errorf("%s: %d updated, %d unchanged, %v", r.Name, o.Updated, o.Unchanged, o.Err)
		}
	}
}
