package value

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// This file reads and writes the text of PostgreSQL's arrays.

// ArrayAsJSON returns an array as JSON with strings for its values, or reports that the text is no array.
func ArrayAsJSON(text string) (string, bool) {
	list, err := parseArray(text, textType)
	if err != nil {
		return "", false
	}
	document, err := json.Marshal(list)
	return string(document), err == nil
}

const maxDimensions = 6

// parseArray takes only what the server would write. It returns a []any of nil, text and further []any.
func parseArray(text string, element *sqltype.Type) ([]any, error) {
	if bounds, _ := cutBounds(text); bounds != "" {
		return nil, fault.New(fault.BadCast, "the array's bounds %s would be lost; slice it in the query, as in a[:]", strings.TrimSuffix(bounds, "="))
	}
	list, ok := elementsOf(text, element, maxDimensions)
	if !ok {
		return nil, fault.New(fault.BadCast, "%.50q is no array", text)
	}
	return list, nil
}

func elementsOf(text string, element *sqltype.Type, dimensions int) ([]any, bool) {
	list, separator := []any{}, byte(',')
	if element.Base == "BOX" {
		separator = ';'
	}
	isArray := dimensions > 0 && eachElement(text, separator, func(e Element) bool {
		var value any
		ok := true
		switch {
		case e.IsNull:
		case e.IsArray:
			value, ok = elementsOf(e.Text, element, dimensions-1)
		case element.Kind == sqltype.Blob:
			value, ok = parseBytea(e.Text)
		default:
			value = e.Text
		}
		list = append(list, value)
		return ok && !e.isLoose
	})
	return list, isArray
}

// parseBytea reads one under either setting of bytea_output.
func parseBytea(text string) ([]byte, bool) {
	if digits, isHex := strings.CutPrefix(text, `\x`); isHex {
		data, err := hex.AppendDecode([]byte{}, []byte(digits))
		return data, err == nil
	}
	return UnescapeBytes(text)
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

// convertArray goes from one array to another, and keeps the bounds of one that does not start at 1.
func (c Converter) convertArray(text string, from, to *sqltype.Type) (string, error) {
	bounds, rest := cutBounds(text)
	list, err := parseArray(rest, from.Member(0))
	if err != nil {
		return "", err
	}
	converted, _, err := c.appendArray([]byte(bounds), list, from, to.Member(0))
	return string(converted), err
}

// appendArray returns the lengths of the array's dimensions too.
func (c Converter) appendArray(text []byte, list []any, from, element *sqltype.Type) ([]byte, []int, error) {
	var first []int
	text, err := AppendMembers(text, "{}", len(list), func(text []byte, i int) (_ []byte, err error) {
		var lengths []int
		if inner, isList := list[i].([]any); isList && element.Kind != sqltype.JSON {
			text, lengths, err = c.appendArray(text, inner, innerList(from), element)
		} else {
			text, err = c.appendElement(text, list[i], from.Member(0), element)
		}
		if err == nil && (i > 0 && !slices.Equal(lengths, first) || slices.Contains(lengths, 0)) {
			err = fault.New(fault.BadCast, "an array's inner lists must have one length, and be neither empty nor NULL")
		}
		first = lengths
		return text, err
	})
	return text, append([]int{len(list)}, first...), err
}

// innerList returns the type of a list inside another. PostgreSQL has one type for any number of dimensions.
func innerList(outer *sqltype.Type) *sqltype.Type {
	if outer.Member(0).Kind == sqltype.List {
		return outer.Member(0)
	}
	return outer
}

func (c Converter) appendElement(text []byte, value any, from, to *sqltype.Type) ([]byte, error) {
	converted, err := c.Convert(value, from, to)
	if err != nil {
		return nil, err
	}
	switch v := converted.(type) {
	case nil:
		return append(text, "NULL"...), nil
	case []byte:
		return append(hex.AppendEncode(append(text, `"\\x`...), v), '"'), nil
	case string:
		return AppendQuoted(text, v), nil
	}
	return nil, cannotStore(fmt.Sprintf("a %T", converted), to)
}
