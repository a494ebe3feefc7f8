package input

import (
	"reflect"

	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// formatterOf returns the target's fast way to a field's text, or nil.
func formatterOf(f *Field, t *value.Target) value.Formatter {
	if t.FormatterFor == nil || t.AsText || f.byAddress || f.mayBeText() {
		return nil
	}
	return t.FormatterFor(f.leaf)
}

func formattingConverter(f *Field, t *value.Target, format value.Formatter) converter {
	var text []byte
	formatted := func(row int) (ok bool) {
		defer func() { _ = recover() }() // PutAny meets the panic again, and reports it
		v := f.reflected(row)
		if !v.IsValid() || (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.IsNil() {
			return false
		}
		text, ok = format(text[:0], v)
		return ok
	}
	return func(dst *vector.Vector, first, n, room int) (int, error) {
		return putEach(dst, n, room, func(i int) error {
			if formatted(first + i) {
				return t.PutVarchar(dst, raw.AsString(text))
			}
			return t.PutAny(dst, f.value(first+i))
		})
	}
}
