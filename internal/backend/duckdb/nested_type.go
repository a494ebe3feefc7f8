package duckdb

import (
	"strings"
	"sync"

	"github.com/go-dbsl/go-dbsl/internal/convert"
)

// form is the way in which a type holds other values.
type form uint8

const (
	scalarForm form = iota
	listForm        // also an array of fixed length
	structForm
	mapForm
	opaqueForm // a cast from text would take the value for JSON, or guess its type
)

// nestedType is a list, struct or map type, or a scalar inside one.
type nestedType struct {
	sql  string
	form form
	// members holds a list's element, a struct's fields, or a map's key and value.
	members []*nestedType
	// names are those of a struct's fields.
	names []string
	// goFields caches fieldsOf, by reflect.Type.
	goFields sync.Map
	// scalar converts a value as a column of the type would.
	scalar convert.Target
}

// parseType reads a type as the catalog spells it.
func parseType(sql string) *nestedType {
	t := &nestedType{sql: sql}
	base, arguments, _ := strings.Cut(strings.TrimSuffix(sql, ")"), "(")
	switch {
	case strings.HasSuffix(sql, "]"):
		element := sql[:max(0, strings.LastIndexByte(sql, '['))]
		t.form, t.members = listForm, []*nestedType{parseType(element)}
	case base == "MAP":
		t.form = mapForm
		for _, member := range splitOutside(arguments, ',') {
			t.members = append(t.members, parseType(member))
		}
	case base == "STRUCT":
		t.form = structForm
		for _, field := range splitOutside(arguments, ',') {
			name := splitOutside(field, ' ')[0]
			t.names = append(t.names, unquoted(name))
			t.members = append(t.members, parseType(strings.TrimSpace(field[len(name):])))
		}
	case base == "UNION" || base == "VARIANT":
		t.form = opaqueForm
	default:
		column := columnOfScalar(sql)
		t.scalar = convert.Target{Column: column.Column, Rules: column.Rules}
		t.scalar.BytesAreText = sql == "VARCHAR" || sql == "JSON" // as the Appender has it
	}
	return t
}

// splitOutside splits at each separator that is in no quotes or parentheses, and trims the parts.
func splitOutside(text string, separator byte) (parts []string) {
	var quote byte
	start, depth := 0, 0
	for i, c := range []byte(text) {
		switch {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == separator && depth == 0:
			parts = append(parts, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
	}
	return append(parts, strings.TrimSpace(text[start:]))
}

func unquoted(name string) string {
	if !strings.HasPrefix(name, `"`) {
		return name
	}
	return strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
}

// depth is how many lists lie around the first type that is no list.
func (t *nestedType) depth() int {
	if t.form != listForm {
		return 0
	}
	return 1 + t.members[0].depth()
}
