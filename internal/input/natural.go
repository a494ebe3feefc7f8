package input

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

var uint64Type = vector.Type{Kind: vector.Decimal, Precision: 20}

// naturalType returns the column type that holds a field's Go values without loss,
// if there is one. For an interface or a Valuer the values decide; with none to
// go by it is Varchar, and not shown.
func (in *Input) naturalType(field int) (t vector.Type, shown, ok bool) {
	if in.table != nil {
		return in.table.Columns()[field].Type, true, true
	}
	f := &in.Fields[field]
	if f.declared != nil {
		return f.declared.Type, true, f.declared.Type.Kind != 0
	}
	if f.kind != value.GoDynamic {
		t, ok = naturalType(f.leaf)
		return t, true, ok
	}
	if isUUIDValuer(f.leaf) {
		return vector.Type{Kind: vector.UUID}, true, true
	}
	var found vector.Type
	for row := range in.rows {
		given, err := value.Plain(f.value(row))
		if err != nil || given == nil {
			continue // conversion reports the error, with its row
		}
		t, ok := naturalType(reflect.TypeOf(given))
		if ok {
			found, ok = widen(found, t)
		}
		if !ok {
			return vector.Type{}, true, false
		}
	}
	if found.Kind != 0 {
		return found, true, true
	}
	if f.leaf.Kind() != reflect.Interface {
		if zero, err := value.Plain(reflect.Zero(f.leaf).Interface()); err == nil && zero != nil {
			if t, ok := naturalType(reflect.TypeOf(zero)); ok {
				return t, true, true
			}
		}
	}
	return vector.Type{Kind: vector.Varchar}, false, true
}

func isUUIDValuer(t reflect.Type) bool { return t.Kind() == reflect.Array && t.Name() == "UUID" }

// widen returns the type that holds both a, which may be unset, and b.
func widen(a, b vector.Type) (vector.Type, bool) {
	if a.Kind == 0 || a == b {
		return b, true
	}
	numbers := []vector.Type{{Kind: vector.BigInt}, uint64Type, {Kind: vector.Double}}
	i, j := slices.Index(numbers, a), slices.Index(numbers, b)
	if min(i, j) < 0 {
		return vector.Type{}, false
	}
	return numbers[max(i, j)], true
}

// widestKinds holds the kind for each Go kind, whatever its size. It is 0 where there is none.
var widestKinds = [...]vector.Kind{
	value.GoBool: vector.Boolean, value.GoInt: vector.BigInt, value.GoUint: vector.BigInt, value.GoFloat: vector.Double,
	value.GoString: vector.Varchar, value.GoBytes: vector.Blob, value.GoTime: vector.TimestampTZ, value.GoUUID: vector.UUID,
}

func naturalType(t reflect.Type) (vector.Type, bool) {
	kind := vector.Kind(0)
	switch goKind := value.KindOf(t); goKind {
	case value.GoInt, value.GoUint:
		size := t.Size()
		if goKind == value.GoUint {
			size *= 2
		}
		if size > 8 {
			return uint64Type, true
		}
		kind = [...]vector.Kind{1: vector.SmallInt, 2: vector.SmallInt, 4: vector.Integer, 8: vector.BigInt}[size]
	case value.GoFloat:
		kind = [...]vector.Kind{4: vector.Real, 8: vector.Double}[t.Size()]
	default:
		kind = widestKinds[goKind]
	}
	return vector.Type{Kind: kind}, kind != 0
}

// NaturalTarget returns a target of the type that holds a field's values without loss.
func (in *Input) NaturalTarget(field int) (value.Target, error) {
	f := &in.Fields[field]
	t, _, ok := in.naturalType(field)
	if !ok {
		return value.Target{}, fmt.Errorf("field %s: no one column type holds its %s values", f.Name, f.leaf)
	}
	return value.Target{Column: vector.Column{Name: f.Name, Type: t}, Field: field, Rules: value.Rules{Exact: t.Kind == vector.Double && f.kind == value.GoDynamic}}, nil
}

// BoundKind returns the one kind that database/sql makes of a Go type's values, or 0.
func BoundKind(t reflect.Type) vector.Kind {
	if t == nil {
		return 0
	}
	f := Field{}.ending(t)
	if f.kind == value.GoUUID || f.kind == value.GoUint && f.leaf.Size() == 8 {
		return 0
	}
	return widestKinds[f.kind]
}
