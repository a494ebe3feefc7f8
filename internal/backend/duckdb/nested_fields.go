package duckdb

import (
	"reflect"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/typename"
)

// A STRUCT's fields are filled as a row's columns are: by the same names, and without dropping a value.

// fieldsOf returns, for each field of a STRUCT, the path to the Go field that fills it.
func (t *nestedType) fieldsOf(goType reflect.Type) ([][]int, error) {
	cached, ok := t.goFields.Load(goType)
	if ok {
		return cached.([][]int), nil
	}
	fields, err := input.NewMapper(t.tagOf).StructFields(goType)
	if err != nil {
		return nil, fault.New(fault.BadCast, "%w", err)
	}
	paths := make([][]int, len(t.names))
	for _, field := range fields {
		i, err := field.Match(t.names)
		switch {
		case err != nil || i < 0:
			return nil, fault.New(fault.BadCast, `field %s of %s matches no one field of %s; name one in a db tag, or tag it db:"-"`, field.Name, goType, t.sql)
		case paths[i] != nil:
			return nil, fault.New(fault.BadCast, "%s has two fields for %q of %s", goType, t.names[i], t.sql)
		}
		paths[i] = field.Path
	}
	if i := slices.IndexFunc(paths, func(path []int) bool { return path == nil }); i >= 0 {
		return nil, fault.New(fault.BadCast, "%s has no field for %q of %s", goType, t.names[i], t.sql)
	}
	t.goFields.Store(goType, paths)
	return paths, nil
}

// tagOf keeps an embedded struct whole if an inner STRUCT has its name.
func (t *nestedType) tagOf(field reflect.StructField, _ input.Use) input.Tag {
	tag := input.DBTag(field)
	i, _ := input.Label{Name: field.Name}.Match(t.names) // of two matches, neither counts
	if field.Anonymous && field.IsExported() && tag.Name == "" && !tag.Inline && i >= 0 && t.members[i].form == typename.Struct {
		tag.Name = t.names[i]
	}
	return tag
}

func (l *literal) addGoStruct(t *nestedType, v reflect.Value) error {
	paths, err := t.fieldsOf(v.Type())
	if err != nil {
		return err
	}
	return l.addFields(t, func(i int) reflect.Value {
		field, _ := v.FieldByIndexErr(paths[i]) // behind a nil pointer it is NULL
		return field
	})
}

// addKeyed fills a STRUCT from a map. A field without a key is NULL.
func (l *literal) addKeyed(t *nestedType, m reflect.Value) error {
	plain, isPlain := reflect.TypeAssert[map[string]any](m)
	if isPlain && t.hasAllKeys(plain) { // the common case, without a copy of each entry
		return l.addFields(t, func(i int) reflect.Value { return reflect.ValueOf(plain[t.names[i]]) })
	}
	fields := make([]reflect.Value, len(t.names))
	for key, value := range m.Seq2() {
		i, err := input.Label{Name: key.String()}.Match(t.names)
		switch {
		case err != nil || i < 0:
			return fault.New(fault.BadCast, "the key %.50q is no field of %s", key.String(), t.sql)
		case fields[i].IsValid():
			return fault.New(fault.BadCast, "the map has two keys for %q of %s", t.names[i], t.sql)
		}
		fields[i] = value
	}
	return l.addFields(t, func(i int) reflect.Value { return fields[i] })
}

// hasAllKeys reports whether each of a map's keys is exactly a field's name.
func (t *nestedType) hasAllKeys(m map[string]any) bool {
	others := len(m)
	for _, name := range t.names {
		if _, found := m[name]; found {
			others--
		}
	}
	return others == 0
}
