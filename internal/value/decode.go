package value

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// Document is the text of a JSON value.
type Document string

// Len returns the length of the text, by which a batch measures its size.
func (d Document) Len() int { return len(d) }

// Lost returns a stand-in for a value that its driver does not give exactly. Converting it fails with the reason.
func Lost(why string) Failing {
	return Failing{Err: fault.New(fault.BadCast, "%s; cast it to text in the query", why)}
}

// decode returns a driver's value in a form that is the same for all drivers: nil, bool, int64, float32, float64,
// Decimal, string, []byte, [16]byte, time.Time, DateTime, Interval, Document, or []any or Entries of values that are
// still the driver's. A Go type that it does not know stays as it is.
func decode(value any, from *sqltype.Type) (any, error) {
	switch v := value.(type) {
	case nil, bool, int64, float32, Decimal, []any, Document, Entries:
		return value, nil
	case Failing:
		return nil, v.Err
	case float64:
		if from.Kind == sqltype.Real && float64(float32(v)) == v && from.Base != "REAL" { // SQLite's REAL has eight bytes
			return float32(v), nil
		}
		return value, nil
	case string:
		return decodeText(v, from)
	case []byte:
		return decodeBytes(v, from)
	case time.Time:
		if endless := infinity(v, from); endless != "" {
			return endless, nil
		}
		return value, nil
	case *big.Int:
		return Decimal{v.String()}, nil
	case map[string]any:
		return entriesOfStruct(v, from)
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt() && v.Type().PkgPath() == "":
		return v.Int(), nil
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return int64(v.Uint()), nil
	case v.CanUint():
		return Decimal{strconv.FormatUint(v.Uint(), 10)}, nil
	case IsDuckDBGo(v.Type()):
		return decodeDuckDB(v)
	}
	return value, nil
}

func decodeBytes(data []byte, from *sqltype.Type) (any, error) {
	switch {
	case data == nil:
		return nil, nil
	case from.Base == "UNIQUEIDENTIFIER":
		return nil, Lost("the source's driver gives a UUID's bytes in an order of its own").Err
	case from.Kind == sqltype.UUID && len(data) == 16:
		return [16]byte(data), nil
	case from.Kind == sqltype.Blob || from.Kind == sqltype.Other:
		return data, nil
	}
	return decodeText(string(data), from)
}

// decodeText leaves a spelling that it does not know to the server, unless that might misread it.
func decodeText(text string, from *sqltype.Type) (any, error) {
	switch from.Kind {
	case sqltype.Integer:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n, nil
		}
		return Decimal{text}, nil
	case sqltype.Decimal:
		return Decimal{text}, nil
	case sqltype.Real, sqltype.Double:
		return decodeFloat(text, from), nil
	case sqltype.Boolean:
		if b, err := strconv.ParseBool(text); err == nil {
			return b, nil
		}
	case sqltype.UUID:
		if id, ok := parseUUID(text); ok {
			return id, nil
		}
	case sqltype.Date, sqltype.Timestamp, sqltype.TimestampTZ:
		if !IsEndless(text) {
			return readISO(text, from)
		}
	case sqltype.Time:
		if m, ok := ParseDateTime(text); ok && m.Kind() == sqltype.Time {
			return m, nil
		}
	case sqltype.Interval:
		if span, ok := parseInterval(text); ok {
			return span, nil
		}
	case sqltype.JSON:
		return Document(text), nil
	case sqltype.List:
		return parseArray(text, from.Member(0))
	}
	return text, nil
}

func decodeFloat(text string, from *sqltype.Type) any {
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		return text
	case from.Base == "FLOAT4":
		f, _ = strconv.ParseFloat(text, 32) // one rounding, not two
		return float32(f)
	}
	return f
}

func entriesOfStruct(fields map[string]any, from *sqltype.Type) (any, error) {
	if from.Kind != sqltype.Struct {
		return fields, nil
	}
	if len(fields) != len(from.Names) {
		return nil, Lost("the source's driver does not tell this struct's fields apart").Err
	}
	var entries Entries
	for _, name := range from.Names {
		entries.Keys, entries.Values = append(entries.Keys, name), append(entries.Values, fields[name])
	}
	return entries, nil
}

// IsDuckDBGo reports whether a type is one of duckdb-go's. It goes by name, since a program that writes to PostgreSQL need not link it.
func IsDuckDBGo(t reflect.Type) bool {
	path := t.PkgPath()
	return strings.HasPrefix(path, "github.com/duckdb/duckdb-go") || strings.HasPrefix(path, "github.com/marcboeker/go-duckdb")
}

func decodeDuckDB(v reflect.Value) (any, error) {
	switch v.Type().Name() {
	case "Decimal": // {Width, Scale, Value}
		if unscaled, ok := reflect.TypeAssert[*big.Int](v.Field(2)); ok {
			return scaledDecimal(unscaled, int(v.Field(1).Uint())), nil
		}
	case "Interval": // {Days, Months, Micros}
		return Interval{Days: v.Field(0).Int(), Months: v.Field(1).Int(), Micros: v.Field(2).Int()}, nil
	case "OrderedMap":
		if entries, ok := EntriesOf(v); ok {
			return entries, nil
		}
	case "Bit":
		if bits, ok := reflect.TypeAssert[fmt.Stringer](v); ok {
			return bits.String(), nil
		}
	}
	return nil, Lost("a " + v.Type().String() + " has no form that another database reads").Err
}

// EntriesOf returns the entries of duckdb-go's OrderedMap, or reports that v is none.
func EntriesOf(v reflect.Value) (Entries, bool) {
	m, ok := reflect.TypeAssert[interface {
		Keys() []any
		Values() []any
	}](PointerTo(v))
	if !ok {
		return Entries{}, false
	}
	return Entries{Keys: m.Keys(), Values: m.Values()}, true
}
