package duckdb

import (
	"sync"

	"github.com/go-dbsl/go-dbsl/internal/typename"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// nestedType is a list, struct or map type, or a scalar inside one.
type nestedType struct {
	sql  string
	form typename.Form
	// members holds a list's element, a struct's fields, or a map's key and value.
	members []*nestedType
	// names are those of a struct's fields.
	names []string
	// goFields caches fieldsOf, by reflect.Type.
	goFields sync.Map
	// scalar converts a value as a column of the type would.
	scalar value.Target
}

// parseType reads a type as the catalog spells it.
func parseType(sql string) *nestedType {
	parts := typename.Split(sql)
	t := &nestedType{sql: sql, form: parts.Form, names: parts.Names}
	for _, member := range parts.Members {
		t.members = append(t.members, parseType(member))
	}
	if t.form == typename.Scalar {
		column := columnOfScalar(sql)
		t.scalar = value.Target{Column: column.Column, Rules: column.Rules}
		t.scalar.BytesAreText = sql == "VARCHAR" || sql == "JSON" // as the Appender has it
	}
	return t
}

// depth is how many lists lie around the first type that is no list.
func (t *nestedType) depth() int {
	if t.form != typename.List {
		return 0
	}
	return 1 + t.members[0].depth()
}
