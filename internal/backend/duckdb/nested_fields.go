package duckdb

import (
	"reflect"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// A STRUCT's fields are filled as a row's columns are: by the same names, and without dropping a value.

// fieldsOf returns, for each field of a STRUCT, the path to the Go field that fills it.
func (f *formatter) fieldsOf(goType reflect.Type) ([][]int, error) {
	cached, ok := f.goFields.Load(goType)
	if ok {
		return cached.([][]int), nil
	}
	fields, err := input.NewMapper(f.tagOf).StructFields(goType)
	if err != nil {
		return nil, fault.New(fault.BadCast, "%w", err)
	}
	members, err := input.MatchColumns(input.LabelsOf(fields), f.Names, f.Name)
	if err != nil {
		return nil, fault.New(fault.BadCast, `%s: %v; name the field in a db tag, or tag it db:"-"`, goType, err)
	}
	paths := make([][]int, len(f.Names))
	for i, member := range members {
		paths[member] = fields[i].Path
	}
	if i := slices.IndexFunc(paths, func(path []int) bool { return path == nil }); i >= 0 {
		return nil, fault.New(fault.BadCast, "%s has no field for %q of %s", goType, f.Names[i], f.Name)
	}
	f.goFields.Store(goType, paths)
	return paths, nil
}

// tagOf keeps an embedded struct whole if an inner STRUCT has its name.
func (f *formatter) tagOf(field reflect.StructField, _ input.Use) input.Tag {
	tag := input.DBTag(field)
	i, _ := input.Label{Name: field.Name}.Match(f.Names) // of two matches, neither counts
	if field.Anonymous && field.IsExported() && tag.Name == "" && !tag.Inline && i >= 0 && f.Members[i].Kind == sqltype.Struct {
		tag.Name = f.Names[i]
	}
	return tag
}

func (l *literal) addGoStruct(f *formatter, v reflect.Value) error {
	paths, err := f.fieldsOf(v.Type())
	if err != nil {
		return err
	}
	return l.addFields(f, func(i int) reflect.Value {
		field, _ := v.FieldByIndexErr(paths[i]) // behind a nil pointer it is NULL
		return field
	})
}

// addKeyed fills a STRUCT from a map. A field without a key is NULL.
func (l *literal) addKeyed(f *formatter, m reflect.Value) error {
	plain, isPlain := reflect.TypeAssert[map[string]any](m)
	if start := len(l.text); isPlain { // the common case: each key is exactly a field's name
		others := len(plain)
		err := l.addFields(f, func(i int) reflect.Value {
			member, found := plain[f.Names[i]]
			if found {
				others--
			}
			return reflect.ValueOf(member)
		})
		if err != nil || others == 0 {
			return err
		}
		l.text = l.text[:start]
	}
	fields := make([]reflect.Value, len(f.Names))
	for key, value := range m.Seq2() {
		i, err := input.Label{Name: key.String()}.Match(f.Names)
		switch {
		case err != nil || i < 0:
			return fault.New(fault.BadCast, "the key %.50q is no field of %s", key.String(), f.Name)
		case fields[i].IsValid():
			return fault.New(fault.BadCast, "the map has two keys for %q of %s", f.Names[i], f.Name)
		}
		fields[i] = value
	}
	return l.addFields(f, func(i int) reflect.Value { return fields[i] })
}
