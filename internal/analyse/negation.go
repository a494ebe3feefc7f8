package analyse

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/rewrite"
)

// nesting is a stretch of a statement between brackets, or from CASE to END.
type nesting struct {
	// lists holds the arguments that are the whole list of an IN, with whether it is negated so far.
	lists map[int]bool
	// negated says that a NOT or an EXCEPT governs the current term.
	negated, excepted bool
	// term holds the lists of the current term, which what follows them may still negate.
	term []int
}

// negatedLists follows each list outwards through all that negates it.
func negatedLists(e rewrite.Expr) map[int]bool {
	open := []*nesting{{}}
	for i, t := range e {
		top := open[len(open)-1]
		switch {
		case t.Is("(") || t.Is("CASE"):
			open = append(open, &nesting{})
		case (t.Is(")") || t.Is("END")) && len(open) > 1:
			open = open[:len(open)-1]
			for argument, negated := range top.lists {
				open[len(open)-1].add(argument, negated)
			}
		case t.Is("IN"):
			argument, ok := soleMarker(e[i+1:])
			if ok {
				top.add(argument, false)
			}
		case negatesOperand(e[i:]) && !e.At(i-1).Is("!") && !e.At(i-1).Is(">"):
			top.flip()
		case t.Is("NOT") && !e.At(i-1).Is("IS") && !e.At(i+1).Is("MATCHED"):
			top.negated = !top.negated
		case t.Is("EXCEPT"):
			top.excepted = true
		case t.Is("FALSE") && e.At(i+1).Is("="):
			top.negated = !top.negated
		case slices.ContainsFunc(termEnds, t.Is):
			top.negated, top.term = false, nil
		}
	}
	return open[0].lists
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

func negatesOperand(e rewrite.Expr) bool {
	if e.At(1).Text == "0" && (e[0].Is("=") || e[0].Is("THEN")) {
		return true
	}
	return slices.ContainsFunc(negations, func(words []string) bool { return e.StartsWith(words...) })
}

// soleMarker recognises a list whose one element is made from one marker: (?), (?::bigint), (lower(?)), (VALUES (?)).
func soleMarker(e rewrite.Expr) (argument int, ok bool) {
	const longest = 32 // tokens; it keeps a statement of many lists linear
	list, _, ok := e[:min(len(e), longest)].Group()
	arguments := list.Arguments()
	if !ok || len(arguments) != 1 || list.Index(",") >= 0 || list.Index("FROM") >= 0 {
		return 0, false
	}
	return arguments[0], true
}
