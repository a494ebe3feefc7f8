package load

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// currency is how PostgreSQL reads money under the session's lc_monetary.
type currency struct {
	scale int
	mark  string
}

var markInZero = regexp.MustCompile(`0(\D+)0`)

func (l *loader) readCurrency(ctx context.Context) (money currency, err error) {
	var zero string
	err = l.to().QueryRowContext(ctx, "SELECT pg_catalog.scale(0::money::numeric), 0::money::text").Scan(&money.scale, &zero)
	if err != nil {
		return money, fmt.Errorf("asking how the server writes money: %w", err)
	}
	found := markInZero.FindStringSubmatch(zero)
	if found != nil {
		money.mark = found[1]
	}
	return money, nil
}

// putMoney writes the locale's own decimal mark, since the server would skip another as a thousands separator.
func (c *converter) putMoney(dst *vector.Vector, text string) error {
	n, err := c.spelling.readNumber(text)
	if err != nil {
		return err
	}
	if err := c.checkScale(n, c.money.scale, text); err != nil {
		return err
	}
	digits := n.rounded(c.money.scale)
	digits = strings.Repeat("0", max(0, c.money.scale+1-len(digits))) + digits
	point := len(digits) - c.money.scale
	whole := number{negative: n.negative, whole: digits[:point]}
	dst.AppendString(whole.String() + c.money.mark + digits[point:])
	return nil
}
