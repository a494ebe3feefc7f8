package sqlrows

import (
	"database/sql"
	"database/sql/driver"
	"reflect"

	"github.com/go-dbsl/go-dbsl/internal/engine/layout"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// duckdb-go decodes JSON, which rounds its long numbers and makes NULL of its null.
// This file reads such values again from the engine's vectors, which it finds through private fields.

// mayLoseInDuckDBGo reports whether a type may hold such a value. Inside another type, JSON is named VARCHAR.
func mayLoseInDuckDBGo(t *sqltype.Type) bool {
	return t.Holds(sqltype.JSON) || t.Kind.IsNested() && t.Holds(sqltype.Text)
}

// duckDBRows returns duckdb-go's struct behind a result and any wrappers, or the zero Value.
func duckDBRows(rows *sql.Rows) reflect.Value {
	return findRows(rows, func(t reflect.Type) bool { return value.IsDuckDBGo(t) && hasKnownLayout(t) })
}

// isLibPQ reports whether a result is that driver's, whose columns describe JSON as duckdb-go's do, though it gives the text.
func isLibPQ(rows *sql.Rows) bool {
	return findRows(rows, func(t reflect.Type) bool { return t.PkgPath() == "github.com/lib/pq" }).IsValid()
}

func findRows(rows *sql.Rows, isWanted func(reflect.Type) bool) reflect.Value {
	const maxWrappers = 4
	v := reflect.ValueOf(rows).Elem()
	for range maxWrappers + 1 {
		v = wrappedRows(v)
		if !v.IsValid() || isWanted(v.Type()) {
			return v
		}
	}
	return reflect.Value{}
}

// wrappedRows returns the struct behind a struct's field of type driver.Rows, which may be a promoted one, or the zero Value.
func wrappedRows(wrapper reflect.Value) reflect.Value {
	for _, field := range reflect.VisibleFields(wrapper.Type()) {
		held, err := wrapper.FieldByIndexErr(field.Index)
		if err == nil && field.Type.Kind() == reflect.Interface && field.Type.Implements(reflect.TypeFor[driver.Rows]()) {
			if inner := reflect.Indirect(held.Elem()); inner.Kind() == reflect.Struct {
				return inner
			}
		}
	}
	return reflect.Value{}
}

func hasKnownLayout(rows reflect.Type) bool {
	field := func(of reflect.Type, name string, kind reflect.Kind) reflect.Type {
		if of == nil || of.Kind() != reflect.Struct {
			return nil
		}
		if f, found := of.FieldByName(name); found && f.Type.Kind() == kind {
			return f.Type
		}
		return nil
	}
	columns := field(field(rows, "chunk", reflect.Struct), "columns", reflect.Slice)
	if columns == nil || field(rows, "rowCount", reflect.Int) == nil || field(rows, "stmt", reflect.Pointer) == nil {
		return false
	}
	for name, kind := range map[string]reflect.Kind{
		"dataPtr": reflect.UnsafePointer, "maskPtr": reflect.UnsafePointer, "isJSON": reflect.Bool, "arrayLength": reflect.Uint64, "childVectors": reflect.Slice,
	} {
		if field(columns.Elem(), name, kind) == nil {
			return false
		}
	}
	return true
}

// vectorScanner reads one column. It is a sql.Scanner because nothing can close the result during Scan.
type vectorScanner struct {
	rows    reflect.Value
	column  int
	sqlType *sqltype.Type
	cell    *any

	// count and statement are fields of rows. vector is the column in the current chunk, of which read rows have been scanned.
	count, statement reflect.Value
	vector           engineVector
	read             int
}

func (s *vectorScanner) Scan(given any) error {
	if !s.count.IsValid() {
		s.count, s.statement = s.rows.FieldByName("rowCount"), s.rows.FieldByName("stmt")
	}
	row := int(s.count.Int()) - 1
	if s.statement.IsNil() || row != 0 && row != s.read {
		*s.cell = value.Lost("a wrapper of the source's driver reads ahead")
		return nil
	}
	if row == 0 {
		s.vector = vectorOf(s.rows.FieldByName("chunk").FieldByName("columns").Index(s.column))
	}
	s.read = row + 1
	*s.cell = s.vector.restore(given, s.sqlType, row)
	return nil
}

// engineVector is one of DuckDB's vectors, with those of its members.
type engineVector struct {
	layout.Vector
	isJSON      bool
	arrayLength int
	children    []engineVector
}

func vectorOf(v reflect.Value) engineVector {
	vector := engineVector{
		Vector: layout.Vector{Data: v.FieldByName("dataPtr").UnsafePointer(), Validity: v.FieldByName("maskPtr").UnsafePointer()},
		isJSON: v.FieldByName("isJSON").Bool(), arrayLength: int(v.FieldByName("arrayLength").Uint()),
	}
	for _, child := range v.FieldByName("childVectors").Seq2() {
		vector.children = append(vector.children, vectorOf(child))
	}
	return vector
}

// firstChild returns where the members of a list, an array or a map start in the child vector.
func (v *engineVector) firstChild(row int) int {
	if v.arrayLength > 0 {
		return row * v.arrayLength
	}
	first, _ := v.List(row)
	return first
}

// restore puts back, in place, what duckdb-go has changed in a row's value.
func (v *engineVector) restore(given any, t *sqltype.Type, row int) any {
	switch {
	case v.IsNull(row):
		return nil
	case v.isJSON:
		return value.Document(v.Bytes(row))
	case t.Kind == sqltype.Map:
		return v.restoreMap(given, t, row)
	}
	switch members := given.(type) {
	case []any:
		for i := range members {
			members[i] = v.children[0].restore(members[i], t.Member(0), v.firstChild(row)+i)
		}
	case map[string]any:
		for i, name := range t.Names {
			members[name] = v.children[i].restore(members[name], t.Member(i), row)
		}
	}
	return given
}

func (v *engineVector) restoreMap(given any, t *sqltype.Type, row int) any {
	entries, ok := value.EntriesOf(reflect.ValueOf(given))
	if !ok {
		return given
	}
	first, n := v.List(row)
	if len(entries.Keys) != n {
		return value.Lost("the source's driver has merged keys of this map")
	}
	pair := v.children[0].children
	for i := range entries.Keys {
		entries.Keys[i] = pair[0].restore(entries.Keys[i], t.Member(0), first+i)
		entries.Values[i] = pair[1].restore(entries.Values[i], t.Member(1), first+i)
	}
	return entries
}
