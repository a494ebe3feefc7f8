package value

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// decimal is a number times 10 to the power of its column's scale.
type decimal struct {
	magnitude raw.Uint128
	negative  bool
}

// appendTo reports false, and appends nothing, if the value has too many digits.
func (d decimal) appendTo(v *vector.Vector) bool {
	magnitude := d.magnitude
	if !magnitude.Less(raw.PowersOfTen[v.Type.Precision]) {
		return false
	}
	if d.negative {
		magnitude = magnitude.Negated()
	}
	v.Data = binary.LittleEndian.AppendUint64(v.Data, magnitude.Low)
	if v.Type.Width() == 16 {
		v.Data = binary.LittleEndian.AppendUint64(v.Data, magnitude.High)
	}
	v.Rows++
	return true
}

// scaled returns the magnitude times 10^scale without its fraction, the first
// digit dropped, and whether every dropped digit was zero. Past MaxPrecision
// digits the result is 10^MaxPrecision, which no column holds.
func (n Numeral) scaled(scale int) (magnitude raw.Uint128, dropped byte, exact bool) {
	kept := len(n.Whole) + n.Exponent + scale
	exact = true
	for i := range max(kept, len(n.Whole)+len(n.Fraction)) {
		var digit byte
		if i < len(n.Whole) {
			digit = n.Whole[i] - '0'
		} else if i-len(n.Whole) < len(n.Fraction) {
			digit = n.Fraction[i-len(n.Whole)] - '0'
		}
		if i >= kept {
			exact = exact && digit == 0
			if i == kept {
				dropped = digit
			}
			continue
		}
		if !magnitude.Less(raw.PowersOfTen[vector.MaxPrecision-1]) {
			return raw.PowersOfTen[vector.MaxPrecision], 0, true
		}
		magnitude = magnitude.Times(10).Plus(uint64(digit))
	}
	return magnitude, dropped, exact
}

// floatMagnitude converts a whole, non-negative float below 2^127.
func floatMagnitude(f float64) raw.Uint128 {
	high := math.Floor(f / (1 << 64))
	return raw.Uint128{High: uint64(high), Low: uint64(f - high*(1<<64))}
}

// IsDecimal recognises the types of math/big and of the decimal packages, which
// this module does not import, by their names and methods.
func IsDecimal(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	nullable := t.NumField() == 2 && t.Field(1).Name == "Valid" // as decimal.NullDecimal
	if nullable && t.Field(0).IsExported() && IsValuer(t) {
		return IsDecimal(t.Field(0).Type)
	}
	pointer := reflect.PointerTo(t)
	if !IsValuer(t) && !pointer.Implements(reflect.TypeFor[fmt.Stringer]()) {
		return false
	}
	if t.Name() == "Decimal" || t.Name() == "Numeric" {
		return true
	}
	// A row has the methods of a number that it embeds beside other fields.
	shown := slices.DeleteFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return !f.IsExported() && !f.Anonymous })
	return pointer.Implements(reflect.TypeFor[interface{ Sign() int }]()) && len(shown) <= 1
}

// DecimalText returns the exact text of a value whose type [IsDecimal], or nil for NULL.
func DecimalText(v reflect.Value) (any, error) {
	pointer := PointerTo(v)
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
		if !IsValuer(v.Type()) {
			return stringOf(n), nil
		}
	}
	return Plain(pointer.Interface())
}

// stringOf gives nil for a zero value that has no number, as duckdb.Decimal's.
func stringOf(n fmt.Stringer) any {
	v := reflect.ValueOf(n).Elem()
	coefficient := v.FieldByName("Value")
	if coefficient.Kind() == reflect.Pointer && coefficient.IsNil() {
		return nil
	}
	return n.String()
}
