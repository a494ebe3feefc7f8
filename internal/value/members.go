package value

import (
	"cmp"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// convertLiteral converts the members of a list, a struct or the like one by one. It takes the type
// of all their text, since a source's composite or range does not tell theirs.
func (c Converter) convertLiteral(text string, from, to *sqltype.Type) (string, error) {
	if to.Kind == sqltype.Range && strings.EqualFold(text, "empty") {
		return text, nil
	}
	n := c.Syntax.notation(to.Kind)
	bounds, literal := "", text
	if n == arrayNotation {
		bounds, literal = cutBounds(text)
	}
	rest, ok := n.inside(literal)
	if !ok {
		return "", fault.New(fault.BadCast, "%.50q is no value of %s", text, to.Name)
	}
	w := literalWriter{Converter: c, notation: n, from: from, text: append(make([]byte, 0, len(text)), text[:len(bounds)+1]...)}
	for place, more := 0, true; more && w.err == nil; place++ {
		var member string
		member, rest, more = n.cut(rest, ',')
		switch {
		case to.Kind == sqltype.Map:
			key, held, _ := n.cut(member, '=')
			w.add(key, to.Member(0))
			w.keep(member[len(key) : len(member)-len(held)])
			w.add(held, to.Member(1))
		case to.Kind == sqltype.Struct && literal[0] == '{':
			name, held, _ := n.cut(member, ':')
			w.keep(member[:len(member)-len(held)])
			w.add(held, to.Member(to.Field(n.unquote(strings.TrimSpace(name)))))
		case to.Kind == sqltype.Struct || to.Kind == sqltype.Composite:
			w.add(member, to.Member(place))
		case n == arrayNotation && strings.HasPrefix(strings.TrimSpace(member), "{"): // one type has any number of dimensions
			w.add(member, to)
		default:
			w.add(member, to.Member(0))
		}
		if more {
			w.keep(",")
		}
	}
	w.keep(literal[len(literal)-1:])
	return string(w.text), w.err
}

// literalWriter writes a literal again, and keeps the first error.
type literalWriter struct {
	Converter
	*notation
	from *sqltype.Type
	text []byte
	err  error
}

func (w *literalWriter) keep(text string) { w.text = append(w.text, text...) }

// add appends a member. An empty one is NULL, or no bound.
func (w *literalWriter) add(member string, to *sqltype.Type) {
	written := strings.TrimSpace(member)
	if written == "" || strings.EqualFold(written, "NULL") || !w.needsReading(w.from, to) {
		w.keep(member)
		return
	}
	isBare := to.Kind.IsNested() && written[0] != '"' && written[0] != '\''
	text := written
	if !isBare {
		text = w.unquote(written)
	}
	converted, err := w.convertText(text, w.from, to)
	w.err = cmp.Or(w.err, err)
	switch {
	case converted == text:
		w.keep(member)
	case isBare:
		w.keep(converted)
	default:
		w.text = AppendQuoted(w.text, converted)
	}
}
