package transfer

import (
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// This file carries the members of PostgreSQL's text for an array, a composite or a range one by one.

// carryLiteral takes the type of the text's members, since a source's composite or range does not tell theirs.
func (c carrier) carryLiteral(text string, members, to *sqlType) (string, error) {
	switch to.kind {
	case listKind:
		return c.carryArrayText(text, &sqlType{kind: listKind, members: []*sqlType{members}}, to)
	case compositeKind:
		return c.carryFields(text, "(", ")", members, to.members, to)
	case rangeKind:
		if strings.EqualFold(text, "empty") {
			return text, nil
		}
		return c.carryFields(text, "[(", "])", members, []*sqlType{to.member(0), to.member(0)}, to)
	}
	return c.carryRanges(text, members, to)
}

// carryArrayText keeps the bounds of an array that does not start at 1.
func (c carrier) carryArrayText(text string, from, to *sqlType) (string, error) {
	bounds, rest := cutBounds(text)
	list, err := (&arrayParser{element: from.member(0), isLoose: true}).parse(rest)
	if err != nil {
		return "", err
	}
	carried, _, err := c.appendArray([]byte(bounds), list, from, to.member(0))
	return string(carried), err
}

// carryFields is for text that has one of some brackets at each end, and a field of each type between them.
func (c carrier) carryFields(text, opening, closing string, from *sqlType, types []*sqlType, to *sqlType) (string, error) {
	fields, isEnclosed := splitFields(text, opening, closing)
	if !isEnclosed || len(fields) != len(types) {
		return "", malformed(text, to)
	}
	for i, field := range fields {
		if field == "" || !c.needsReading(from, types[i]) { // an empty field is NULL, or no bound
			continue
		}
		carried, err := c.appendElement(nil, unquoteField(field), from, types[i])
		if err != nil {
			return "", err
		}
		fields[i] = string(carried)
	}
	return text[:1] + strings.Join(fields, ",") + text[len(text)-1:], nil
}

func (c carrier) carryRanges(text string, from, to *sqlType) (string, error) {
	halves, isEnclosed := splitFields(text, "{", "}")
	if !isEnclosed {
		return "", malformed(text, to)
	}
	var ranges []string
	for len(halves) > 0 {
		one := strings.TrimSpace(halves[0])
		taken := 1
		if strings.ContainsAny(one, "[(") && len(halves) > 1 {
			one, taken = strings.TrimSpace(halves[0]+","+halves[1]), 2
		} else if one == "" && len(halves) == 1 && ranges == nil {
			break
		}
		carried, err := c.carryLiteral(one, from, to.member(0))
		if err != nil {
			return "", err
		}
		ranges, halves = append(ranges, carried), halves[taken:]
	}
	return "{" + strings.Join(ranges, ",") + "}", nil
}

// splitFields splits what is between the brackets at each comma outside quotes.
func splitFields(text, opening, closing string) (fields []string, isEnclosed bool) {
	last := len(text) - 1
	if last < 1 || !strings.Contains(opening, text[:1]) || !strings.Contains(closing, text[last:]) {
		return nil, false
	}
	start, inQuotes := 1, false
	for i := start; i < last; i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '"':
			inQuotes = !inQuotes
		case text[i] == ',' && !inQuotes:
			fields, start = append(fields, text[start:i]), i+1
		}
	}
	return append(fields, text[start:last]), !inQuotes
}

// unquoteField reads a quote that is doubled between quotes, and any character after a backslash, as itself.
func unquoteField(field string) string {
	var text []byte
	inQuotes := false
	for i := 0; i < len(field); i++ {
		switch {
		case field[i] == '\\' && i+1 < len(field), inQuotes && strings.HasPrefix(field[i:], `""`):
			i++
		case field[i] == '"':
			inQuotes = !inQuotes
			continue
		}
		text = append(text, field[i])
	}
	return string(text)
}

func malformed(text string, to *sqlType) error {
	return fault.New(fault.BadCast, "%.50q is no value of %s", text, to.sql)
}
