package engine

import (
	"database/sql/driver"
	"maps"
	"reflect"
	"slices"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"
)

// DroppedKeys returns the keys of maps, however deep in a parameter's value, that duckdb-go
// would leave out because no field of their STRUCT has exactly that name. Parameters count from 0.
func DroppedKeys(stmt driver.Stmt, parameter int, value any) ([]string, error) {
	if !mayHoldMaps(value) {
		return nil, nil
	}
	handle, err := handleOf(stmt)
	if err != nil {
		return nil, err
	}
	return droppedKeys(mapping.ParamLogicalType(handle, mapping.IdxT(parameter+1)), value), nil
}

// mayHoldMaps spares a scalar, and a list of them, the calls into DuckDB.
func mayHoldMaps(value any) bool {
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Slice, reflect.Array:
		return slices.Contains([]reflect.Kind{reflect.Slice, reflect.Array, reflect.Map, reflect.Struct, reflect.Interface}, v.Type().Elem().Kind())
	case reflect.Struct:
		return v.Type() == reflect.TypeFor[duckdb.OrderedMap]()
	default:
		return v.Kind() == reflect.Map
	}
}

// droppedKeys also destroys the type.
func droppedKeys(t mapping.LogicalType, values ...any) (dropped []string) {
	if t.Ptr == nil {
		return nil
	}
	defer mapping.DestroyLogicalType(&t)
	for _, value := range values {
		switch mapping.GetTypeId(t) {
		case mapping.TypeStruct:
			dropped = append(dropped, droppedFromStruct(t, value)...)
		case mapping.TypeList:
			dropped = append(dropped, droppedKeys(mapping.ListTypeChildType(t), membersOf(value)...)...)
		case mapping.TypeArray:
			dropped = append(dropped, droppedKeys(mapping.ArrayTypeChildType(t), membersOf(value)...)...)
		case mapping.TypeMap:
			dropped = append(dropped, droppedKeys(mapping.MapTypeValueType(t), membersOf(value)...)...)
		}
	}
	return dropped
}

func droppedFromStruct(t mapping.LogicalType, value any) (dropped []string) {
	given, _ := value.(map[string]any) // duckdb-go refuses anything else
	others := maps.Clone(given)
	for i := range mapping.StructTypeChildCount(t) {
		name := mapping.StructTypeChildName(t, i)
		dropped = append(dropped, droppedKeys(mapping.StructTypeChildType(t, i), given[name])...)
		delete(others, name)
	}
	return append(dropped, slices.Sorted(maps.Keys(others))...)
}

// membersOf returns a list's elements or a map's values.
func membersOf(value any) (members []any) {
	if ordered, ok := value.(duckdb.OrderedMap); ok {
		return ordered.Values()
	}
	v := reflect.ValueOf(value)
	if kind := v.Kind(); kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map {
		for _, member := range v.Seq2() {
			members = append(members, member.Interface())
		}
	}
	return members
}
