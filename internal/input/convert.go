package input

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

var le = binary.LittleEndian

// tileRows is how many rows of all columns are converted together, so that a
// tile of structs stays in the cache from one column to the next.
const tileRows = 256

// converter appends up to n rows of a field, from first on. It returns how
// many it appended. It stops at a value that it refuses and, without an error,
// once the vector's data is past room bytes.
type converter func(dst *vector.Vector, first, n, room int) (int, error)

// newConverter picks the loop for a field's Go type and its target, once.
func newConverter(f *Field, t *value.Target) converter {
	f = f.unwrapped(t)
	if format := formatterOf(f, t); format != nil {
		return formattingConverter(f, t, format)
	}
	if t.Adapts(f.boxedType()) {
		return boxingConverter(f, t)
	}
	if t.StandsInAsText() {
		if f.kind == value.GoString {
			return textConverter(f, &value.Target{Column: t.Wire(), Rules: value.Rules{NotNull: t.NotNull, NoNUL: t.NoNUL}})
		}
		return boxingConverter(f, t)
	}
	size := f.leaf.Size()
	switch f.kind {
	case value.GoInt:
		return [...]func(*Field, *value.Target) converter{
			1: intConverter[int8], 2: intConverter[int16], 4: intConverter[int32], 8: intConverter[int64],
		}[size](f, t)
	case value.GoUint:
		return [...]func(*Field, *value.Target) converter{
			1: intConverter[uint8], 2: intConverter[uint16], 4: intConverter[uint32], 8: uint64Converter,
		}[size](f, t)
	case value.GoFloat:
		if size == 4 {
			return floatConverter[float32](f, t)
		}
		return floatConverter[float64](f, t)
	case value.GoBool:
		if t.Type.Kind == vector.Boolean {
			return typedConverter(f, t, t.PutBool, copyIntegers[uint8](0, 1))
		}
		return typedConverter(f, t, t.PutBool, nil)
	case value.GoString:
		return textConverter(f, t)
	case value.GoBytes:
		return typedConverter(f, t, t.PutBytes, nil)
	case value.GoTime:
		return typedConverter[time.Time](f, t, t.PutTime, copyTimes(t))
	case value.GoUUID:
		if t.Type.Kind == vector.UUID {
			return typedConverter(f, t, func(dst *vector.Vector, id [16]byte) error { dst.AppendBytes(id[:]); return nil }, copyUUIDs)
		}
	}
	return boxingConverter(f, t)
}

// typedConverter reads a field as T. It tries the kernel, if there is one, on
// each tile. If the kernel declines, put takes that tile's values one by one.
func typedConverter[T any](f *Field, t *value.Target, put func(*vector.Vector, T) error, whole kernel) converter {
	var values []T
	var flags []bool
	return func(dst *vector.Vector, first, n, room int) (int, error) {
		var c cells
		var nulls []bool
		if len(f.hops) == 0 && f.listed == nil {
			c = f.rows.field(first, n, f.offset)
		} else {
			if len(values) < n {
				values, flags = make([]T, n), make([]bool, n)
			}
			nulls = flags[:n]
			c = gather(f, first, values[:n], nulls)
		}
		if start := dst.Rows; whole != nil {
			if whole(dst, c, room) && markNulls(t, dst, start, nulls) {
				return n, nil
			}
			dst.Truncate(start)
		}
		return putEach(dst, n, room, func(i int) error {
			if nulls != nil && nulls[i] {
				return t.PutNull(dst)
			}
			return put(dst, cell[T](c, i))
		})
	}
}

// markNulls reports false if it meets a NULL that the column refuses.
func markNulls(t *value.Target, dst *vector.Vector, start int, nulls []bool) bool {
	for i, null := range nulls {
		if null {
			if t.NotNull {
				return false
			}
			dst.SetNull(start + i)
			clear(dst.Bytes(start + i))
		}
	}
	return true
}

func putEach(dst *vector.Vector, n, room int, put func(i int) error) (int, error) {
	for i := range n {
		if i > 0 && len(dst.Data) > room {
			return i, nil
		}
		if err := put(i); err != nil {
			return i, err
		}
	}
	return n, nil
}

func boxingConverter(f *Field, t *value.Target) converter {
	return func(dst *vector.Vector, first, n, room int) (int, error) {
		return putEach(dst, n, room, func(i int) error { return t.PutAny(dst, f.value(first+i)) })
	}
}

// vectorConverter reads the column of another table.
func vectorConverter(src **vector.Block, column int, t *value.Target) converter {
	return func(dst *vector.Vector, first, n, room int) (int, error) {
		v := &(*src).Vectors[column]
		copies, typed := t.TakesAllOf(v.Type), !t.StandsInAsText()
		return putEach(dst, n, room, func(i int) error {
			switch row := first + i; {
			case v.IsNull(row):
				return t.PutNull(dst)
			case copies, t.AsText && v.Type.Kind == vector.Blob && value.IsPlainASCII(raw.AsString(v.Bytes(row))):
				dst.AppendBytes(v.Bytes(row))
				return nil
			case typed && v.Type.Kind.IsInteger():
				return t.PutInt(dst, v.Int(row))
			case typed && v.Type.Kind == vector.Varchar:
				return t.PutText(dst, raw.AsString(v.Bytes(row)))
			case typed && v.Type.Kind == vector.TimestampTZ && t.Type.Kind == vector.Timestamp && !t.ServerParses:
				return t.PutTime(dst, time.UnixMicro(v.Int(row)).UTC()) // for a server that has no zones
			default:
				return t.PutAny(dst, v.Value(row))
			}
		})
	}
}

type smallInteger interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32
}

func intConverter[T smallInteger](f *Field, t *value.Target) converter {
	var whole kernel
	if t.Type.Kind.IsInteger() {
		whole = copyIntegers[T](t.IntegerRange())
	} else if t.Type.Kind == vector.Decimal {
		whole = scaleIntegers[T](t.Type)
	}
	return typedConverter(f, t, func(dst *vector.Vector, n T) error { return t.PutInt(dst, int64(n)) }, whole)
}

func uint64Converter(f *Field, t *value.Target) converter {
	var whole kernel
	if t.Type.Kind.IsInteger() {
		_, high := t.IntegerRange()
		whole = copyIntegers[int64](0, high) // a value past MaxInt64 reads as negative
	}
	return typedConverter(f, t, t.PutUint, whole)
}

func floatConverter[T float32 | float64](f *Field, t *value.Target) converter {
	var whole kernel
	if t.Type.Kind.IsFloat() && t.Policy != value.Exact {
		whole = copyFloats[T]
	} else if t.Type.Kind == vector.Decimal {
		whole = scaleFloats[T](t)
	}
	return typedConverter(f, t, func(dst *vector.Vector, v T) error { return t.PutFloat(dst, float64(v)) }, whole)
}

func textConverter(f *Field, t *value.Target) converter {
	if t.Type.Kind != vector.Varchar {
		return typedConverter(f, t, t.PutText, nil)
	}
	return typedConverter(f, t, t.PutText, func(dst *vector.Vector, c cells, room int) bool {
		if f.listed != nil {
			c.prefetchStrings()
		}
		start, first := len(dst.Data), dst.Rows
		longest, ok := appendStrings(dst, c, start+room)
		if !ok || t.MaxLength != 0 && longest > t.MaxLength {
			return false
		}
		return validText(dst, first) && (!t.NoNUL || bytes.IndexByte(dst.Data[start:], 0) < 0)
	})
}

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
