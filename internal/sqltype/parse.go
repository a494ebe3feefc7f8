package sqltype

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Parse reads a type's name. One that holds other values is written as in DuckDB. A name that is not known has the kind Other.
func Parse(name string) *Type {
	t := &Type{Name: name}
	head, inside, _ := strings.Cut(strings.TrimSuffix(name, ")"), "(")
	switch {
	case strings.HasSuffix(name, "]"):
		t.Kind, t.Members = List, []*Type{Parse(name[:max(0, strings.LastIndexByte(name, '['))])}
	case head == "MAP":
		t.Kind = Map
		for _, member := range splitOutside(inside, ',') {
			t.Members = append(t.Members, Parse(member))
		}
	case head == "STRUCT" && inside != "":
		t.Kind = Struct
		for _, field := range splitOutside(inside, ',') {
			fieldName := splitOutside(field, ' ')[0]
			t.Names = append(t.Names, unquoted(fieldName))
			t.Members = append(t.Members, Parse(strings.TrimSpace(field[len(fieldName):])))
		}
	default:
		return parseScalar(name)
	}
	return t
}

func parseScalar(name string) *Type {
	base, parameters := cutParameters(strings.ToUpper(name))
	known := base
	if strings.HasPrefix(base, "INTERVAL ") {
		known = "INTERVAL" + base[strings.LastIndexByte(base, ' '):]
	}
	t := scalars[known]
	t.Name, t.Base, t.HasScale = name, base, t.Kind == Integer
	first, second, _ := strings.Cut(parameters, ",")
	precision, err := strconv.Atoi(first)
	switch {
	case err != nil:
	case t.Kind == Decimal:
		t.Precision, t.HasScale = precision, base != "DECFLOAT"
		t.Scale, _ = strconv.Atoi(strings.TrimSpace(second)) // without one it is 0
	case t.Step != 0:
		const nanoDigits = 9
		t.Step = time.Second / time.Duration(math.Pow10(min(max(precision, 0), nanoDigits)))
	}
	return &t
}

// cutParameters takes the 3 out of TIMESTAMP(3) WITH TIME ZONE. Db2's VARCHAR(3) FOR BIT DATA and its like are VARBINARY.
func cutParameters(name string) (base, parameters string) {
	if strings.HasSuffix(name, " FOR BIT DATA") {
		return "VARBINARY", ""
	}
	open, end := strings.IndexByte(name, '('), strings.LastIndexByte(name, ')')
	if open < 0 || end < open {
		return name, ""
	}
	return name[:open] + name[end+1:], name[open+1 : end]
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
	if len(name) < 2 || name[0] != '"' {
		return name
	}
	return strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
}
