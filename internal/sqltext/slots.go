package sqltext

import (
	"regexp"
	"strconv"
	"strings"
)

// slotFence surrounds a slot's number. No statement or name may contain it.
const slotFence = "\x00"

// Slot stands for argument i, from 0, in SQL that is still being put together.
// [Number] turns slots into markers.
func Slot(i int) string { return slotFence + strconv.Itoa(i) + slotFence }

// IsSlot reports whether sql is nothing but a [Slot].
func IsSlot(sql string) bool {
	return strings.HasPrefix(sql, slotFence) && strings.Index(sql[1:], slotFence) == len(sql)-2
}

// Number replaces the slots in sql by the dialect's markers, and returns the
// argument that each of the resulting parameters takes.
func Number(d Dialect, sql string) (text string, arguments []int) {
	parts := strings.Split(sql, slotFence) // every second one is a slot's number
	var distinct []int
	numbers := map[int]int{}
	for i := 1; i < len(parts)-1; i += 2 {
		slot, _ := strconv.Atoi(parts[i]) // Slot wrote it
		if numbers[slot] == 0 {
			distinct = append(distinct, slot)
			numbers[slot] = len(distinct)
		}
		arguments, parts[i] = append(arguments, slot), "?"
	}
	// Only by $n does DuckDB know a repeated argument for one value.
	if d == Postgres || d == DuckDB && len(distinct) < len(arguments) {
		for k, slot := range arguments {
			parts[2*k+1] = dollarMarker(parts[2*k], numbers[slot], parts[2*k+2])
		}
		arguments = distinct
	}
	return strings.Join(parts, ""), arguments
}

// WithSlots returns an expression's text with a [Slot] for each marker.
func WithSlots(e Expr) string { return e.Render(Slot) }

// Cardinality is the clause that tells the server of a large batch, which it may then insert in parallel.
const Cardinality = "CARDINALITY 200000"

// Source is a memory table as it stands in a FROM clause.
type Source struct {
	// From is the table reference, with its alias and a [Slot] for each argument.
	From string
	// Columns holds an expression for each column of the memory table.
	Columns []string
}

// SourceOver returns the source that reads a subquery or a table function with so many columns.
func SourceOver(table string, columns int) Source {
	names := SourceColumns(columns)
	return Source{From: table + " AS DB6_MEMORY_TABLE (" + strings.Join(names, ", ") + ")", Columns: names}
}

// SourceColumn names column i, from 0, of a memory table. The prefix keeps it
// from hiding a column of the table that is written.
func SourceColumn(i int) string { return "DBSL_C" + strconv.Itoa(i+1) }

// ownName matches SourceColumn's names, and those that back ends give to further columns of a source.
var ownName = regexp.MustCompile(`(?i)^dbsl_([ckv]\d+|row|number|fault)$`)

// IsOwnName reports whether the driver's own SQL may use a column name.
func IsOwnName(name string) bool { return ownName.MatchString(name) }

// SourceColumns names the first n columns of a memory table.
func SourceColumns(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = SourceColumn(i)
	}
	return names
}
