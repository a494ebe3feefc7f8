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
	if in.table != nil {
		return in.table.columns[field].Type, true
	}
	f := &in.Fields[field]
	if f.kind != goDynamic {
		return naturalType(f.leaf)
	}
	if f.leaf.Kind() == reflect.Array && f.leaf.Name() == "UUID" {
		return Type{Kind: UUID}, true
	}
	var found Type
	for row := range in.rows {
		value, err := plain(f.value(row))
		if err != nil || value == nil {
			continue // conversion reports the error, with its row
		}
		t, ok := naturalType(reflect.TypeOf(value))
		if found, ok = widen(found, t, ok); !ok {
			return Type{}, false
		}
	}
	if found.Kind != 0 {
		return found, true
	}
	if f.leaf.Kind() != reflect.Interface {
		if zero, err := plain(reflect.Zero(f.leaf).Interface()); err == nil && zero != nil {
			if t, ok := naturalType(reflect.TypeOf(zero)); ok {
				return t, true
			}
		}
	}
	return Type{Kind: Varchar}, true
}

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

// NaturalTargets returns a target of its [Input.NaturalType] for each field.
func (in *Input) NaturalTargets() ([]Target, error) {
	targets := make([]Target, len(in.Fields))
	for i, f := range in.Fields {
		t, ok := in.NaturalType(i)
		if !ok {
			return nil, fmt.Errorf("field %s: no one column type holds its %s values", f.Name, f.leaf)
		}
		targets[i] = Target{Column: Column{f.Name, t}, Field: i, Rules: Rules{Exact: t.Kind == Double && f.kind == goDynamic}}
	}
	return targets, nil
}
