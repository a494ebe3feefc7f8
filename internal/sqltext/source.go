package sqltext

import "strconv"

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
