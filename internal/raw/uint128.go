package raw

import "math/bits"

// Uint128 is the magnitude of a scaled decimal.
type Uint128 struct{ High, Low uint64 }

// PowersOfTen holds 10^i up to the greatest precision of a decimal.
var PowersOfTen = func() (p [39]Uint128) {
	p[0].Low = 1
	for i := 1; i < len(p); i++ {
		p[i] = p[i-1].Times(10)
	}
	return p
}()

// Less reports whether u < v.
func (u Uint128) Less(v Uint128) bool {
	return u.High < v.High || u.High == v.High && u.Low < v.Low
}

// Times returns u * n.
func (u Uint128) Times(n uint64) Uint128 {
	carry, low := bits.Mul64(u.Low, n)
	return Uint128{u.High*n + carry, low}
}

// Plus returns u + n.
func (u Uint128) Plus(n uint64) Uint128 {
	low, carry := bits.Add64(u.Low, n, 0)
	return Uint128{u.High + carry, low}
}

// Negated returns the two's complement.
func (u Uint128) Negated() Uint128 { return Uint128{^u.High, ^u.Low}.Plus(1) }
