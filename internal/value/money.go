package value

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// PostgreSQL writes money as lc_monetary says, so one amount may be -$1,234.50, -1.234,50 € or ($1,234.50).

// printedAmount takes one apart: what stands before it, its digits up to the last separator, that, the digits after it, and the rest.
var printedAmount = regexp.MustCompile(`^(\D*)(\d+(?:[^\d]\d{2,4})*?)(?:(\D)(\d+))?(\D*)$`)

// amount is money's text without the currency.
type amount struct {
	// sign is "-" or "", and around is all that is no part of the number.
	sign, around string
	// The last separator stands between head and tail. It is the decimal mark, or the last of those that group the digits.
	head, separator, tail string
}

func splitAmount(text string) (a amount, isAmount bool) {
	parts := printedAmount.FindStringSubmatch(text)
	if parts == nil {
		return a, false
	}
	a = amount{around: parts[1] + parts[5], head: parts[2], separator: parts[3], tail: parts[4]}
	if strings.ContainsAny(a.around, "-(") {
		a.sign = "-"
	}
	return a, true
}

// mayGroup reports whether the last separator could stand between thousands.
func (a amount) mayGroup() bool {
	const groupDigits = 3
	isFirst := IsDigits(a.head) && len(a.head) <= groupDigits && a.head[0] != '0'
	return len(a.tail) == groupDigits && (isFirst || strings.Contains(a.head, a.separator))
}

// mayBeMark reports whether decimals could follow it.
func (a amount) mayBeMark() bool {
	return (a.separator == "." || a.separator == ",") && !strings.Contains(a.head, a.separator)
}

func (a amount) withDecimals() Decimal { return Decimal{a.sign + digitsOf(a.head) + "." + a.tail} }
func (a amount) whole() Decimal        { return Decimal{a.sign + digitsOf(a.head) + a.tail} }

var noDigit = regexp.MustCompile(`\D`)

func digitsOf(text string) string { return noDigit.ReplaceAllString(text, "") }

// readMoney reads an amount that a server has written under any locale.
func (c Converter) readMoney(text string) (Decimal, error) {
	if _, isNumeral := ParseNumeral(text); isNumeral { // as SQL Server writes its money
		return Decimal{text}, nil
	}
	a, isAmount := splitAmount(text)
	switch {
	case !isAmount:
		return Decimal{}, notAnAmount(text)
	case !a.mayBeMark():
		return a.whole(), nil
	case !a.mayGroup():
		return a.withDecimals(), nil
	case c.MoneyScale == nil:
		return Decimal{}, fault.New(fault.BadCast, "%.50q may have decimals or thousands; cast it to numeric in the query", text)
	case *c.MoneyScale == len(a.tail):
		return a.withDecimals(), nil
	}
	return a.whole(), nil
}

// readAmount reads text that is no numeral as the session of a money column would, unless that would skip a decimal mark.
func readAmount(text string, money *sqltype.Type) (Decimal, error) {
	a, isAmount := splitAmount(strings.Replace(text, money.Symbol, "", 1))
	switch {
	case !isAmount || strings.Trim(a.around, "+-() \u00a0") != "":
	case a.separator == money.Mark && a.mayBeMark():
		return a.withDecimals(), nil
	case a.separator == "" || a.mayGroup() && !strings.Contains(a.head, cmp.Or(money.Mark, ".")):
		return a.whole(), nil
	}
	return Decimal{}, notAnAmount(text)
}

func notAnAmount(text string) error {
	return fault.New(fault.BadCast, "%.50q is no amount of money", text)
}

// convertMoneyText is for a money column.
func (c Converter) convertMoneyText(text string, from, to *sqltype.Type) (string, error) {
	if n, isNumeral := ParseNumeral(text); isNumeral {
		return c.convertNumeral(n, to)
	}
	number, err := c.readMoney(text)
	if from.Kind == sqltype.Text {
		number, err = readAmount(text, to)
	}
	if err != nil {
		return "", err
	}
	return c.convertNumberText(number.text, from, to)
}

// FormatMoney returns a number as the session of a money column reads it, rounded half away from zero.
func FormatMoney(n Numeral, money *sqltype.Type) string {
	return strings.Replace(n.rounded(money.Scale), ".", money.Mark, 1)
}
