package contract_test

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestEveryBackEndTakesTheDirectPathsHints(t *testing.T) {
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT)
		reason := "changes nothing on this back end"
		if f.Backend == cli_ini.Postgres {
			reason = "too few rows"
		}
		f.Exec("INSERT /*+ APPEND */ INTO t FROM TABLE ?", Items(1, 2, "a")).Writes(2).Leaves("everything", reason)
		f.Exec("INSERT INTO t WITH (TABLOCK) (id, v) VALUES (?, ?)"+Accept, IDs(2, 3), "b").Writes(1).Skips(1).Leaves("everything", reason)
		f.Exec("MODIFY /*+ APPEND */ t FROM TABLE ?", Items(3, 4, "c")).Writes(2).Leaves("everything", reason)
		f.Exec("INSERT INTO t WITH (TABLOCK) (id, v) VALUES (5, 'd')").Affects(1)
		f.Exec("INSERT INTO t WITH (TABLOCK) SELECT value, 'e' FROM TABLE(?) AS k", IDs(6, 6)).Writes(1).Leaves("everything", "only an INSERT with VALUES")
		f.WantT("1|a", "2|a", "3|c", "4|c", "5|d", "6|e")
		plain := f.Exec(InsertTableT, Items(7, 8, "f")).Writes(2)
		if len(plain.SetAside)+len(plain.Locks)+len(plain.LeftInPlace) > 0 {
			plain.Failf("the report speaks of the direct path without the hint: %+v", plain.Report)
		}
	})
}
