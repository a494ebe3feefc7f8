// Package rewrite turns SQL text into a [Statement], and statements into a
// dialect's SQL over a memory table. It does no I/O and is pure Go.
package rewrite

import (
	"strconv"
	"strings"
)

// Dialect is the way one back end spells SQL.
type Dialect struct {
	Name string
	// dollars enables $1 markers, $tag$ strings and E'' strings.
	dollars bool
	// numbered says that the server takes only $1 markers and has ? operators.
	numbered bool
	// db2 selects MERGE for joined writes and FINAL TABLE for RETURNING.
	db2  bool
	fold func(string) string
}

// The dialects of the three back ends.
var (
	DuckDB   = &Dialect{Name: "duckdb", dollars: true, fold: func(s string) string { return s }}
	Postgres = &Dialect{Name: "postgres", dollars: true, numbered: true, fold: foldASCII}
	Db2      = &Dialect{Name: "db2", db2: true, fold: strings.ToUpper}
)

func foldASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

// Fold returns the name that the server reads an unquoted name as.
func (d *Dialect) Fold(name string) string { return d.fold(name) }

// Quote returns the parts of a name quoted, and joined by dots.
func Quote(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
	}
	return strings.Join(quoted, ".")
}

// QuoteList returns the names quoted, and joined by commas.
func QuoteList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Quote(name)
	}
	return strings.Join(quoted, ", ")
}

// slotFence surrounds a slot's number. No statement or name may contain it.
const slotFence = "\x00"

// Slot stands for argument i, from 0, in SQL that is still being put together.
// [Dialect.Number] turns slots into markers.
func Slot(i int) string { return slotFence + strconv.Itoa(i) + slotFence }

// IsSlot reports whether sql is nothing but a [Slot].
func IsSlot(sql string) bool {
	return strings.HasPrefix(sql, slotFence) && strings.Index(sql[1:], slotFence) == len(sql)-2
}

// Number replaces the slots in sql by the dialect's markers, and returns the
// argument that each of the resulting parameters takes.
func (d *Dialect) Number(sql string) (text string, arguments []int) {
	text, arguments, repeats := number(sql, d.numbered)
	if repeats && d.dollars && !d.numbered { // only then does the server know them for one value
		text, arguments, _ = number(sql, true)
	}
	return text, arguments
}

func number(sql string, numbered bool) (text string, arguments []int, repeats bool) {
	var out strings.Builder
	out.Grow(len(sql))
	numbers := map[int]int{}
	for {
		before, rest, found := strings.Cut(sql, slotFence)
		out.WriteString(before)
		if !found {
			return out.String(), arguments, repeats
		}
		var digits string
		digits, sql, _ = strings.Cut(rest, slotFence)
		slot, _ := strconv.Atoi(digits) // Slot wrote them
		seen := numbers[slot] != 0
		if repeats = repeats || seen; !numbered || !seen {
			arguments = append(arguments, slot)
			numbers[slot] = len(arguments)
		}
		if !numbered {
			out.WriteByte('?')
			continue
		}
		if before != "" && isWordPart(before[len(before)-1]) {
			out.WriteByte(' ')
		}
		out.WriteString("$" + strconv.Itoa(numbers[slot]))
		if sql != "" && isWordPart(sql[0]) {
			out.WriteByte(' ')
		}
	}
}
