package duckdb

import (
	"bytes"
	"database/sql/driver"
	"reflect"
	"slices"
	"sync"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/typename"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// maxPointers stops a pointer that leads back to itself.
const maxPointers = 16

// literal is the text that the server casts to a list, struct or map.
type literal struct {
	text    []byte
	scratch vector.Vector
}

var literals = sync.Pool{New: func() any { return new(literal) }}

// Adapts claims the Go types that hold other values. A Valuer's result comes to format instead.
func (t *nestedType) Adapts(goType reflect.Type) bool {
	if goType.NumMethod() > 0 && goType.Implements(reflect.TypeFor[driver.Valuer]()) {
		return false
	}
	kind := goType.Kind()
	return kind == reflect.Map || kind == reflect.Struct || kind == reflect.Array ||
		kind == reflect.Slice && goType.Elem().Kind() != reflect.Uint8
}

// Adapt spells a Go value as text that casts to the same values.
func (t *nestedType) Adapt(value any) (any, error) {
	v := indirect(reflect.ValueOf(value))
	if !v.IsValid() {
		return nil, nil
	}
	l := literals.Get().(*literal)
	defer literals.Put(l)
	l.text = l.text[:0]
	err := l.add(t, v)
	return string(l.text), err
}

func (t *nestedType) format(value any) (string, bool) {
	spelled, err := t.Adapt(value)
	text, isText := spelled.(string)
	return text, isText && err == nil
}

// speller spares the values of a field an interface and a string each.
func (t *nestedType) speller(reflect.Type) value.Speller {
	l := new(literal)
	return func(text []byte, value reflect.Value) ([]byte, bool) {
		l.text = text
		err := l.add(t, value)
		return l.text, err == nil
	}
}

// indirect follows pointers and interfaces. It returns the zero Value for NULL.
func indirect(v reflect.Value) reflect.Value {
	for range maxPointers {
		switch kind := v.Kind(); {
		case kind == reflect.Pointer || kind == reflect.Interface:
			v = v.Elem()
		case (kind == reflect.Slice || kind == reflect.Map) && v.IsNil():
			return reflect.Value{}
		default:
			return v
		}
	}
	return v
}

func (l *literal) put(text string) { l.text = append(l.text, text...) }

// separate goes before the member of the given index.
func (l *literal) separate(index int) {
	if index > 0 {
		l.put(",")
	}
}

func (l *literal) add(t *nestedType, given reflect.Value) error {
	if t.form == typename.Scalar {
		return l.addScalar(t, given)
	}
	v := indirect(given)
	switch kind := v.Kind(); {
	case t.form == typename.Union || t.form == typename.List && t.members[0].sql == "JSON":
		// A cast from text would take the value for JSON, or guess its type.
		return fault.New(fault.BadCast, "a value of %s has %w", t.sql, value.ErrNeedsDriver)
	case !v.IsValid():
		l.put("NULL")
		return nil
	case t.form == typename.List && (kind == reflect.Slice || kind == reflect.Array):
		return l.addList(t, v)
	case t.form == typename.Struct && kind == reflect.Struct:
		return l.addGoStruct(t, v)
	case t.form == typename.Struct && kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		return l.addKeyed(t, v)
	case t.form == typename.Map && kind == reflect.Map:
		return l.addMap(t, v)
	case t.form == typename.Map && v.Type() == reflect.TypeFor[duckdb.OrderedMap]():
		m := v.Interface().(duckdb.OrderedMap)
		return l.addEntries(t, value.Entries{Keys: m.Keys(), Values: m.Values()})
	case t.form == typename.Map && v.Type() == reflect.TypeFor[value.Entries]():
		return l.addEntries(t, v.Interface().(value.Entries))
	}
	return fault.New(fault.BadCast, "a %s cannot be stored as %s", v.Type(), t.sql)
}

func (l *literal) addList(t *nestedType, list reflect.Value) error {
	l.put("[")
	for i := range list.Len() {
		l.separate(i)
		if err := l.add(t.members[0], list.Index(i)); err != nil {
			return err
		}
	}
	l.put("]")
	return nil
}

// addFields gives a struct's fields by position, which the server reads faster than by name.
func (l *literal) addFields(t *nestedType, field func(i int) reflect.Value) error {
	l.put("(")
	for i, member := range t.members {
		l.separate(i)
		if err := l.add(member, field(i)); err != nil {
			return err
		}
	}
	l.put(")")
	return nil
}

// addMap sorts the entries, so that equal Go maps are stored alike.
func (l *literal) addMap(t *nestedType, m reflect.Value) error {
	start := len(l.text)
	entries := make([][]byte, 0, m.Len())
	for key, value := range m.Seq2() {
		if err := l.addEntry(t, key, value); err != nil {
			return err
		}
		entries = append(entries, bytes.Clone(l.text[start:]))
		l.text = l.text[:start]
	}
	slices.SortFunc(entries, bytes.Compare)
	l.put("{")
	l.text = append(l.text, bytes.Join(entries, []byte(","))...)
	l.put("}")
	return nil
}

func (l *literal) addEntries(t *nestedType, m value.Entries) error {
	l.put("{")
	for i, key := range m.Keys {
		l.separate(i)
		if err := l.addEntry(t, reflect.ValueOf(key), reflect.ValueOf(m.Values[i])); err != nil {
			return err
		}
	}
	l.put("}")
	return nil
}

func (l *literal) addEntry(t *nestedType, key, value reflect.Value) error {
	start := len(l.text)
	if err := l.add(t.members[0], key); err != nil {
		return err
	}
	if string(l.text[start:]) == "NULL" {
		return fault.New(fault.BadCast, "a key of %s is NULL", t.sql)
	}
	l.put("=")
	return l.add(t.members[1], value)
}
