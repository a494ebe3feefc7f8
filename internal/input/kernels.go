package input

import (
	"encoding/binary"
	"math"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// kernel appends all the cells in one tight loop, or reports false if any of
// them needs a closer look. What it appended by then is dropped.
type kernel func(dst *vector.Vector, c cells, room int) bool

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

// scaleIntegers is for a Decimal. It declines values of over 18 digits.
func scaleIntegers[T smallInteger](t vector.Type) kernel {
	if t.Scale >= int64Digits {
		return nil
	}
	factor := int64(raw.PowersOfTen[t.Scale].Low)
	limit := int64(raw.PowersOfTen[min(t.Precision, int64Digits)].Low) / factor
	return eachWord(func(n T) (int64, bool) { return int64(n) * factor, -limit < int64(n) && int64(n) < limit })
}

const (
	int64Digits = 18
	// floatDigits keeps the error of scaling a float well below a hundredth.
	floatDigits = 13
)

// scaleFloats is for a Decimal. It declines values so near a half that the back ends might round them differently.
func scaleFloats[T float32 | float64](t *value.Target) kernel {
	if t.Policy == value.Exact || t.Rounding == value.WholeFloats || t.Type.Scale > floatDigits {
		return nil
	}
	factor, limit := math.Pow10(int(t.Type.Scale)), math.Pow10(min(int(t.Type.Precision), floatDigits))
	truncates := t.Rounding == value.Truncate
	return eachWord(func(f T) (int64, bool) {
		scaled := float64(f) * factor
		nearest := math.RoundToEven(scaled)
		if truncates {
			return int64(nearest), math.Abs(nearest) < limit && nearest/factor == float64(f)
		}
		return int64(nearest), math.Abs(nearest) < limit && math.Abs(scaled-nearest) < 0.49
	})
}

// copyTimes is for any column that takes a time.Time.
func copyTimes(t *value.Target) kernel {
	if t.Type.Kind < vector.Date || t.Type.Kind > vector.TimestampTZ || t.Tick > time.Microsecond {
		return nil
	}
	return eachWord(t.StoredTime)
}

// eachWord is for a column of 4, 8 or 16 bytes. stored gives a value as such an integer, or declines it.
func eachWord[T any](stored func(T) (int64, bool)) kernel {
	return func(dst *vector.Vector, c cells, _ int) bool {
		width := dst.Type.Width()
		out := raw.Extend(&dst.Data, c.n*width)
		dst.Rows += c.n
		for i := range c.n {
			n, ok := stored(cell[T](c, i))
			switch {
			case !ok:
				return false
			case width == 8:
				le.PutUint64(out[8*i:], uint64(n))
			case width == 4:
				le.PutUint32(out[4*i:], uint32(n))
			default:
				le.PutUint64(out[16*i:], uint64(n))
				le.PutUint64(out[16*i+8:], uint64(n>>63))
			}
		}
		return true
	}
}

func copyUUIDs(dst *vector.Vector, c cells, _ int) bool {
	out := raw.Extend(&dst.Data, 16*c.n)
	dst.Rows += c.n
	for i := range c.n {
		*(*[16]byte)(out[16*i:]) = cell[[16]byte](c, i)
	}
	return true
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
			data = slices.Grow(data[:at], max(len(s), min(at, limit-at))) // append would grow a long block by only a quarter
			data = data[:cap(data)]
		}
		// Codes and names are short, and a call to memmove costs more than they do.
		switch out, n := data[at:end], len(s); {
		case n > 16:
			copy(out, s)
		case n >= 8:
			le.PutUint64(out, le.Uint64(raw.AsBytes(s)))
			le.PutUint64(out[n-8:], le.Uint64(raw.AsBytes(s)[n-8:]))
		case n >= 4:
			le.PutUint32(out, le.Uint32(raw.AsBytes(s)))
			le.PutUint32(out[n-4:], le.Uint32(raw.AsBytes(s)[n-4:]))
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
