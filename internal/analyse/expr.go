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
	return hasSubquery(e) || callsUnknownFunction(d, e)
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

// FollowsOrder reports whether the values that an expression gives some rows may tell in which order it met them.
func FollowsOrder(d sqltext.Dialect, e sqltext.Expr) bool {
	ticks := func(t sqltext.Token) bool { return t.IsAny("CLOCK_TIMESTAMP", "UUIDV7", "RANDOM") } // which may have a seed
	unknown := func(name string) bool { return name != "UUID_GENERATE_V4" && name != "UUIDV4" }
	return SequenceUses(e) > 0 || slices.ContainsFunc(e, ticks) || slices.ContainsFunc(UnknownFunctions(d, e), unknown)
}

// Generates reports whether a column's default makes its value up, as a sequence, uuid() or the clock does.
func Generates(d sqltext.Dialect, defaultSQL string) bool {
	return generates(lexDefault(d, defaultSQL))
}

// db2Casts are the functions that make a constant of another type. The catalog may quote their names, and a user's type has one too.
var db2Casts = sqltext.Keywords("DATE TIME TIMESTAMP BLOB CLOB DBCLOB EMPTY_BLOB EMPTY_CLOB EMPTY_DBCLOB EMPTY_NCLOB")

// lexDefault leaves out the names of Db2's casts, and spells its CURRENT DATE and the like as one word.
func lexDefault(d sqltext.Dialect, defaultSQL string) (e sqltext.Expr) {
	tokens, _ := d.Lex(defaultSQL) // a catalog wrote it
	if d != sqltext.Db2 {
		return tokens
	}
	for i, t := range tokens {
		isCast := tokens.At(i+1).Is("(") && (t.Kind == sqltext.QuotedName || t.In(db2Casts))
		switch {
		case tokens.At(i - 1).Is("CURRENT"):
			e[len(e)-1].Text += "_" + t.Text
		case !isCast:
			e = append(e, t)
		}
	}
	return e
}

// steadyWords give one value to all the rows of a statement, and to those of the next.
var steadyWords = sqltext.Keywords(`CURRENT_DATE TODAY CURRENT_USER CURRENT_ROLE CURRENT_SCHEMA CURRENT_CATALOG CURRENT_DATABASE
	CURRENT_SQLID CURRENT_SETTING GETVARIABLE COALESCE NULLIF LOWER UPPER`)

// IsSteadyDefault reports whether a default computes a value that the next row gets too, as current_date does.
func IsSteadyDefault(d sqltext.Dialect, defaultSQL string) bool {
	e := lexDefault(d, defaultSQL)
	steady := func(t sqltext.Token) bool { return t.In(steadyWords) }
	return generates(e) && !generates(slices.DeleteFunc(e, steady))
}

func generates(e sqltext.Expr) bool {
	for i, t := range e {
		word := strings.ToUpper(t.Text)
		casts := t.IsAny("CAST", "VARYING") || e.At(i-1).IsAny(":", "AS") // as in 'a'::character varying(5)
		if t.IsName() && e.At(i+1).Is("(") && !casts {
			return true
		}
		isClock := strings.HasPrefix(word, "CURRENT") || strings.HasPrefix(word, "LOCALTIME")
		if t.Kind == sqltext.Word && isClock || t.Is("NEXT") {
			return true
		}
	}
	return false
}

// Names reads the names in a comma-separated list, such as a search path, and passes over anything else.
func Names(d sqltext.Dialect, list string) (names []sqltext.Name) {
	tokens, _ := d.Lex(list) // the server wrote it
	for _, part := range tokens.Split(",") {
		if name, rest := part.CutName(); name != nil && len(rest) == 0 {
			names = append(names, name)
		}
	}
	return names
}

// Identifiers returns every word and quoted name in an expression.
func Identifiers(d sqltext.Dialect, expression string) (identifiers []sqltext.Ident) {
	tokens, _ := d.Lex(expression) // a catalog wrote it
	for _, t := range tokens {
		if t.IsName() {
			identifiers = append(identifiers, t.Ident())
		}
	}
	return identifiers
}
