package into

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"reflect"
	"time"
)

// Scan stores a value as sql.Rows.Scan would. database/sql offers its rules only through sql.Null.
func Scan(to reflect.Value, value driver.Value) error {
	if scanner, ok := reflect.TypeAssert[sql.Scanner](to.Addr()); ok {
		return scanner.Scan(value)
	}
	kind, from := to.Kind(), reflect.ValueOf(value)
	isBytes := kind == reflect.Slice && to.Type().Elem() == reflect.TypeFor[byte]()
	switch {
	case value == nil && (kind == reflect.Pointer || kind == reflect.Interface || isBytes):
		to.SetZero()
	case value == nil:
		return fmt.Errorf("a %s cannot hold NULL; use a pointer or a sql.Null", to.Type())
	case from.Type().AssignableTo(to.Type()):
		to.Set(from)
	case kind == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		return Scan(to.Elem(), value)
	case to.CanUint() && from.CanInt() && from.Int() >= 0 && !to.OverflowUint(uint64(from.Int())): // sql.Null goes by way of text
		to.SetUint(uint64(from.Int()))
	case to.CanInt():
		return scanAs(to, value, to.SetInt, to.OverflowInt)
	case to.CanUint():
		return scanAs(to, value, to.SetUint, to.OverflowUint)
	case to.CanFloat():
		return scanAs(to, value, to.SetFloat, to.OverflowFloat)
	case kind == reflect.String:
		return scanAs(to, value, to.SetString, nil)
	case kind == reflect.Bool:
		return scanAs(to, value, to.SetBool, nil)
	case isBytes:
		return scanAs(to, value, to.SetBytes, nil)
	case kind == from.Kind() && from.CanConvert(to.Type()):
		to.Set(from.Convert(to.Type()))
	default:
		return fmt.Errorf("a %s cannot hold a %T", to.Type(), value)
	}
	return nil
}

func scanAs[T any](to reflect.Value, value driver.Value, set func(T), overflows func(T) bool) error {
	var scanned sql.Null[T]
	if err := scanned.Scan(value); err != nil {
		return err
	}
	if overflows != nil && overflows(scanned.V) {
		return fmt.Errorf("a %s cannot hold %v", to.Type(), value)
	}
	set(scanned.V)
	return nil
}

// isScanner looks behind pointers.
func isScanner(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[sql.Scanner]()) || t.Kind() == reflect.Pointer && isScanner(t.Elem())
}

// samples holds, for the common scan types, a value that suits each Go type that any value of theirs does.
var samples = map[reflect.Type]driver.Value{
	reflect.TypeFor[int16](): int64(1), reflect.TypeFor[int32](): int64(1), reflect.TypeFor[int64](): int64(1),
	reflect.TypeFor[float32](): "1", reflect.TypeFor[float64](): "1", reflect.TypeFor[string](): "1",
	reflect.TypeFor[bool](): true, reflect.TypeFor[time.Time](): time.Time{},
}

// mayTake reports false if it is sure that a Go type takes no value of a column's scan type.
func mayTake(goType, scanType reflect.Type) bool {
	sample := samples[scanType]
	return sample == nil || isScanner(goType) || Scan(reflect.New(goType).Elem(), sample) == nil
}
