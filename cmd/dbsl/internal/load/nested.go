package load

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

var (
	stringOrBracket = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[\[\]]`)
	elementEscaper  = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	arrayBraces     = map[string]string{"[": "{", "]": "}"}
	// arrayBounds is how PostgreSQL starts an array that does not count from 1.
	arrayBounds = regexp.MustCompile(`^(\[-?\d+:-?\d+\])+=`)
)

// putNested appends a list or a struct in the server's own spelling.
func (c *converter) putNested(dst *vector.Vector, text string) (err error) {
	if json.Valid([]byte(text)) {
		text, err = c.respellJSON(text)
	}
	if err == nil {
		err = c.checkInside(c.inside, text)
	}
	if err == nil {
		dst.AppendString(text)
	}
	return err
}

// respellJSON is needed since the server would read JSON's escapes otherwise.
func (c *converter) respellJSON(text string) (respelt string, err error) {
	respelt = stringOrBracket.ReplaceAllStringFunc(text, func(token string) string {
		if token[0] != '"' && c.dialect == rewrite.Postgres {
			return arrayBraces[token]
		} else if token[0] != '"' {
			return token
		}
		element, tokenErr := unquoteJSON([]byte(token))
		if tokenErr != nil {
			err = tokenErr
		}
		return `"` + elementEscaper.Replace(element) + `"`
	})
	return respelt, err
}

// checkInside refuses a value, or a value inside it, that the server's cast would change.
// What is malformed is left for the server to refuse.
func (c *converter) checkInside(t *valueType, text string) error {
	text = unquoteElement(text)
	switch {
	case t == nil || text == "" || strings.EqualFold(text, "null"):
		return nil
	case t.form == formScalar:
		return c.checkScalar(t, text)
	}
	text = arrayBounds.ReplaceAllString(text, "")
	if len(text) < len("[]") {
		return nil
	}
	for i, part := range splitOutside(text[1:len(text)-1], ',', syntaxOf(c.dialect)) {
		if err := c.checkPart(t, i, strings.TrimSpace(part), text[0]); err != nil {
			return err
		}
	}
	return nil
}

// checkPart checks the part with an index of a value that starts with opener.
func (c *converter) checkPart(t *valueType, i int, part string, opener byte) error {
	switch {
	case t.form == formList && c.dialect == rewrite.Postgres: // whose arrays have any number of dimensions
		return c.checkInside(t.members[0], strings.Trim(part, "{} \t\r\n"))
	case t.form == formList:
		return c.checkInside(t.members[0], part)
	case t.form == formMap:
		key, value := cutOutside(part, '=')
		if err := c.checkInside(t.members[0], key); err != nil {
			return err
		}
		return c.checkInside(t.members[1], value)
	case opener == '{':
		var name string
		name, part = cutOutside(part, ':')
		i = slices.IndexFunc(t.names, func(member string) bool { return strings.EqualFold(member, unquoteElement(name)) })
	}
	if i < 0 || i >= len(t.members) {
		return nil
	}
	return c.checkInside(t.members[i], part)
}

// checkScalar reads a value as the servers do: with a decimal point, and in no zone but its own.
func (c *converter) checkScalar(t *valueType, text string) error {
	plain := converter{settings: &settings{Options: Options{Round: c.Round}}, spelling: &spelling{mark: convention{given: decimalPoint}}}
	switch t.kind {
	case vector.BigInt:
		_, err := plain.wholeNumber(text)
		return err
	case vector.Decimal:
		n, _ := plain.spelling.readNumber(text) // NaN has no decimals to lose
		return plain.checkScale(n, t.scale, text)
	}
	m, err := plain.spelling.readDateTime(text)
	switch {
	case plain.spelling.postpones() || errors.Is(err, errShortYear):
		return fmt.Errorf("%.50q may start with the day or the month: inside a list or a struct, write the whole year first", text)
	case err != nil: // infinity, perhaps
		return nil
	case t.kind == vector.TimestampTZ && !m.hasZone:
		return fmt.Errorf("%.50q needs an offset inside a list or a struct", text)
	case t.kind != vector.TimestampTZ && m.hasOffset():
		return fmt.Errorf("%.50q has an offset that the list or struct cannot keep", text)
	}
	_, err = plain.readTime(text, t.kind, t.tick)
	return err
}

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
