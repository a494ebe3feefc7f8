// Package typename takes a type's name apart. One that holds other values is spelt as DuckDB does.
package typename

import "strings"

// Form is the way in which a type holds other values.
type Form uint8

// The forms.
const (
	Scalar Form = iota
	List        // also an array of fixed length
	Struct
	Map
	Union // also VARIANT
	// PostgreSQL's names do not show these, so only its catalog can give them.
	Composite
	Range
	Multirange
)

// Tree is a type with all those that it is made of.
type Tree struct {
	Name string
	Form Form
	// Members and Names are as in Parts. A range's member is the type of its bounds, and a multirange's its range.
	Members []Tree
	Names   []string
}

// Parse splits a name at every level.
func Parse(sql string) Tree {
	parts := Split(sql)
	tree := Tree{Name: sql, Form: parts.Form, Names: parts.Names}
	for _, member := range parts.Members {
		tree.Members = append(tree.Members, Parse(member))
	}
	return tree
}

// Parts is the outermost level of a type.
type Parts struct {
	Form Form
	// Members holds the type of a list's element, of a struct's fields, or of a map's key and value.
	Members []string
	// Names are those of a struct's fields.
	Names []string
}

// Split takes any name that it does not know for a scalar's.
func Split(sql string) (p Parts) {
	base, arguments, _ := strings.Cut(strings.TrimSuffix(sql, ")"), "(")
	switch {
	case strings.HasSuffix(sql, "]"):
		p.Form, p.Members = List, []string{sql[:max(0, strings.LastIndexByte(sql, '['))]}
	case base == "MAP" && len(splitOutside(arguments, ',')) == 2:
		p.Form, p.Members = Map, splitOutside(arguments, ',')
	case base == "STRUCT" && arguments != "":
		p.Form = Struct
		for _, field := range splitOutside(arguments, ',') {
			name := splitOutside(field, ' ')[0]
			p.Names = append(p.Names, unquoted(name))
			p.Members = append(p.Members, strings.TrimSpace(field[len(name):]))
		}
	case base == "UNION" || base == "VARIANT":
		p.Form = Union
	}
	return p
}

// Base returns a name in upper case, up to its parameters. Db2's VARCHAR () FOR BIT DATA and its like are VARBINARY.
func Base(sql string) string {
	sql = strings.ToUpper(sql)
	if strings.HasSuffix(sql, " FOR BIT DATA") {
		return "VARBINARY"
	}
	base, _, _ := strings.Cut(sql, "(")
	return base
}

// IsNested reports whether a type holds other values.
func IsNested(sql string) bool { return Split(sql).Form != Scalar }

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
