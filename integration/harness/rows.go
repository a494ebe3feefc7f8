package harness

import (
	"database/sql/driver"
	"fmt"
	"reflect"
	"testing"

	"github.com/go-dbsl/go-dbsl/memtable"
)

// TableOf stores rows in a memory table that lasts as long as the test.
func TableOf(t *testing.T, rows any) *memtable.Table {
	t.Helper()
	table, err := memtable.FromRows(rows, memtable.Options{})
	Must(t, err)
	t.Cleanup(func() { Must(t, table.Close()) })
	return table
}

// IteratorOf returns an iterator over a slice of any type.
func IteratorOf(slice reflect.Value) any {
	yield := reflect.FuncOf([]reflect.Type{slice.Type().Elem()}, []reflect.Type{reflect.TypeFor[bool]()}, false)
	return reflect.MakeFunc(reflect.FuncOf([]reflect.Type{yield}, nil, false), func(args []reflect.Value) []reflect.Value {
		for _, row := range slice.Seq2() {
			if !args[0].Call([]reflect.Value{row})[0].Bool() {
				break
			}
		}
		return nil
	}).Interface()
}

// NamedInt has no methods, and so counts as its kind.
type NamedInt int16

// NamedString is NamedInt for text.
type NamedString string

// Cents is a number whose Value method must win over its kind.
type Cents int

// Value differs from the number, so that a test sees which was stored.
func (c Cents) Value() (driver.Value, error) { return int64(c) * 100, nil }

// StructsOf zips column slices into a slice of structs whose fields are tagged with the names.
func StructsOf(names []string, columns []any) reflect.Value {
	fields := make([]reflect.StructField, len(names))
	for i, name := range names {
		fields[i] = reflect.StructField{
			Name: fmt.Sprint("Field", i),
			Type: reflect.TypeOf(columns[i]).Elem(),
			Tag:  reflect.StructTag(fmt.Sprintf("db:%q", name)),
		}
	}
	length := reflect.ValueOf(columns[0]).Len()
	rows := reflect.MakeSlice(reflect.SliceOf(reflect.StructOf(fields)), length, length)
	for i, column := range columns {
		for row := range length {
			rows.Index(row).Field(i).Set(reflect.ValueOf(column).Index(row))
		}
	}
	return rows
}
