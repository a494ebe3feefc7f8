package analyse

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/rewrite"
)

// ListUse is how a statement uses its arguments as lists.
type ListUse struct{ lists, negated map[int]bool }

// collectors holds the words after which a parenthesised marker is one list.
var collectors = []string{"ANY", "ALL", "SOME", "UNNEST"}

// Lists reads the whole statement, so a caller should keep the result.
func Lists(s *rewrite.Statement) ListUse {
	e := s.Tokens
	use := ListUse{lists: map[int]bool{}}
	// An INSERT without a source writes one row for each element, whatever its condition says.
	if s.Verb != rewrite.Insert || e.Index("FROM") >= 0 {
		use.negated = negatedLists(e)
	}
	for i, t := range e {
		if t.Kind == rewrite.Marker && (e.At(i-1).Is("IN") || e.At(i-1).Is("(") && slices.ContainsFunc(collectors, e.At(i-2).Is)) {
			use.lists[t.Argument] = true
		}
	}
	return use
}

// TakesList reports whether an argument stands where only a list can, as in = ANY(?).
func (u ListUse) TakesList(argument int) bool { return u.lists[argument] }

// InNegatedList reports whether an argument is the whole list of an IN that is
// negated: id NOT IN (?), NOT (id IN (?)), id IN (?) IS FALSE and the like.
func (u ListUse) InNegatedList(argument int) bool { return u.negated[argument] }
