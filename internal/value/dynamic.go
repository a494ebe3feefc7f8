package value

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// PutAny appends a value of any Go type to a vector of the target's wire type.
func (t *Target) PutAny(dst *vector.Vector, value any) error {
	if t.StandsInAsText() {
		return t.putAdapted(dst, value)
	}
	// No adapter claims these types for a column that travels as itself.
	switch v := value.(type) {
	case nil:
		return t.PutNull(dst)
	case int:
		return t.PutInt(dst, int64(v))
	case int32:
		return t.PutInt(dst, int64(v))
	case int64:
		return t.PutInt(dst, v)
	case string:
		return t.PutText(dst, v)
	case float64, bool, []byte, time.Time:
		return t.putPlain(dst, value)
	case *string:
		if v == nil {
			return t.PutNull(dst)
		}
		return t.PutText(dst, *v)
	case [16]byte:
		if t.Type.Kind == vector.UUID {
			dst.AppendBytes(v[:])
			return nil
		}
	}
	return t.putAdapted(dst, value)
}

func (t *Target) putAdapted(dst *vector.Vector, original any) (err error) {
	if refused, ok := original.(Failing); ok {
		return refused.Err
	}
	defer func() { // the value's own methods run below
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("converting a %T panicked: %v", original, cause)
		}
	}()
	if t.Adapts(reflect.TypeOf(original)) {
		adapted, err := t.Adapter.Adapt(original)
		if err != nil {
			return err
		}
		original = adapted
	}
	value, err := Plain(original)
	if err != nil {
		return err
	}
	if b, ok := value.([]byte); ok && t.readsBytesAsText() {
		value = string(b)
	}
	s, isText := value.(string)
	switch {
	case value == nil:
		return t.PutNull(dst)
	case isText && t.AsText:
		return new(Target).PutVarchar(dst, s)
	case t.AsText:
		return t.putAsText(dst, value)
	case t.Format != nil && !isText:
		// The type's name can matter here: a time.Duration is not just an integer.
		if _, isValuer := original.(driver.Valuer); isValuer {
			original = value
		}
		text, ok := t.Format(original)
		if !ok {
			return fault.New(fault.BadCast, "a %T has %w", original, ErrNeedsDriver)
		}
		return t.PutVarchar(dst, text)
	}
	return t.putPlain(dst, value)
}

func (t *Target) readsBytesAsText() bool {
	return t.BytesAreText && t.Type.Kind != vector.Blob && t.StandsInAsText()
}

// putAsText converts a value to the target's type and appends that as text.
func (t *Target) putAsText(dst *vector.Vector, value any) error {
	if t.Type.Kind == vector.Blob {
		return t.NeedsDriver("a mix of text and bytes")
	}
	var typed vector.Vector
	typed.Reset(t.Type)
	if err := t.putPlain(&typed, value); err != nil {
		return err
	}
	dst.Data = typed.FormatText(dst.Data, 0)
	dst.EndValue()
	return nil
}

func (t *Target) putPlain(dst *vector.Vector, value any) error {
	switch v := value.(type) {
	case int64:
		return t.PutInt(dst, v)
	case uint64:
		return t.PutUint(dst, v)
	case float64:
		return t.PutFloat(dst, v)
	case bool:
		return t.PutBool(dst, v)
	case string:
		return t.PutText(dst, v)
	case []byte:
		return t.PutBytes(dst, v)
	case time.Time:
		return t.PutTime(dst, v)
	}
	return t.NeedsDriver(fmt.Sprintf("a %T", value))
}

// Bind converts one value, of the given row from 0, for a single-row statement.
// It applies the same rules as a bulk write, and returns the value unchanged
// where only the driver or the server can judge it.
func (t *Target) Bind(row int, value any, scratch *vector.Vector) (any, error) {
	scratch.Reset(t.Wire().Type)
	err := t.PutAny(scratch, value)
	converted := value != nil && err == nil
	switch {
	case t.NotZero && converted && IsZero(scratch, 0, KindOf(reflect.TypeOf(value))),
		t.NotZero && t.LeavesToDriver(err) && reflect.ValueOf(value).IsZero():
		return nil, t.At(row, ErrZeroKey)
	case err == nil:
		return scratch.Value(0), nil
	case t.LeavesToDriver(err) || errors.Is(err, ErrUnreadText):
		return value, nil
	default:
		return nil, t.At(row, err)
	}
}

// LeavesToDriver reports whether a conversion failure leaves the value to the driver.
// A value that an Exact column cannot hold is still good for a comparison.
func (t *Target) LeavesToDriver(err error) bool {
	_, refused := asRefusal(err)
	return errors.Is(err, ErrNeedsDriver) || t.Policy == Exact && refused
}

// Failing stands in for a value that could not be made. Conversion refuses it with Err, and adds its row.
type Failing struct{ Err error }

// Value gives the error.
func (f Failing) Value() (driver.Value, error) { return nil, f.Err }

// Entries holds the keys and values of a map, or the names and values of a struct's fields, in order.
type Entries struct{ Keys, Values []any }
