package transfer

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// document is the text of a JSON value.
type document string

// Len lets a batch count the text.
func (d document) Len() int { return len(d) }

// lost stands for a value that its driver does not give exactly.
type lost struct{ why string }

func (l lost) refuse() error {
	return fault.New(fault.BadCast, "%s; cast it to text in the query", l.why)
}

// decode returns a driver's value in a form that is the same for all drivers: nil, bool, int64, float32, float64,
// Decimal, string, []byte, [16]byte, time.Time, interval, document, or []any or value.Entries of values that are
// still the driver's. A Go type that it does not know stays as it is.
func decode(given any, from *sqlType) (any, error) {
	switch v := given.(type) {
	case nil, bool, int64, float32, Decimal, []any, document, value.Entries:
		return given, nil
	case lost:
		return nil, v.refuse()
	case float64:
		if from.kind == realKind && float64(float32(v)) == v && from.base != "REAL" { // SQLite's REAL has eight bytes
			return float32(v), nil
		}
		return given, nil
	case string:
		return decodeText(v, from)
	case []byte:
		return decodeBytes(v, from)
	case time.Time:
		if endless := infinity(v, from); endless != "" {
			return endless, nil
		}
		return given, nil
	case *big.Int:
		return Decimal{v.String()}, nil
	case map[string]any:
		return entriesOfStruct(v, from)
	}
	switch v := reflect.ValueOf(given); {
	case v.CanInt() && v.Type().PkgPath() == "":
		return v.Int(), nil
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return int64(v.Uint()), nil
	case v.CanUint():
		return Decimal{strconv.FormatUint(v.Uint(), 10)}, nil
	case isDuckDBGo(v.Type()):
		return decodeDuckDB(v)
	}
	return given, nil
}

func decodeBytes(data []byte, from *sqlType) (any, error) {
	switch {
	case data == nil:
		return nil, nil
	case from.base == "UNIQUEIDENTIFIER":
		return nil, lost{"the source's driver gives a UUID's bytes in an order of its own"}.refuse()
	case from.kind == uuidKind && len(data) == 16:
		return [16]byte(data), nil
	case from.kind == blobKind || from.kind == unknownKind:
		return data, nil
	}
	return decodeText(string(data), from)
}

// decodeText leaves a spelling that it does not know to the server, unless that might misread it.
func decodeText(text string, from *sqlType) (any, error) {
	switch from.kind {
	case integerKind:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n, nil
		}
		return Decimal{text}, nil
	case decimalKind:
		return Decimal{text}, nil
	case realKind, doubleKind:
		return decodeFloat(text, from), nil
	case booleanKind:
		if b, err := strconv.ParseBool(text); err == nil {
			return b, nil
		}
	case uuidKind:
		if id, err := hex.DecodeString(strings.ReplaceAll(text, "-", "")); err == nil && len(id) == 16 {
			return [16]byte(id), nil
		}
	case dateKind, timestampKind, instantKind:
		return parseTimestamp(text)
	case clockKind:
		if at, err := time.Parse(time.TimeOnly, text); err == nil {
			return at, nil
		}
	case intervalKind:
		if span, ok := parseInterval(text); ok {
			return span, nil
		}
	case jsonKind:
		return document(text), nil
	case listKind:
		return parseArray(text, from.member(0))
	}
	return text, nil
}

func decodeFloat(text string, from *sqlType) any {
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		return text
	case from.base == "FLOAT4":
		f, _ = strconv.ParseFloat(text, 32) // one rounding, not two
		return float32(f)
	}
	return f
}

func entriesOfStruct(fields map[string]any, from *sqlType) (any, error) {
	if from.kind != structKind {
		return fields, nil
	}
	if len(fields) != len(from.names) {
		return nil, lost{"the source's driver does not tell this struct's fields apart"}.refuse()
	}
	var entries value.Entries
	for _, name := range from.names {
		entries.Keys, entries.Values = append(entries.Keys, name), append(entries.Values, fields[name])
	}
	return entries, nil
}

// isDuckDBGo knows duckdb-go's types by name, since a program that writes to PostgreSQL need not link it.
func isDuckDBGo(t reflect.Type) bool {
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
		return interval{days: v.Field(0).Int(), months: v.Field(1).Int(), micros: v.Field(2).Int()}, nil
	case "OrderedMap":
		pointer := reflect.New(v.Type())
		pointer.Elem().Set(v)
		if m, ok := reflect.TypeAssert[orderedMap](pointer); ok {
			return value.Entries{Keys: m.Keys(), Values: m.Values()}, nil
		}
	case "Bit":
		if bits, ok := reflect.TypeAssert[fmt.Stringer](v); ok {
			return bits.String(), nil
		}
	}
	return nil, lost{"a " + v.Type().String() + " has no form that another database reads"}.refuse()
}

type orderedMap interface {
	Keys() []any
	Values() []any
}
