package cast

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/transfer"
	"github.com/go-dbsl/go-dbsl/internal/typename"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

var (
	elementEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	arrayBraces    = strings.NewReplacer("[", "{", "]", "}")
	// plainList matches DuckDB's lists of a type that is spelt as in PostgreSQL's arrays.
	plainList = regexp.MustCompile(`^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL\(\d+,\d+\)|FLOAT|DOUBLE|BOOLEAN|VARCHAR|UUID|DATE|TIME[A-Z_ ]*)(\[\d*\])+$`)
	// arrayBounds is how PostgreSQL starts an array that does not count from 1.
	arrayBounds = regexp.MustCompile(`^(\[-?\d+:-?\d+\])+=`)
)

// putNested appends a list or a struct in the server's own spelling, since it would read JSON's escapes otherwise.
func (c *Converter) putNested(dst *vector.Vector, text string, t *valueType) (err error) {
	if c.dimensions > 0 && (text == "{}" || len(text)-len(strings.TrimLeft(text, "{")) == c.dimensions) {
		if document, ok := transfer.RespellArray(text); ok {
			text = document
		}
	}
	differs := c.Dialect != sqltext.DuckDB || strings.Contains(text, `\`)
	if differs && (c.getsJSON || jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))) {
		text, err = c.respellJSON(text)
	}
	err = cmp.Or(err, c.checkInside(t, text))
	if err == nil && c.rule != nil {
		text, err = c.rule.Apply(text)
	}
	dst.AppendString(text)
	return err
}

func (c *Converter) respellJSON(text string) (string, error) {
	var out strings.Builder
	for {
		outside, rest, found := strings.Cut(text, `"`)
		if c.Dialect == sqltext.Postgres {
			outside = arrayBraces.Replace(outside)
		}
		out.WriteString(outside)
		if !found {
			return out.String(), nil
		}
		end := 0
		for ; rest[end] != '"'; end++ {
			if rest[end] == '\\' {
				end++
			}
		}
		element := rest[:end]
		if strings.Contains(element, `\`) {
			unescaped, err := jsontext.AppendUnquote(nil, []byte(`"`+element+`"`))
			if err != nil {
				return "", err
			}
			element = elementEscaper.Replace(string(unescaped))
		}
		out.WriteString(`"` + element + `"`)
		text = rest[end+1:]
	}
}

// checkInside refuses a value, or a value inside it, that the server's cast would change.
// What is malformed is left for the server to refuse.
func (c *Converter) checkInside(t *valueType, text string) (err error) {
	if t == nil {
		return nil
	}
	text = unquoteElement(text)
	if text == "" || strings.EqualFold(text, "null") {
		return nil
	} else if t.members == nil {
		return c.checkScalar(t, text)
	}
	if c.Dialect == sqltext.Postgres && text[0] == '[' {
		text = arrayBounds.ReplaceAllString(text, "")
	}
	if len(text) < len("[]") {
		return nil
	}
	for place, rest, more := 0, text[1:len(text)-1], true; more; place++ {
		i, part := place, ""
		part, rest, more = cutOutside(rest, ',', c.Dialect)
		switch {
		case t.form == typename.List && c.Dialect == sqltext.Postgres: // whose arrays have any number of dimensions
			i, part = 0, strings.Trim(part, "{} \t\r\n")
		case t.form == typename.List:
			i = 0
		case t.form == typename.Multirange:
			i, part = 0, strings.Trim(part, "[]() \t\r\n")
		case t.form == typename.Map:
			key, value, _ := cutOutside(part, '=', sqltext.DuckDB)
			i, part, err = 1, value, cmp.Or(err, c.checkInside(t.members[0], key))
		case text[0] == '{':
			name, value, _ := cutOutside(part, ':', sqltext.DuckDB)
			name = unquoteElement(name)
			i, part = slices.IndexFunc(t.names, func(member string) bool { return strings.EqualFold(member, name) }), value
		}
		if err == nil && i >= 0 && i < len(t.members) {
			err = c.checkInside(t.members[i], part)
		}
	}
	return err
}

// checkScalar reads a value as the servers do: with a decimal point, and in no zone but its own.
func (c *Converter) checkScalar(t *valueType, text string) error {
	if t.kind == vector.BigInt && spelling.IsDigits(text) {
		return nil
	}
	plain := spelling.New(spelling.DecimalPoint, 0, 0)
	switch t.kind {
	case vector.BigInt:
		_, err := plain.ReadWholeNumber(text)
		return err
	case vector.Decimal:
		n, _ := plain.ReadNumber(text) // NaN has no decimals to lose
		return c.checkScale(n, t.scale, text)
	}
	m, err := plain.ReadDateTime(text)
	switch {
	case plain.Postpones() || errors.Is(err, spelling.ErrShortYear):
		err = errors.New("may start with the day or the month: inside a list or a struct, write the whole year first")
	case err != nil, m.EndsDay && t.kind == vector.Time: // infinity, perhaps
		return nil
	case t.kind == vector.TimestampTZ && !m.HasZone:
		err = errors.New("needs an offset inside a list or a struct")
	case t.kind != vector.TimestampTZ && m.HasOffset():
		err = errors.New("has an offset that the list or struct cannot keep")
	default:
		_, err = c.timeToStore(m, t.kind, t.tick, nil)
	}
	if err != nil {
		return fmt.Errorf("%.50q %w", text, err)
	}
	return nil
}

// cutOutside cuts text at its first separator outside quotes and, in DuckDB's spelling,
// brackets. PostgreSQL quotes a value that holds others.
func cutOutside(text string, separator byte, d sqltext.Dialect) (before, after string, found bool) {
	var quote byte
	depth, isDuckDB := 0, d != sqltext.Postgres
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case (c == '"' || c == '\'' && isDuckDB) && mayOpenQuote(text[:i]):
			quote = c
		case isDuckDB && (c == '[' || c == '{' || c == '('):
			depth++
		case isDuckDB && (c == ']' || c == '}' || c == ')'):
			depth = max(0, depth-1)
		case c == separator && depth == 0:
			return text[:i], text[i+1:], true
		}
	}
	return text, "", false
}

// mayOpenQuote tells a quote that starts a value, or is doubled, from the one in O'Hara.
func mayOpenQuote(before string) bool {
	before = strings.TrimRight(before, " \t\r\n")
	return before == "" || strings.IndexByte(`[{(,:="'`, before[len(before)-1]) >= 0
}

var elementUnescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`, `""`, `"`)

// unquoteElement drops the spaces and the quotes around a value or a name.
func unquoteElement(text string) string {
	text = strings.TrimSpace(text)
	if len(text) < 2 || text[0] != '"' && text[0] != '\'' {
		return text
	}
	text = text[1 : len(text)-1]
	if strings.ContainsAny(text, `\"`) {
		text = elementUnescaper.Replace(text)
	}
	return strings.TrimSpace(text)
}
