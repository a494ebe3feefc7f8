package postgres

import (
	"context"
	"database/sql/driver"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// The server reads money by the session's lc_monetary. Where that has a decimal comma,
// it skips a point as a thousands separator, and so takes 1.50 for 150.

// printedZero takes apart a zero of money, such as $0.00 or 0,00 €.
var printedZero = regexp.MustCompile(`^(\D*)0(?:(\D)(0+))?(\D*)$`)

func (u *unit) readMoney(ctx context.Context, money *sqltype.Type) error {
	*money = sqltype.Type{Name: "money", Kind: sqltype.Money, HasScale: true}
	return u.run(ctx, step{sql: "SELECT 0::money::text", row: func(row [][]byte) {
		if parts := printedZero.FindStringSubmatch(string(row[0])); parts != nil {
			money.Scale, money.Mark, money.Symbol = len(parts[3]), parts[2], strings.TrimSpace(parts[1]+parts[4])
		}
	}})
}

// followMoney tells a table's money columns the session's current lc_monetary.
func (s *session) followMoney(ctx context.Context, columns []backend.Column) error {
	var money sqltype.Type
	var isRead bool
	for i := range columns {
		adapter, isMoney := columns[i].Adapter.(*moneyAdapter)
		if !isMoney {
			continue
		}
		if !isRead {
			if err := s.inspect(ctx, nil, func(u *unit) error { return u.readMoney(ctx, &money) }); err != nil {
				return err
			}
			isRead = true
		}
		adapter.money = &money
	}
	return nil
}

// moneyAdapter is the value.Adapter that gives a number the session's decimal mark.
type moneyAdapter struct{ money *sqltype.Type }

func (a *moneyAdapter) Adapts(reflect.Type) bool { return a.money != nil && a.money.Mark != "." }

var (
	hasDecimals = regexp.MustCompile(`^[+-]?\d*\.\d+$`)
	// hasThousands is how such a locale may write a whole amount.
	hasThousands = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}\.\d{3}$`)
)

func (a *moneyAdapter) Adapt(given any) (any, error) {
	plain, err := driver.DefaultParameterConverter.ConvertValue(given)
	if err != nil {
		return given, nil // conversion knows more types, and reports the others
	}
	switch v := plain.(type) {
	case float64:
		if n, isNumeral := value.ParseNumeral(strconv.FormatFloat(v, 'f', -1, 64)); isNumeral {
			return value.FormatMoney(n, a.money), nil
		}
	case string:
		isNumber := value.IsDecimal(reflect.Indirect(reflect.ValueOf(given)).Type())
		if hasDecimals.MatchString(v) && (isNumber || !hasThousands.MatchString(v)) {
			n, _ := value.ParseNumeral(v) // it has matched
			return value.FormatMoney(n, a.money), nil
		}
	}
	return plain, nil
}
