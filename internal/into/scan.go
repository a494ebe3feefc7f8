package into

import (
	"database/sql"
	"database/sql/driver"
	"encoding"
	"fmt"
	"reflect"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
	"github.com/go-dbsl/go-dbsl/internal/value"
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
	case isUUID(to.Type()):
		return scanUUID(to, value)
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

// scanUUID takes the 16 bytes, or their text.
func scanUUID(to reflect.Value, from driver.Value) error {
	var scanned sql.Null[[]byte]
	if err := scanned.Scan(from); err != nil {
		return err
	}
	if _, isBytes := from.([]byte); isBytes && len(scanned.V) == to.Len() {
		copy(to.Bytes(), scanned.V)
		return nil
	}
	return to.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText(scanned.V)
}

// scannerOf is Scan, unless the inner driver has rules of its own for a column and a Go type.
func scannerOf(returned *sqldriver.Returned, column int, goType reflect.Type) func(reflect.Value, driver.Value) error {
	decode := returned.DecoderFor(column, goType)
	if decode == nil || isUUID(goType) {
		return Scan
	}
	return func(to reflect.Value, from driver.Value) error { return decode(from, to.Addr().Interface()) }
}

// Fills reports whether Scan stores in a Go type all that sql.Rows.Scan would, whatever the driver.
func Fills(goType reflect.Type) bool {
	return sqldriver.IsConvertible(goType) || isUUID(goType)
}

// isUUID looks behind pointers.
func isUUID(t reflect.Type) bool {
	return value.IsStandardUUID(t) || t.Kind() == reflect.Pointer && isUUID(t.Elem())
}

// samples holds, for the common scan types, a value that suits each Go type that any value of theirs does.
var samples = map[reflect.Type]driver.Value{
	reflect.TypeFor[int16](): int64(1), reflect.TypeFor[int32](): int64(1), reflect.TypeFor[int64](): int64(1),
	reflect.TypeFor[float32](): "1", reflect.TypeFor[float64](): "1", reflect.TypeFor[string](): "1",
	reflect.TypeFor[bool](): true, reflect.TypeFor[time.Time](): time.Time{},
}

// mayTake reports false if it is sure that a Go type takes no value of a column.
func mayTake(returned *sqldriver.Returned, column int, goType reflect.Type) bool {
	sample := samples[returned.ColumnTypeScanType(column)]
	parsesText := sample == "1" && (isUUID(goType) || returned.DecoderFor(column, goType) != nil)
	if sample == nil || parsesText || sqldriver.IsScanner(goType) {
		return true
	}
	return scannerOf(returned, column, goType)(reflect.New(goType).Elem(), sample) == nil
}
