package input

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// The types that Go values have by nature, where no column gives them one. They are compared by address.
var (
	smallIntType = sqltype.Parse("SMALLINT")
	integerType  = sqltype.Parse("INTEGER")
	bigIntType   = sqltype.Parse("BIGINT")
	uint64Type   = sqltype.Parse("DECIMAL(20,0)")
	realType     = sqltype.Parse("REAL")
	doubleType   = sqltype.Parse("DOUBLE PRECISION")
	decimalType  = sqltype.Parse("DECIMAL")
	uuidType     = sqltype.Parse("UUID")
	jsonType     = sqltype.Parse("JSON")
	listType     = &sqltype.Type{Kind: sqltype.List}
	otherType    = &sqltype.Type{Kind: sqltype.Other}
	untyped      = &sqltype.Type{Kind: sqltype.Untyped}
)

// typesByKind holds the type that database/sql makes of each kind of value, and typesBySize those that keep a number's size.
var (
	typesByKind = [...]*sqltype.Type{
		value.GoOther: otherType, value.GoDynamic: untyped, value.GoBool: sqltype.Parse("BOOLEAN"),
		value.GoInt: bigIntType, value.GoUint: bigIntType, value.GoFloat: doubleType, value.GoUUID: uuidType,
		value.GoString: sqltype.Parse("TEXT"), value.GoBytes: sqltype.Parse("BLOB"), value.GoTime: sqltype.Parse("TIMESTAMP WITH TIME ZONE"),
	}
	typesBySize = map[reflect.Kind]*sqltype.Type{
		reflect.Int8: smallIntType, reflect.Int16: smallIntType, reflect.Uint8: smallIntType,
		reflect.Int32: integerType, reflect.Uint16: integerType,
		reflect.Uint: uint64Type, reflect.Uint64: uint64Type, reflect.Float32: realType,
	}
)

// typeOf returns the SQL type that holds a Go type's values without loss.
func typeOf(t reflect.Type) *sqltype.Type {
	switch kind := value.KindOf(t); {
	case t == reflect.TypeFor[json.RawMessage]():
		return jsonType
	case value.IsDecimal(t):
		return decimalType
	case kind == value.GoDynamic && t.Kind() == reflect.Array && t.Name() == "UUID":
		return uuidType
	case kind == value.GoDynamic:
		return untyped
	case kind == value.GoOther && (t.Kind() == reflect.Slice || t.Kind() == reflect.Array):
		return listType
	default:
		return cmp.Or(typesBySize[t.Kind()], typesByKind[kind])
	}
}

func hasMethods(t reflect.Type) bool {
	return t.PkgPath() != "" && t != value.TimeType && reflect.PointerTo(t).NumMethod() > 0
}

// Declare gives a stream's field its type, since its values come too late to show one.
func (in *Input) Declare(field int, t *sqltype.Type) { in.Fields[field].declared = t }

// TypeOf returns the type that holds a field's values without loss, and whether they have methods that a driver may call.
// A decimal's type has no precision, and a list's no members; [Input.Format] finds those. The kind is Other for maps,
// structs and a mix that no one type holds, and Untyped for an interface or a Valuer whose values have shown no type.
func (in *Input) TypeOf(field int) (t *sqltype.Type, methods bool) {
	f := &in.Fields[field]
	switch {
	case in.table != nil:
		return sqltype.Parse(in.table.Columns()[field].Type.String()), false
	case f.declared != nil:
		return f.declared, false
	case typeOf(f.leaf) == untyped:
		return in.typeOfValues(f)
	}
	return typeOf(f.leaf), hasMethods(f.leaf)
}

// prevailing holds the types of which one value decides for its whole field, the strongest last.
var prevailing = []*sqltype.Type{decimalType, jsonType, listType, otherType}

func (in *Input) typeOfValues(f *Field) (t *sqltype.Type, methods bool) {
	t, methods = untyped, hasMethods(f.leaf)
	isInterface, strongest := f.leaf.Kind() == reflect.Interface, -1
	for row := range in.rows {
		given := f.value(row)
		if v, isNull := value.Indirect(reflect.ValueOf(given)); isInterface && !isNull {
			strongest = max(strongest, slices.Index(prevailing, typeOf(v.Type())))
			methods = methods || hasMethods(v.Type())
		}
		if strongest < 0 {
			t = widen(t, typeOfValue(given))
		}
	}
	if strongest >= 0 {
		return prevailing[strongest], methods
	}
	if t == untyped && !isInterface {
		t = typeOfValue(reflect.Zero(f.leaf).Interface())
	}
	return t, methods
}

func typeOfValue(given any) *sqltype.Type {
	plain, err := value.Plain(given)
	if err != nil || plain == nil {
		return untyped // conversion reports the error, with its row
	}
	return typeOf(reflect.TypeOf(plain))
}

// numberTypes is in the order in which they widen.
var numberTypes = []*sqltype.Type{smallIntType, integerType, bigIntType, uint64Type, realType, doubleType, decimalType}

// widen returns the type that holds the values of two others, or otherType.
func widen(a, b *sqltype.Type) *sqltype.Type {
	switch {
	case a == b || b == untyped:
		return a
	case a == untyped:
		return b
	}
	i, j := slices.Index(numberTypes, a), slices.Index(numberTypes, b)
	switch wider := max(i, j); {
	case min(i, j) < 0:
		return otherType
	case numberTypes[wider] == realType: // it would round the integers
		return doubleType
	default:
		return numberTypes[wider]
	}
}

// NaturalTarget returns a target for a field of the type that [Input.TypeOf] has given it.
func (in *Input) NaturalTarget(field int, t *sqltype.Type) (value.Target, error) {
	f := &in.Fields[field]
	target := value.Target{Column: vector.Column{Name: f.Name, Type: t.Wire()}, Field: field}
	switch {
	case t.Kind == sqltype.Untyped:
		target.Type.Kind = vector.Varchar
	case t.Kind == sqltype.JSON:
		target.Type.Kind = vector.Blob
	case target.Type.Kind == 0:
		return target, fmt.Errorf("field %s: no one column type holds its %s values", f.Name, f.leaf)
	}
	if t.Kind == sqltype.Double && f.kind == value.GoDynamic { // there may be integers among the floats
		target.Policy = value.Exact
	}
	return target, nil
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
	return typesByKind[f.kind].Wire().Kind
}
