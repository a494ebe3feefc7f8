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

	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// The format functions write Go values, which are never NULL, for the scalar types that travel as text.

func formatNothing(any) (string, bool) { return "", false }

func formatInteger(given any) (string, bool) {
	if n, ok := given.(*big.Int); ok {
		return n.String(), true
	}
	switch v, _ := value.Indirect(reflect.ValueOf(given)); {
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10), true
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10), true
	}
	return "", false
}

// timeFormat is for a timestamp or a time with a zone. Like duckdb-go, it cuts a time down to the type's step.
func timeFormat(t *sqltype.Type) func(any) (string, bool) {
	const widestOffset = 15 * 60 * 60
	return func(given any) (string, bool) {
		v, _ := value.Indirect(reflect.ValueOf(given))
		at, ok := reflect.TypeAssert[time.Time](v)
		at = at.Truncate(t.Step)
		if t.Kind == sqltype.Timestamp {
			m := value.DateTime{Time: at.UTC(), HasDate: true, HasClock: true}
			return value.Brackets.FormatTime(m), ok && m.IsInRange()
		}
		_, offset := at.Zone()
		text := value.Brackets.FormatTime(value.DateTime{Time: at, HasClock: true, HasZone: true})
		return text, ok && offset%60 == 0 && max(offset, -offset) <= widestOffset
	}
}

func formatInterval(given any) (string, bool) {
	inner, _ := value.Indirect(reflect.ValueOf(given))
	switch v := inner.Interface().(type) {
	case time.Duration:
		return strconv.FormatInt(v.Microseconds(), 10) + " us", true
	case duckdb.Interval:
		interval := value.Interval{Months: int64(v.Months), Days: int64(v.Days), Micros: v.Micros}
		return interval.String(), v.Micros != math.MinInt64 // which the cast refuses
	}
	return "", false
}

// formatJSON does as the Appender. A struct may have come from a pointer,
// without which a field such as a big.Int would not find its MarshalJSON.
func formatJSON(given any) (string, bool) {
	v := reflect.ValueOf(given)
	if v.Kind() == reflect.Struct && reflect.PointerTo(v.Type()).NumMethod() == v.NumMethod() {
		given = value.PointerTo(v).Interface()
	}
	text, err := json.Marshal(given)
	return string(text), err == nil
}

// stringers adapts Go types whose String method gives their value exactly.
type stringers []reflect.Type

var (
	numberTypes  = stringers{reflect.TypeFor[duckdb.Decimal](), reflect.TypeFor[big.Int]()}
	addressTypes = stringers{reflect.TypeFor[netip.Addr](), reflect.TypeFor[netip.Prefix]()}
)

func (s stringers) Adapts(goType reflect.Type) bool {
	v, _ := value.Indirect(reflect.Zero(goType))
	return v.Kind() == reflect.Struct && slices.Contains(s, v.Type())
}

// Adapt takes an address that is not valid for NULL, as pgx does.
func (stringers) Adapt(given any) (any, error) {
	v, isNull := value.Indirect(reflect.ValueOf(given))
	if isNull {
		return nil, nil
	}
	stringer := value.PointerTo(v).Interface().(fmt.Stringer)
	address, isAddress := stringer.(interface{ IsValid() bool })
	if isAddress && !address.IsValid() {
		return nil, nil
	}
	return stringer.String(), nil
}
