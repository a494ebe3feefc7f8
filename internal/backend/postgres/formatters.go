package postgres

import (
	"encoding/json"
	"math"
	"net/netip"
	"reflect"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/internal/value"
)

// formatterFor returns a faster way to pgx's text for the commonest pairs of a column and a Go type, or nil.
func (a adapter) formatterFor(t reflect.Type) value.Formatter {
	switch plain := t.NumMethod() == 0; {
	case a.oid == pgtype.IntervalOID && t == reflect.TypeFor[time.Duration]():
		return formatDuration
	case a.oid == pgtype.InetOID && t == reflect.TypeFor[netip.Addr]():
		return formatAddress
	case a.oid == pgtype.NumericOID && t == reflect.TypeFor[float64]():
		return formatFloat
	case a.oid == pgtype.NumericOID && plain && isSigned(t):
		return formatInteger
	case a.json && plain && (t.Kind() == reflect.Struct || t.Kind() == reflect.Map):
		return formatJSON
	case plain && t.Kind() == reflect.Slice && t.Elem().NumMethod() == 0 && a.holdsPlainly(t.Elem()):
		return formatArray
	}
	return nil
}

// holdsPlainly reports whether the column is an array of integers or of text, and the Go type one of those.
func (a adapter) holdsPlainly(element reflect.Type) bool {
	switch a.oid {
	case pgtype.Int2ArrayOID, pgtype.Int4ArrayOID, pgtype.Int8ArrayOID:
		return isSigned(element)
	case pgtype.TextArrayOID, pgtype.VarcharArrayOID:
		return element.Kind() == reflect.String
	}
	return false
}

func isSigned(t reflect.Type) bool { return t.Kind() >= reflect.Int && t.Kind() <= reflect.Int64 }

func formatArray(text []byte, v reflect.Value) ([]byte, bool) {
	text, err := value.AppendMembers(text, "{}", v.Len(), func(text []byte, i int) ([]byte, error) {
		element := v.Index(i)
		if element.CanInt() {
			return strconv.AppendInt(text, element.Int(), 10), nil
		}
		return value.AppendQuoted(text, element.String()), nil
	})
	return text, err == nil
}

func formatInteger(text []byte, v reflect.Value) ([]byte, bool) {
	return strconv.AppendInt(text, v.Int(), 10), true
}

// formatFloat leaves NaN and the infinities to pgx.
func formatFloat(text []byte, v reflect.Value) ([]byte, bool) {
	return strconv.AppendFloat(text, v.Float(), 'f', -1, 64), math.Abs(v.Float()) <= math.MaxFloat64
}

func formatDuration(text []byte, v reflect.Value) ([]byte, bool) {
	d := time.Duration(v.Int()).Truncate(time.Microsecond)
	if d < 0 {
		text, d = append(text, '-'), -d
	}
	text = strconv.AppendInt(text, int64(d/time.Hour), 10)
	text = appendPadded(text, ':', int64(d%time.Hour/time.Minute), 100)
	text = appendPadded(text, ':', int64(d%time.Minute/time.Second), 100)
	return appendPadded(text, '.', int64(d%time.Second/time.Microsecond), 1_000_000), true
}

// appendPadded appends a separator, then n with as many digits as the limit has zeros.
func appendPadded(text []byte, separator byte, n, limit int64) []byte {
	start := len(text)
	text = strconv.AppendInt(text, limit+n, 10)
	text[start] = separator
	return text
}

func formatAddress(text []byte, v reflect.Value) ([]byte, bool) {
	address, _ := reflect.TypeAssert[netip.Addr](v)
	return address.WithZone("").AppendTo(text), address.IsValid()
}

func formatJSON(text []byte, v reflect.Value) ([]byte, bool) {
	document, err := json.Marshal(v.Interface())
	return append(text, document...), err == nil
}
