package value

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"
)

// TimeType and ValuerType are the Go types that conversion asks about most.
var (
	TimeType   = reflect.TypeFor[time.Time]()
	ValuerType = reflect.TypeFor[driver.Valuer]()
)

// GoKind is a Go type as conversion sees it, whatever its name and size.
type GoKind uint8

// The kinds of Go types.
const (
	GoOther   GoKind = iota // a list, map or struct
	GoDynamic               // an interface or a driver.Valuer: each value decides
	GoBool
	GoInt
	GoUint
	GoFloat
	GoString
	GoBytes
	GoTime
	GoUUID // a [16]byte
)

// KindOf returns the kind of a type. It follows no pointer.
func KindOf(t reflect.Type) GoKind {
	switch kind := t.Kind(); {
	case kind == reflect.Interface || IsValuer(t):
		return GoDynamic
	case kind == reflect.Array && t.Len() == 16 && t.Elem().Kind() == reflect.Uint8:
		return GoUUID
	case kind == reflect.Bool:
		return GoBool
	case kind >= reflect.Int && kind <= reflect.Int64:
		return GoInt
	case kind >= reflect.Uint && kind <= reflect.Uint64:
		return GoUint
	case kind == reflect.Float32 || kind == reflect.Float64:
		return GoFloat
	case kind == reflect.String:
		return GoString
	case isBytes(t):
		return GoBytes
	case kind == reflect.Struct && t.ConvertibleTo(TimeType):
		return GoTime
	}
	return GoOther
}

// IsValuer reports whether a type's Value method gives its values. A method of
// the pointer counts only for a type that database/sql would otherwise refuse.
func IsValuer(t reflect.Type) bool {
	kind := t.Kind()
	scalar := kind >= reflect.Bool && kind <= reflect.Float64 || kind == reflect.String
	needsMethod := !scalar && !isBytes(t) && t.PkgPath() != ""
	return t.Implements(ValuerType) || needsMethod && reflect.PointerTo(t).Implements(ValuerType)
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// IsSQLNull reports whether t is one of database/sql's {value, Valid} structs.
func IsSQLNull(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.PkgPath() == "database/sql" &&
		strings.HasPrefix(t.Name(), "Null") && t.Field(1).Offset > 0
}

// IsStandardUUID reports whether t is Go 1.27's uuid.UUID. It is neither a Valuer nor a Scanner, but database/sql treats it as one.
func IsStandardUUID(t reflect.Type) bool {
	return t.Kind() == reflect.Array && t.PkgPath() == "uuid"
}

// MaxIndirections stops a Valuer, a pointer or a slice that leads back to itself.
const MaxIndirections = 16

// Indirect returns what lies behind pointers, interfaces and sql.Null, and calls no method. For
// NULL, which a nil slice or map is too, it goes on to a zero value, so that the type can be seen.
func Indirect(v reflect.Value) (inner reflect.Value, isNull bool) {
	for range MaxIndirections {
		switch kind := v.Kind(); {
		case kind <= reflect.Array || kind == reflect.String: // the commonest first
			return v, isNull || kind == reflect.Invalid
		case kind == reflect.Pointer && v.IsNil():
			v, isNull = reflect.Zero(v.Type().Elem()), true
		case kind == reflect.Pointer || kind == reflect.Interface:
			v = v.Elem()
		case kind == reflect.Struct && v.NumField() == 2 && IsSQLNull(v.Type()):
			v, isNull = v.Field(0), isNull || !v.Field(1).Bool()
		default:
			return v, isNull || (kind == reflect.Slice || kind == reflect.Map) && v.IsNil()
		}
	}
	return v, isNull
}

// PointerTo returns a pointer to a copy of a value, for the sake of the pointer's methods.
func PointerTo(v reflect.Value) reflect.Value {
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	return pointer
}

// Plain is Indirect that also asks Valuers, and drops a type's name. It returns nil,
// int64, uint64, float64, bool, string, []byte or time.Time where it can.
func Plain(value any) (any, error) {
	for range MaxIndirections {
		switch value.(type) {
		case nil, int64, uint64, float64, bool, string, time.Time:
			return value, nil
		}
		v := reflect.ValueOf(value)
		valuer, isValuer := value.(driver.Valuer)
		isNil := v.Kind() == reflect.Pointer && v.IsNil()
		switch {
		case isNil && (!isValuer || v.Type().Elem().Implements(ValuerType)):
			return nil, nil
		case IsSQLNull(v.Type()): // its Value method would refuse a large uint64
			if !v.Field(1).Bool() {
				return nil, nil
			}
			value = v.Field(0).Interface()
		case isValuer:
			var err error
			value, err = valuer.Value()
			if err != nil {
				return nil, err
			}
		case v.Kind() == reflect.Pointer:
			value = v.Elem().Interface()
		default:
			return underlying(v), nil
		}
	}
	return nil, errors.New("the value leads back to itself")
}

func underlying(v reflect.Value) any {
	switch kind := KindOf(v.Type()); {
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return v.Uint()
	case v.CanFloat():
		return v.Float()
	case kind == GoBool:
		return v.Bool()
	case kind == GoString:
		return v.String()
	case kind == GoTime:
		return v.Convert(TimeType).Interface()
	case (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.IsNil():
		return nil
	case kind == GoBytes:
		return v.Bytes()
	case IsStandardUUID(v.Type()):
		return v.Interface().(fmt.Stringer).String()
	case kind == GoUUID:
		id := make([]byte, 16)
		reflect.Copy(reflect.ValueOf(id), v)
		return id
	}
	return v.Interface()
}
