//go:build db2

package db2_test

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/standin"
)

func TestDb2FeedClausesFitSmallPages(t *testing.T) {
	type row struct {
		ID   int
		A    string `db:",default"`
		B, C string
	}
	f := StandInWithout(standin.LargePages).Open(t)
	f.Setup("CREATE TABLE p (id INTEGER NOT NULL PRIMARY KEY, a VARCHAR(9) DEFAULT 'usual', b VARCHAR(3000), c VARGRAPHIC(9))")
	rows := []row{{1, "", "b", "c"}, {2, "ééé  ", "b", "c"}}
	f.Exec("MODIFY p FROM TABLE ? ONLY CHANGED", rows).Affects(2).InBulk()
	rows[1].A = "ééé "
	f.Exec("MODIFY p FROM TABLE ? ONLY CHANGED", rows).Affects(1).InBulk()
	f.WantRows("SELECT a FROM p ORDER BY id", "usual", "ééé ")
}

func TestDb2ServerWithoutSyscatGoesRowByRow(t *testing.T) {
	f := StandInWithout(standin.Syscat, standin.Function, standin.IgnoreDuplicates).Open(t)
	f.Setup(TableT)
	f.Exec(InsertT, IDs(1, 2), "a").Writes(2).RowByRow()
	tx := f.With(t).Begin(t)
	tx.Exec(InsertTableT+Accept, Items(2, 3, "b")).Writes(1)
	tx.WantRows("SELECT id, v FROM t ORDER BY id", "1|a", "2|a", "3|b")
}

func TestDb2ProbesReadOnlyCommittedRows(t *testing.T) {
	for _, sets := range []bool{true, false} {
		f := StandInWithoutClause.Open(t, dbsl.WithMemoryTable(sets))
		f.Setup(TableT, "INSERT INTO t VALUES (1, 'a')")
		tx := f.Begin(t)
		tx.Exec("SET CURRENT ISOLATION UR")
		tx.Exec(InsertTableT+Accept, Items(1, 2, "a")).Writes(1)
		if o := tx.Exec(ModifyT+" ONLY CHANGED", Items(2, 3, "a")).Affects(1); sets {
			o.InBulk()
		}
	}
}
