package spelling

import (
	"cmp"
	"database/sql"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/go-dbsl/go-dbsl/internal/value"
)

// Number is a numeral, and how a file has written it.
type Number struct {
	value.Numeral
	// WrittenExponent is what stands after the e, if there is one.
	WrittenExponent string
	// Mark is the decimal mark and Grouping the thousands separator, if there was one.
	Mark, Grouping rune
}

const (
	// FloatDigits is the most digits that always survive in a DOUBLE.
	FloatDigits = 15
	// groupings are the thousands separators: point, comma, apostrophes and spaces.
	groupings = ".,'’ \u00a0\u202f\u2009"
)

// ReadNumber reads a number with either decimal mark, any thousands separator, and its sign at either end.
func (sp *Spelling) ReadNumber(text string) (Number, error) {
	digits, negative := strings.CutPrefix(text, "-")
	// Most numbers have nothing that could be a separator of thousands.
	mark, usual := byte('.'), DecimalPoint
	if sp.mark.given == DecimalComma || sp.mark.seen == DecimalComma {
		mark, usual = ',', DecimalComma
	}
	if n, ok := splitNumber(digits, mark); ok && n.Grouping == 0 && n.Whole != "" && len(n.Fraction) != 3 {
		n.Negative = negative
		if n.Mark != ',' {
			n.Text = text
		}
		if n.Mark != 0 && sp.mark.given == 0 {
			sp.mark.see(usual, sp.Row)
		}
		return n, nil
	}
	if !negative {
		digits, negative = cutSign(text)
	}
	exponent, power := "", value.Numeral{}
	if i := strings.IndexAny(digits, "eE"); i >= 0 {
		digits, exponent = digits[:i], digits[i+1:]
		var isNumeral bool
		power, isNumeral = value.ParseNumeral("1e" + exponent)
		if !isNumeral {
			return Number{}, NotANumber(text)
		}
	}
	n, err := sp.readDigits(digits, exponent, text)
	n.Negative, n.Exponent, n.WrittenExponent = negative, power.Exponent, exponent
	sp.suggestsComma = sp.suggestsComma || err == nil && strings.HasSuffix(text, "-")
	return n, err
}

// NotFinite matches NaN and the infinities, with the sign that C and DuckDB give a NaN.
var NotFinite = regexp.MustCompile(`(?i)^([+-]?)(?:(nan)(?:\(ind\))?|inf|infinity)$`)

var wholeWords = map[string]string{"true": "1", "false": "0"}

// ReadInteger also reads true and false. It leaves a fraction, as of 1.00 or 1.5, for the caller to judge.
func (sp *Spelling) ReadInteger(text string) (value.Numeral, error) {
	n, err := sp.ReadNumber(text)
	if digit := wholeWords[strings.ToLower(text)]; err != nil && digit != "" {
		return value.Numeral{Whole: digit}, nil
	}
	return n.Shortest(), err
}

// ReadBoolean takes a blank for false where the file writes X for true, or else no other value but a space, as SAP does. Otherwise it is NULL.
func (sp *Spelling) ReadBoolean(text string) (sql.NullBool, error) {
	if text == " " {
		sp.blank.hint = blankIsFalse
	}
	text = strings.TrimSpace(text)
	isTrue, style := false, blankIsNull
	switch strings.ToLower(text) {
	case "":
		style |= blankIsFalse
	case "x":
		isTrue, style = true, blankIsFalse
	case "true", "t", "yes", "y", "on", "1":
		isTrue = true
	case "false", "f", "no", "n", "off", "0":
	default:
		n, err := sp.ReadInteger(text)
		digits := n.String()
		if err != nil || digits != "0" && digits != "1" {
			return sql.NullBool{}, fmt.Errorf("%.50q is not true or false, yes or no, 1 or 0%s", text, NullAdvice(text))
		}
		isTrue = digits == "1"
	}
	style, _ = sp.blank.choose(style, blankIsNull, sp.Row, text) // it cannot fail with a guess
	return sql.NullBool{Bool: isTrue, Valid: text != "" || style == blankIsFalse}, nil
}

func cutSign(text string) (digits string, negative bool) {
	if digits, found := strings.CutPrefix(text, "−"); found {
		return digits, true
	}
	if digits, found := strings.CutSuffix(text, "-"); found {
		return digits, true
	}
	return strings.TrimPrefix(text, "+"), false
}

func (sp *Spelling) readDigits(digits, exponent, text string) (Number, error) {
	var possible, guessable Reading
	withPoint, byPoint := splitNumber(digits, '.')
	withComma, byComma := splitNumber(digits, ',')
	if byPoint && !strings.ContainsAny(digits, ".,") {
		return withPoint, nil
	}
	if byPoint && (exponent == "" || withPoint.Grouping == 0) {
		possible |= DecimalPoint
	}
	if byComma && (exponent == "" || withComma.Grouping == 0) {
		possible |= DecimalComma
	}
	if withPoint.Grouping == 0 { // as in 1.234, but not in 1,234
		guessable = DecimalPoint
	}
	switch mark, err := sp.mark.choose(possible, guessable, sp.Row, text); {
	case mark == DecimalPoint:
		return withPoint, nil
	case mark == DecimalComma:
		return withComma, nil
	case possible != 0:
		return Number{}, cmp.Or(err, fmt.Errorf("%.50q does not suit the --decimal-separator", text))
	}
	return Number{}, NotANumber(text)
}

// NotANumber is the error for such a text.
func NotANumber(text string) error {
	return fmt.Errorf("%.50q is not a number%s", text, NullAdvice(text))
}

// NullAdvice names the flag for the usual words for a missing value.
func NullAdvice(text string) string {
	switch strings.ToLower(text) {
	case `\n`:
		return `; if it means NULL, give --escape backslash or --null '\N'`
	case "na", "n/a", "#n/a", "null", "none", "nil", "nan", "-", "?":
		return fmt.Sprintf("; if it means NULL where it is not quoted, give --null '%s'", text)
	}
	return ""
}

// splitNumber reads digits with one decimal mark, if any.
func splitNumber(text string, mark byte) (n Number, ok bool) {
	n.Whole = text
	if i := strings.IndexByte(text, mark); i >= 0 {
		n.Whole, n.Fraction, n.Mark = text[:i], text[i+1:], rune(mark)
	}
	if !value.IsDigits(n.Fraction) || n.Whole == "" && n.Fraction == "" {
		return n, false
	} else if value.IsDigits(n.Whole) {
		return n, true
	}
	n.Grouping, _ = utf8.DecodeRuneInString(strings.TrimLeft(n.Whole, "0123456789"))
	if !strings.ContainsRune(groupings, n.Grouping) {
		return n, false
	}
	groups := strings.Split(n.Whole, string(n.Grouping))
	for i, group := range groups {
		leads := i == 0 && len(group) >= 1 && len(group) <= 3 && group[0] != '0'
		lakh := i > 0 && i < len(groups)-1 && len(group) == 2 && n.Grouping == ',' // as in 12,34,567
		if !value.IsDigits(group) || !leads && !lakh && (i == 0 || len(group) != 3) {
			return n, false
		}
	}
	n.Whole = strings.Join(groups, "")
	return n, true
}

// IsPlainInteger reports whether text is a whole number from 0 up, in its one shortest spelling.
func IsPlainInteger(text string) bool {
	return text == "0" || text != "" && text[0] != '0' && value.IsDigits(text)
}
