package analyse

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// ListUse is how a statement uses its arguments as lists. Each map is by argument.
type ListUse struct{ lists, whole, negatedWhole, negated map[int]bool }

// Lists reads the whole statement, so a caller should keep the result.
func Lists(s *sqltext.Statement) ListUse {
	e := s.Tokens
	use := ListUse{map[int]bool{}, map[int]bool{}, map[int]bool{}, map[int]bool{}}
	// An INSERT without a source writes one row for each element, whatever its condition says.
	choosesRows := s.Verb != sqltext.Insert || e.Index("FROM") >= 0
	var affirmed map[*sqltext.Token]bool
	for i, t := range e {
		wantsList := e.At(i-1).Is("IN") || e.At(i-1).Is("(") && e.At(i-2).IsAny("ANY", "ALL", "SOME", "UNNEST")
		if t.Kind == sqltext.Marker && wantsList {
			use.lists[t.Argument] = true
		}
		list := listAfter(e[i:])
		if !choosesRows || list.Arguments() == nil {
			continue
		}
		if affirmed == nil {
			affirmed = map[*sqltext.Token]bool{}
			conditionReader{isSlice: slices.Repeat([]bool{true}, s.Arguments), affirmed: affirmed}.clauses(e)
		}
		use.add(list, affirmed)
	}
	return use
}

// add notes the markers of one list.
func (u ListUse) add(list sqltext.Expr, affirmed map[*sqltext.Token]bool) {
	isWhole := list.Index(",") < 0
	for i, t := range list {
		if t.Kind == sqltext.Marker {
			isNegated := !affirmed[&list[i]]
			u.whole[t.Argument] = u.whole[t.Argument] || isWhole
			u.negated[t.Argument] = u.negated[t.Argument] || isNegated
			u.negatedWhole[t.Argument] = u.negatedWhole[t.Argument] || isWhole && isNegated
		}
	}
}

// TakesList reports whether an argument stands where only a list can, as in = ANY(?).
func (u ListUse) TakesList(argument int) bool { return u.lists[argument] }

// FillsList reports whether an argument is all that stands in the parentheses of an IN.
func (u ListUse) FillsList(argument int) bool { return u.whole[argument] && !u.TakesList(argument) }

// InNegatedList reports whether an argument is the whole list of an IN that is
// negated: id NOT IN (?), NOT (id IN (?)), id IN (?) IS FALSE and the like.
func (u ListUse) InNegatedList(argument int) bool { return u.negatedWhole[argument] }

// AmongNegated is InNegatedList for any element of the list, as in id NOT IN (?, 99).
func (u ListUse) AmongNegated(argument int) bool { return u.negated[argument] }

// listAfter returns the list of values, if any, after the word that e starts with:
// IN (?), IN (lower(?)), IN ((?, ?)), IN (VALUES (?)), ALL (ARRAY[?]).
func listAfter(e sqltext.Expr) sqltext.Expr {
	const longest = 2048 // tokens; it keeps a statement of many nested lists linear
	if !e[0].IsAny("IN", "ANY", "ALL") {
		return nil
	}
	list, _, _ := e[1:min(len(e), longest)].Group()
	_, source, selects := list.Cut("FROM")
	switch {
	case selects && source.StartsWith("(", "VALUES"):
		list, _, _ = source.Group()
	case list.StartsWith("ARRAY", "["):
		list = list[2:]
	case selects || !e[0].Is("IN") && !list.At(0).IsAny("SELECT", "VALUES"):
		return nil
	}
	return list
}
