package memtable

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// uint128 is the magnitude of a scaled decimal.
type uint128 struct{ high, low uint64 }

var powersOfTen = func() (p [MaxPrecision + 1]uint128) {
	p[0].low = 1
	for i := 1; i < len(p); i++ {
		p[i] = p[i-1].times(10)
	}
	return p
}()

func (u uint128) less(v uint128) bool {
	return u.high < v.high || u.high == v.high && u.low < v.low
}

func (u uint128) times(n uint64) uint128 {
	carry, low := bits.Mul64(u.low, n)
	return uint128{u.high*n + carry, low}
}

func (u uint128) plus(n uint64) uint128 {
	low, carry := bits.Add64(u.low, n, 0)
	return uint128{u.high + carry, low}
}

func (u uint128) negated() uint128 { return uint128{^u.high, ^u.low}.plus(1) }

func (v *Vector) decimal(i int) (magnitude uint128, negative bool) {
	b := v.Bytes(i)
	u := uint128{low: le.Uint64(b)}
	if len(b) == 8 {
		u.high = uint64(int64(u.low) >> 63)
	} else {
		u.high = le.Uint64(b[8:])
	}
	if int64(u.high) < 0 {
		return u.negated(), true
	}
	return u, false
}

// appendDecimal reports false, and appends nothing, if the value has too many digits.
func (v *Vector) appendDecimal(magnitude uint128, negative bool) bool {
	if !magnitude.less(powersOfTen[v.Type.Precision]) {
		return false
	}
	if negative {
		magnitude = magnitude.negated()
	}
	v.Data = le.AppendUint64(v.Data, magnitude.low)
	if v.Type.Width() == 16 {
		v.Data = le.AppendUint64(v.Data, magnitude.high)
	}
	v.Rows++
	return true
}

func (v *Vector) formatDecimal(dst []byte, i int) []byte {
	magnitude, negative := v.decimal(i)
	if negative {
		dst = append(dst, '-')
	}
	const half = 19 // the digits that a uint64 always holds
	var digits [2*half + 1]byte
	upper, lower := bits.Div64(magnitude.high, magnitude.low, 1e19)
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

// numeral is a number written as [sign]whole[.fraction][e[sign]exponent].
type numeral struct {
	negative        bool
	whole, fraction string
	exponent        int
}

func parseNumeral(s string) (n numeral, ok bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		n.negative, s = s[0] == '-', s[1:]
	}
	n.whole, s = cutDigits(s)
	if rest, found := strings.CutPrefix(s, "."); found {
		n.fraction, s = cutDigits(rest)
	}
	if s != "" && s[0]|0x20 == 'e' {
		exponent, err := strconv.ParseInt(s[1:], 10, 10)
		if err != nil {
			return n, false
		}
		n.exponent, s = int(exponent), ""
	}
	return n, s == "" && len(n.whole)+len(n.fraction) > 0
}

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return s[:i], s[i:]
}

// scaled returns the magnitude times 10^scale without its fraction, the first
// digit dropped, and whether every dropped digit was zero. Past MaxPrecision
// digits the result is 10^MaxPrecision, which no column holds.
func (n numeral) scaled(scale int) (magnitude uint128, dropped byte, exact bool) {
	kept := len(n.whole) + n.exponent + scale
	exact = true
	for i := range max(kept, len(n.whole)+len(n.fraction)) {
		var digit byte
		if i < len(n.whole) {
			digit = n.whole[i] - '0'
		} else if i-len(n.whole) < len(n.fraction) {
			digit = n.fraction[i-len(n.whole)] - '0'
		}
		if i >= kept {
			exact = exact && digit == 0
			if i == kept {
				dropped = digit
			}
			continue
		}
		if !magnitude.less(powersOfTen[MaxPrecision-1]) {
			return powersOfTen[MaxPrecision], 0, true
		}
		magnitude = magnitude.times(10).plus(uint64(digit))
	}
	return magnitude, dropped, exact
}

// floatMagnitude converts a whole, non-negative float below 2^127.
func floatMagnitude(f float64) uint128 {
	high := math.Floor(f / (1 << 64))
	return uint128{uint64(high), uint64(f - high*(1<<64))}
}
