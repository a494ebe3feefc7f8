package value

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// Converter prepares a value from a query's result or a file for its column, so that a [Target] stores it unchanged.
// It refuses a value that the column would change.
type Converter struct {
	// Policy is Exact or Round, and Syntax the server's.
	Policy Policy
	Syntax Syntax
	// ToText says that the column's values travel as text.
	ToText bool
	// Remedy, if set, is the advice for a value that would be rounded.
	Remedy string
	// MoneyScale, if set, is the decimals of the source's money.
	MoneyScale *int
	// ReadTime, if set, stands in for ParseDateTime.
	ReadTime func(text string, to *sqltype.Type) (DateTime, error)
}

var (
	textType    = sqltype.Parse("TEXT")
	decimalType = sqltype.Parse("DECIMAL")
	textWriter  = Converter{Policy: Exact, ToText: true}
)

// Convert takes a value of the type from, as any database/sql driver gives it, and returns it for a column of the type to.
func (c Converter) Convert(value any, from, to *sqltype.Type) (any, error) {
	if c.passes(value, from, to) {
		return value, nil
	}
	if err := c.checkEscapes(value, to); err != nil {
		return nil, err
	}
	value, err := c.withoutLayout(value, from, to)
	if err != nil {
		return nil, err
	}
	if text, isText := value.(string); isText && c.takesAsText(text, from, to) {
		return value, nil
	} else if isText && c.Syntax == Braces && from.Kind == sqltype.List && to.Kind == sqltype.List {
		return c.convertArray(text, from, to)
	}
	decoded, err := decode(value, from)
	if err != nil || decoded == nil {
		return nil, err
	}
	if text, isText := TextOf(decoded); isText && c.needsReading(from, to) {
		text, err = c.convertText(text, from, to)
		if err == nil && to.Kind.IsFloat() && !c.ToText { // a Target leaves the text NaN to the server
			return strconv.ParseFloat(text, floatBits(to))
		}
		return text, err
	}
	if to.Kind.IsNested() {
		return c.convertNested(decoded, from, to)
	}
	switch v := decoded.(type) {
	case []any, Entries:
		return c.flatten(v, from, to)
	case time.Time:
		return c.convertTime(driversTime(v, from, to), from, to)
	case DateTime:
		return c.convertTime(v, from, to)
	case Interval:
		return c.convertInterval(v, to)
	case int64, float32, float64, Decimal:
		return c.convertNumber(v, to)
	}
	return c.convertScalar(decoded, to), nil
}

// withoutLayout takes out of PostgreSQL's text what is no part of the value: padding, the session's zone, or a currency.
func (c Converter) withoutLayout(value any, from, to *sqltype.Type) (any, error) {
	isPadded := from.Base == "BPCHAR" && !to.IsAmong("BPCHAR", "CHARACTER") // other servers' casts keep the blanks
	element := from.Element()
	hasInstants := from.Kind == sqltype.List && element.Kind == sqltype.TimestampTZ || element.IsAmong("TSTZRANGE", "TSTZMULTIRANGE")
	isAmount := from.Kind == sqltype.Money && !TakesAnyText(to)
	if !isPadded && !hasInstants && !isAmount {
		return value, nil
	}
	switch text, isText := TextOf(value); {
	case !isText:
		return value, nil
	case isPadded:
		return strings.TrimRight(text, " "), nil
	case hasInstants:
		return inUTC(text), nil
	default:
		return c.readMoney(text)
	}
}

// TakesAnyText reports whether text for a type goes to the server unchecked.
func TakesAnyText(t *sqltype.Type) bool {
	return t.Kind == sqltype.Text || t.Kind == sqltype.Other || t.Kind == sqltype.Untyped || t.Kind == sqltype.JSON
}

// TextOf returns a string or a []byte as a string, since some drivers give all text as bytes.
func TextOf(value any) (text string, isText bool) {
	if data, isBytes := value.([]byte); isBytes && data != nil {
		return string(data), true
	}
	text, isText = value.(string)
	return text, isText
}

// passes reports whether one of the commonest values needs nothing done to it.
func (c Converter) passes(value any, from, to *sqltype.Type) bool {
	switch v := value.(type) {
	case nil:
		return true
	case int64, int32, int16, bool:
		return !c.ToText && (to.Kind == sqltype.Integer || to.Kind == sqltype.Boolean)
	case float64:
		return !c.ToText && to.Kind == sqltype.Double
	case time.Time:
		exact := to.Step <= time.Microsecond && v.Nanosecond()%1000 == 0
		return from.Kind == sqltype.TimestampTZ && to.Kind == sqltype.TimestampTZ && !c.ToText && exact && DateTime{Time: v}.IsInRange()
	case string:
		if from.Kind == sqltype.Decimal && to.Kind == sqltype.Decimal {
			n, _ := ParseNumeral(v) // NaN has no digits to lose
			return n.fits(to)
		}
		return from.Kind == to.Kind && (to.Kind == sqltype.Text && from.Base != "BPCHAR" || to.Kind == sqltype.UUID)
	case []byte:
		return from.Kind == to.Kind && (to.Kind == sqltype.Blob || to.Kind == sqltype.UUID && !c.ToText && len(v) == 16)
	}
	return false
}

func (c Converter) convertScalar(value any, to *sqltype.Type) any {
	switch v := value.(type) {
	case Document:
		return string(v)
	case string:
		if to.Kind == sqltype.Blob {
			return append([]byte{}, v...) // a server would read escapes in text
		}
	case []byte:
		isBinary := to.Kind == sqltype.Blob || to.Kind == sqltype.Untyped || to.Kind == sqltype.UUID && len(v) == 16 && !c.ToText
		if !isBinary {
			return string(v)
		}
	case bool:
		if c.ToText {
			return strconv.FormatBool(v)
		}
	case [16]byte:
		if to.Kind == sqltype.Blob {
			return v[:]
		}
		if c.ToText {
			return formatUUID(v)
		}
	}
	return value
}

func formatUUID(id [16]byte) string {
	digits := hex.EncodeToString(id[:])
	return digits[:8] + "-" + digits[8:12] + "-" + digits[12:16] + "-" + digits[16:20] + "-" + digits[20:]
}

// Format writes a source's value for a file of rejected rows, so that loading the text stores the same value.
// If there is no such text, it returns what a text column would get.
func (c Converter) Format(value any, from, to *sqltype.Type) string {
	if bytes, ok := value.([]byte); ok && from.Kind == sqltype.Blob && (to.Kind != sqltype.Text || !utf8.Valid(bytes)) {
		return `\x` + hex.EncodeToString(bytes)
	}
	switch {
	case from.Kind == sqltype.Money && to.Kind != sqltype.Text:
		if number, err := c.Convert(value, from, decimalType); err == nil {
			return fmt.Sprint(number)
		}
	case to.Kind.IsNested() && c.Syntax == Braces:
		if array, err := c.Convert(value, from, to); err == nil {
			return fmt.Sprint(array)
		}
	case to.Kind.IsNested() && from.Kind.IsNested():
		if document, err := (jsonWriter{Converter: textWriter, forCast: true}).append(nil, value, from); err == nil {
			return string(document)
		}
	}
	if text, err := textWriter.Convert(value, from, textType); err == nil {
		value = text
	}
	return fmt.Sprint(value)
}

// wouldRound refuses a value that Round would have taken. The excess is as in "has more digits".
func (c Converter) wouldRound(text, excess string, to *sqltype.Type) error {
	remedy := cmp.Or(c.Remedy, "round or cast it in the query")
	return fault.New(fault.OutOfRange, "%.60q %s than %s keeps: %s", text, excess, to.Name, remedy)
}

func cannotStore(what string, to *sqltype.Type) error {
	return fault.New(fault.BadCast, "%s cannot be stored as %s", what, to.Name)
}
