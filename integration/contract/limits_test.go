package contract_test

import (
	"runtime"
	"strings"
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable"
)

func TestStatementLengthLimit(t *testing.T) {
	padded := func(statement string, length int) string {
		return statement + strings.Repeat(" ", length-len(statement))
	}
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		f.Setup(TableT)
		limit := Spell(sqltext.MaxStatementLength)
		f.Exec(padded(InsertTableT, sqltext.MaxStatementLength), Items(1, 2, "fits")).Writes(2)
		f.Exec(padded(InsertTableT, sqltext.MaxStatementLength+1), Items(3, 4, "v")).Fails(limit)
		f.Exec(padded(InsertT, sqltext.MaxStatementLength+1), IDs(3, 4), "v").Fails(limit)
		f.WantT("1|fits", "2|fits")
	})
}

func TestValueSizeLimit(t *testing.T) {
	// Nothing writes to these pages, so they take no real memory.
	huge := make([]byte, memtable.MaxValueSize+1)
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE b (id INTEGER, x " + f.Types.Blob + ")")
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		f.Exec("INSERT INTO b VALUES (?, ?)", IDs(1, 2), [][]byte{{1}, huge}).FailsAt(2, "x")
		runtime.ReadMemStats(&after)
		if grown := after.TotalAlloc - before.TotalAlloc; grown > memtable.MaxValueSize/2 {
			t.Errorf("%d bytes were allocated before the value was refused", grown)
		}
		f.WantCount("b", 0)
	})
}
