package sqldriver

import (
	"database/sql"
	"database/sql/driver"
	"reflect"
	"time"
)

// Decoder stores a value of one column where dest points, by the inner driver's own rules.
type Decoder func(value driver.Value, dest any) error

// DecodingRows are rows whose driver fills more Go types than database/sql does, such as a []string from an array.
type DecodingRows interface {
	// Decoder returns one that also serves after Close, until the connection is released.
	Decoder(column int) Decoder
}

// IsScanner looks behind pointers.
func IsScanner(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[sql.Scanner]()) || t.Kind() == reflect.Pointer && IsScanner(t.Elem())
}

// IsConvertible reports whether database/sql fills a Go type from any driver's values. It looks behind pointers.
func IsConvertible(t reflect.Type) bool {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return IsConvertible(t.Elem())
	case kind >= reflect.Bool && kind <= reflect.Float64, kind == reflect.String, kind == reflect.Interface:
		return true
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return true
	}
	return IsScanner(t) || t.ConvertibleTo(reflect.TypeFor[time.Time]())
}
