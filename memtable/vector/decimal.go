package vector

import (
	"math/bits"

	"github.com/go-dbsl/go-dbsl/internal/raw"
)

func (v *Vector) decimal(i int) (magnitude raw.Uint128, negative bool) {
	b := v.Bytes(i)
	u := raw.Uint128{Low: le.Uint64(b)}
	if len(b) == 8 {
		u.High = uint64(int64(u.Low) >> 63)
	} else {
		u.High = le.Uint64(b[8:])
	}
	if int64(u.High) < 0 {
		return u.Negated(), true
	}
	return u, false
}

func (v *Vector) formatDecimal(dst []byte, i int) []byte {
	magnitude, negative := v.decimal(i)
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
