package duckdb

import (
	"errors"
	"reflect"
	"strconv"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// addScalar formats the commonest values itself, and has the rest converted as for a column.
func (l *literal) addScalar(f *formatter, given reflect.Value) error {
	if given.Kind() == reflect.Interface {
		given = given.Elem()
	}
	v, isNull := value.Indirect(given)
	kind := f.scalar.Type.Kind
	integers := kind.IsInteger() || f.Name == "" // a marker's list does not name its elements
	switch {
	case isNull:
		l.put("NULL")
	case hasMethods(v) || given.Kind() == reflect.Pointer && hasMethods(given) || f.Kind == sqltype.JSON:
		return l.addConverted(f, given)
	case v.Kind() == reflect.String && kind == vector.Blob:
		l.text = value.AppendEscaped(l.text, []byte(v.String())) // the Appender reads no escapes
	case v.Kind() == reflect.String:
		l.text = value.AppendQuoted(l.text, v.String())
	case v.CanInt() && integers:
		l.text = strconv.AppendInt(l.text, v.Int(), 10)
	case v.CanUint() && integers:
		l.text = strconv.AppendUint(l.text, v.Uint(), 10)
	case v.CanFloat() && kind == vector.Double:
		l.text = strconv.AppendFloat(l.text, v.Float(), 'g', -1, 64)
	case v.Kind() == reflect.Float32 && kind == vector.Real:
		l.text = strconv.AppendFloat(l.text, v.Float(), 'g', -1, 32)
	case v.Kind() == reflect.Bool && kind == vector.Boolean:
		l.text = strconv.AppendBool(l.text, v.Bool())
	default:
		return l.addConverted(f, v)
	}
	return nil
}

func hasMethods(v reflect.Value) bool { return v.Type().NumMethod() > 0 }

func (l *literal) addConverted(f *formatter, v reflect.Value) error {
	if (v.Kind() == reflect.Struct || v.Kind() == reflect.Array) && !hasMethods(v) && f.Kind != sqltype.JSON {
		v = value.PointerTo(v) // big.Int and duckdb.UUID have all their methods on the pointer
	}
	converted := &l.scratch
	converted.Reset(f.scalar.Type)
	err := f.scalar.PutAny(converted, v.Interface())
	switch kind := f.scalar.Type.Kind; {
	case err != nil:
		return final(err)
	case converted.IsNull(0):
		l.put("NULL")
	case kind == vector.Blob:
		l.text = value.AppendEscaped(l.text, converted.Bytes(0))
	case kind == vector.Varchar:
		l.text = value.AppendQuoted(l.text, raw.AsString(converted.Bytes(0)))
	default:
		l.text = converted.FormatText(l.text, 0)
	}
	return nil
}

// final drops the cause of a refusal. Otherwise a member's unreadable text would make the whole column travel as text.
func final(err error) error {
	refusal, refused := errors.AsType[*fault.Error](err)
	if !refused || errors.Is(err, value.ErrNeedsDriver) {
		return err
	}
	return fault.New(refusal.State, "%v", refusal.Err)
}
