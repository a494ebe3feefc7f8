package spelling

import (
	"cmp"
	"database/sql"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Number is a numeral taken apart.
type Number struct {
	negative        bool
	Whole, Fraction string
	// Exponent is as written, without the e.
	Exponent string
	// Mark is the decimal mark and Grouping the thousands separator, if there was one.
	Mark, Grouping rune
	// plain is the text, if SQL would write it so.
	plain string
}

const (
	// FloatDigits is the most digits that always survive in a DOUBLE.
	FloatDigits = 15
	// maxExponent is past the range of every type.
	maxExponent = 9999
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
		n.negative = negative
		if n.Mark != ',' {
			n.plain = text
		}
		if n.Mark != 0 && sp.mark.given == 0 {
			sp.mark.see(usual, sp.Row)
		}
		return n, nil
	}
	if !negative {
		digits, negative = cutSign(text)
	}
	exponent := ""
	if i := strings.IndexAny(digits, "eE"); i >= 0 {
		digits, exponent = digits[:i], digits[i+1:]
		if e, err := strconv.Atoi(exponent); err != nil || e < -maxExponent || e > maxExponent {
			return Number{}, NotANumber(text)
		}
	}
	n, err := sp.readDigits(digits, exponent, text)
	n.negative, n.Exponent = negative, exponent
	sp.suggestsComma = sp.suggestsComma || err == nil && strings.HasSuffix(text, "-")
	return n, err
}

// NotFinite matches NaN and the infinities, with the sign that C and DuckDB give a NaN.
var NotFinite = regexp.MustCompile(`(?i)^([+-]?)(?:(nan)(?:\(ind\))?|inf|infinity)$`)

var wholeWords = map[string]string{"true": "1", "false": "0"}

// ReadWholeNumber returns plain digits for spellings such as 1.00, 1e3 and true.
func (sp *Spelling) ReadWholeNumber(text string) (string, error) {
	n, err := sp.ReadNumber(text)
	if err != nil && wholeWords[strings.ToLower(text)] != "" {
		return wholeWords[strings.ToLower(text)], nil
	}
	n = n.Scaled(0)
	if err == nil && n.Fraction != "" {
		err = fmt.Errorf("%.50q is not a whole number", text)
	}
	return n.String(), err
}

// ReadBoolean takes a blank for false where the file writes X for true, or else no other value but a space, as SAP does. Otherwise it is NULL.
func (sp *Spelling) ReadBoolean(text string) (sql.NullBool, error) {
	if text == " " {
		sp.blank.hint = blankIsFalse
	}
	text = strings.TrimSpace(text)
	value, style := false, blankIsNull
	switch strings.ToLower(text) {
	case "":
		style |= blankIsFalse
	case "x":
		value, style = true, blankIsFalse
	case "true", "t", "yes", "y", "on", "1":
		value = true
	case "false", "f", "no", "n", "off", "0":
	default:
		digits, err := sp.ReadWholeNumber(text)
		if err != nil || digits != "0" && digits != "1" {
			return sql.NullBool{}, fmt.Errorf("%.50q is not true or false, yes or no, 1 or 0%s", text, NullAdvice(text))
		}
		value = digits == "1"
	}
	style, _ = sp.blank.choose(style, blankIsNull, sp.Row, text) // it cannot fail with a guess
	return sql.NullBool{Bool: value, Valid: text != "" || style == blankIsFalse}, nil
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
	if !IsDigits(n.Fraction) || n.Whole == "" && n.Fraction == "" {
		return n, false
	} else if IsDigits(n.Whole) {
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
		if !IsDigits(group) || !leads && !lakh && (i == 0 || len(group) != 3) {
			return n, false
		}
	}
	n.Whole = strings.Join(groups, "")
	return n, true
}

// IsDigits reports whether text has no other character.
func IsDigits(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return true
}

// IsPlainInteger reports whether text is a whole number from 0 up, in its one shortest spelling.
func IsPlainInteger(text string) bool {
	return text == "0" || text != "" && text[0] != '0' && IsDigits(text)
}

// String returns the number as SQL and strconv read it.
func (n Number) String() string {
	if n.plain != "" {
		return n.plain
	}
	text := strings.TrimSuffix(cmp.Or(n.Whole, "0")+"."+n.Fraction, ".")
	if n.Exponent != "" {
		text += "e" + n.Exponent
	}
	if n.negative {
		return "-" + text
	}
	return text
}

// Scaled returns the number times 10^scale in its one shortest spelling.
func (n Number) Scaled(scale int) Number {
	if n.Exponent != "" {
		exponent, _ := strconv.Atoi(n.Exponent) // ReadNumber has checked it
		scale += exponent
	}
	if scale != 0 {
		point := len(n.Whole) + scale
		digits := strings.Repeat("0", max(0, -point)) + n.Whole + n.Fraction + strings.Repeat("0", max(0, scale-len(n.Fraction)))
		n.Whole, n.Fraction = digits[:max(0, point)], digits[max(0, point):]
	}
	whole, fraction := strings.TrimLeft(n.Whole, "0"), strings.TrimRight(n.Fraction, "0")
	return Number{negative: n.negative && len(whole)+len(fraction) > 0, Whole: whole, Fraction: fraction}
}
