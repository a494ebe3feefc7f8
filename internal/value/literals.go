package value

import (
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// Syntax is how a server writes a value that holds others, and a year before 1.
type Syntax uint8

// The syntaxes.
const (
	NoLists  Syntax = iota // Db2 has no such values
	Brackets               // DuckDB's: [1, 2], {'a': 1} and 0044-03-15 (BC)
	Braces                 // PostgreSQL's: {1,2}, whose inner arrays have one length, (1,a) and 0044-03-15 BC
)

// ListBrackets returns the two characters around a list, or "" if there are no lists.
func (s Syntax) ListBrackets() string { return [...]string{Brackets: "[]", Braces: "{}"}[s] }

// notation is how one kind of literal sets its members apart.
type notation struct {
	// One of opening starts it, and one of closing ends it. Within the brackets in nesting, a separator does not count.
	opening, closing, nesting string
	// singleQuotes says that those count too, and that a backslash outside quotes escapes only a quote.
	singleQuotes bool
}

var (
	duckDBNotation = &notation{opening: "[{(", closing: "]})", nesting: "[]{}()", singleQuotes: true}
	arrayNotation  = &notation{opening: "{", closing: "}", nesting: "{}"}

	postgresNotations = map[sqltype.Kind]*notation{
		sqltype.List:       arrayNotation,
		sqltype.Composite:  {opening: "(", closing: ")"},
		sqltype.Range:      {opening: "[(", closing: "])"},
		sqltype.Multirange: {opening: "{", closing: "}", nesting: "[]()"},
	}
	depthChanges = [256]int8{'[': 1, '{': 1, '(': 1, ']': -1, '}': -1, ')': -1}
)

func (s Syntax) notation(kind sqltype.Kind) *notation {
	if s == Braces {
		return postgresNotations[kind]
	}
	return duckDBNotation
}

// inside returns what stands between a literal's outer brackets.
func (n *notation) inside(text string) (members string, ok bool) {
	last := len(text) - 1
	if last < 1 || !strings.Contains(n.opening, text[:1]) || !strings.Contains(n.closing, text[last:]) {
		return "", false
	}
	return text[1:last], true
}

// cut cuts members at the first separator outside quotes and inner brackets.
func (n *notation) cut(text string, separator byte) (before, after string, found bool) {
	var quote byte
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && (quote != 0 || n.escapes(text[i+1:])):
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case c == separator && depth == 0:
			return text[:i], text[i+1:], true
		case c == '"' || c == '\'' && n.singleQuotes:
			quote = c
		case depthChanges[c] != 0 && strings.IndexByte(n.nesting, c) >= 0:
			depth = max(0, depth+int(depthChanges[c]))
		}
	}
	return text, "", false
}

// escapes reports whether a backslash outside quotes escapes the start of rest.
func (n *notation) escapes(rest string) bool {
	return !n.singleQuotes || strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, "'")
}

// unquote takes off a member's quotes. It reads a quote that is doubled between them, and any character after a backslash, as itself.
func (n *notation) unquote(member string) string {
	quote := byte('"')
	if n.singleQuotes {
		if member == "" || member[0] != '"' && member[0] != '\'' {
			return member
		}
		quote = member[0]
	}
	if !strings.ContainsAny(member, `"'\`) {
		return member
	}
	text := make([]byte, 0, len(member))
	inQuotes := false
	for i := 0; i < len(member); i++ {
		switch c, isLast := member[i], i+1 == len(member); {
		case c == '\\' && !isLast, c == quote && inQuotes && !isLast && member[i+1] == quote:
			i++
		case c == quote:
			inQuotes = !inQuotes
			continue
		}
		text = append(text, member[i])
	}
	return string(text)
}

// AppendMembers appends n members between a pair of brackets, with commas between them. It stops at the first error.
func AppendMembers(text []byte, brackets string, n int, member func(text []byte, i int) ([]byte, error)) (_ []byte, err error) {
	text = append(text, brackets[0])
	for i := 0; i < n && err == nil; i++ {
		if i > 0 {
			text = append(text, ',')
		}
		text, err = member(text, i)
	}
	return append(text, brackets[1]), err
}

// AppendEscaped appends bytes as a member of DuckDB's literal or of JSON, from which DuckDB's cast reads them as a BLOB.
func AppendEscaped(text, data []byte) []byte {
	const digits = "0123456789ABCDEF"
	text = append(text, '"')
	for _, b := range data {
		text = append(text, '\\', '\\', 'x', digits[b>>4], digits[b&0xF])
	}
	return append(text, '"')
}

// AppendQuoted appends a member in double quotes, as both syntaxes read it.
func AppendQuoted(dst []byte, text string) []byte {
	dst = append(dst, '"')
	start := 0
	for i := range len(text) {
		if text[i] == '"' || text[i] == '\\' {
			dst, start = append(append(dst, text[start:i]...), '\\'), i
		}
	}
	return append(append(dst, text[start:]...), '"')
}

// Element is one value of a PostgreSQL array: NULL, the text of a scalar, or that of an inner array.
type Element struct {
	Text            string
	IsNull, IsArray bool
	// isLoose says that the server reads it but would not write it so: with spaces around it, or as null.
	isLoose bool
}

// EachElement calls visit with the elements of a PostgreSQL array that has no bounds before it. It reports
// false if visit does, or if the text is no such array. It takes a backslash only where the server writes one.
func EachElement(array string, visit func(Element) bool) bool { return eachElement(array, ',', visit) }

func eachElement(array string, separator byte, visit func(Element) bool) bool {
	rest, ok := arrayNotation.inside(array)
	for more := trimSpaces(rest) != ""; ok && more; {
		var member string
		member, rest, more = arrayNotation.cut(rest, separator)
		trimmed := trimSpaces(member)
		element, isElement := readElement(trimmed)
		element.isLoose = trimmed != member || element.IsNull && member != "NULL"
		ok = isElement && visit(element)
	}
	return ok
}

// trimSpaces spares most texts strings.Trim, which would take half the time of reading an array.
func trimSpaces(text string) string {
	if text != "" && text[0] > ' ' && text[len(text)-1] > ' ' {
		return text
	}
	return strings.Trim(text, " \t\r\n\v\f")
}

// hasArrayMarks is several times as fast as strings.ContainsAny on a short text.
func hasArrayMarks(text string) bool {
	for i := range len(text) {
		switch text[i] {
		case '{', '}', '"', '\\':
			return true
		}
	}
	return false
}

func readElement(member string) (e Element, ok bool) {
	last := len(member) - 1
	switch {
	case member == "":
		return e, false
	case member[0] == '{':
		return Element{Text: member, IsArray: true}, true
	case member[0] != '"':
		return Element{Text: member, IsNull: strings.EqualFold(member, "NULL")}, !hasArrayMarks(member)
	case last > 0 && member[last] == '"' && !hasArrayMarks(member[1:last]):
		return Element{Text: member[1:last]}, true
	}
	e.Text = arrayNotation.unquote(member)
	return e, string(AppendQuoted(make([]byte, 0, len(member)), e.Text)) == member
}

// cutBounds takes [0:2]= off a PostgreSQL array that does not start at 1.
func cutBounds(text string) (bounds, rest string) {
	if end := strings.Index(text, "]={"); end >= 0 && text[0] == '[' {
		return text[:end+2], text[end+2:]
	}
	return "", text
}
