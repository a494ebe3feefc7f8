package duckdb

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

// The format functions spell Go values for the scalar types that travel as text.

func formatNothing(any) (string, bool) { return "", false }

// pointee returns the value behind any pointers, or nil.
func pointee(value any) any {
	v := indirect(reflect.ValueOf(value))
	if !v.IsValid() {
		return nil
	}
	return v.Interface()
}

func pointerTo(v reflect.Value) reflect.Value {
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	return pointer
}

func formatInteger(value any) (string, bool) {
	if n, ok := value.(*big.Int); ok {
		return n.String(), true
	}
	switch v := indirect(reflect.ValueOf(value)); {
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10), true
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10), true
	}
	return "", false
}

func timestampFormat(fraction string) func(any) (string, bool) {
	return func(value any) (string, bool) {
		at, ok := pointee(value).(time.Time)
		at = at.UTC()
		return at.Format(time.DateTime + fraction), ok && at.Year() >= 1 && at.Year() <= 9999
	}
}

func formatZonedTime(value any) (string, bool) {
	const widestOffset = 15 * 60 * 60
	at, ok := pointee(value).(time.Time)
	_, offset := at.Zone()
	return at.Format("15:04:05.000000-07:00"), ok && offset%60 == 0 && max(offset, -offset) <= widestOffset
}

func formatInterval(value any) (string, bool) {
	switch v := pointee(value).(type) {
	case time.Duration:
		return strconv.FormatInt(v.Microseconds(), 10) + " us", true
	case duckdb.Interval:
		return fmt.Sprintf("%d months %d days %d us", v.Months, v.Days, v.Micros), v.Micros != math.MinInt64 // which the cast refuses
	}
	return "", false
}

// formatJSON does as the Appender. A struct may have come from a pointer,
// without which a field such as a big.Int would not find its MarshalJSON.
func formatJSON(value any) (string, bool) {
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Struct && reflect.PointerTo(v.Type()).NumMethod() == v.NumMethod() {
		value = pointerTo(v).Interface()
	}
	text, err := json.Marshal(value)
	return string(text), err == nil
}

// stringers adapts Go types whose String method spells their value exactly.
type stringers []reflect.Type

var (
	numberTypes  = stringers{reflect.TypeFor[duckdb.Decimal](), reflect.TypeFor[big.Int]()}
	addressTypes = stringers{reflect.TypeFor[netip.Addr](), reflect.TypeFor[netip.Prefix]()}
)

func (s stringers) Adapts(goType reflect.Type) bool {
	for i := 0; i < maxPointers && goType.Kind() == reflect.Pointer; i++ {
		goType = goType.Elem()
	}
	return goType.Kind() == reflect.Struct && slices.Contains(s, goType)
}

// Adapt takes an address that is not valid for NULL, as pgx does.
func (stringers) Adapt(value any) (any, error) {
	v := indirect(reflect.ValueOf(value))
	if !v.IsValid() {
		return nil, nil
	}
	stringer := pointerTo(v).Interface().(fmt.Stringer)
	address, isAddress := stringer.(interface{ IsValid() bool })
	if isAddress && !address.IsValid() {
		return nil, nil
	}
	return stringer.String(), nil
}
