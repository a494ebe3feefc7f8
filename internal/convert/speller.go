package convert

import (
	"net/netip"
	"reflect"
	"slices"
	"time"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Speller is a short cut for one Go type to the text that Format or Adapter
// gives. It appends that text, or reports false to leave the value to them.
type Speller func(text []byte, value reflect.Value) ([]byte, bool)

// spellerOf returns the target's short cut for a field, or nil.
func (t *Target) spellerOf(f *Field) Speller {
	if t.Speller == nil || t.AsText || f.byAddress || f.kind == goDynamic || f.kind == goString || f.kind == goBytes {
		return nil
	}
	return t.Speller(f.leaf)
}

func spellingConverter(f *Field, t *Target, spell Speller) converter {
	var text []byte
	spelled := func(row int) (ok bool) {
		defer func() { _ = recover() }() // putAny meets the panic again, and reports it
		v := f.reflected(row)
		if !v.IsValid() || (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.IsNil() {
			return false
		}
		text, ok = spell(text[:0], v)
		return ok
	}
	return func(dst *vector.Vector, first, n, room int) (int, error) {
		return putEach(dst, n, room, func(i int) error {
			if spelled(first + i) {
				return t.putVarchar(dst, asString(text))
			}
			return t.putAny(dst, f.value(first+i))
		})
	}
}

var inertTypes = []reflect.Type{timeType, reflect.TypeFor[time.Duration](), reflect.TypeFor[netip.Addr](), reflect.TypeFor[netip.Prefix]()}

// isInert reports whether a type's values, however nested, can run none of the caller's methods.
func isInert(t reflect.Type, depth int) bool {
	switch kind := t.Kind(); {
	case slices.Contains(inertTypes, t):
		return true
	case depth > maxInertDepth || kind == reflect.Interface || reflect.PointerTo(t).NumMethod() > 0:
		return false
	case kind == reflect.Map:
		return isInert(t.Key(), depth+1) && isInert(t.Elem(), depth+1)
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Array:
		return isInert(t.Elem(), depth+1)
	case kind == reflect.Struct:
		for field := range t.Fields() {
			if !isInert(field.Type, depth+1) {
				return false
			}
		}
	}
	return true
}

// maxInertDepth ends the walk of a type that holds itself.
const maxInertDepth = 8
