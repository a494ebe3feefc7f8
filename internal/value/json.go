package value

import (
	"encoding/json"
	"unicode/utf8"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// jsonWriter writes a source's value, with all its members, as JSON.
type jsonWriter struct {
	Converter
	// forCast says that the JSON is for DuckDB's cast to a list or a struct, which also reads NaN and escaped bytes.
	forCast bool
}

func (w jsonWriter) append(text []byte, value any, from *sqltype.Type) ([]byte, error) {
	decoded, err := decode(value, from)
	if err != nil {
		return nil, err
	}
	switch v := decoded.(type) {
	case nil, bool:
		return appendMarshalled(text, v)
	case Document:
		return append(text, v...), nil
	case int64, float32, float64, Decimal:
		number := formatNumber(v)
		if !w.forCast && !json.Valid([]byte(number)) {
			return nil, fault.New(fault.BadCast, "JSON has no number %.50s", number)
		}
		return append(text, number...), nil
	case []any:
		return AppendMembers(text, "[]", len(v), func(text []byte, i int) ([]byte, error) {
			return w.append(text, v[i], elementType(v[i], from))
		})
	case Entries:
		return w.appendObject(text, v, from)
	case []byte:
		if w.forCast {
			return AppendEscaped(text, v), nil
		}
	}
	return w.appendString(text, value, from)
}

func (w jsonWriter) appendString(text []byte, value any, from *sqltype.Type) ([]byte, error) {
	w.ToText = true
	formatted, err := w.Convert(value, from, textType)
	if err != nil {
		return nil, err
	}
	if s, ok := formatted.(string); ok && !utf8.ValidString(s) {
		return nil, fault.New(fault.BadEncoding, "JSON cannot hold bytes that are not valid UTF-8")
	}
	return appendMarshalled(text, formatted)
}

func appendMarshalled(text []byte, value any) ([]byte, error) {
	marshalled, err := json.Marshal(value)
	return append(text, marshalled...), err
}

func (w jsonWriter) appendObject(text []byte, entries Entries, from *sqltype.Type) ([]byte, error) {
	return AppendMembers(text, "{}", len(entries.Keys), func(text []byte, i int) ([]byte, error) {
		keyType, valueType := entryTypes(i, from)
		text, err := w.appendString(text, entries.Keys[i], keyType)
		if err != nil {
			return nil, err
		}
		return w.append(append(text, ':'), entries.Values[i], valueType)
	})
}
