package value

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// structFields is a map that DuckDB's adapter loses no key of.
type structFields map[string]any

// convertNested is for a column that holds other values.
func (c Converter) convertNested(value any, from, to *sqltype.Type) (any, error) {
	if data, isBytes := value.([]byte); isBytes && from.Kind == sqltype.Other {
		return c.Convert(string(data), from, to)
	}
	// pgx has no name for the array of an enum, or of any other type of the user's.
	if text, isText := value.(string); isText && from.Kind == sqltype.Other && to.Kind == sqltype.List {
		var err error
		value, err = parseArray(text, from)
		if err != nil {
			return nil, err
		}
	}
	c.ToText = true // as every member does
	list, isList := value.([]any)
	entries, hasEntries := value.(Entries)
	switch {
	case isList && to.Kind == sqltype.List && c.Syntax == Braces:
		text, _, err := c.appendArray(nil, list, from, to.Member(0))
		return string(text), err
	case isList && to.Kind == sqltype.List && to.Member(0).Kind == sqltype.JSON:
		return c.convertDocuments(list, from, to)
	case isList && to.Kind == sqltype.List:
		return c.convertList(list, from, to.Member(0))
	case hasEntries && to.Kind == sqltype.Struct:
		return c.convertStruct(entries, from, to)
	case hasEntries && to.Kind == sqltype.Map:
		return c.convertMap(entries, from, to)
	}
	return nil, cannotStore("a value of type "+from.Name, to)
}

// elementType returns the type of one of a list's values.
func elementType(value any, list *sqltype.Type) *sqltype.Type {
	if _, isList := value.([]any); isList {
		return innerList(list)
	}
	return list.Member(0)
}

// entryTypes returns those of the key and the value of a struct's or a map's entry.
func entryTypes(entry int, of *sqltype.Type) (key, value *sqltype.Type) {
	if of.Kind == sqltype.Struct {
		return textType, of.Member(entry)
	}
	return of.Member(0), of.Member(1)
}

func (c Converter) convertList(list []any, from, element *sqltype.Type) (any, error) {
	converted := make([]any, len(list))
	for i, value := range list {
		if _, isList := value.([]any); isList && element.Kind == sqltype.Text {
			return nil, cannotStore("an inner list", element)
		}
		var err error
		converted[i], err = c.Convert(value, elementType(value, from), element)
		if err != nil {
			return nil, err
		}
	}
	return converted, nil
}

// convertDocuments makes a JSON array, which DuckDB casts to a list of JSON.
func (c Converter) convertDocuments(list []any, from, to *sqltype.Type) (any, error) {
	documents := make([]string, len(list))
	for i, value := range list {
		converted, err := c.Convert(value, elementType(value, from), to.Member(0))
		text, isText := converted.(string)
		switch {
		case err != nil:
			return nil, err
		case converted == nil:
			return nil, fault.New(fault.BadCast, "a NULL in a %s would become JSON's null", to.Name)
		case !isText || !json.Valid([]byte(text)):
			return nil, cannotStore(fmt.Sprintf("%.50q", fmt.Sprint(converted)), to.Member(0))
		case !fractionsAreDoubles(text):
			return nil, fault.New(fault.OutOfRange, "%.60q has more digits than %s keeps", text, to.Name)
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
		number, _ := token.(json.Number)
		if n, _ := ParseNumeral(number.String()); strings.ContainsAny(n.Text, ".eE") && !n.SurvivesAsDouble() {
			return false
		}
	}
}

func (c Converter) convertStruct(entries Entries, from, to *sqltype.Type) (any, error) {
	fields := structFields{}
	for i, key := range entries.Keys {
		name, _ := key.(string)
		member := to.Field(name)
		if member < 0 {
			return nil, fault.New(fault.BadCast, "%.50q is no field of %s", fmt.Sprint(key), to.Name)
		}
		_, valueType := entryTypes(i, from)
		held, err := c.Convert(entries.Values[i], valueType, to.Member(member))
		if err != nil {
			return nil, err
		}
		fields[to.Names[member]] = held
	}
	if len(fields) < len(entries.Keys) {
		return nil, cannotStore("keys that differ only in case", to)
	}
	return fields, nil
}

func (c Converter) convertMap(entries Entries, from, to *sqltype.Type) (any, error) {
	var converted Entries
	for i := range entries.Keys {
		keyType, valueType := entryTypes(i, from)
		key, err := c.Convert(entries.Keys[i], keyType, to.Member(0))
		if err != nil {
			return nil, err
		}
		held, err := c.Convert(entries.Values[i], valueType, to.Member(1))
		if err != nil {
			return nil, err
		}
		converted.Keys, converted.Values = append(converted.Keys, key), append(converted.Values, held)
	}
	return converted, nil
}

// flatten converts a list, a struct or a map for a column that has no members, as JSON.
func (c Converter) flatten(value any, from, to *sqltype.Type) (any, error) {
	list, isList := value.([]any)
	switch {
	case isList && to.Kind == sqltype.Untyped:
		return c.convertList(list, from, to)
	case to.Kind != sqltype.JSON && to.Kind != sqltype.Text && to.Kind != sqltype.Untyped:
		return nil, cannotStore("a value of type "+from.Name, to)
	}
	text, err := jsonWriter{Converter: c}.append(nil, value, from)
	return string(text), err
}
