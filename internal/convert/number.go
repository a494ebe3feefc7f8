package convert

import (
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// isDecimal recognises the types of math/big and of the decimal packages, which
// this module does not import, by their names and methods.
func isDecimal(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	if t.NumField() == 2 && t.Field(1).Name == "Valid" && t.Field(0).IsExported() && isValuer(t) {
		return isDecimal(t.Field(0).Type)
	}
	pointer := reflect.PointerTo(t)
	if !isValuer(t) && !pointer.Implements(reflect.TypeFor[fmt.Stringer]()) {
		return false
	}
	if t.Name() == "Decimal" || t.Name() == "Numeric" {
		return true
	}
	// A row has the methods of a number that it embeds beside other fields.
	shown := slices.DeleteFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return !f.IsExported() && !f.Anonymous })
	return pointer.Implements(reflect.TypeFor[interface{ Sign() int }]()) && len(shown) <= 1
}

// decimalText returns the exact text of a value of such a type, or nil for NULL.
func decimalText(v reflect.Value) (any, error) {
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	switch n := pointer.Interface().(type) {
	case *big.Rat:
		digits, exact := n.FloatPrec()
		if !exact {
			return nil, fault.New(fault.OutOfRange, "%.50s has no exact decimal form", n)
		}
		return n.FloatString(digits), nil
	case *big.Float:
		return n.Text('f', -1), nil
	case fmt.Stringer:
		if !isValuer(v.Type()) {
			return stringOf(n), nil
		}
	}
	return plain(pointer.Interface())
}

// stringOf gives nil for a zero value that has no number to spell, as duckdb.Decimal's.
func stringOf(n fmt.Stringer) any {
	v := reflect.ValueOf(n).Elem()
	coefficient := v.FieldByName("Value")
	if coefficient.Kind() == reflect.Pointer && coefficient.IsNil() {
		return nil
	}
	return n.String()
}

// plainNumeral spells a numeral without an exponent, and counts the digits that matter on each side of its point.
func plainNumeral(s string) (text string, whole, scale int, ok bool) {
	n, ok := parseNumeral(s)
	if !ok {
		return s, 0, 0, false
	}
	digits, point := n.whole+n.fraction, len(n.whole)+n.exponent
	digits = strings.Repeat("0", max(-point, 0)) + digits + strings.Repeat("0", max(point-len(digits), 0))
	before, after := strings.TrimLeft(digits[:max(point, 0)], "0"), digits[max(point, 0):]
	text = before
	if text == "" {
		text = "0"
	}
	if after != "" {
		text += "." + after
	}
	if n.negative {
		text = "-" + text
	}
	return text, len(before), len(strings.TrimRight(after, "0")), true
}

// numberText spells a plain value that is a number.
func numberText(value any) (string, bool) {
	switch n := value.(type) {
	case int64:
		return strconv.FormatInt(n, 10), true
	case uint64:
		return strconv.FormatUint(n, 10), true
	case float64:
		return strconv.FormatFloat(n, 'f', -1, 64), true
	}
	return "", false
}
