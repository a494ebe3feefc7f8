package rowsource

import (
	"iter"
	"math/bits"
)

// Set is a set of row numbers, counted from 0.
type Set []uint64

// NewSet returns an empty set with room for the given number of rows.
func NewSet(rows int) Set { return make(Set, (rows+63)/64) }

// Add puts a row in the set.
func (s Set) Add(row int) { s[row>>6] |= 1 << (row & 63) }

// With returns the set with a row added, and grows it as append would.
func (s Set) With(row int) Set {
	s = append(s, make(Set, max(0, row>>6+1-len(s)))...)
	s.Add(row)
	return s
}

// AddRange puts the rows [from, to) in the set, and counts those that are new.
func (s Set) AddRange(from, to int) (added int) {
	for ; from < to; from = from&^63 + 64 {
		word := ^uint64(0) >> (64 - min(to-from, 64-from&63)) << (from & 63)
		added += bits.OnesCount64(word &^ s[from>>6])
		s[from>>6] |= word
	}
	return added
}

// AddAll puts the listed rows in the set, and counts those that are new.
func (s Set) AddAll(rows []uint32) (added int) {
	for _, row := range rows {
		added += int(^s[row>>6] >> (row & 63) & 1)
		s.Add(int(row))
	}
	return added
}

// Clear takes the rows [from, to) out of the set. It clears whole words, and so up to 63 more rows at either end.
func (s Set) Clear(from, to int) { clear(s[from>>6 : (to+63)>>6]) }

// Complement returns the other rows, of those that the set has room for.
func (s Set) Complement() Set {
	others := make(Set, len(s))
	for i, word := range s {
		others[i] = ^word
	}
	return others
}

// Has reports whether a row is in the set. A nil set has no rows.
func (s Set) Has(row int) bool { return row>>6 < len(s) && s[row>>6]&(1<<(row&63)) != 0 }

// Runs yields the stretches [start, end) of consecutive members within [from, to).
func (s Set) Runs(from, to int) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		to = min(to, 64*len(s))
		for start := s.next(from, to, 0); start < to; {
			end := s.next(start, to, ^uint64(0))
			if !yield(start, end) {
				return
			}
			start = s.next(end, to, 0)
		}
	}
}

// next returns the first member in [from, to), or else to. If flip is all ones, it looks for a row that is no member.
func (s Set) next(from, to int, flip uint64) int {
	for ; from < to; from = from&^63 + 64 {
		if word := (s[from>>6] ^ flip) >> (from & 63); word != 0 {
			return min(to, from+bits.TrailingZeros64(word))
		}
	}
	return to
}
