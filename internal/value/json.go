package value

import (
	"encoding/json"
	"fmt"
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
		return w.appendArray(text, v, from)
	case Entries:
		return w.appendObject(text, v, from)
	case []byte:
		if w.forCast {
			return append(text, escapedBytes(v)...), nil
		}
	}
	return w.appendString(text, value, from)
}

// escapedBytes returns a JSON string with \x before each byte.
func escapedBytes(data []byte) []byte {
	text := []byte{'"'}
	for _, b := range data {
		text = fmt.Appendf(text, `\\x%02X`, b)
	}
	return append(text, '"')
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

func (w jsonWriter) appendArray(text []byte, list []any, from *sqltype.Type) (_ []byte, err error) {
	text = append(text, '[')
	for i := 0; err == nil && i < len(list); i++ {
		if i > 0 {
			text = append(text, ',')
		}
		text, err = w.append(text, list[i], elementType(list[i], from))
	}
	return append(text, ']'), err
}

func (w jsonWriter) appendObject(text []byte, entries Entries, from *sqltype.Type) (_ []byte, err error) {
	text = append(text, '{')
	for i := 0; err == nil && i < len(entries.Keys); i++ {
		if i > 0 {
			text = append(text, ',')
		}
		keyType, valueType := entryTypes(i, from)
		text, err = w.appendString(text, entries.Keys[i], keyType)
		if err == nil {
			text, err = w.append(append(text, ':'), entries.Values[i], valueType)
		}
	}
	return append(text, '}'), err
}
