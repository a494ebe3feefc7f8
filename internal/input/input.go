// Package input reads a caller's Go values where they are, and turns them into
// vectors by the rules of the columns that they are meant for.
package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// ScalarName names the one column of a slice or iterator of scalars.
const ScalarName = "value"

// Input reads rows where the caller keeps them: in column slices, a slice of
// structs, an iterator or a table. It never changes them.
type Input struct {
	Fields []Field
	// Refused holds the rows of a table that its maker has refused already.
	Refused []*fault.Error
	// fromRecords says that each row is a map, a slice or a stream's, so a field named value is no scalar.
	fromRecords bool

	rows     int
	iterator *iterator
	table    *rowsource.Store
	refusals *Refusals
}

// Repeat is an argument of [ColumnInput] that has the same value in every row.
type Repeat struct{ Value any }

// IsColumn reports whether a value is a slice of values. A []byte and a
// driver.Valuer are one value.
func IsColumn(given any) bool {
	t := reflect.TypeOf(given)
	return t != nil && t.Kind() == reflect.Slice && value.KindOf(t) == value.GoOther
}

// MayBeColumn is IsColumn, and also true of a slice such as []Status, where Status is a uint8.
// Only the type of its marker tells whether that is a column or one BLOB.
func MayBeColumn(given any) bool {
	t := reflect.TypeOf(given)
	return t != nil && t.Kind() == reflect.Slice && (IsColumn(given) || IsNamedBytes(t))
}

// IsNamedBytes reports whether a type is a slice of a uint8 that has a name of its own.
func IsNamedBytes(t reflect.Type) bool {
	return value.KindOf(t) == value.GoBytes && t.Elem() != reflect.TypeFor[byte]()
}

// ColumnInput reads one field from each argument: a slice or a [Repeat]. The
// slices must have one length; without a slice there is one row.
func ColumnInput(columns ...any) (*Input, error) {
	in := &Input{Fields: make([]Field, len(columns)), rows: 1}
	first := -1
	for i, column := range columns {
		if repeat, ok := column.(Repeat); ok {
			in.Fields[i] = repeated(repeat.Value)
			continue
		}
		if !MayBeColumn(column) {
			return nil, fmt.Errorf("argument %d is a %T, not a slice of values", i+1, column)
		}
		slice := reflect.ValueOf(column)
		if first < 0 {
			first, in.rows = i, slice.Len()
		} else if slice.Len() != in.rows {
			return nil, fmt.Errorf("the slices differ in length: argument %d has %d values, argument %d has %d",
				first+1, in.rows, i+1, slice.Len())
		}
		in.Fields[i] = Field{rows: cellsOf(slice)}.ending(slice.Type().Elem())
	}
	return in, nil
}

func repeated(value any) Field {
	one := reflect.ValueOf([]any{nil})
	if value != nil {
		one = reflect.MakeSlice(reflect.SliceOf(reflect.TypeOf(value)), 1, 1)
		one.Index(0).Set(reflect.ValueOf(value))
	}
	rows := cellsOf(one)
	rows.stride = 0
	return Field{rows: rows}.ending(one.Type().Elem())
}

// RowInput reads a []T, []*T, iter.Seq[T], iter.Seq2[T, error] or *memtable.Table.
// A struct T has a field per column; any other T is one column, [ScalarName].
func RowInput(rows any) (*Input, error) { return byDBTag.RowInput(rows) }

// RowInput is [RowInput] with the mapper's names for a struct's fields.
func (m *Mapper) RowInput(rows any) (*Input, error) {
	if table := rowsource.StoreOf(rows); table != nil {
		if table.Closed() {
			return nil, rowsource.ErrClosed
		}
		return StoreInput(table), nil
	}
	v := reflect.ValueOf(rows)
	in := &Input{}
	if v.Kind() == reflect.Func && !v.IsNil() {
		in.iterator = newIterator(v)
		if in.iterator != nil {
			v = reflect.Zero(reflect.SliceOf(in.iterator.row))
		}
	}
	isBlob := v.Kind() == reflect.Slice && value.KindOf(v.Type()) == value.GoBytes && !IsNamedBytes(v.Type())
	if v.Kind() != reflect.Slice || isBlob && in.iterator == nil {
		return nil, fmt.Errorf("rows must be a slice, an iter.Seq, an iter.Seq2[T, error], a *memtable.Table or, in a statement, a *sql.Rows, not %T", rows)
	}
	var err error
	in.Fields, err = cmp.Or(m, byDBTag).fieldsOf(v.Type().Elem())
	if err != nil {
		return nil, err
	}
	elements := cellsOf(v)
	for i := range in.Fields {
		in.Fields[i].rows = elements
	}
	in.fillZeros()
	if in.iterator != nil {
		return in, nil
	}
	in.rows = v.Len()
	if isRowPointer(v.Type().Elem()) {
		for i := range in.rows {
			if elements.isNilPointer(i) {
				return nil, nilRow(i)
			}
		}
	}
	return in, nil
}

// StoreInput reads stored rows.
func StoreInput(table *rowsource.Store) *Input {
	in := &Input{table: table, rows: table.Len()}
	for _, c := range table.Columns() {
		in.Fields = append(in.Fields, Field{Label: Label{Name: c.Name, Tagged: true}})
	}
	return in
}

func isRowPointer(t reflect.Type) bool { return t.Kind() == reflect.Pointer && isRow(t.Elem()) }

func nilRow(row int) error {
	return &fault.Error{Row: row + 1, State: "22004", Err: errors.New("the row is a nil pointer")}
}

// Len returns the number of rows; for an iterator, those read so far.
func (in *Input) Len() int {
	if in.iterator != nil {
		return in.iterator.rows
	}
	return in.rows
}

// Scalars reports whether the input is a slice or iterator of single values.
func (in *Input) Scalars() bool {
	return !in.fromRecords && len(in.Fields) == 1 && in.Fields[0].Name == ScalarName && !in.Fields[0].Tagged // a table's fields are tagged
}

// InSlices reports whether the caller holds the rows in slices.
func (in *Input) InSlices() bool { return in.iterator == nil && in.table == nil }

// Streams reports whether the input is an iterator, which can be read once only.
func (in *Input) Streams() bool { return in.iterator != nil }

// Spent reports whether the input is an iterator that has been started.
func (in *Input) Spent() bool { return in.iterator != nil && in.iterator.started }

// Each calls visit with the number, from 0, and the Go values of each row in
// [from, to); an iterator gives all its rows. The slice is reused.
func (in *Input) Each(ctx context.Context, from, to int, visit func(row int, values []any) error) error {
	if in.table != nil {
		return EachStored(in.table, from, to, visit)
	}
	values := make([]any, len(in.Fields))
	visitAt := func(row, position int) error {
		for c := range values {
			values[c] = in.Fields[c].value(position)
		}
		return visit(row, values)
	}
	if in.iterator != nil {
		return in.drain(ctx, &copier{row: in.iterator.row, pace: eachRow}, func(first, _ int) error { return visitAt(first, 0) })
	}
	for row := from; row < to; row++ {
		if err := visitAt(row, row); err != nil {
			return err
		}
	}
	return nil
}

// EachStored is [Input.Each] for rows that have been converted.
func EachStored(source rowsource.Source, from, to int, visit func(row int, values []any) error) error {
	row := from
	for values, err := range rowsource.All(source).Range(from, to).Rows() {
		if err == nil {
			err = visit(row, values)
		}
		if err != nil {
			return err
		}
		row++
	}
	return nil
}

// Translate has each of a field's values that is not nil replaced as it is read. An error refuses the value.
// It takes the place of an earlier translation.
func (in *Input) Translate(field int, translate func(any) (any, error)) {
	f := &in.Fields[field]
	f.kind, f.translate, f.shortcutFor = value.GoDynamic, translate, nil
}

// Blank makes a field give only NULLs, so that its rows can be counted whatever
// it holds. It reports false for a table's column, which keeps its values.
func (in *Input) Blank(field int) bool {
	in.Translate(field, func(any) (any, error) { return nil, nil })
	return in.table == nil
}
