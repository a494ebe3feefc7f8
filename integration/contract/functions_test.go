package contract_test

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestAnotherServersFunctionMayBeTheUsers(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		names := map[cli_ini.Backend][]string{cli_ini.DuckDB: {"nvl", "to_char", "btrim"}, cli_ini.Postgres: {"nvl", "ifnull", "hex", `"ABS"`}}
		if names[f.Backend] == nil {
			t.Skip("the stand-in has PostgreSQL's functions")
		}
		f.Setup("CREATE TABLE t (id INTEGER, n BIGINT)")
		for _, name := range names[f.Backend] {
			if f.Backend == cli_ini.DuckDB {
				f.Setup("CREATE MACRO " + name + "(x) AS (SELECT count(*) FROM t)")
			} else {
				f.Setup("CREATE FUNCTION " + name + "(integer) RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(*) FROM t'")
			}
			f.Exec("INSERT INTO t VALUES (?, "+name+"(1))", IDs(1, 3)).Writes(3)
			f.WantRows("SELECT n FROM t ORDER BY id", "0", "1", "2")
			f.Setup("DELETE FROM t")
		}
	})
}
