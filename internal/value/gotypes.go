package value

import (
	"reflect"
	"strings"
)

// goKind is a Go type as conversion sees it.
type GoKind uint8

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
	GoUUID
)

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

// IsValuer counts a method of the pointer only for a type that database/sql would otherwise refuse.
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
