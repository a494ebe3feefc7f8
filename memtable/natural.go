package memtable

import (
	"fmt"
	"reflect"
	"slices"
)

var uint64Type = Type{Kind: Decimal, Precision: 20}

// NaturalType returns the column type that holds a field's Go values without
// loss. For an interface or a Valuer the values decide; with none to go by it
// is Varchar. It reports false if no one type holds them all.
func (in *Input) NaturalType(field int) (Type, bool) {
	t, _, ok := in.naturalType(field)
	return t, ok
}

// naturalType also reports whether the Go type or a value has shown the type.
func (in *Input) naturalType(field int) (t Type, shown, ok bool) {
	if in.table != nil {
		return in.table.columns[field].Type, true, true
	}
	f := &in.Fields[field]
	if f.kind != goDynamic {
		t, ok = naturalType(f.leaf)
		return t, true, ok
	}
	if isUUIDValuer(f.leaf) {
		return Type{Kind: UUID}, true, true
	}
	var found Type
	for row := range in.rows {
		value, err := plain(f.value(row))
		if err != nil || value == nil {
			continue // conversion reports the error, with its row
		}
		t, ok := naturalType(reflect.TypeOf(value))
		if found, ok = widen(found, t, ok); !ok {
			return Type{}, true, false
		}
	}
	if found.Kind != 0 {
		return found, true, true
	}
	if f.leaf.Kind() != reflect.Interface {
		if zero, err := plain(reflect.Zero(f.leaf).Interface()); err == nil && zero != nil {
			if t, ok := naturalType(reflect.TypeOf(zero)); ok {
				return t, true, true
			}
		}
	}
	return Type{Kind: Varchar}, false, true
}

func isUUIDValuer(t reflect.Type) bool { return t.Kind() == reflect.Array && t.Name() == "UUID" }

// widen returns the type that holds both a, which may be unset, and b.
func widen(a, b Type, ok bool) (Type, bool) {
	if a.Kind == 0 || a == b {
		return b, ok
	}
	numbers := []Type{{Kind: BigInt}, uint64Type, {Kind: Double}}
	i, j := slices.Index(numbers, a), slices.Index(numbers, b)
	if min(i, j) < 0 {
		return Type{}, false
	}
	return numbers[max(i, j)], ok
}

func naturalType(t reflect.Type) (Type, bool) {
	kind := Kind(0)
	switch goKind := kindOf(t); goKind {
	case goInt, goUint:
		size := t.Size()
		if goKind == goUint {
			size *= 2
		}
		if size > 8 {
			return uint64Type, true
		}
		kind = [...]Kind{1: SmallInt, 2: SmallInt, 4: Integer, 8: BigInt}[size]
	case goFloat:
		kind = [...]Kind{4: Real, 8: Double}[t.Size()]
	default:
		kind = [...]Kind{goBool: Boolean, goString: Varchar, goBytes: Blob, goTime: TimestampTZ, goUUID: UUID}[goKind]
	}
	return Type{Kind: kind}, kind != 0
}

// NaturalTarget returns a target of a field's [Input.NaturalType].
func (in *Input) NaturalTarget(field int) (Target, error) {
	f := &in.Fields[field]
	t, ok := in.NaturalType(field)
	if !ok {
		return Target{}, fmt.Errorf("field %s: no one column type holds its %s values", f.Name, f.leaf)
	}
	return Target{Column: Column{f.Name, t}, Field: field, Rules: Rules{Exact: t.Kind == Double && f.kind == goDynamic}}, nil
}

// NaturalTargets returns the [Input.NaturalTarget] of each field.
func (in *Input) NaturalTargets() (targets []Target, err error) {
	targets = make([]Target, len(in.Fields))
	for i := range targets {
		targets[i], err = in.NaturalTarget(i)
		if err != nil {
			return nil, err
		}
	}
	return targets, nil
}
