package load

import (
	"strings"

	"github.com/go-dbsl/go-dbsl/rewrite"
)

// syntax is the characters that keep the parts of a nested value together.
type syntax struct{ quotes, openers, closers string }

var duckDBValueSyntax = syntax{quotes: `"'`, openers: "[{(", closers: "]})"}

func syntaxOf(d rewrite.Dialect) syntax {
	if d == rewrite.Postgres { // which quotes a value that holds others
		return syntax{quotes: `"`}
	}
	return duckDBValueSyntax
}

// splitOutside splits text at each separator outside quotes and brackets.
func splitOutside(text string, separator byte, s syntax) (parts []string) {
	var quote byte
	start, depth := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case strings.IndexByte(s.quotes, c) >= 0 && mayOpenQuote(text[:i]):
			quote = c
		case strings.IndexByte(s.openers, c) >= 0:
			depth++
		case strings.IndexByte(s.closers, c) >= 0:
			depth = max(0, depth-1)
		case c == separator && depth == 0:
			parts = append(parts, text[start:i])
			start = i + 1
		}
	}
	return append(parts, text[start:])
}

// mayOpenQuote tells a quote that starts a value, or is doubled, from the one in O'Hara.
func mayOpenQuote(before string) bool {
	before = strings.TrimRight(before, " \t\r\n")
	return before == "" || strings.IndexByte(`[{(,:="'`, before[len(before)-1]) >= 0
}

// cutOutside cuts one of DuckDB's pairs at its first separator.
func cutOutside(pair string, separator byte) (key, value string) {
	key = splitOutside(pair, separator, duckDBValueSyntax)[0]
	return key, pair[min(len(key)+1, len(pair)):]
}

var elementUnescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`, `""`, `"`)

// unquoteElement drops the spaces and the quotes around a value or a name.
func unquoteElement(text string) string {
	text = strings.TrimSpace(text)
	if len(text) < 2 || text[0] != '"' && text[0] != '\'' {
		return text
	}
	return strings.TrimSpace(elementUnescaper.Replace(text[1 : len(text)-1]))
}
