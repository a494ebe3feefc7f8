package value

import (
	"cmp"
	"math/big"
	"strconv"
	"strings"
)

// Numeral is a number written as [sign]whole[.fraction][e[sign]exponent].
type Numeral struct {
	Negative        bool
	Whole, Fraction string
	Exponent        int
	// Text, if set, is the whole numeral, which String then need not build.
	Text string
}

// maxExponent is past the range of every type with limits.
const maxExponent = 9999

// ParseNumeral reads a number as SQL writes it. NaN and the infinities are no numerals.
func ParseNumeral(text string) (n Numeral, ok bool) {
	n.Text = text
	if text != "" && (text[0] == '-' || text[0] == '+') {
		n.Negative, text = text[0] == '-', text[1:]
	}
	n.Whole, text = cutDigits(text)
	if rest, found := strings.CutPrefix(text, "."); found {
		n.Fraction, text = cutDigits(rest)
	}
	if text != "" && text[0]|0x20 == 'e' {
		exponent, err := strconv.Atoi(text[1:])
		if err != nil || exponent < -maxExponent || exponent > maxExponent {
			return n, false
		}
		n.Exponent, text = exponent, ""
	}
	return n, text == "" && len(n.Whole)+len(n.Fraction) > 0
}

func cutDigits(text string) (digits, rest string) {
	i := 0
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return text[:i], text[i:]
}

// IsDigits reports whether text has nothing but the digits 0 to 9. Empty text counts.
func IsDigits(text string) bool {
	_, rest := cutDigits(text)
	return rest == ""
}

// String returns the number as SQL and strconv read it.
func (n Numeral) String() string {
	if n.Text != "" {
		return n.Text
	}
	text := strings.TrimSuffix(cmp.Or(n.Whole, "0")+"."+n.Fraction, ".")
	if n.Exponent != 0 {
		text += "e" + strconv.Itoa(n.Exponent)
	}
	if n.Negative {
		return "-" + text
	}
	return text
}

// Plain returns the number without an exponent, a plus sign or leading zeros: 12.50 for +01.250e1.
func (n Numeral) Plain() Numeral {
	if n.Exponent != 0 {
		point := len(n.Whole) + n.Exponent
		digits := strings.Repeat("0", max(0, -point)) + n.Whole + n.Fraction + strings.Repeat("0", max(0, n.Exponent-len(n.Fraction)))
		n.Whole, n.Fraction = digits[:max(0, point)], digits[max(0, point):]
	}
	return Numeral{Negative: n.Negative, Whole: strings.TrimLeft(n.Whole, "0"), Fraction: n.Fraction}
}

// Shortest is Plain without the zeros at the end of the fraction or the sign of zero, and so the same for equal numbers.
func (n Numeral) Shortest() Numeral {
	n = n.Plain()
	n.Fraction = strings.TrimRight(n.Fraction, "0")
	n.Negative = n.Negative && len(n.Whole)+len(n.Fraction) > 0
	return n
}

// Digits counts the significant digits: 2 for 0.012 and for 1200.
func (n Numeral) Digits() int { return len(strings.Trim(n.Whole+n.Fraction, "0")) }

// rounded returns the number with so many decimals, rounded half away from zero.
func (n Numeral) rounded(scale int) string {
	exact, _ := new(big.Rat).SetString(n.String()) // it reads every numeral
	return exact.FloatString(scale)
}
