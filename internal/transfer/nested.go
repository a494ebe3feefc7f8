package transfer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// takesAsText reports whether a column reads a source's text just as its writer meant it.
func (c carrier) takesAsText(text string, from, to *sqlType) bool {
	switch {
	case c.needsReading(from, to):
		return false
	case from.kind == textKind:
		return to.kind != blobKind
	case from.kind != listKind && from.kind != unknownKind:
		return false
	case to.kind == textKind || to.kind == unknownKind:
		return true
	case to.kind != listKind || !c.postgres:
		return from.kind == unknownKind && to.kind >= compositeKind
	}
	_, rest := cutBounds(text)
	element := from.member(0)
	isPlain := element.kind == unknownKind || element.kind == jsonKind || element.kind == textKind && !element.padded
	return strings.HasPrefix(rest, "{") && isPlain && !c.needsReading(element, to)
}

// structFields is a map that DuckDB's adapter loses no key of.
type structFields map[string]any

// carryNested is for a column that holds other values.
func (c carrier) carryNested(given any, from, to *sqlType) (any, error) {
	if data, isBytes := given.([]byte); isBytes && from.kind == unknownKind {
		return c.carry(string(data), from, to)
	}
	// pgx has no name for the array of an enum, or of any other type of the user's.
	if text, isText := given.(string); isText && from.kind == unknownKind && to.kind == listKind {
		var err error
		given, err = parseArray(text, unknownType)
		if err != nil {
			return nil, err
		}
	}
	list, isList := given.([]any)
	entries, hasEntries := given.(value.Entries)
	switch {
	case isList && to.kind == listKind && c.postgres:
		text, _, err := c.appendArray(nil, list, from, to.member(0))
		return string(text), err
	case isList && to.kind == listKind && to.member(0).kind == jsonKind:
		return c.carryDocuments(list, from, to)
	case isList && to.kind == listKind:
		return c.carryList(list, from, to.member(0))
	case hasEntries && to.kind == structKind:
		return c.carryStruct(entries, from, to)
	case hasEntries && to.kind == mapKind:
		return c.carryMap(entries, from, to)
	}
	return nil, cannotStore("a value of type "+from.sql, to)
}

// elementType returns the type of one of a list's values.
func elementType(value any, list *sqlType) *sqlType {
	if _, isList := value.([]any); isList {
		return innerList(list)
	}
	return list.member(0)
}

// entryTypes returns those of the key and the value of a struct's or a map's entry.
func entryTypes(entry int, of *sqlType) (key, value *sqlType) {
	if of.kind == structKind {
		return textType, of.member(entry)
	}
	return of.member(0), of.member(1)
}

func (c carrier) carryList(list []any, from, element *sqlType) (any, error) {
	carried := make([]any, len(list))
	for i, value := range list {
		if _, isList := value.([]any); isList && element.kind == textKind {
			return nil, cannotStore("an inner list", element)
		}
		var err error
		carried[i], err = c.carry(value, elementType(value, from), element)
		if err != nil {
			return nil, err
		}
	}
	return carried, nil
}

// carryDocuments makes a JSON array, which DuckDB casts to a list of JSON.
func (c carrier) carryDocuments(list []any, from, to *sqlType) (any, error) {
	documents := make([]string, len(list))
	for i, value := range list {
		carried, err := c.carry(value, elementType(value, from), to.member(0))
		text, isText := carried.(string)
		switch {
		case err != nil:
			return nil, err
		case carried == nil:
			return nil, fault.New(fault.BadCast, "a NULL in a %s would become JSON's null", to.sql)
		case !isText || !json.Valid([]byte(text)):
			return nil, cannotStore(fmt.Sprintf("%.50q", fmt.Sprint(carried)), to.member(0))
		case !fractionsAreDoubles(text):
			return nil, wouldChange(text, to)
		}
		documents[i] = text
	}
	return "[" + strings.Join(documents, ",") + "]", nil
}

// fractionsAreDoubles reports whether a valid document keeps its numbers in that cast, which reads all but integers as a DOUBLE.
func fractionsAreDoubles(text string) bool {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err != nil {
			return true
		}
		if number, ok := token.(json.Number); ok && strings.ContainsAny(number.String(), ".eE") {
			if _, err := (carrier{}).carryToFloat(Decimal{number.String()}, doubleType); err != nil {
				return false
			}
		}
	}
}

func (c carrier) carryStruct(entries value.Entries, from, to *sqlType) (any, error) {
	fields := structFields{}
	for i, key := range entries.Keys {
		name, _ := key.(string)
		member := slices.IndexFunc(to.names, func(other string) bool { return strings.EqualFold(name, other) })
		if member < 0 {
			return nil, fault.New(fault.BadCast, "%.50q is no field of %s", fmt.Sprint(key), to.sql)
		}
		_, valueType := entryTypes(i, from)
		value, err := c.carry(entries.Values[i], valueType, to.member(member))
		if err != nil {
			return nil, err
		}
		fields[to.names[member]] = value
	}
	if len(fields) < len(entries.Keys) {
		return nil, cannotStore("keys that differ only in case", to)
	}
	return fields, nil
}

func (c carrier) carryMap(entries value.Entries, from, to *sqlType) (any, error) {
	var carried value.Entries
	for i := range entries.Keys {
		keyType, valueType := entryTypes(i, from)
		key, err := c.carry(entries.Keys[i], keyType, to.member(0))
		if err != nil {
			return nil, err
		}
		given, err := c.carry(entries.Values[i], valueType, to.member(1))
		if err != nil {
			return nil, err
		}
		carried.Keys, carried.Values = append(carried.Keys, key), append(carried.Values, given)
	}
	return carried, nil
}

// flatten carries a list, a struct or a map to a column that has no members, as JSON.
func (c carrier) flatten(value any, from, to *sqlType) (any, error) {
	list, isList := value.([]any)
	switch {
	case isList && to.kind == openKind:
		return c.carryList(list, from, to)
	case to.kind != jsonKind && to.kind != textKind && to.kind != openKind:
		return nil, cannotStore("a value of type "+from.sql, to)
	}
	text, err := c.appendJSON(nil, value, from)
	return string(text), err
}

func (c carrier) appendJSON(text []byte, given any, from *sqlType) ([]byte, error) {
	decoded, err := decode(given, from)
	if err != nil {
		return nil, err
	}
	switch v := decoded.(type) {
	case nil, bool:
		return appendMarshalled(text, v)
	case document:
		return append(text, v...), nil
	case int64, float32, float64, Decimal:
		number := spellNumber(v)
		if !c.forCast && !json.Valid([]byte(number)) {
			return nil, fault.New(fault.BadCast, "JSON has no number %.50s", number)
		}
		return append(text, number...), nil
	case []any:
		return c.appendJSONArray(text, v, from)
	case value.Entries:
		return c.appendJSONObject(text, v, from)
	case []byte:
		if c.forCast {
			return append(text, escapedBytes(v)...), nil
		}
	}
	return c.appendJSONString(text, given, from)
}

// escapedBytes returns a JSON string with \x before each byte.
func escapedBytes(data []byte) []byte {
	text := []byte{'"'}
	for _, b := range data {
		text = fmt.Appendf(text, `\\x%02X`, b)
	}
	return append(text, '"')
}

func (c carrier) appendJSONString(text []byte, value any, from *sqlType) ([]byte, error) {
	spelled, err := c.carry(value, from, textType)
	if err != nil {
		return nil, err
	}
	if s, ok := spelled.(string); ok && !utf8.ValidString(s) {
		return nil, fault.New(fault.BadEncoding, "JSON cannot hold bytes that are not valid UTF-8")
	}
	return appendMarshalled(text, spelled)
}

func appendMarshalled(text []byte, value any) ([]byte, error) {
	marshalled, err := json.Marshal(value)
	return append(text, marshalled...), err
}

func (c carrier) appendJSONArray(text []byte, list []any, from *sqlType) (_ []byte, err error) {
	text = append(text, '[')
	for i := 0; err == nil && i < len(list); i++ {
		if i > 0 {
			text = append(text, ',')
		}
		text, err = c.appendJSON(text, list[i], elementType(list[i], from))
	}
	return append(text, ']'), err
}

func (c carrier) appendJSONObject(text []byte, entries value.Entries, from *sqlType) (_ []byte, err error) {
	text = append(text, '{')
	for i := 0; err == nil && i < len(entries.Keys); i++ {
		if i > 0 {
			text = append(text, ',')
		}
		keyType, valueType := entryTypes(i, from)
		text, err = c.appendJSONString(text, entries.Keys[i], keyType)
		if err == nil {
			text, err = c.appendJSON(append(text, ':'), entries.Values[i], valueType)
		}
	}
	return append(text, '}'), err
}
