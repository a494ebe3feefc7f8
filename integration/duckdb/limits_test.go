package duckdb_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable"
)

func TestLongPlainStatementPassesThrough(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup(TableT)
	f.Exec("INSERT INTO t VALUES (?, '"+strings.Repeat("x", sqltext.MaxStatementLength)+"')", 1).Affects(1)
	f.WantRows("SELECT length(v) FROM t", Spell(sqltext.MaxStatementLength))
}

// Of the back ends only DuckDB has room for a table of so many columns.
func TestColumnLimit(t *testing.T) {
	depth.OnlyDeep(t)
	f := DuckDB.Open(t)
	all := IDs(0, memtable.MaxColumns)
	f.Setup("CREATE TABLE wide (" + List(all, " SMALLINT", ", ") + ")")
	tx := f.Begin(t)
	insert := func(columns []int) *Outcome {
		return tx.Exec("INSERT INTO wide ("+List(columns, "", ", ")+") VALUES (?"+strings.Repeat(", ?", len(columns)-1)+")",
			Mapped(columns, func(c int) any { return []int{c, -c} })...)
	}
	insert(all[:memtable.MaxColumns]).Writes(2).InBulk()
	insert(all).Fails(Spell(memtable.MaxColumns))
	tx.WantRows("SELECT c4095, c4096 FROM wide ORDER BY 1", "-4095|NULL", "4095|NULL")

	tooWide := StructsOf(Mapped(all, ColumnName), slices.Repeat([]any{[]int{1}}, len(all))).Interface()
	_, got := f.Query("SELECT COUNT(*) FROM TABLE(?) AS k", tooWide)
	got.Fails(Spell(memtable.MaxColumns))
}
