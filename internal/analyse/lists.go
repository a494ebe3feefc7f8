package analyse

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// ListUse holds the arguments that stand where only a list can, as in = ANY(?).
type ListUse map[int]bool

// Lists reads the whole statement, so a caller should keep the result.
func Lists(s *sqltext.Statement) ListUse {
	e, lists := s.Tokens, ListUse{}
	for i, t := range e {
		wantsList := e.At(i-1).Is("IN") || e.At(i-1).Is("(") && e.At(i-2).IsAny("ANY", "ALL", "SOME", "UNNEST")
		if t.Kind == sqltext.Marker && wantsList {
			lists[t.Argument] = true
		}
	}
	return lists
}

// TakesList reports whether an argument is one of them.
func (u ListUse) TakesList(argument int) bool { return u[argument] }

// Element is how an argument stands among the elements of an IN (…).
type Element struct {
	// Alone says that it is the only element of some list, as in id IN (?).
	Alone bool
	// Negated says that one of its lists is negated, as in id NOT IN (?, 99) or id IN (?) IS FALSE.
	// NegatedAlone says that it is the only element of such a list.
	Negated, NegatedAlone bool
}

// Elements returns an Element for each argument.
func Elements(s *sqltext.Statement) []Element {
	e, elements := s.Tokens, make([]Element, s.Arguments)
	// An INSERT without a source writes one row for each element, whatever its condition says.
	if s.Verb == sqltext.Insert && e.Index("FROM") < 0 {
		return elements
	}
	affirmed := map[*sqltext.Token]bool{}
	conditionReader{isSlice: slices.Repeat([]bool{true}, s.Arguments), affirmed: affirmed}.clauses(e)
	for start := range e {
		list := listAfter(e[start:])
		alone := list.Index(",") < 0
		for i, t := range list {
			if t.Kind == sqltext.Marker {
				element, negated := &elements[t.Argument], !affirmed[&list[i]]
				element.Alone = element.Alone || alone
				element.Negated = element.Negated || negated
				element.NegatedAlone = element.NegatedAlone || alone && negated
			}
		}
	}
	return elements
}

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
