package sqltext

import (
	"iter"
	"slices"
	"strings"
)

// Expr is a run of tokens: an expression, a clause or a whole statement.
type Expr []Token

// At returns token i, or the zero Token past either end.
func (e Expr) At(i int) Token {
	if i < 0 || i >= len(e) {
		return Token{}
	}
	return e[i]
}

// Has reports whether an upper-case keyword or a symbol stands anywhere in the expression.
func (e Expr) Has(keyword string) bool {
	return slices.ContainsFunc(e, func(t Token) bool { return t.Is(keyword) })
}

// StartsWith reports whether e begins with these keywords and symbols.
func (e Expr) StartsWith(words ...string) bool {
	for i, word := range words {
		if !e.At(i).Is(word) {
			return false
		}
	}
	return true
}

// equals reports whether e is these keywords and symbols, and no more.
func (e Expr) equals(words ...string) bool { return len(e) == len(words) && e.StartsWith(words...) }

// TopLevel yields the tokens outside brackets and CASE, with their positions. It
// leaves out a word after a dot or AS, which is a name even if it reads as a keyword.
func (e Expr) TopLevel() iter.Seq2[int, Token] {
	return func(yield func(int, Token) bool) {
		brackets, cases := 0, 0
		for i, t := range e {
			if t.Kind == Word && e.At(i-1).IsAny(".", "AS") {
				continue
			}
			if brackets+cases == 0 && !yield(i, t) {
				return
			}
			switch {
			case t.Kind == Symbol && strings.Contains("([{", t.Text):
				brackets++
			case t.Kind == Symbol && strings.Contains(")]}", t.Text):
				brackets--
			case brackets == 0 && t.Is("CASE"):
				cases++
			case brackets == 0 && cases > 0 && t.Is("END"):
				cases--
			}
		}
	}
}

// Index returns where these keywords first stand at the top level, or -1.
func (e Expr) Index(words ...string) int {
	for i := range e.TopLevel() {
		if e[i:].StartsWith(words...) {
			return i
		}
	}
	return -1
}

// Cut divides e around the first of these keywords outside brackets.
func (e Expr) Cut(words ...string) (before, after Expr, found bool) {
	if i := e.Index(words...); i >= 0 {
		return e[:i], e[i+len(words):], true
	}
	return e, nil, false
}

// Split divides e at every separator outside brackets.
func (e Expr) Split(separator string) (parts []Expr) {
	for found := true; found; {
		var part Expr
		part, e, found = e.Cut(separator)
		parts = append(parts, part)
	}
	return parts
}

// Conjuncts divides e at each AND that does not belong to a BETWEEN.
func (e Expr) Conjuncts() (terms []Expr) {
	start, inBetween := 0, false
	for i, t := range e.TopLevel() {
		if t.Is("AND") && !inBetween {
			terms, start = append(terms, e[start:i]), i+1
		}
		inBetween = t.Is("BETWEEN") || inBetween && !t.Is("AND")
	}
	return append(terms, e[start:])
}

// Clauses divides e before each of the keywords outside brackets. The first clause may be empty.
func (e Expr) Clauses(keywords map[string]bool) (clauses []Expr) {
	start := 0
	for i, t := range e.TopLevel() {
		if t.In(keywords) && !e.At(i-1).IsAny("DISTINCT", "WITHIN") { // as in IS DISTINCT FROM and WITHIN GROUP
			clauses, start = append(clauses, e[start:i]), i
		}
	}
	return append(clauses, e[start:])
}

// Group returns what the parentheses at the start of e enclose, and what follows them.
func (e Expr) Group() (inside, rest Expr, ok bool) {
	if !e.StartsWith("(") {
		return nil, e, false
	}
	for i, depth := 0, 0; i < len(e); i++ {
		if e[i].Is("(") {
			depth++
		} else if e[i].Is(")") {
			depth--
			if depth == 0 {
				return e[1:i], e[i+1:], true
			}
		}
	}
	return nil, e, false
}

// Unwrapped returns e without any parentheses around all of it.
func (e Expr) Unwrapped() Expr {
	if inside, rest, ok := e.Group(); ok && len(rest) == 0 {
		return inside.Unwrapped()
	}
	return e
}

// Call returns the function, in upper case, and the arguments of an expression that is nothing but a call.
func (e Expr) Call() (function string, arguments []Expr) {
	if e.At(0).Kind != Word {
		return "", nil
	}
	if inside, rest, ok := e[1:].Group(); ok && len(rest) == 0 {
		return strings.ToUpper(e[0].Text), inside.Split(",")
	}
	return "", nil
}

// Marker returns the argument of an expression that is nothing but a marker.
func (e Expr) Marker() (argument int, ok bool) {
	return e.At(0).Argument, len(e) == 1 && e[0].Kind == Marker
}

// Arguments returns the argument of each marker.
func (e Expr) Arguments() (arguments []int) {
	for _, t := range e {
		if t.Kind == Marker {
			arguments = append(arguments, t.Argument)
		}
	}
	return arguments
}

// IsDefault reports whether the expression is the keyword DEFAULT.
func (e Expr) IsDefault() bool { return e.equals("DEFAULT") }

// IsNull reports whether the expression is the keyword NULL.
func (e Expr) IsNull() bool { return e.equals("NULL") }

// Render returns the expression's text with each marker replaced.
func (e Expr) Render(marker func(argument int) string) string {
	replaced := slices.Clone(e)
	for i, t := range e {
		if t.Kind == Marker {
			replaced[i].Text = marker(t.Argument)
		}
	}
	return replaced.String()
}

// String returns the expression's text with its markers as they were written.
func (e Expr) String() string {
	var out strings.Builder
	for i, t := range e {
		if i > 0 {
			out.WriteString(t.Lead)
		}
		out.WriteString(t.Text)
	}
	return out.String()
}

// Ident is one part of a name as the statement wrote it.
type Ident struct {
	Text   string // without its quotes
	Quoted bool
}

// Ident returns a word or a quoted name as an identifier.
func (t Token) Ident() Ident {
	if t.Kind == QuotedName {
		return Ident{strings.ReplaceAll(t.Text[1:len(t.Text)-1], `""`, `"`), true}
	}
	return Ident{Text: t.Text}
}

// Idents reads a comma-separated list of plain names.
func (e Expr) Idents() (names []Ident, ok bool) {
	for _, part := range e.Split(",") {
		if len(part) != 1 || !part[0].IsName() {
			return nil, false
		}
		names = append(names, part[0].Ident())
	}
	return names, true
}

// Stored returns the identifier as the dialect's catalog holds it.
func (d Dialect) Stored(id Ident) string {
	if id.Quoted {
		return id.Text
	}
	return d.Fold(id.Text)
}

// Same reports whether an identifier means the name that a catalog holds.
func (d Dialect) Same(id Ident, stored string) bool {
	if d == DuckDB {
		return foldASCII(id.Text) == foldASCII(stored)
	}
	return d.Stored(id) == stored
}

// Name is a table's name: up to three parts, the table's own last.
type Name []Ident

// String returns the name as the statement wrote it.
func (n Name) String() string {
	parts := make([]string, len(n))
	for i, id := range n {
		parts[i] = id.Text
		if id.Quoted {
			parts[i] = Quote(id.Text)
		}
	}
	return strings.Join(parts, ".")
}

// CutName reads a dotted name at the start of e.
func (e Expr) CutName() (name Name, rest Expr) {
	for len(name) < 3 && e.At(0).IsName() {
		name = append(name, e[0].Ident())
		if !e.At(1).Is(".") {
			return name, e[1:]
		}
		e = e[2:]
	}
	return nil, e
}

// ParseName reads text that is exactly one table name.
func (d Dialect) ParseName(text string) (Name, bool) {
	tokens, err := d.Lex(text)
	name, rest := tokens.CutName()
	return name, err == nil && name != nil && len(rest) == 0
}
