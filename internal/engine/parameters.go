package engine

import (
	"database/sql/driver"
	"errors"
	"reflect"
	"strings"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// ParameterTypes names the type of each parameter of a duckdb-go statement, or
// gives "" where the binder left it open. A list is named by its depth alone,
// as "[][]", and any type outside memtable's as "OTHER".
func ParameterTypes(stmt driver.Stmt) ([]string, error) {
	handle, err := handleOf(stmt)
	if err != nil {
		return nil, err
	}
	names := make([]string, stmt.NumInput())
	for i := range names {
		t := mapping.ParamLogicalType(handle, mapping.IdxT(i+1))
		if t.Ptr != nil {
			names[i] = typeName(t)
		}
	}
	return names, nil
}

// handleOf reads the C handle out of a duckdb-go statement, which offers no other way to a parameter's full type.
func handleOf(stmt any) (mapping.PreparedStatement, error) {
	field := reflect.Indirect(reflect.ValueOf(stmt).Elem().FieldByName("preparedStmt"))
	if !field.IsValid() || field.Type() != reflect.TypeFor[mapping.PreparedStatement]() {
		return mapping.PreparedStatement{}, errors.New("this version of duckdb-go is not supported; use the one that go-dbsl's go.mod names")
	}
	return mapping.PreparedStatement{Ptr: field.FieldByName("Ptr").UnsafePointer()}, nil
}

// typeName also destroys the type.
func typeName(t mapping.LogicalType) string {
	defer mapping.DestroyLogicalType(&t)
	switch mapping.GetTypeId(t) {
	case mapping.TypeInvalid, mapping.TypeAny, mapping.TypeSQLNull:
		return ""
	case mapping.TypeList:
		return listName(typeName(mapping.ListTypeChildType(t)))
	case mapping.TypeArray:
		return listName(typeName(mapping.ArrayTypeChildType(t)))
	}
	known := VectorType(t)
	isAlias := known.Kind != vector.Decimal && mapping.LogicalTypeGetAlias(t) != "" // as JSON is of VARCHAR
	if known.Kind != 0 && !isAlias {
		return known.String()
	}
	return "OTHER"
}

// listName names a list by its depth alone.
func listName(element string) string {
	return strings.Repeat("[]", 1+strings.Count(element, "[]"))
}
