package rewrite

import "slices"

// InNegatedList reports whether an argument is the whole list of an IN that is
// negated: id NOT IN (?), NOT (id IN (?)), id IN (?) IS FALSE and the like.
func (s *Statement) InNegatedList(argument int) bool { return s.negatedLists[argument] }

// nesting is a stretch of a statement between brackets, or from CASE to END.
type nesting struct {
	// lists holds the arguments that are the whole list of an IN, with whether it is negated so far.
	lists map[int]bool
	// negated says that a NOT or an EXCEPT governs the current term.
	negated, excepted bool
	// term holds the lists of the current term, which what follows them may still negate.
	term []int
}

// findNegatedLists follows each list outwards through all that negates it.
func (s *Statement) findNegatedLists() {
	e := s.Tokens
	open := []*nesting{{}}
	for i, t := range e {
		top := open[len(open)-1]
		switch {
		case t.is("(") || t.is("CASE"):
			open = append(open, &nesting{})
		case (t.is(")") || t.is("END")) && len(open) > 1:
			open = open[:len(open)-1]
			for argument, negated := range top.lists {
				open[len(open)-1].add(argument, negated)
			}
		case t.is("IN"):
			argument, ok := e[i+1:].soleMarker()
			if ok {
				top.add(argument, false)
			}
		case e[i:].negatesOperand() && !e.at(i-1).is("!") && !e.at(i-1).is(">"):
			top.flip()
		case t.is("NOT") && !e.at(i-1).is("IS") && !e.at(i+1).is("MATCHED"):
			top.negated = !top.negated
		case t.is("EXCEPT"):
			top.excepted = true
		case t.is("FALSE") && e.at(i+1).is("="):
			top.negated = !top.negated
		case slices.ContainsFunc(termEnds, t.is):
			top.negated, top.term = false, nil
		}
	}
	s.negatedLists = open[0].lists
}

var termEnds = []string{"AND", "OR", ",", "WHERE", "WHEN", "THEN", "ELSE", "ON", "HAVING", "SET", "RETURNING"}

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

// negations are what turns the condition before them round.
var negations = [][]string{
	{"IS", "FALSE"}, {"IS", "NOT", "TRUE"}, {"IS", "DISTINCT", "FROM", "TRUE"}, {"IS", "NOT", "DISTINCT", "FROM", "FALSE"},
	{"=", "FALSE"}, {"<", ">", "TRUE"}, {"!", "=", "TRUE"}, {"THEN", "FALSE"},
}

func (e Expr) negatesOperand() bool {
	if e.at(1).Text == "0" && (e[0].is("=") || e[0].is("THEN")) {
		return true
	}
	return slices.ContainsFunc(negations, func(words []string) bool { return e.startsWith(words...) })
}

// soleMarker recognises a list whose one element is made from one marker: (?), (?::bigint), (lower(?)), (VALUES (?)).
func (e Expr) soleMarker() (argument int, ok bool) {
	const longest = 32 // tokens; it keeps a statement of many lists linear
	list, _, ok := e[:min(len(e), longest)].group()
	arguments := list.Arguments()
	if !ok || len(arguments) != 1 || list.index(",") >= 0 || list.index("FROM") >= 0 {
		return 0, false
	}
	return arguments[0], true
}
