// Package sqltext puts the driver's own SQL together from parts, whose markers
// get their numbers only once the whole text is known.
package sqltext

import (
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/lexicon"
	"github.com/go-dbsl/go-dbsl/rewrite"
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
func Number(d rewrite.Dialect, sql string) (text string, arguments []int) {
	text, arguments, repeats := number(sql, d == rewrite.Postgres)
	if repeats && d == rewrite.DuckDB { // only then does the server know them for one value
		text, arguments, _ = number(sql, dollars)
	}
	return text, arguments
}

// dollars makes number write $1 where it would write ?.
const dollars = true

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
		repeats = repeats || seen
		if !numbered || !seen {
			arguments = append(arguments, slot)
			numbers[slot] = len(arguments)
		}
		if !numbered {
			out.WriteByte('?')
			continue
		}
		if before != "" && lexicon.IsWordPart(before[len(before)-1]) {
			out.WriteByte(' ')
		}
		out.WriteString("$" + strconv.Itoa(numbers[slot]))
		if sql != "" && lexicon.IsWordPart(sql[0]) {
			out.WriteByte(' ')
		}
	}
}

// WithSlots returns an expression's text with a [Slot] for each marker.
func WithSlots(e rewrite.Expr) string { return e.Render(Slot) }
