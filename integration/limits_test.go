package integration

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/memtable"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

func TestStatementLengthLimit(t *testing.T) {
	padded := func(statement string, length int) string {
		return statement + strings.Repeat(" ", length-len(statement))
	}
	onEveryDatabase(t, func(_ *testing.T, f *fixture) {
		f.setup(tableT)
		limit := spell(rewrite.MaxStatementLength)
		f.exec(padded(insertTableT, rewrite.MaxStatementLength), items(1, 2, "fits")).writes(2)
		f.exec(padded(insertTableT, rewrite.MaxStatementLength+1), items(3, 4, "v")).fails(limit)
		f.exec(padded(insertT, rewrite.MaxStatementLength+1), ids(3, 4), "v").fails(limit)
		f.wantT("1|fits", "2|fits")
	})
}

func TestLongPlainStatementPassesThrough(t *testing.T) {
	f := duckDB.open(t)
	f.setup(tableT)
	f.exec("INSERT INTO t VALUES (?, '"+strings.Repeat("x", rewrite.MaxStatementLength)+"')", 1).affects(1)
	f.wantRows("SELECT length(v) FROM t", spell(rewrite.MaxStatementLength))
}

// Of the back ends only DuckDB has room for a table of so many columns.
func TestColumnLimit(t *testing.T) {
	f := duckDB.open(t)
	all := ids(0, memtable.MaxColumns)
	f.setup("CREATE TABLE wide (" + list(all, " SMALLINT", ", ") + ")")
	tx := f.begin(t)
	insert := func(columns []int) *outcome {
		return tx.exec("INSERT INTO wide ("+list(columns, "", ", ")+") VALUES (?"+strings.Repeat(", ?", len(columns)-1)+")",
			mapped(columns, func(c int) any { return []int{c, -c} })...)
	}
	insert(all[:memtable.MaxColumns]).writes(2).inBulk()
	insert(all).fails(spell(memtable.MaxColumns))
	tx.wantRows("SELECT c4095, c4096 FROM wide ORDER BY 1", "-4095|NULL", "4095|NULL")

	tooWide := structsOf(mapped(all, columnName), slices.Repeat([]any{[]int{1}}, len(all))).Interface()
	_, got := f.query("SELECT COUNT(*) FROM TABLE(?) AS k", tooWide)
	got.fails(spell(memtable.MaxColumns))
}

func TestValueSizeLimit(t *testing.T) {
	// Nothing writes to these pages, so they take no real memory.
	huge := make([]byte, memtable.MaxValueSize+1)
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		f.setup("CREATE TABLE b (id INTEGER, x " + f.types.blob + ")")
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		f.exec("INSERT INTO b VALUES (?, ?)", ids(1, 2), [][]byte{{1}, huge}).failsAt(2, "x")
		runtime.ReadMemStats(&after)
		if grown := after.TotalAlloc - before.TotalAlloc; grown > memtable.MaxValueSize/2 {
			t.Errorf("%d bytes were allocated before the value was refused", grown)
		}
		f.wantCount("b", 0)
	})
}
