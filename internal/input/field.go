package input

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// isRow reports whether t is a struct of columns rather than one value.
func isRow(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || value.KindOf(t) == value.GoTime || value.IsDecimal(t) {
		return false
	}
	// A row can be a Valuer too, if only through a field that it embeds.
	exported := 0
	for f := range t.Fields() {
		if f.Name == "Valid" && value.IsValuer(t) {
			return false
		}
		if f.IsExported() {
			exported++
		}
	}
	return exported > 1 || !value.IsValuer(t)
}

// Field is a column of an [Input].
type Field struct {
	Label
	// Path leads to a struct's field, as for reflect's FieldByIndex.
	Path []int

	rows      *cells    // shared by the fields of one struct
	listed    *[]uint32 // if set, row i is rows[listed[i]]
	hops      []hop
	offset    uintptr      // after the last hop
	leaf      reflect.Type // the type behind all pointers and sql.Null wrappers
	kind      value.GoKind
	byAddress bool // leaf's methods need a pointer
	translate func(any) (any, error)
	// shortcutFor, if set, belongs to translate.
	shortcutFor func(*value.Target) value.Shortcut
	declared    *sqltype.Type
	// fill and encode are a [Tag]'s. encode takes values of type encoded, and leaf is then any.
	fill    func(now time.Time) any
	encode  func(any) (any, error)
	encoded reflect.Type
	filler  filler
}

// through returns the field behind a pointer, and flagged the one that a sql.Null's Valid flag guards.
func (f Field) through(pointee reflect.Type) Field { return f.past(hop{pointee: pointee}) }
func (f Field) flagged(flag uintptr) Field         { return f.past(hop{flag: flag}) }

func (f Field) past(h hop) Field {
	h.offset, f.offset = f.offset, 0
	f.hops = append(slices.Clip(f.hops), h)
	return f
}

// ending completes the way to a field of type t. It does once, for a type, what [value.Indirect] does for a value.
func (f Field) ending(t reflect.Type) Field {
	for range value.MaxIndirections {
		if value.IsSQLNull(t) {
			f.Optional = true
			f, t = f.flagged(t.Field(1).Offset), t.Field(0).Type
			continue
		}
		if t.Kind() != reflect.Pointer || t.Implements(value.ValuerType) && !t.Elem().Implements(value.ValuerType) {
			break
		}
		// big.Int and its like have all their methods on the pointer.
		onlyOnPointer := t.NumMethod() > 0 && t.Elem().NumMethod() == 0
		f.byAddress = onlyOnPointer && value.KindOf(t.Elem()) == value.GoOther || formatsByPointer(t)
		f.Optional = true
		f, t = f.through(t.Elem()), t.Elem()
	}
	f.leaf, f.kind = t, value.KindOf(t)
	if f.kind == value.GoDynamic {
		f.byAddress = t.Kind() != reflect.Interface && (f.byAddress || !t.Implements(value.ValuerType))
	}
	return f
}

// formatsByPointer reports whether a pointer type has a method such as String,
// MarshalJSON or Int64Value that its element lacks.
func formatsByPointer(pointer reflect.Type) bool {
	for method := range pointer.Methods() {
		_, shared := pointer.Elem().MethodByName(method.Name)
		formats := method.Name == "String" || strings.HasPrefix(method.Name, "Marshal") || strings.HasSuffix(method.Name, "Value")
		if formats && !shared {
			return true
		}
	}
	return false
}

// boxedType is the type of the field's values in an interface.
func (f *Field) boxedType() reflect.Type {
	if f.byAddress {
		return reflect.PointerTo(f.leaf)
	}
	return f.leaf
}

// fieldsOf returns the columns of one element of a slice or iterator.
func (m *Mapper) fieldsOf(element reflect.Type) ([]Field, error) {
	key := typeInUse{element, m.use}
	if cached, ok := m.fields.Load(key); ok {
		return slices.Clone(cached.([]Field)), nil
	}
	root, row := Field{}, element
	if row.Kind() == reflect.Pointer {
		root, row = root.through(row.Elem()), row.Elem()
	}
	if !isRow(row) {
		return []Field{Field{Label: Label{Name: ScalarName}}.ending(element)}, nil
	}
	fields, err := m.visibleFields(root, row)
	if err != nil {
		return nil, err
	}
	m.fields.Store(key, fields)
	return slices.Clone(fields), nil
}

// StructFields returns the fields that a struct would have as a row.
func (m *Mapper) StructFields(row reflect.Type) ([]Field, error) {
	return m.visibleFields(Field{}, row)
}

func (m *Mapper) visibleFields(root Field, row reflect.Type) ([]Field, error) {
	all := m.flatten(root, row, "", nil)
	shallowest := map[string]int{}
	for _, f := range all {
		if other, seen := shallowest[f.Name]; !seen || len(f.Path) < other {
			shallowest[f.Name] = len(f.Path)
		}
	}
	// As in Go, an outer field hides an embedded one of the same name.
	fields := slices.DeleteFunc(all, func(f Field) bool { return len(f.Path) > shallowest[f.Name] })
	if len(fields) == 0 {
		return nil, fmt.Errorf("%s has no exported fields", row)
	}
	if len(fields) != len(shallowest) {
		return nil, fmt.Errorf("%s has two fields of one name", row)
	}
	return fields, nil
}

// flatten returns a struct's fields, with a prefix to their names.
func (m *Mapper) flatten(parent Field, row reflect.Type, prefix string, enclosing []reflect.Type) (fields []Field) {
	if slices.Contains(enclosing, row) {
		return nil
	}
	for member := range row.Fields() {
		if !member.IsExported() && !member.Anonymous {
			continue
		}
		tag := m.tag(member, m.use)
		f := parent
		f.Name, f.Tagged = prefix+cmp.Or(tag.Name, member.Name), tag.Name != ""
		f.Path, f.offset = slices.Concat(f.Path, member.Index), f.offset+member.Offset
		f.Default, f.InsertOnly = f.Default || tag.Default, f.InsertOnly || tag.InsertOnly
		embedded, inner := f, member.Type
		if inner.Kind() == reflect.Pointer {
			embedded, inner = f.through(inner.Elem()), inner.Elem()
		}
		switch {
		case tag.Omit:
		case (tag.Inline || member.Anonymous && !f.Tagged) && isRow(inner):
			fields = append(fields, m.flatten(embedded, inner, prefix+tag.Name, append(enclosing, row))...)
		case member.IsExported():
			fields = append(fields, f.holding(member.Type, tag))
		}
	}
	return fields
}

// holding is ending for a struct's field, with the options of its tag.
func (f Field) holding(t reflect.Type, tag Tag) Field {
	f.Stamp, f.fill = tag.Stamp, tag.Fill
	if tag.Encode == nil {
		return f.ending(t)
	}
	f.encode, f.encoded = tag.Encode, t
	return f.ending(anyType)
}

// sample returns a value of the field's type that is not NULL.
func (f *Field) sample() any {
	switch v := reflect.New(f.leaf); {
	case f.byAddress:
		return v.Interface()
	case f.leaf.Kind() == reflect.Slice:
		return reflect.MakeSlice(f.leaf, 0, 0).Interface()
	case f.leaf.Kind() == reflect.Map:
		return reflect.MakeMap(f.leaf).Interface()
	default:
		return v.Elem().Interface()
	}
}

// mayBeText reports whether a value may be text, which a column of any type may take.
func (f *Field) mayBeText() bool {
	return f.kind == value.GoDynamic || f.kind == value.GoString || f.kind == value.GoBytes
}

// Dynamic reports whether the field's values can differ in type.
func (f *Field) Dynamic() bool { return f.kind == value.GoDynamic }
