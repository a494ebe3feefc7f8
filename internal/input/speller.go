package input

import (
	"reflect"

	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// spellerOf returns the target's short cut for a field, or nil.
func spellerOf(f *Field, t *value.Target) value.Speller {
	if t.Speller == nil || t.AsText || f.byAddress || f.kind == value.GoDynamic || f.kind == value.GoString || f.kind == value.GoBytes {
		return nil
	}
	return t.Speller(f.leaf)
}

func spellingConverter(f *Field, t *value.Target, spell value.Speller) converter {
	var text []byte
	spelled := func(row int) (ok bool) {
		defer func() { _ = recover() }() // PutAny meets the panic again, and reports it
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
				return t.PutVarchar(dst, raw.AsString(text))
			}
			return t.PutAny(dst, f.value(first+i))
		})
	}
}
