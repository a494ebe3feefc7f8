package transfer

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// StoreIn has a field's values carried over to a column. One that the column would round is refused.
func (r *Result) StoreIn(field int, c *backend.Column, traits *backend.Traits) {
	r.aim(field, r.columnType(c), traits)
}

// CompareWith is StoreIn without the column's scale or step. The column is nil if the field meets none.
func (r *Result) CompareWith(field int, c *backend.Column, traits *backend.Traits) {
	to := openType
	if c != nil {
		to = r.columnType(c)
		to.allowRounding()
	}
	r.aim(field, to, traits)
}

func (r *Result) columnType(c *backend.Column) *sqlType {
	inspected, err := r.inspect(c)
	r.inspectErr = cmp.Or(r.inspectErr, err)
	return columnType(c, inspected)
}

// Spell returns a value that Watch has seen as text from which its column gets the same, or else as a text column would get it.
func (r *Result) Spell(field int, value any) string {
	from, aimed := r.types[field], r.aims[field]
	to := cmp.Or(aimed.to, openType)
	if bytes, ok := value.([]byte); ok && from.kind == blobKind && (to.kind != textKind || !utf8.Valid(bytes)) {
		return `\x` + hex.EncodeToString(bytes)
	}
	switch {
	case from.kind == moneyKind && to.kind != textKind:
		if number, err := aimed.carry(value, from, decimalType); err == nil {
			return fmt.Sprint(number)
		}
	case to.isNested() && aimed.postgres:
		if array, err := aimed.carry(value, from, to); err == nil {
			return fmt.Sprint(array)
		}
	case to.isNested() && from.isNested():
		if document, err := (carrier{forCast: true}).appendJSON(nil, value, from); err == nil {
			return string(document)
		}
	}
	if carried, err := (carrier{}).carry(value, from, textType); err == nil {
		value = carried
	}
	return fmt.Sprint(value)
}

// aim is where a field's values go.
type aim struct {
	carrier
	to *sqlType
}

func (r *Result) aim(field int, to *sqlType, traits *backend.Traits) {
	from := r.types[field]
	c := carrier{postgres: traits.Typing.Brackets == "{}", round: r.Round, roundRemedy: r.RoundRemedy, moneyScale: r.MoneyScale}
	r.aims[field] = aim{c, to}
	r.Input.Translate(field, func(value any) (any, error) { return c.carry(value, from, to) })
}

// carrier makes the values that one server takes.
type carrier struct {
	// postgres says that arrays are rectangular and in braces, and how years before 1 are spelled.
	postgres bool
	// forCast says that JSON is for DuckDB's cast to a list or a struct, which also reads NaN and escaped bytes.
	forCast bool
	// These are as in Result.
	round       bool
	roundRemedy string
	moneyScale  *int
}

// carry returns a driver's value as one that conversion stores unchanged.
func (c carrier) carry(given any, from, to *sqlType) (any, error) {
	if passes(given, from, to) {
		return given, nil
	}
	given, err := c.withoutLayout(given, from, to)
	if err != nil {
		return nil, err
	}
	if text, isText := given.(string); isText && c.takesAsText(text, from, to) {
		return given, nil
	} else if isText && c.postgres && from.kind == listKind && to.kind == listKind {
		return c.carryArrayText(text, from, to)
	}
	decoded, err := decode(given, from)
	if err != nil || decoded == nil {
		return nil, err
	}
	if text, isText := textOf(decoded); isText && c.needsReading(from, to) {
		return c.carryText(text, from, to)
	}
	if to.isNested() {
		return c.carryNested(decoded, from, to)
	}
	switch v := decoded.(type) {
	case []any, value.Entries:
		return c.flatten(v, from, to)
	case time.Time:
		return c.carryTime(v, from, to)
	case interval:
		return c.carryInterval(v, to)
	case int64, float32, float64, Decimal:
		return c.carryNumber(v, to)
	}
	return carryScalar(decoded, to)
}

// textOf also takes bytes, as which some drivers give any text.
func textOf(value any) (text string, isText bool) {
	if data, isBytes := value.([]byte); isBytes && data != nil {
		return string(data), true
	}
	text, isText = value.(string)
	return text, isText
}

// withoutLayout takes out of a source's text what is no part of the value: padding, the session's zone, or a currency.
func (c carrier) withoutLayout(value any, from, to *sqlType) (any, error) {
	if !from.padded && !from.zoned && from.kind != moneyKind {
		return value, nil
	}
	switch text, isText := textOf(value); {
	case !isText:
	case from.padded && !to.padded:
		return strings.TrimRight(text, " "), nil
	case from.zoned:
		return inUTC(text), nil
	case from.kind == moneyKind && !to.takesAnyText():
		return c.readMoney(text)
	}
	return value, nil
}

// passes reports whether one of the commonest values needs nothing done to it.
func passes(value any, from, to *sqlType) bool {
	switch v := value.(type) {
	case nil:
		return true
	case int64, int32, int16, bool:
		return !to.spelled && (to.kind == integerKind || to.kind == booleanKind)
	case float64:
		return !to.spelled && to.kind == doubleKind
	case time.Time:
		exact := to.step <= time.Microsecond && v.Nanosecond()%1000 == 0
		return from.kind == instantKind && to.kind == instantKind && !to.spelled && exact && isCommonEra(v)
	case string:
		if from.kind == decimalKind && to.kind == decimalKind {
			return to.keepsDigits(v)
		}
		return from.kind == to.kind && (to.kind == textKind && !from.padded || to.kind == uuidKind)
	case []byte:
		return from.kind == to.kind && (to.kind == blobKind || to.kind == uuidKind && !to.spelled && len(v) == 16)
	}
	return false
}

func carryScalar(value any, to *sqlType) (any, error) {
	switch v := value.(type) {
	case document:
		return string(v), nil
	case string:
		if to.kind == blobKind {
			return append([]byte{}, v...), nil // a server would read escapes in text
		}
	case []byte:
		isBinary := to.kind == blobKind || to.kind == openKind || to.kind == uuidKind && len(v) == 16 && !to.spelled
		if !isBinary {
			return string(v), nil
		}
	case bool:
		if to.spelled {
			return strconv.FormatBool(v), nil
		}
	case [16]byte:
		if to.kind == blobKind {
			return v[:], nil
		}
		if to.spelled {
			return spellUUID(v), nil
		}
	}
	return value, nil
}

func spellUUID(id [16]byte) string {
	digits := hex.EncodeToString(id[:])
	return digits[:8] + "-" + digits[8:12] + "-" + digits[12:16] + "-" + digits[16:20] + "-" + digits[20:]
}

// wouldChange refuses a value that a type would round or cut.
func wouldChange(value any, to *sqlType) error { return carrier{}.wouldRound(value, to) }

// wouldRound refuses one that the carrier could have rounded.
func (c carrier) wouldRound(value any, to *sqlType) error {
	name := to.sql
	if to.kind == openKind {
		name = "TABLE(?)"
	}
	remedy := cmp.Or(c.roundRemedy, "round or cast it in the query")
	return fault.New(fault.OutOfRange, "%.60s does not fit %s exactly; %s", fmt.Sprint(value), name, remedy)
}

func cannotStore(what string, to *sqlType) error {
	return fault.New(fault.BadCast, "%s cannot be stored as %s", what, to.sql)
}
