// Package sift finds the rows of a memory table that share a key, and decides
// in input order which of them are written.
package sift

import (
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

// Groups tells, for a range of rows, which earlier row has the same key.
type Groups struct {
	// Exempt holds the rows whose key clashes with none, because of a NULL.
	Exempt rowsource.Set
	// WithNull holds the other rows with a NULL in the key, by the mask of its NULL columns.
	WithNull map[uint64]rowsource.Set

	from    int
	leaders []uint32 // nil while every key is distinct
}

// NewGroups returns groups of one row each, for the rows from the given one on.
func NewGroups(from int) *Groups { return &Groups{from: from} }

// Join records that a row has the key of its leader, the first row with that
// key. end is the end of the range.
func (g *Groups) Join(row, leader, end int) {
	if g.leaders == nil {
		g.leaders = make([]uint32, end-g.from)
	}
	g.leaders[row-g.from] = uint32(leader) + 1
}

// Apart returns the groups without their repeats, for rows of which no two share a key, as in a [Round].
func (g *Groups) Apart() *Groups {
	return &Groups{Exempt: g.Exempt, WithNull: g.WithNull, from: g.from}
}

// Distinct reports whether no two rows share a key.
func (g *Groups) Distinct() bool { return g.leaders == nil }

// Leader returns the first row with the given row's key.
func (g *Groups) Leader(row int) int {
	if g.leaders == nil || g.leaders[row-g.from] == 0 {
		return row
	}
	return int(g.leaders[row-g.from]) - 1
}

// Survivors returns the rows in [from, to) that single-row inserts would write:
// those that clash neither with the table nor, on any key, with a row written
// before them. A skipped row claims none of its keys.
func Survivors(from, to int, clashing rowsource.Set, keys []*Groups) rowsource.Set {
	return NoDuplicates(from, to, clashing, nil, keys)
}

// NoDuplicates is [Survivors] if some rows fail once they have passed their keys. Those are listed too, but claim no key.
func NoDuplicates(from, to int, clashing, failing rowsource.Set, keys []*Groups) rowsource.Set {
	var repeated []*Groups
	var claimed []rowsource.Set
	for _, key := range keys {
		if !key.Distinct() {
			repeated, claimed = append(repeated, key), append(claimed, rowsource.NewSet(to))
		}
	}
	written := rowsource.NewSet(to)
rows:
	for row := from; row < to; row++ {
		if clashing.Has(row) {
			continue
		}
		for k, key := range repeated {
			if claimed[k].Has(key.Leader(row)) {
				continue rows
			}
		}
		written.Add(row)
		if failing.Has(row) {
			continue
		}
		for k, key := range repeated {
			claimed[k].Add(key.Leader(row))
		}
	}
	return written
}

// AddLast adds the view's last row for each key to a set. Some key must repeat.
func (g *Groups) AddLast(rows rowsource.View, set rowsource.Set) {
	last := make([]uint32, len(g.leaders))
	for row := range rows.Numbers() {
		last[g.Leader(row)-g.from] = uint32(row) + 1
	}
	for _, row := range last {
		if row > 0 {
			set.Add(int(row) - 1)
		}
	}
}

// Firsts returns the view's first row for each key, and how many rows the most frequent key has.
func (g *Groups) Firsts(rows rowsource.View) (first rowsource.Set, most int) {
	first = rows.NewSet()
	if g.Distinct() {
		return rows.AddTo(first), 1
	}
	counts := make([]uint32, len(g.leaders))
	for row := range rows.Numbers() {
		count := &counts[g.Leader(row)-g.from]
		if *count == 0 {
			first.Add(row)
		}
		*count++
		most = max(most, int(*count))
	}
	return first, most
}
