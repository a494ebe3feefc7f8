package transfer

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// StoreIn has a field's values carried over to a column. One that the column would round is refused.
func (r *Result) StoreIn(field int, c *backend.Column, traits *backend.Traits) {
	r.aim(field, columnType(c), traits)
}

// CompareWith is StoreIn without the column's scale or step. The column is nil if the field meets none.
func (r *Result) CompareWith(field int, c *backend.Column, traits *backend.Traits) {
	to := openType
	if c != nil {
		to = columnType(c)
		to.allowRounding()
	}
	r.aim(field, to, traits)
}

// Spell returns a value that Watch has seen as text from which its column gets the same, or else as a text column would get it.
func (r *Result) Spell(field int, value any) string {
	from, aimed := r.types[field], r.aims[field]
	to := cmp.Or(aimed.to, openType)
	if bytes, ok := value.([]byte); ok && from.kind == blobKind && (to.kind != textKind || !utf8.Valid(bytes)) {
		return `\x` + hex.EncodeToString(bytes)
	}
	switch {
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
	from, c := r.types[field], carrier{postgres: traits.Typing.Brackets == "{}"}
	r.aims[field] = aim{c, to}
	r.Input.Translate(field, func(value any) (any, error) { return c.carry(value, from, to) })
}

// carrier makes the values that one server takes.
type carrier struct {
	// postgres says that arrays are rectangular and in braces, and how years before 1 are spelled.
	postgres bool
	// forCast says that JSON is for DuckDB's cast to a list or a struct, which also reads NaN and escaped bytes.
	forCast bool
}

// carry returns a driver's value as one that conversion stores unchanged.
func (c carrier) carry(value any, from, to *sqlType) (any, error) {
	if passes(value, from, to) {
		return value, nil
	}
	if text, ok := value.(string); ok && to.base == "MONEY" && !to.keepsDigits(text) {
		return nil, wouldChange(text, to)
	} else if ok && c.takesAsText(text, from, to) {
		return value, nil
	}
	decoded, err := decode(value, from)
	if err != nil || decoded == nil {
		return nil, err
	}
	if text, ok := decoded.(string); ok && needsReading(from, to) {
		return c.carryText(text, to)
	}
	if to.isNested() {
		return c.carryNested(decoded, from, to)
	}
	switch v := decoded.(type) {
	case []any, convert.Entries:
		return c.flatten(v, from, to)
	case time.Time:
		return c.carryTime(v, from, to)
	case interval:
		return v.carry(to)
	case int64, float32, float64, Decimal:
		return carryNumber(v, to)
	}
	return carryScalar(decoded, to)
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
		return from.kind == to.kind && (to.kind == textKind || to.kind == uuidKind)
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
func wouldChange(value any, to *sqlType) error {
	name := to.sql
	if to.kind == openKind {
		name = "TABLE(?)"
	}
	return fault.New(fault.OutOfRange, "%.60s does not fit %s exactly; round or cast it in the query", fmt.Sprint(value), name)
}

func cannotStore(what string, to *sqlType) error {
	return fault.New(fault.BadCast, "%s cannot be stored as %s", what, to.sql)
}
