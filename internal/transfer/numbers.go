package transfer

import (
	"database/sql/driver"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// Decimal is an exact number as its text. Package value knows a decimal by this name.
type Decimal struct{ text string }

// Value implements driver.Valuer.
func (d Decimal) Value() (driver.Value, error) { return d.text, nil }

// scaledDecimal keeps the trailing zeros, which PostgreSQL shows.
func scaledDecimal(unscaled *big.Int, scale int) Decimal {
	var digits string
	if unscaled.IsInt64() {
		digits = strconv.FormatInt(unscaled.Int64(), 10)
	} else {
		digits = unscaled.String()
	}
	if scale == 0 {
		return Decimal{digits}
	}
	unsigned := strings.TrimPrefix(digits, "-")
	sign := digits[:len(digits)-len(unsigned)]
	unsigned = strings.Repeat("0", max(0, scale+1-len(unsigned))) + unsigned
	point := len(unsigned) - scale
	return Decimal{sign + unsigned[:point] + "." + unsigned[point:]}
}

// significand is a numeral without its sign and the zeros at both ends.
type significand struct {
	// The digits are those of whole and then fraction, and scale is the place of the last one after the point.
	whole, fraction string
	scale           int
}

// significandOf reports false for NaN, the infinities and any other text.
func significandOf(text string) (s significand, ok bool) {
	if e := strings.IndexAny(text, "eE"); e >= 0 {
		exponent, err := strconv.Atoi(text[e+1:])
		if err != nil {
			return s, false
		}
		text, s.scale = text[:e], -exponent
	}
	whole, fraction, _ := strings.Cut(strings.TrimLeft(text, "+-"), ".")
	if !allDigits(whole) || !allDigits(fraction) {
		return s, false
	}
	s.whole, s.fraction = strings.TrimLeft(whole, "0"), strings.TrimRight(fraction, "0")
	s.scale += len(s.fraction)
	switch {
	case s.whole == "" && s.fraction == "":
		s.scale = math.MinInt
	case s.whole == "":
		s.fraction = strings.TrimLeft(s.fraction, "0")
	case s.fraction == "":
		trimmed := strings.TrimRight(s.whole, "0")
		s.whole, s.scale = trimmed, s.scale-(len(s.whole)-len(trimmed))
	}
	return s, true
}

func allDigits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

func (s significand) equals(other significand) bool {
	return s.scale == other.scale && s.whole+s.fraction == other.whole+other.fraction
}

// spellNumber gives a float its shortest spelling.
func spellNumber(number any) string {
	switch n := number.(type) {
	case int64:
		return strconv.FormatInt(n, 10)
	case float32:
		return spellFloat(float64(n), 32)
	case float64:
		return spellFloat(n, 64)
	}
	return number.(Decimal).text
}

func spellFloat(f float64, bits int) string {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case size >= 1e38 || size < 1e-38:
		return strconv.FormatFloat(f, 'g', -1, bits)
	}
	return strconv.FormatFloat(f, 'f', -1, bits)
}

// keepsDigits reports whether the type would not round a number. Its range is for conversion to check.
func (t *sqlType) keepsDigits(number string) bool {
	s, isNumeral := significandOf(number)
	return !isNumeral || s.scale <= t.scale && (t.digits == 0 || len(s.whole)+len(s.fraction) <= t.digits)
}

// rounded rounds half away from zero, where Db2 would cut. A negative scale and DECFLOAT's digits are left to the server, which rounds them.
func (t *sqlType) rounded(number string) string {
	exact, isNumeral := new(big.Rat).SetString(number)
	if !isNumeral || t.scale < 0 || t.scale == anyScale {
		return number
	}
	return exact.FloatString(t.scale)
}

func (c carrier) carryNumber(number any, to *sqlType) (any, error) {
	switch to.kind {
	case realKind, doubleKind:
		return c.carryToFloat(number, to)
	case intervalKind: // the server reads seconds, which the column may cut
		return c.carryIntervalText(spellNumber(number), textType, to)
	case openKind, booleanKind:
		if !to.spelled {
			return number, nil
		}
	}
	text := spellNumber(number)
	switch {
	case to.keepsDigits(text):
	case to.kind == integerKind:
		return nil, wouldChange(text, to)
	case !c.round:
		return nil, c.wouldRound(text, to)
	default:
		text = to.rounded(text)
	}
	if to.money != nil {
		return to.money.Spell(text), nil
	}
	if to.kind == integerKind && to.scale == 0 && !strings.ContainsAny(text, "eE") {
		text, _, _ = strings.Cut(text, ".") // PostgreSQL refuses 1.00
	}
	return text, nil
}

func (t *sqlType) floatBits() int {
	if t.kind == realKind {
		return 32
	}
	return 64
}

// printsAs reports whether the nearest float shows a numeral's digits, as it does
// if a server has written them. PostgreSQL's are not always the fewest: 1e23 has sixteen.
func (t *sqlType) printsAs(number string) bool {
	given, isNumeral := significandOf(number)
	f, err := strconv.ParseFloat(number, t.floatBits())
	shown, _ := significandOf(strconv.FormatFloat(f, 'e', len(given.whole)+len(given.fraction)-1, t.floatBits()))
	return isNumeral && err == nil && given.equals(shown)
}

// carryToFloat takes a number that the float equals, or is the shortest spelling of.
func (c carrier) carryToFloat(number any, to *sqlType) (any, error) {
	bits := to.floatBits()
	f, isFloat := number.(float64)
	if narrow, ok := number.(float32); ok {
		f, isFloat = float64(narrow), true
	}
	if !isFloat || bits == 32 && float64(float32(f)) != f {
		text := spellNumber(number)
		var err error
		f, err = strconv.ParseFloat(text, bits)
		given, _ := significandOf(text)
		stored, _ := significandOf(spellFloat(f, bits))
		if err != nil {
			return nil, wouldChange(text, to)
		} else if !given.equals(stored) && !c.round {
			return nil, c.wouldRound(text, to)
		}
	}
	if to.spelled {
		return spellFloat(f, bits), nil
	}
	return f, nil
}
