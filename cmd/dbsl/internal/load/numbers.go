package load

import (
	"fmt"
	"strconv"
	"strings"
)

// number is a numeral taken apart.
type number struct {
	negative        bool
	whole, fraction string
	// exponent is as written, without the e.
	exponent string
	// grouping is the thousands separator, if there was one.
	grouping rune
}

// maxExponent is past the range of every type.
const maxExponent = 9999

// groupings are the thousands separators: point, comma, apostrophes and spaces.
const groupings = ".,'’ \u00a0\u202f\u2009"

// readNumber reads a number with either decimal mark and any thousands separator.
func (sp *spelling) readNumber(text string) (number, error) {
	digits, negative := strings.CutPrefix(text, "-")
	if !negative {
		digits, negative = strings.CutPrefix(text, "−")
		if !negative {
			digits = strings.TrimPrefix(text, "+")
		}
	}
	exponent := ""
	if i := strings.IndexAny(digits, "eE"); i >= 0 {
		digits, exponent = digits[:i], digits[i+1:]
		if e, err := strconv.Atoi(exponent); err != nil || e < -maxExponent || e > maxExponent {
			return number{}, notANumber(text)
		}
	}
	n, byPoint := splitNumber(digits, ".")
	if strings.ContainsAny(digits, ".,") {
		withComma, byComma := splitNumber(digits, ",")
		var possible reading
		if byPoint && (exponent == "" || n.grouping == 0) {
			possible |= decimalPoint
		}
		if byComma && (exponent == "" || withComma.grouping == 0) {
			possible |= decimalComma
		}
		var guessable reading
		if n.grouping == 0 { // as in 1.234, but not in 1,234
			guessable = decimalPoint
		}
		mark, err := sp.mark.choose(possible, guessable, sp.row, text)
		switch {
		case err != nil:
			return number{}, err
		case mark == 0 && possible != 0:
			return number{}, fmt.Errorf("%.50q does not suit the --decimal-separator", text)
		case mark == 0:
			return number{}, notANumber(text)
		case mark == decimalComma:
			n = withComma
		}
	} else if !byPoint {
		return number{}, notANumber(text)
	}
	n.negative, n.exponent = negative, exponent
	return n, nil
}

func notANumber(text string) error {
	return fmt.Errorf("%.50q is not a number%s", text, nullAdvice(text))
}

// nullAdvice names the flag for the usual words for a missing value.
func nullAdvice(text string) string {
	switch strings.ToLower(text) {
	case "na", "n/a", "#n/a", "null", "none", "nil", "nan", `\n`, "-", "?":
		return fmt.Sprintf("; if it means NULL where it is not quoted, give --null '%s'", text)
	}
	return ""
}

// splitNumber reads digits with one decimal mark, if any.
func splitNumber(text, mark string) (n number, ok bool) {
	n.whole, n.fraction, _ = strings.Cut(text, mark)
	if !isDigits(n.fraction) || n.whole == "" && n.fraction == "" {
		return n, false
	}
	if isDigits(n.whole) {
		return n, true
	}
	for _, n.grouping = range n.whole {
		if n.grouping < '0' || n.grouping > '9' {
			break
		}
	}
	if !strings.ContainsRune(groupings, n.grouping) {
		return n, false
	}
	groups := strings.Split(n.whole, string(n.grouping))
	for i, group := range groups {
		leads := i == 0 && len(group) >= 1 && len(group) <= 3 && group[0] != '0'
		lakh := i > 0 && i < len(groups)-1 && len(group) == 2 && n.grouping == ',' // as in 12,34,567
		if !isDigits(group) || !leads && !lakh && (i == 0 || len(group) != 3) {
			return n, false
		}
	}
	n.whole = strings.Join(groups, "")
	return n, true
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return true
}

// String returns the number as SQL and strconv read it.
func (n number) String() string {
	sign, point, e := "", "", ""
	if n.negative {
		sign = "-"
	}
	if n.whole == "" {
		sign += "0"
	}
	if n.fraction != "" {
		point = "."
	}
	if n.exponent != "" {
		e = "e"
	}
	return sign + n.whole + point + n.fraction + e + n.exponent
}

// scaled returns the digits of the number times 10^scale, without leading
// zeros, and the decimals left over, without trailing zeros.
func (n number) scaled(scale int) (digits, rest string) {
	if n.exponent != "" {
		exponent, _ := strconv.Atoi(n.exponent) // readNumber has checked it
		scale += exponent
	}
	all, point := n.whole+n.fraction, len(n.whole)+scale
	if point < 0 {
		all, point = strings.Repeat("0", -point)+all, 0
	}
	all += strings.Repeat("0", max(0, point-len(all)))
	return strings.TrimLeft(all[:point], "0"), strings.TrimRight(all[point:], "0")
}

// integer returns a whole number in plain digits.
func (n number) integer() (text string, whole bool) {
	digits, rest := n.scaled(0)
	return number{negative: n.negative && digits != "", whole: digits}.String(), rest == ""
}

// plainNumber reads what most numbers are: a sign and up to 18 characters of
// digits and a point that cannot separate thousands. The value is n / 10^decimals.
func plainNumber(text []byte) (n int64, decimals int, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	for i, c := range text {
		if digit := c - '0'; digit <= 9 {
			n = n*10 + int64(digit)
		} else if c != '.' || decimals > 0 || i == len(text)-1 {
			return 0, 0, false
		} else {
			decimals = len(text) - 1 - i
		}
	}
	if negative {
		n = -n
	}
	return n, decimals, len(text) > 0 && len(text) <= int64Digits && decimals != 3 && (n != 0 || !negative)
}

// int64Digits is the most digits that always fit an int64.
const int64Digits = 18
