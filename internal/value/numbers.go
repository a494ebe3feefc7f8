package value

import (
	"database/sql/driver"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// Decimal holds an exact number as text. It must keep this name, by which [IsDecimal] knows it.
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

// formatNumber gives a float its shortest digits.
func formatNumber(number any) string {
	switch n := number.(type) {
	case int64:
		return strconv.FormatInt(n, 10)
	case float32:
		return formatFloat(float64(n), 32)
	case float64:
		return formatFloat(n, 64)
	}
	return number.(Decimal).text
}

func formatFloat(f float64, bits int) string {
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

// fits reports whether a type would not round a number. Its range is for a [Target] to check.
func (n Numeral) fits(t *sqltype.Type) bool {
	switch {
	case !t.HasScale:
		return t.Precision == 0 || n.Digits() <= t.Precision
	case n.Exponent == 0 && len(n.Fraction) <= t.Scale:
		return true
	}
	n.Exponent += t.Scale
	return n.Shortest().Fraction == ""
}

// CheckNumeral refuses a number that the type would round, unless the policy allows that. An error quotes text.
func (c Converter) CheckNumeral(n Numeral, text string, to *sqltype.Type) error {
	switch {
	case n.fits(to):
	case to.Kind == sqltype.Integer:
		return fault.New(fault.OutOfRange, "%.50q is not a whole number", text)
	case c.Policy != Round:
		return c.wouldRound(text, "has more digits", to)
	}
	return nil
}

func (c Converter) convertNumber(number any, to *sqltype.Type) (any, error) {
	switch to.Kind {
	case sqltype.Real, sqltype.Double:
		return c.convertToFloat(number, to)
	case sqltype.Interval: // the server reads seconds, which the column may cut
		return c.convertIntervalText(formatNumber(number), textType, to)
	case sqltype.Untyped, sqltype.Boolean:
		if !c.ToText {
			return number, nil
		}
	}
	n, isNumeral := ParseNumeral(formatNumber(number))
	if !isNumeral {
		return n.Text, nil
	}
	return c.convertNumeral(n, to)
}

// convertNumeral rounds by itself, since Db2 would cut. A negative scale and DECFLOAT's digits are left to the server, which rounds them.
func (c Converter) convertNumeral(n Numeral, to *sqltype.Type) (string, error) {
	switch err := c.CheckNumeral(n, n.String(), to); {
	case err != nil:
		return "", err
	case to.Kind == sqltype.Money:
		return FormatMoney(n, to), nil
	case to.Kind == sqltype.Integer && to.HasScale && len(n.Text) > len(n.Whole): // PostgreSQL refuses 1.00
		return n.Shortest().String(), nil
	case to.HasScale && to.Scale >= 0 && !n.fits(to):
		return n.rounded(to.Scale), nil
	}
	return n.String(), nil
}

func floatBits(t *sqltype.Type) int {
	if t.Kind == sqltype.Real {
		return 32
	}
	return 64
}

// SurvivesAsDouble reports whether the nearest float64 is printed as the same number.
func (n Numeral) SurvivesAsDouble() bool { return n.printsAsFloat(64, shortest) }

// shortest asks strconv for as few digits as tell a float from the others.
const shortest = -1

// printsAsFloat reports whether the nearest float is the same number when it is printed with so many digits after the first.
func (n Numeral) printsAsFloat(bits, digits int) bool {
	f, err := strconv.ParseFloat(n.String(), bits)
	printed, _ := ParseNumeral(strconv.FormatFloat(f, 'e', digits, bits))
	return err == nil && printed.Shortest() == n.Shortest()
}

// convertToFloat takes a number that the float equals, or is printed as.
func (c Converter) convertToFloat(number any, to *sqltype.Type) (any, error) {
	bits := floatBits(to)
	f, isFloat := number.(float64)
	if narrow, ok := number.(float32); ok {
		f, isFloat = float64(narrow), true
	}
	if !isFloat || bits == 32 && float64(float32(f)) != f {
		n, isNumeral := ParseNumeral(formatNumber(number))
		var err error
		f, err = strconv.ParseFloat(n.Text, bits)
		if err != nil {
			return nil, fault.New(fault.OutOfRange, "%.50q is out of range for %s", n.Text, to.Name)
		}
		if isNumeral && c.Policy != Round && !n.printsAsFloat(bits, shortest) {
			return nil, c.wouldRound(n.Text, "has more digits", to)
		}
	}
	if c.ToText {
		return formatFloat(f, bits), nil
	}
	return f, nil
}
