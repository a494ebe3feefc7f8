package rewrite

import (
	"strconv"
	"strings"
)

// Cardinality is the clause that marks the large variant of a statement.
const Cardinality = "CARDINALITY 200000"

// Source is a memory table as it stands in a FROM clause.
type Source struct {
	// From is the table reference, with its alias and a [Slot] for each argument.
	From string
	// Columns holds an expression for each column of the memory table.
	Columns []string
}

// SourceColumn names column i, from 0, of a memory table. The prefix keeps it
// from hiding a column of the table that is written.
func SourceColumn(i int) string { return "DBSL_C" + strconv.Itoa(i+1) }

// SourceColumns names the first n columns of a memory table.
func SourceColumns(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = SourceColumn(i)
	}
	return names
}

// DuckDBSource calls the embedded engine's memory_table function on the BLOB in a slot.
func DuckDBSource(slot, columns int, large bool) Source {
	hint, names := "", SourceColumns(columns)
	if large {
		hint = ", hint := '" + Cardinality + "'"
	}
	return Source{"memory_table(" + Slot(slot) + hint + ") AS DB6_MEMORY_TABLE (" + strings.Join(names, ", ") + ")", names}
}

// Db2Source calls Db2's MEMORY_TABLE function on the BLOB in a slot. The types
// are those of the BLOB's columns.
func Db2Source(function string, slot int, types []string, large bool) Source {
	hint, names := "", SourceColumns(len(types))
	if large {
		hint = " " + Cardinality
	}
	definitions := make([]string, len(types))
	for i, t := range types {
		definitions[i] = names[i] + " " + t
	}
	return Source{"TABLE(" + function + "(CAST(" + Slot(slot) + " AS BLOB(2G)))" + hint +
		") AS DB6_MEMORY_TABLE (" + strings.Join(definitions, ", ") + ")", names}
}

// UnnestSource reads one PostgreSQL array per column, from consecutive slots.
// The types are those of the elements. In a select list unnest streams; in FROM it would be stored first.
func UnnestSource(firstSlot int, types []string) Source {
	names, arrays := SourceColumns(len(types)), make([]string, len(types))
	for i, t := range types {
		arrays[i] = "unnest(" + Slot(firstSlot+i) + "::" + t + "[])"
	}
	return Source{"(SELECT " + strings.Join(arrays, ", ") + ") AS DB6_MEMORY_TABLE (" + strings.Join(names, ", ") + ")", names}
}
