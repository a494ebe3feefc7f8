package transfer

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// This file reads and writes the text of PostgreSQL's arrays.

// cutBounds takes [0:2]= off an array that does not start at 1.
func cutBounds(text string) (bounds, rest string) {
	if end := strings.Index(text, "]={"); end >= 0 && text[0] == '[' {
		return text[:end+2], text[end+2:]
	}
	return "", text
}

// RespellArray returns an array that PostgreSQL has written as JSON with strings for its values, or reports that it is no such text.
func RespellArray(text string) (string, bool) {
	list, err := parseArray(text, unknownType)
	if err != nil {
		return "", false
	}
	document, err := json.Marshal(list)
	return string(document), err == nil
}

// arrayParser holds what is left of an array's text.
type arrayParser struct {
	text    string
	element *sqlType
	// isLoose allows what the server reads but never writes: spaces around a value, and null in any case.
	isLoose bool
	failed  bool
}

// parseArray returns a []any of nil, text and further []any.
func parseArray(text string, element *sqlType) ([]any, error) {
	if bounds, _ := cutBounds(text); bounds != "" {
		return nil, fault.New(fault.BadCast, "the array's bounds %s would be lost; slice it in the query, as in a[:]", strings.TrimSuffix(bounds, "="))
	}
	return (&arrayParser{element: element}).parse(text)
}

func (p *arrayParser) parse(text string) ([]any, error) {
	p.text = text
	list := p.list(1)
	if p.failed || p.text != "" {
		return nil, fault.New(fault.BadCast, "%.50q is no array", text)
	}
	return list, nil
}

const arraySpaces = " \t\r\n"

func (p *arrayParser) skip(prefix string) (found bool) {
	if p.isLoose {
		p.text = strings.TrimLeft(p.text, arraySpaces)
	}
	p.text, found = strings.CutPrefix(p.text, prefix)
	return found
}

func (p *arrayParser) list(depth int) []any {
	const maxDimensions = 6
	list := []any{}
	p.failed = p.failed || depth > maxDimensions || !p.skip("{")
	for !p.failed {
		if p.skip("}") {
			break
		}
		switch {
		case strings.HasPrefix(p.text, "{"):
			list = append(list, p.list(depth+1))
		case p.skip(`"`):
			list = append(list, p.value(p.quoted()))
		default:
			list = append(list, p.unquoted())
		}
		p.failed = p.failed || !p.skip(p.delimiter()) && !strings.HasPrefix(p.text, "}")
	}
	return list
}

func (p *arrayParser) delimiter() string {
	if p.element.base == "BOX" {
		return ";"
	}
	return ","
}

func (p *arrayParser) unquoted() any {
	end := strings.IndexAny(p.text, p.delimiter()+"}")
	if end < 0 {
		p.failed = true
		return nil
	}
	word := p.text[:end]
	p.text = p.text[end:]
	if p.isLoose {
		word = strings.TrimRight(word, arraySpaces)
		p.failed = p.failed || strings.ContainsAny(word, `\"`)
	}
	if word == "NULL" || p.isLoose && strings.EqualFold(word, "NULL") {
		return nil
	}
	p.failed = p.failed || word == "" || strings.Trim(word, arraySpaces) != word || strings.EqualFold(word, "NULL") // the server quotes these
	return p.value(word)
}

func (p *arrayParser) quoted() string {
	var text strings.Builder
	for i := 0; i < len(p.text); i++ {
		if p.text[i] == '"' {
			p.text = p.text[i+1:]
			return text.String()
		}
		if p.text[i] == '\\' && i+1 < len(p.text) {
			i++
		}
		text.WriteByte(p.text[i])
	}
	p.failed = true
	return ""
}

// value reads a bytea under either setting of bytea_output, and leaves any other text as it is.
func (p *arrayParser) value(text string) any {
	if p.element.kind != blobKind {
		return text
	}
	if digits, isHex := strings.CutPrefix(text, `\x`); isHex {
		data, err := hex.AppendDecode([]byte{}, []byte(digits))
		p.failed = p.failed || err != nil
		return data
	}
	data, isEscaped := UnescapeBytes(text)
	p.failed = p.failed || !isEscaped
	return data
}

// UnescapeBytes reads a bytea as PostgreSQL writes it under bytea_output = escape, or reports that the text is none.
func UnescapeBytes(text string) ([]byte, bool) {
	const octalDigits = 3
	data := []byte{}
	for {
		plain, escape, found := strings.Cut(text, `\`)
		data = append(data, plain...)
		if !found {
			return data, true
		}
		if rest, isBackslash := strings.CutPrefix(escape, `\`); isBackslash {
			data, text = append(data, '\\'), rest
			continue
		}
		if len(escape) < octalDigits {
			return nil, false
		}
		code, err := strconv.ParseUint(escape[:octalDigits], 8, 8)
		if err != nil {
			return nil, false
		}
		data, text = append(data, byte(code)), escape[octalDigits:]
	}
}

var elementEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// appendArray returns the lengths of the array's dimensions too.
func (c carrier) appendArray(text []byte, list []any, from, element *sqlType) ([]byte, []int, error) {
	var first []int
	text = append(text, '{')
	for i, value := range list {
		if i > 0 {
			text = append(text, ',')
		}
		var lengths []int
		var err error
		if inner, isList := value.([]any); isList && element.kind != jsonKind {
			text, lengths, err = c.appendArray(text, inner, innerList(from), element)
		} else {
			text, err = c.appendElement(text, value, from.member(0), element)
		}
		if err != nil {
			return nil, nil, err
		}
		if i > 0 && !slices.Equal(lengths, first) || slices.Contains(lengths, 0) {
			return nil, nil, fault.New(fault.BadCast, "an array's inner lists must have one length, and be neither empty nor NULL")
		}
		first = lengths
	}
	return append(text, '}'), append([]int{len(list)}, first...), nil
}

// innerList returns the type of a list inside another. PostgreSQL has one type for any number of dimensions.
func innerList(outer *sqlType) *sqlType {
	if outer.member(0).kind == listKind {
		return outer.member(0)
	}
	return outer
}

func (c carrier) appendElement(text []byte, value any, from, to *sqlType) ([]byte, error) {
	carried, err := c.carry(value, from, to)
	if err != nil {
		return nil, err
	}
	switch v := carried.(type) {
	case nil:
		return append(text, "NULL"...), nil
	case []byte:
		return append(hex.AppendEncode(append(text, `"\\x`...), v), '"'), nil
	case string:
		return append(append(append(text, '"'), elementEscapes.Replace(v)...), '"'), nil
	}
	return nil, cannotStore(fmt.Sprintf("a %T", carried), to)
}
