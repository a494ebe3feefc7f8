package analyse

import (
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// ListUse is how a statement uses its arguments as lists.
type ListUse struct{ lists, negated, excluded map[int]bool }

// Lists reads the whole statement, so a caller should keep the result.
func Lists(s *sqltext.Statement) ListUse {
	e := s.Tokens
	use := ListUse{lists: map[int]bool{}}
	// An INSERT without a source writes one row for each element, whatever its condition says.
	if s.Verb != sqltext.Insert || e.Index("FROM") >= 0 {
		use.negated, use.excluded = negatedLists(e, soleElement), negatedLists(e, elements)
	}
	for i, t := range e {
		wantsList := e.At(i-1).Is("IN") || e.At(i-1).Is("(") && e.At(i-2).IsAny("ANY", "ALL", "SOME", "UNNEST")
		if t.Kind == sqltext.Marker && wantsList {
			use.lists[t.Argument] = true
		}
	}
	return use
}

// TakesList reports whether an argument stands where only a list can, as in = ANY(?).
func (u ListUse) TakesList(argument int) bool { return u.lists[argument] }

// FillsList reports whether an argument is all that stands in the parentheses of an IN.
func (u ListUse) FillsList(argument int) bool {
	_, whole := u.negated[argument]
	return whole && !u.TakesList(argument)
}

// InNegatedList reports whether an argument is the whole list of an IN that is
// negated: id NOT IN (?), NOT (id IN (?)), id IN (?) IS FALSE and the like.
func (u ListUse) InNegatedList(argument int) bool { return u.negated[argument] }

// AmongNegated is InNegatedList for any element of the list, as in id NOT IN (?, 99).
func (u ListUse) AmongNegated(argument int) bool { return u.excluded[argument] }

// nesting is a stretch of a statement between brackets, or from CASE to END.
type nesting struct {
	// lists holds the arguments that are the whole list of an IN, with whether it is negated so far.
	lists map[int]bool
	// negated says that a NOT or an EXCEPT governs the current term.
	negated, excepted bool
	// term holds the lists of the current term, which what follows them may still negate.
	term []int
	// scalar says that it is a subquery for one value, which is NULL for the rows outside its lists.
	scalar bool
}

// negatedLists follows each list outwards through all that negates it.
func negatedLists(e sqltext.Expr, markers func(sqltext.Expr) []int) map[int]bool {
	open := []*nesting{{}}
	for i, t := range e {
		top := open[len(open)-1]
		switch {
		case t.IsAny("(", "CASE"):
			open = append(open, &nesting{scalar: opensScalarQuery(e, i)})
		case t.IsAny(")", "END") && len(open) > 1:
			open = open[:len(open)-1]
			outer := open[len(open)-1]
			testsNull := top.scalar && e[i+1:].StartsWith("IS", "NULL")
			turned := testsNull || t.Is("END") && selectsElse(e, i)
			for argument, negated := range top.lists {
				outer.add(argument, negated != turned)
			}
			if top.scalar {
				outer.term = nil
			}
		case t.IsAny("IN", "ANY", "ALL"):
			if t.Is("ALL") && i >= 2 && unequal(e[i-2:]) {
				top.negated = !top.negated
			}
			for _, argument := range markers(e[i:]) {
				top.add(argument, notNegated)
			}
		case negatesOperand(e[i:]) && !e.At(i-1).IsAny("!", ">"):
			top.flip()
		case t.Is("NOT") && !e.At(i-1).Is("IS") && !e.At(i+1).Is("MATCHED"):
			top.negated = !top.negated
		case t.Is("EXCEPT"):
			top.excepted = true
		case negatesNext(e[i:]):
			top.negated = !top.negated
		case t.IsAny("AND", "OR", ",", "WHERE", "WHEN", "THEN", "ELSE", "ON", "HAVING", "SET", "RETURNING"): // the term ends
			top.negated, top.term = false, nil
		}
	}
	return open[0].lists
}

const notNegated = false

// add takes a list into the current term. Two negations cancel out.
func (n *nesting) add(argument int, negated bool) {
	if n.lists == nil {
		n.lists = map[int]bool{}
	}
	n.lists[argument] = n.lists[argument] || negated != n.negated != n.excepted
	n.term = append(n.term, argument)
}

func (n *nesting) flip() {
	for _, argument := range n.term {
		n.lists[argument] = !n.lists[argument]
	}
}

// opensScalarQuery reports whether the parenthesis at i starts a value such as (SELECT id FROM …).
// It leaves out (SELECT count(*) …), since its 0 means NOT EXISTS.
func opensScalarQuery(e sqltext.Expr, i int) bool {
	selectsColumn := e.At(i+1).Is("SELECT") && e.At(i+2).IsName() && !e.At(i+3).IsAny("(", "IN")
	return selectsColumn && !e.At(i-1).IsAny("IN", "EXISTS", "ANY", "ALL", "SOME")
}

// selectsElse reports whether the CASE that ends at i is compared so that its ELSE text passes.
func selectsElse(e sqltext.Expr, i int) bool {
	otherwise := e.At(i - 1)
	if !e.At(i-2).Is("ELSE") || !strings.HasPrefix(otherwise.Text, "'") || isFalse(otherwise) {
		return false
	}
	if unequal(e[i+1:]) {
		return e.At(i+3).Text != otherwise.Text
	}
	return e.At(i+1).Is("=") && e.At(i+2).Text == otherwise.Text
}

func unequal(e sqltext.Expr) bool { return e.StartsWith("<", ">") || e.StartsWith("!", "=") }

func isFalse(t sqltext.Token) bool {
	return slices.Contains([]string{"false", "0", "'f'", "'false'", "'0'"}, strings.ToLower(t.Text))
}

func isTrue(t sqltext.Token) bool {
	return slices.Contains([]string{"true", "'t'", "'true'"}, strings.ToLower(t.Text))
}

// comparison returns the length of the test for equality that e starts with, or 0.
func comparison(e sqltext.Expr) (length int, equal bool) {
	switch {
	case e.StartsWith("IS", "NOT", "DISTINCT", "FROM"):
		return 4, true
	case e.StartsWith("IS", "DISTINCT", "FROM"):
		return 3, false
	case unequal(e) || e.StartsWith("IS", "NOT"):
		return 2, false
	case e.At(0).IsAny("=", "IS"):
		return 1, true
	}
	return 0, false
}

// negates reports whether comparing a condition with a constant turns it round.
func negates(e sqltext.Expr, constant sqltext.Token) bool {
	length, equal := comparison(e)
	if equal {
		return isFalse(constant)
	}
	return length > 0 && isTrue(constant)
}

// negatesOperand reports whether e turns the condition before it round.
func negatesOperand(e sqltext.Expr) bool {
	length, _ := comparison(e)
	return negates(e, e.At(length)) || e[0].Is("THEN") && isFalse(e.At(1))
}

// negatesNext reports whether e starts with a constant that turns the condition after it round.
func negatesNext(e sqltext.Expr) bool { return negates(e[1:], e[0]) }

// soleElement returns the markers of a list that has one element.
func soleElement(e sqltext.Expr) []int {
	list := listAfter(e)
	if list.Index(",") >= 0 {
		return nil
	}
	return list.Arguments()
}

func elements(e sqltext.Expr) []int { return listAfter(e).Arguments() }

// listAfter returns the list of values, if any, after the word that e starts with:
// IN (?), IN (lower(?)), IN ((?, ?)), IN (VALUES (?)), ALL (ARRAY[?]).
func listAfter(e sqltext.Expr) sqltext.Expr {
	const longest = 2048 // tokens; it keeps a statement of many nested lists linear
	list, _, ok := e[1:min(len(e), longest)].Group()
	if !ok {
		return nil
	}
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
