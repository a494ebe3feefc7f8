package sqltext

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// TokenKind is the class of a token.
type TokenKind uint8

// The classes of token.
const (
	Word       TokenKind = iota + 1 // a keyword or an unquoted name
	QuotedName                      // "name"
	Literal                         // a string or a number
	Marker                          // ? or $1
	Symbol                          // one character of punctuation or of an operator
)

// Token is one lexical element.
type Token struct {
	Kind TokenKind
	// Lead is the white space and comments before Text.
	Lead, Text string
	// Argument is the argument, from 0, that a Marker takes.
	Argument int
}

// Is reports whether the token is the given upper-case keyword or symbol.
func (t Token) Is(text string) bool {
	unquoted := t.Kind == Word || t.Kind == Symbol
	return unquoted && len(t.Text) == len(text) && strings.EqualFold(t.Text, text)
}

// IsAny reports whether the token is one of these upper-case keywords and symbols.
func (t Token) IsAny(texts ...string) bool {
	for _, text := range texts {
		if t.Is(text) {
			return true
		}
	}
	return false
}

// In reports whether the token is one of a set of upper-case keywords.
func (t Token) In(words map[string]bool) bool {
	return t.Kind == Word && words[strings.ToUpper(t.Text)]
}

// IsName reports whether the token is a word or a quoted name.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == QuotedName }

// Lex splits SQL into tokens. It fails on a string, name or comment that does not end.
func (d Dialect) Lex(sql string) (Expr, error) {
	var tokens Expr
	for {
		lead, err := triviaLength(sql)
		if err != nil {
			return tokens, err
		}
		if lead == len(sql) {
			d.numberMarkers(tokens)
			return tokens, nil
		}
		kind, n := d.scan(sql[lead:])
		if n < 0 {
			return tokens, errors.New("a string or quoted name does not end")
		}
		tokens = append(tokens, Token{Kind: kind, Lead: sql[:lead], Text: sql[lead : lead+n]})
		sql = sql[lead+n:]
	}
}

// Tokens is Lex for text that is known to be SQL, as a catalog's is. Of any other it returns the tokens up to the fault.
func (d Dialect) Tokens(sql string) Expr {
	tokens, _ := d.Lex(sql)
	return tokens
}

// TrimLead returns sql from its first token on.
func TrimLead(sql string) string {
	lead, _ := triviaLength(sql) // an unended comment leaves sql as it is
	return sql[lead:]
}

// triviaLength measures the white space and comments at the start of s.
func triviaLength(s string) (int, error) {
	for i := 0; ; {
		switch rest := s[i:]; {
		case rest != "" && strings.IndexByte(" \t\r\n\f\v", rest[0]) >= 0:
			i++
		case strings.HasPrefix(rest, "\uFEFF"):
			i += len("\uFEFF")
		case strings.HasPrefix(rest, "--"):
			i += lineLength(rest)
		case strings.HasPrefix(rest, "/*"):
			n := commentLength(rest)
			if n < 0 {
				return 0, errors.New("a comment does not end")
			}
			i += n
		default:
			return i, nil
		}
	}
}

func lineLength(s string) int {
	if n := strings.IndexAny(s, "\r\n"); n >= 0 {
		return n
	}
	return len(s)
}

// commentLength measures a comment, which may hold others, or returns -1.
func commentLength(s string) int {
	for i, depth := 0, 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			depth, i = depth-1, i+1
			if depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

func span(s string, from int, part func(byte) bool) int {
	for from < len(s) && part(s[from]) {
		from++
	}
	return from
}

// scan measures the token at the start of s; the length is -1 if it does not end.
func (d Dialect) scan(s string) (TokenKind, int) {
	switch c := s[0]; {
	case c == '\'':
		return Literal, quotedLength(s)
	case c == '"':
		return QuotedName, quotedLength(s)
	case d != Db2 && c|0x20 == 'e' && strings.HasPrefix(s[1:], "'"):
		return Literal, quotedLength(s)
	case d == Db2 && (isLetter(c) || strings.IndexByte("$#@", c) >= 0):
		return Word, span(s, 1, func(c byte) bool { return isWordPart(c) || c == '#' || c == '@' })
	case isLetter(c):
		return Word, span(s, 1, isWordPart)
	case IsDigit(c):
		return Literal, span(s, 1, func(c byte) bool { return IsDigit(c) || c == '.' })
	case c == '?' && d == DuckDB:
		return Marker, span(s, 1, IsDigit)
	case c == '?':
		return Marker, 1
	case c == '$' && d != Db2:
		return scanDollar(s)
	}
	return Symbol, 1
}

// continuation matches what joins two string literals into one: a line end, perhaps with comments, and the next quote.
var continuation = regexp.MustCompile(`^[ \t\f\v]*(--[^\r\n]*)?[\r\n]([\s\v]|--[^\r\n]*[\r\n])*'`)

// quotedLength measures '…', "…" or E'…', or returns -1. Only in the last does a backslash
// escape, and it goes on doing so where the string continues on another line.
func quotedLength(s string) int {
	open := strings.IndexAny(s, `'"`)
	backslashes := open > 0
	for i := open + 1; i < len(s); i++ {
		switch {
		case backslashes && s[i] == '\\':
			i++
		case s[i] != s[open]:
		case i+1 < len(s) && s[i+1] == s[open]:
			i++
		case backslashes && continuation.MatchString(s[i+1:]):
			i += len(continuation.FindString(s[i+1:]))
		default:
			return i + 1
		}
	}
	return -1
}

func scanDollar(s string) (TokenKind, int) {
	if n := span(s, 1, IsDigit); n > 1 {
		return Marker, n
	}
	n := span(s, 1, func(c byte) bool { return isLetter(c) || IsDigit(c) })
	if n == len(s) || s[n] != '$' {
		return Symbol, n // $name, a named parameter, or a lone dollar
	}
	tag := s[:n+1]
	body := strings.Index(s[len(tag):], tag)
	if body < 0 {
		return Literal, -1
	}
	return Literal, body + 2*len(tag)
}

// numberMarkers gives each marker its argument. Where ? is also an operator,
// it is a marker only in the place of an operand, and never beside $1.
func (d Dialect) numberMarkers(tokens Expr) {
	dollars := slices.ContainsFunc(tokens, func(t Token) bool { return t.Kind == Marker && t.Text[0] == '$' })
	next := 0
	for i := range tokens {
		switch t := &tokens[i]; {
		case t.Kind != Marker:
		case len(t.Text) > 1:
			n, err := strconv.ParseInt(t.Text[1:], 10, 20)
			if err != nil || n == 0 {
				t.Kind = Symbol // the server says what is wrong with it
			}
			t.Argument, next = int(n)-1, max(next, int(n))
		case d == Postgres && (dollars || isOperator(tokens, i)):
			t.Kind = Symbol
		default:
			t.Argument, next = next, next+1
		}
	}
}

// alsoNames holds the keywords of BeforeOperand that are common as column names.
var alsoNames = Keywords(`FIRST GROUPS NEXT RANGE ROWS VALUE VALUES ZONE`)

// isOperator reports whether the ? at i is one of PostgreSQL's operators, as in tags ? 'new'.
func isOperator(tokens Expr, i int) bool {
	before, after := tokens.At(i-1), tokens.At(i+1)
	switch before.Kind {
	case Word:
		if !before.In(BeforeOperand) && !before.Is("INTO") || tokens.At(i-2).Is(".") {
			return true
		}
		// "value ? 'key'" tests a column, but "FETCH FIRST ? ROWS" does not.
		continues := after.Is("(") || after.Lead == "" && after.IsAny("|", "&") // ? (…), ?| or ?&
		return slices.Contains([]TokenKind{Literal, Marker}, after.Kind) || continues && before.In(alsoNames)
	case Symbol:
		return before.IsAny(")", "]") || before.Is("@") && tokens[i].Lead == ""
	}
	return before.Kind != 0
}
