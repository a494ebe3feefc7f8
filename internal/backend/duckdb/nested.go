package duckdb

import (
	"bytes"
	"database/sql/driver"
	"reflect"
	"slices"
	"sync"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// formatter writes Go values as text that DuckDB casts to a list, struct or map type, or to a scalar inside one.
type formatter struct {
	*sqltype.Type
	// inner has a formatter for each of the type's members.
	inner []*formatter
	// goFields caches fieldsOf, by reflect.Type.
	goFields sync.Map
	// scalar converts a value as a column of the type would.
	scalar value.Target
}

func newFormatter(t *sqltype.Type) *formatter {
	f := &formatter{Type: t}
	for _, member := range t.Members {
		f.inner = append(f.inner, newFormatter(member))
	}
	if !t.Kind.IsNested() {
		column := columnOfType(t.Name)
		f.scalar = value.Target{Column: column.Column, Rules: column.Rules}
		f.scalar.BytesAreText = t.IsAmong("VARCHAR", "JSON") // as the Appender has it
	}
	return f
}

// literal is the text that the server casts to a list, struct or map.
type literal struct {
	text    []byte
	scratch vector.Vector
}

var literals = sync.Pool{New: func() any { return new(literal) }}

// Adapts claims the Go types that hold other values. A Valuer's result comes to format instead.
func (f *formatter) Adapts(goType reflect.Type) bool {
	if goType.NumMethod() > 0 && goType.Implements(reflect.TypeFor[driver.Valuer]()) {
		return false
	}
	kind := goType.Kind()
	return kind == reflect.Map || kind == reflect.Struct || kind == reflect.Array ||
		kind == reflect.Slice && goType.Elem().Kind() != reflect.Uint8
}

// Adapt formats a Go value as text that casts to the same values.
func (f *formatter) Adapt(given any) (any, error) {
	v, isNull := value.Indirect(reflect.ValueOf(given))
	if isNull {
		return nil, nil
	}
	l := literals.Get().(*literal)
	defer literals.Put(l)
	l.text = l.text[:0]
	err := l.add(f, v)
	return string(l.text), err
}

func (f *formatter) format(value any) (string, bool) {
	formatted, err := f.Adapt(value)
	text, isText := formatted.(string)
	return text, isText && err == nil
}

// formatterFor is faster than Adapt, which allocates an interface and a string for each value.
func (f *formatter) formatterFor(reflect.Type) value.Formatter {
	l := new(literal)
	return func(text []byte, value reflect.Value) ([]byte, bool) {
		l.text = text
		err := l.add(f, value)
		return l.text, err == nil
	}
}

func (l *literal) put(text string) { l.text = append(l.text, text...) }

// addMembers adds n members between two brackets.
func (l *literal) addMembers(brackets string, n int, add func(i int) error) error {
	l.put(brackets[:1])
	for i := range n {
		if i > 0 {
			l.put(",")
		}
		if err := add(i); err != nil {
			return err
		}
	}
	l.put(brackets[1:])
	return nil
}

func (l *literal) add(f *formatter, given reflect.Value) error {
	if !f.Kind.IsNested() {
		return l.addScalar(f, given)
	}
	v, isNull := value.Indirect(given)
	switch kind := v.Kind(); {
	case f.Kind == sqltype.Union || f.Kind == sqltype.List && f.Members[0].Kind == sqltype.JSON:
		// A cast from text would take the value for JSON, or guess its type.
		return fault.New(fault.BadCast, "a value of %s has %w", f.Name, value.ErrNeedsDriver)
	case isNull:
		l.put("NULL")
		return nil
	case f.Kind == sqltype.List && (kind == reflect.Slice || kind == reflect.Array):
		return l.addMembers("[]", v.Len(), func(i int) error { return l.add(f.inner[0], v.Index(i)) })
	case f.Kind == sqltype.Struct && kind == reflect.Struct:
		return l.addGoStruct(f, v)
	case f.Kind == sqltype.Struct && kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		return l.addKeyed(f, v)
	case f.Kind == sqltype.Map && kind == reflect.Map:
		return l.addMap(f, v)
	case f.Kind == sqltype.Map && v.Type() == reflect.TypeFor[duckdb.OrderedMap]():
		m := v.Interface().(duckdb.OrderedMap)
		return l.addEntries(f, value.Entries{Keys: m.Keys(), Values: m.Values()})
	case f.Kind == sqltype.Map && v.Type() == reflect.TypeFor[value.Entries]():
		return l.addEntries(f, v.Interface().(value.Entries))
	}
	return fault.New(fault.BadCast, "a %s cannot be stored as %s", v.Type(), f.Name)
}

// addFields gives a struct's fields by position, which the server reads faster than by name.
func (l *literal) addFields(f *formatter, field func(i int) reflect.Value) error {
	return l.addMembers("()", len(f.inner), func(i int) error { return l.add(f.inner[i], field(i)) })
}

// addMap sorts the entries, so that equal Go maps are stored alike.
func (l *literal) addMap(f *formatter, m reflect.Value) error {
	start := len(l.text)
	key, held := reflect.New(m.Type().Key()).Elem(), reflect.New(m.Type().Elem()).Elem()
	entries := make([][]byte, 0, 8)
	for entry := m.MapRange(); entry.Next(); {
		key.SetIterKey(entry)
		held.SetIterValue(entry)
		from := len(l.text)
		if err := l.addEntry(f, key, held); err != nil {
			return err
		}
		entries = append(entries, l.text[from:])
	}
	slices.SortFunc(entries, bytes.Compare)
	// The sorted entries are added after the others, and then moved in their place.
	end := len(l.text)
	err := l.addMembers("{}", len(entries), func(i int) error {
		l.text = append(l.text, entries[i]...)
		return nil
	})
	l.text = slices.Delete(l.text, start, end)
	return err
}

func (l *literal) addEntries(f *formatter, m value.Entries) error {
	return l.addMembers("{}", len(m.Keys), func(i int) error {
		return l.addEntry(f, reflect.ValueOf(m.Keys[i]), reflect.ValueOf(m.Values[i]))
	})
}

func (l *literal) addEntry(f *formatter, key, value reflect.Value) error {
	start := len(l.text)
	if err := l.add(f.inner[0], key); err != nil {
		return err
	}
	if string(l.text[start:]) == "NULL" {
		return fault.New(fault.BadCast, "a key of %s is NULL", f.Name)
	}
	l.put("=")
	return l.add(f.inner[1], value)
}
