package sift

import (
	"iter"
	"math"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

// FewStatements is how many set-based statements may be sent even if each has very few rows.
const FewStatements = 4

// Round is the rows for one statement. It is valid until the next round.
type Round struct {
	Rows rowsource.View
	// Repeats says that a key may occur in it twice.
	Repeats bool
}

// Rounds yields the first row of each key, then the second of each, and so on. Once a round
// would have fewer than least rows, one with Repeats set takes all the rest.
func (g *Groups) Rounds(rows rowsource.View, least int) iter.Seq[Round] {
	return func(yield func(Round) bool) {
		if g.Distinct() {
			yield(Round{Rows: rows})
			return
		}
		from, to := rows.Bounds()
		d := dealer{Groups: g, seen: make([]uint8, len(g.leaders)), occurrence: make([]uint8, len(g.leaders))}
		for set := rowsource.NewSet(to); from < to; {
			window, sizes := d.count(rows.Range(from, to))
			for n, size := range sizes {
				round := Round{Repeats: size < least && len(sizes) > FewStatements}
				last := uint8(n + 1)
				if round.Repeats {
					last = math.MaxUint8
				}
				round.Rows = d.pick(window, set, uint8(n+1), last)
				if !yield(round) {
					return
				}
				if round.Repeats {
					break
				}
			}
			_, from = window.Bounds()
		}
	}
}

// dealer assigns rows to rounds. It takes a window of rows at a time, since each round reads its whole window.
type dealer struct {
	*Groups
	// seen counts each leader's rows in the window, and occurrence holds that count at each row.
	seen, occurrence []uint8
}

// count returns the window, which ends before any key's 256th row, and the size of each of its rounds.
func (d *dealer) count(rows rowsource.View) (window rowsource.View, sizes []int) {
	window = rows
	for row := range rows.Numbers() {
		seen := &d.seen[d.Leader(row)-d.from]
		if *seen == math.MaxUint8 {
			window = rows.Range(0, row)
			break
		}
		if int(*seen) == len(sizes) {
			sizes = append(sizes, 0)
		}
		sizes[*seen]++
		*seen++
		d.occurrence[row-d.from] = *seen
	}
	for row := range window.Numbers() {
		d.seen[d.Leader(row)-d.from] = 0
	}
	return window, sizes
}

// pick returns the window's rows of the rounds from first to last, counted from 1. It overwrites the set.
func (d *dealer) pick(window rowsource.View, set rowsource.Set, first, last uint8) rowsource.View {
	set.Clear(window.Bounds())
	for row := range window.Numbers() {
		if n := d.occurrence[row-d.from]; n >= first && n <= last {
			set.Add(row)
		}
	}
	return window.Only(set)
}

// Repeats returns the rows before which a range must be cut, so that no key occurs twice between cuts.
func Repeats(rows rowsource.View, keys []*Groups) (cuts []int) {
	from, to := rows.Bounds()
	keys = slices.DeleteFunc(slices.Clone(keys), (*Groups).Distinct)
	// latest holds, for each key and leader, the last row with that key, plus one.
	latest := make([][]uint32, len(keys))
	for k, key := range keys {
		latest[k] = make([]uint32, to-key.from)
	}
	for row, start := from, from; row < to; row++ {
		for k, key := range keys {
			seen := &latest[k][key.Leader(row)-key.from]
			if int(*seen) > start {
				cuts, start = append(cuts, row), row
			}
			*seen = uint32(row) + 1
		}
	}
	return cuts
}
