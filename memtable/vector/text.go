package vector

import (
	"encoding/hex"
	"math/bits"
	"strconv"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/raw"
)

// FormatText appends row i, which must not be NULL, to dst as text that
// every back end casts back to the same value: plain digits, ISO 8601 dates
// and times, a hyphenated UUID. A Blob's bytes are appended as they are.
func (v *Vector) FormatText(dst []byte, i int) []byte {
	switch v.Type.Kind {
	case SmallInt, Integer, BigInt:
		return strconv.AppendInt(dst, v.Int(i), 10)
	case Real, Double:
		return strconv.AppendFloat(dst, v.Float(i), 'g', -1, 8*v.Type.Width())
	case Decimal:
		return v.formatDecimal(dst, i)
	case Boolean:
		return strconv.AppendBool(dst, v.Int(i) != 0)
	case Date:
		return time.Unix(v.Int(i)*raw.SecondsPerDay, 0).UTC().AppendFormat(dst, time.DateOnly)
	case Time:
		return time.UnixMicro(v.Int(i)).UTC().AppendFormat(dst, raw.ClockLayout)
	case Timestamp:
		return time.UnixMicro(v.Int(i)).UTC().AppendFormat(dst, raw.TimestampLayout)
	case TimestampTZ:
		return time.UnixMicro(v.Int(i)).UTC().AppendFormat(dst, raw.TimestampLayout+"-07:00")
	case UUID:
		b := v.Bytes(i)
		dst = hex.AppendEncode(dst, b[:4])
		for _, group := range [...][]byte{b[4:6], b[6:8], b[8:10], b[10:]} {
			dst = hex.AppendEncode(append(dst, '-'), group)
		}
		return dst
	}
	return append(dst, v.Bytes(i)...)
}

func (v *Vector) formatDecimal(dst []byte, i int) []byte {
	magnitude, negative := raw.Magnitude(v.Bytes(i))
	if negative {
		dst = append(dst, '-')
	}
	const half = 19 // the digits that a uint64 always holds
	var digits [2*half + 1]byte
	upper, lower := bits.Div64(magnitude.High, magnitude.Low, 1e19)
	point, start := len(digits)-int(v.Type.Scale), len(digits)
	for start >= point || lower > 0 || upper > 0 {
		start--
		digits[start], lower = '0'+byte(lower%10), lower/10
		if start == len(digits)-half {
			lower, upper = upper, 0
		}
	}
	dst = append(dst, digits[start:point]...)
	if point < len(digits) {
		dst = append(append(dst, '.'), digits[point:]...)
	}
	return dst
}
