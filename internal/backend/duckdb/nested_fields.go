package duckdb

import (
	"reflect"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// fieldsOf returns, for each field of a STRUCT, the index of the Go field that fills it.
func (t *nestedType) fieldsOf(goType reflect.Type) ([]int, error) {
	cached, ok := t.goFields.Load(goType)
	if ok {
		return cached.([]int), nil
	}
	fields := make([]int, len(t.names))
	for i := range fields {
		matches := t.matchFields(goType, i)
		if len(matches) != 1 {
			return nil, fault.New(fault.BadCast, "%s has %d fields for %q of %s", goType, len(matches), t.names[i], t.sql)
		}
		fields[i] = matches[0]
	}
	t.goFields.Store(goType, fields)
	return fields, nil
}

// matchFields returns the Go fields of exactly a member's name, which the
// Appender takes, or else those that would match a column of that name.
func (t *nestedType) matchFields(goType reflect.Type, member int) []int {
	var exact, loose []int
	for field := range goType.Fields() {
		label := labelOf(field)
		match, err := label.Match(t.names)
		switch {
		case !field.IsExported() || err != nil || match != member:
		case slices.Contains(t.names, label.Name):
			exact = append(exact, field.Index[0])
		default:
			loose = append(loose, field.Index[0])
		}
	}
	if exact != nil {
		return exact
	}
	return loose
}

func labelOf(field reflect.StructField) convert.Label {
	tag, _, _ := strings.Cut(field.Tag.Get("db"), ",")
	if tag == "" {
		return convert.Label{Name: field.Name}
	}
	return convert.Label{Name: tag, Tagged: true}
}
