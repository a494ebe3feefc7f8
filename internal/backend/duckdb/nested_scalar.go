package duckdb

import (
	"encoding/hex"
	"errors"
	"reflect"
	"strconv"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// addScalar spells the commonest values itself, and has the rest converted as for a column.
func (l *literal) addScalar(t *nestedType, given reflect.Value) error {
	if given.Kind() == reflect.Interface {
		given = given.Elem()
	}
	v, kind := indirect(given), t.scalar.Type.Kind
	integers := kind.IsInteger() || t.sql == "" // a marker's list does not name its elements
	switch {
	case !v.IsValid():
		l.put("NULL")
	case hasMethods(v) || given.Kind() == reflect.Pointer && hasMethods(given) || t.sql == "JSON":
		return l.addConverted(t, given)
	case v.Kind() == reflect.String && kind == vector.Blob:
		l.putBlob([]byte(v.String())) // the Appender reads no escapes
	case v.Kind() == reflect.String:
		l.putQuoted(v.String())
	case v.CanInt() && integers:
		l.text = strconv.AppendInt(l.text, v.Int(), 10)
	case v.CanUint() && integers:
		l.text = strconv.AppendUint(l.text, v.Uint(), 10)
	case v.CanFloat() && kind == vector.Double:
		l.text = strconv.AppendFloat(l.text, v.Float(), 'g', -1, 64)
	case v.Kind() == reflect.Bool && kind == vector.Boolean:
		l.text = strconv.AppendBool(l.text, v.Bool())
	default:
		return l.addConverted(t, v)
	}
	return nil
}

func hasMethods(v reflect.Value) bool { return v.Type().NumMethod() > 0 }

func (l *literal) addConverted(t *nestedType, v reflect.Value) error {
	if (v.Kind() == reflect.Struct || v.Kind() == reflect.Array) && !hasMethods(v) && t.sql != "JSON" {
		v = pointerTo(v) // big.Int and duckdb.UUID have all their methods on the pointer
	}
	converted := &l.scratch
	converted.Reset(t.scalar.Type)
	err := t.scalar.PutAny(converted, v.Interface())
	switch kind := t.scalar.Type.Kind; {
	case err != nil:
		return final(err)
	case converted.IsNull(0):
		l.put("NULL")
	case kind == vector.Blob:
		l.putBlob(converted.Bytes(0))
	case kind == vector.Varchar:
		l.putQuoted(string(converted.Bytes(0)))
	default:
		l.text = converted.FormatText(l.text, 0)
	}
	return nil
}

// final drops the cause of a refusal, lest a member's unknown spelling be taken for the whole column's.
func final(err error) error {
	refusal, refused := errors.AsType[*fault.Error](err)
	if !refused || errors.Is(err, value.ErrNeedsDriver) {
		return err
	}
	return fault.New(refusal.State, "%v", refusal.Err)
}

func (l *literal) putQuoted(text string) {
	l.put("'")
	start := 0
	for i := range len(text) {
		if text[i] == '\\' || text[i] == '\'' {
			l.put(text[start:i])
			l.put(`\`)
			start = i
		}
	}
	l.put(text[start:])
	l.put("'")
}

func (l *literal) putBlob(data []byte) {
	l.put("'")
	for i := range data {
		l.put(`\\x`)
		l.text = hex.AppendEncode(l.text, data[i:i+1])
	}
	l.put("'")
}
