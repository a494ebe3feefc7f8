package gormtag

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"math"
	"reflect"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// encoder returns the field's serializer, or nil. One that only GORM can run refuses
// each value rather than the model, so that a column list can leave the field out.
func (f field) encoder() func(any) (any, error) {
	methods := f.Type
	if methods.Kind() != reflect.Pointer {
		methods = reflect.PointerTo(methods)
	}
	value, hasValue := methods.MethodByName("Value")
	_, givesSQL := methods.MethodByName("GormValue")
	serializesItself := hasValue && value.Type.NumIn() == 5 // the receiver, a context, the field, the row and the value
	switch name := f.serializer(); {
	case serializesItself || givesSQL && !hasValue:
	case name == "":
		return nil
	case name == "json":
		return f.encodeJSON
	case name == "gob":
		return encodeGob
	case name == "unixtime":
		return encodeUnixTime
	}
	return func(any) (any, error) {
		return nil, fault.New(fault.NotSupported, "only GORM can serialize the field %s; leave it out by a column list, or write these rows with GORM", f.Name)
	}
}

func (f field) encodeJSON(value any) (any, error) {
	document, err := json.Marshal(value)
	switch {
	case string(document) != "null":
		return string(document), err
	case f.has("not null"):
		return "", nil
	}
	return nil, nil
}

func encodeGob(value any) (any, error) {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer && v.IsNil() { // gob would panic
		return nil, fault.New(fault.BadValue, "serializer:gob cannot encode a nil pointer")
	}
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(value)
	return encoded.Bytes(), err
}

func encodeUnixTime(value any) (any, error) {
	switch v := reflect.Indirect(reflect.ValueOf(value)); {
	case !v.IsValid():
		return nil, nil
	case v.CanInt():
		return time.Unix(v.Int(), 0).UTC(), nil
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return time.Unix(int64(v.Uint()), 0).UTC(), nil
	}
	return nil, fault.New(fault.BadValue, "serializer:unixtime takes a number of seconds, not this %T", value)
}
