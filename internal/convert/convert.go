package convert

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/raw"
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
func newConverter(f *Field, t *Target) converter {
	if spell := t.spellerOf(f); spell != nil {
		return spellingConverter(f, t, spell)
	}
	if t.adapts(f.boxedType()) {
		return boxingConverter(f, t)
	}
	if t.standsInAsText() {
		if f.kind == goString {
			return textConverter(f, &Target{Column: t.wire(), Rules: Rules{NotNull: t.NotNull, NoNUL: t.NoNUL}})
		}
		return boxingConverter(f, t)
	}
	size := f.leaf.Size()
	switch f.kind {
	case goInt:
		return [...]func(*Field, *Target) converter{
			1: intConverter[int8], 2: intConverter[int16], 4: intConverter[int32], 8: intConverter[int64],
		}[size](f, t)
	case goUint:
		return [...]func(*Field, *Target) converter{
			1: intConverter[uint8], 2: intConverter[uint16], 4: intConverter[uint32], 8: uint64Converter,
		}[size](f, t)
	case goFloat:
		if size == 4 {
			return floatConverter[float32](f, t)
		}
		return floatConverter[float64](f, t)
	case goBool:
		if t.Type.Kind == vector.Boolean {
			return typedConverter(f, t, t.putBool, copyIntegers[uint8](0, 1))
		}
		return typedConverter(f, t, t.putBool, nil)
	case goString:
		return textConverter(f, t)
	case goBytes:
		return typedConverter(f, t, t.putBytes, nil)
	case goTime:
		return typedConverter[time.Time](f, t, t.putTime, nil)
	case goUUID:
		if t.Type.Kind == vector.UUID {
			return typedConverter(f, t, func(dst *vector.Vector, id [16]byte) error { dst.AppendBytes(id[:]); return nil }, nil)
		}
	}
	return boxingConverter(f, t)
}

// kernel appends all the cells in one tight loop, or reports false if any of
// them needs a closer look. What it appended by then is dropped.
type kernel func(dst *vector.Vector, c cells, room int) bool

// typedConverter reads a field as T. It tries the kernel, if there is one, on
// each tile, and put on the values of the tiles that the kernel leaves.
func typedConverter[T any](f *Field, t *Target, put func(*vector.Vector, T) error, whole kernel) converter {
	var values []T
	var flags []bool
	return func(dst *vector.Vector, first, n, room int) (int, error) {
		var c cells
		var nulls []bool
		if len(f.hops) == 0 {
			c = f.rows.field(first, n, f.offset)
		} else {
			if len(values) < n {
				values, flags = make([]T, n), make([]bool, n)
			}
			nulls = flags[:n]
			c = gather(f, first, values[:n], nulls)
		}
		if start := dst.Rows; whole != nil {
			if whole(dst, c, room) && t.markNulls(dst, start, nulls) {
				return n, nil
			}
			dst.Truncate(start)
		}
		return putEach(dst, n, room, func(i int) error {
			if nulls != nil && nulls[i] {
				return t.putNull(dst)
			}
			return put(dst, cell[T](c, i))
		})
	}
}

// markNulls reports false if it meets a NULL that the column refuses.
func (t *Target) markNulls(dst *vector.Vector, start int, nulls []bool) bool {
	for i, null := range nulls {
		if null {
			if t.NotNull {
				return false
			}
			dst.SetNull(start + i)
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

func boxingConverter(f *Field, t *Target) converter {
	return func(dst *vector.Vector, first, n, room int) (int, error) {
		return putEach(dst, n, room, func(i int) error { return t.putAny(dst, f.value(first+i)) })
	}
}

// vectorConverter reads the column of another table.
func vectorConverter(src **vector.Block, column int, t *Target) converter {
	return func(dst *vector.Vector, first, n, room int) (int, error) {
		v := &(*src).Vectors[column]
		copies, typed := t.takesAllOf(v.Type), !t.standsInAsText()
		return putEach(dst, n, room, func(i int) error {
			switch row := first + i; {
			case v.IsNull(row):
				return t.putNull(dst)
			case copies, t.AsText && v.Type.Kind == vector.Blob && isPlainASCII(asString(v.Bytes(row))):
				dst.AppendBytes(v.Bytes(row))
				return nil
			case typed && v.Type.Kind.IsInteger():
				return t.putInt(dst, v.Int(row))
			case typed && v.Type.Kind == vector.Varchar:
				return t.putText(dst, asString(v.Bytes(row)))
			case typed && v.Type.Kind == vector.TimestampTZ && t.Type.Kind == vector.Timestamp && !t.ServerParses:
				return t.putTime(dst, time.UnixMicro(v.Int(row)).UTC()) // for a server that has no zones
			default:
				return t.putAny(dst, v.Value(row))
			}
		})
	}
}

// takesAllOf reports whether the target stores every value of a type as it is.
func (t *Target) takesAllOf(from vector.Type) bool {
	limited := t.MaxLength != 0 || t.NoNUL || t.hasRange()
	return from == t.wire().Type && !limited && t.Tick <= time.Microsecond
}

type smallInteger interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32
}

func intConverter[T smallInteger](f *Field, t *Target) converter {
	var whole kernel
	if t.Type.Kind.IsInteger() {
		whole = copyIntegers[T](t.integerRange())
	}
	return typedConverter(f, t, func(dst *vector.Vector, n T) error { return t.putInt(dst, int64(n)) }, whole)
}

func uint64Converter(f *Field, t *Target) converter {
	var whole kernel
	if t.Type.Kind.IsInteger() {
		_, high := t.integerRange()
		whole = copyIntegers[int64](0, high) // a value past MaxInt64 reads as negative
	}
	return typedConverter(f, t, t.putUint, whole)
}

var littleEndianHost = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

func copyIntegers[T smallInteger](low, high int64) kernel {
	size := binary.Size(T(0))
	sameRange := T(0)-1 < 0 && low == -1<<(8*size-1) && high == ^low
	copyable := sameRange && littleEndianHost
	span := uint64(high - low)
	return func(dst *vector.Vector, c cells, _ int) bool {
		width := dst.Type.Width()
		out := raw.Extend(&dst.Data, c.n*width)
		dst.Rows += c.n
		if copyable && width == size && c.stride == uintptr(size) {
			copy(out, c.memory())
			return true
		}
		for i := range c.n {
			n := int64(cell[T](c, i))
			if uint64(n-low) > span {
				return false
			}
			switch width {
			case 2:
				le.PutUint16(out[2*i:], uint16(n))
			case 4:
				le.PutUint32(out[4*i:], uint32(n))
			case 8:
				le.PutUint64(out[8*i:], uint64(n))
			default:
				out[i] = byte(n)
			}
		}
		return true
	}
}

func floatConverter[T float32 | float64](f *Field, t *Target) converter {
	var whole kernel
	if t.Type.Kind.IsFloat() && !t.Exact {
		whole = copyFloats[T]
	}
	return typedConverter(f, t, func(dst *vector.Vector, v T) error { return t.putFloat(dst, float64(v)) }, whole)
}

func copyFloats[T float32 | float64](dst *vector.Vector, c cells, _ int) bool {
	out := raw.Extend(&dst.Data, c.n*dst.Type.Width())
	dst.Rows += c.n
	for i := range c.n {
		switch f := cell[T](c, i); {
		case dst.Type.Kind == vector.Double:
			le.PutUint64(out[8*i:], math.Float64bits(float64(f)))
		case f > math.MaxFloat32 || f < -math.MaxFloat32:
			return false
		default:
			le.PutUint32(out[4*i:], math.Float32bits(float32(f)))
		}
	}
	return true
}

func textConverter(f *Field, t *Target) converter {
	if t.Type.Kind != vector.Varchar {
		return typedConverter(f, t, t.putText, nil)
	}
	return typedConverter(f, t, t.putText, func(dst *vector.Vector, c cells, room int) bool {
		start, first := len(dst.Data), dst.Rows
		longest, ok := appendStrings(dst, c, start+room)
		if !ok || t.MaxLength != 0 && longest > t.MaxLength {
			return false
		}
		return validText(dst, first) && (!t.NoNUL || bytes.IndexByte(dst.Data[start:], 0) < 0)
	})
}

// appendStrings appends every cell, unless that takes the vector's data past limit bytes.
func appendStrings(dst *vector.Vector, c cells, limit int) (longest int, ok bool) {
	data, at := dst.Data[:cap(dst.Data)], len(dst.Data)
	ends := raw.Extend(&dst.Offsets, 4*c.n)
	for i := range c.n {
		s := cell[string](c, i)
		end := at + len(s)
		if end > len(data) {
			if end > limit {
				return 0, false
			}
			data = slices.Grow(data[:at], len(s))
			data = data[:cap(data)]
		}
		// Codes and names are short, and a call to memmove costs more than they do.
		switch out, n := data[at:end], len(s); {
		case n > 16:
			copy(out, s)
		case n >= 8:
			le.PutUint64(out, le.Uint64(asBytes(s)))
			le.PutUint64(out[n-8:], le.Uint64(asBytes(s)[n-8:]))
		case n >= 4:
			le.PutUint32(out, le.Uint32(asBytes(s)))
			le.PutUint32(out[n-4:], le.Uint32(asBytes(s)[n-4:]))
		case n > 0:
			out[0], out[n>>1], out[n-1] = s[0], s[n>>1], s[n-1]
		}
		le.PutUint32(ends[4*i:4*i+4], uint32(end))
		at, longest = end, max(longest, len(s))
	}
	dst.Data, dst.Rows = data[:at], dst.Rows+c.n
	return longest, at <= limit
}

// validText reports whether every value from the given row on is valid UTF-8.
func validText(v *vector.Vector, from int) bool {
	if raw.IsASCII(v.Data[v.Offset(from):]) {
		return true
	}
	for i := from; i < v.Rows; i++ {
		if !utf8.Valid(v.Bytes(i)) {
			return false
		}
	}
	return true
}

var errZeroKey = fault.New(fault.GeneratedColumn, `the field is zero, and the table generates this key. `+
	`To have it generated, insert with a column list that leaves it out, or tag the field db:"-". `+
	`To store the zero, name the column in a column list`)

// zeroTexts are the zero values of Go types that spell themselves, as uuid.UUID does.
var zeroTexts = []string{"", "0", "00000000-0000-0000-0000-000000000000"}

// isZero reports whether row i is what the zero value of a Go type converts to.
func isZero(v *vector.Vector, i int, from goKind) bool {
	if v.IsNull(i) {
		return false
	}
	if from == goString {
		return v.Type.Width() == 0 && len(v.Bytes(i)) == 0
	}
	switch value := v.Bytes(i); v.Type.Kind {
	case vector.Date:
		return v.Int(i) == raw.MinDay
	case vector.Timestamp, vector.TimestampTZ:
		return v.Int(i) == raw.MinMicros
	case vector.Varchar:
		return slices.Contains(zeroTexts, asString(value))
	default:
		return len(bytes.TrimLeft(value, "\x00")) == 0
	}
}

// refusingZeros stops a converter at the first zero value.
func refusingZeros(convert converter, from goKind) converter {
	return func(dst *vector.Vector, first, n, room int) (int, error) {
		start := dst.Rows
		done, err := convert(dst, first, n, room)
		for i := range done {
			if isZero(dst, start+i, from) {
				return i, errZeroKey
			}
		}
		return done, err
	}
}
