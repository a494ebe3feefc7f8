// Package analyse answers the planner's questions about SQL from its tokens alone.
package analyse

import (
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

var sequenceWords = sqltext.Keywords("NEXTVAL CURRVAL LASTVAL SETVAL PREVVAL")

// SequenceUses counts the places where the expression touches a sequence.
func SequenceUses(e sqltext.Expr) (uses int) {
	for i, t := range e {
		if t.In(sequenceWords) || e[i:].StartsWith("VALUE", "FOR") {
			uses++
		}
	}
	return uses
}

// Arithmetic returns the names in an expression of nothing but names, numbers,
// markers, arithmetic and comparisons.
func Arithmetic(e sqltext.Expr) (names []sqltext.Ident, ok bool) {
	for i, t := range e {
		switch {
		case t.IsName() && !e.At(i+1).Is("."):
			names = append(names, t.Ident())
		case t.Kind == sqltext.Literal && !sqltext.IsDigit(t.Text[0]), t.Kind == sqltext.Symbol && !strings.Contains("+-*/%()<>=.", t.Text):
			return nil, false
		}
	}
	return names, true
}

// MayReadTables reports whether the expression has a subquery, or calls a
// function or macro that could hide one or a sequence.
func MayReadTables(d sqltext.Dialect, e sqltext.Expr) bool {
	return hasSubquery(e) || UnknownFunctions(d, e) != nil
}

func hasSubquery(e sqltext.Expr) bool {
	for i, t := range e {
		if t.Is("SELECT") || e.At(i-1).Is("(") && t.IsAny("FROM", "TABLE", "WITH") {
			return true
		}
	}
	return false
}

// IsRowLocal reports whether the expression certainly depends on nothing but
// its own row and its markers.
func IsRowLocal(d sqltext.Dialect, e sqltext.Expr) bool {
	return !MayReadTables(d, e) && SequenceUses(e) == 0
}

// FollowsOrder reports whether an expression's values may depend on the order of the rows, as a sequence's or a running clock's do.
func FollowsOrder(d sqltext.Dialect, e sqltext.Expr) bool {
	varies := func(t sqltext.Token) bool { return t.IsAny("CLOCK_TIMESTAMP", "UUIDV7", "RANDOM") } // after setseed, random() is a fixed series
	unknown := func(name string) bool { return name != "UUID_GENERATE_V4" && name != "UUIDV4" }
	return SequenceUses(e) > 0 || slices.ContainsFunc(e, varies) || slices.ContainsFunc(UnknownFunctions(d, e), unknown)
}

// Names reads the names in a comma-separated list, such as a search path, and passes over anything else.
func Names(d sqltext.Dialect, list string) (names []sqltext.Name) {
	for _, part := range d.Tokens(list).Split(",") {
		if name, rest := part.CutName(); name != nil && len(rest) == 0 {
			names = append(names, name)
		}
	}
	return names
}

// Identifiers returns every word and quoted name in an expression.
func Identifiers(d sqltext.Dialect, expression string) (identifiers []sqltext.Ident) {
	for _, t := range d.Tokens(expression) {
		if t.IsName() {
			identifiers = append(identifiers, t.Ident())
		}
	}
	return identifiers
}
