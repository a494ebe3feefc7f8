// Package into fills the caller's slice of RETURNING … INTO ?. Values are converted before
// the commit, which a bad one can then still prevent, and stored in the slice only after it.
package into

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"reflect"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
)

// State is the SQLSTATE of a destination that does not suit what is returned.
const State = "07006"

// Row is an element that takes all the returned columns, as the inner driver gives them.
type Row []driver.Value

// Slice is the destination of one call.
type Slice struct {
	slice  reflect.Value
	mapper *input.Mapper

	// length is the number of input rows, and rows holds the one of each returned row.
	length int
	rows   []int
	places []place
}

// place is where in an element a column goes.
type place struct {
	// path leads to a field, or is empty for the whole element.
	path   []int
	goType reflect.Type
	// staged holds a value for each returned row.
	staged reflect.Value
}

// Open takes the argument of INTO.
func Open(argument any, mapper *input.Mapper) (*Slice, *fault.Error) {
	out, isOut := argument.(sql.Out)
	if !isOut {
		return nil, fault.New(State, "INTO ? takes sql.Out{Dest: &slice}, not a %T", argument)
	}
	pointer := reflect.ValueOf(out.Dest)
	if pointer.Kind() != reflect.Pointer || pointer.Elem().Kind() != reflect.Slice {
		return nil, fault.New(State, "the Dest of INTO ? must point to a slice, and is a %T", out.Dest)
	}
	return &Slice{slice: pointer.Elem(), mapper: mapper}, nil
}

// CheckLength refuses a slice that does not suit so many input rows.
func (s *Slice) CheckLength(rows int) error {
	if length := s.slice.Len(); length != 0 && length != rows {
		return fault.New(State, "the slice of INTO ? has %d elements for %d rows; give it one for each row, or none", length, rows)
	}
	return nil
}

// Fit finds the place of each column, and refuses one that can take no value of the column's type.
func (s *Slice) Fit(returned *sqldriver.Returned) (err error) {
	element, columns := s.slice.Type().Elem(), returned.Columns()
	s.places = []place{{goType: element}}
	if element == reflect.TypeFor[Row]() {
		return nil
	}
	fields, err := s.fields(columns)
	switch {
	case fields != nil:
		s.places = fields
	case err != nil && (len(columns) > 1 || !sqldriver.IsScanner(element)):
		return &fault.Error{State: State, Err: fmt.Errorf("INTO ?: %w", err)}
	case len(columns) > 1:
		return fault.New(State, "RETURNING has %d columns, so INTO ? needs a slice of structs, not a %s", len(columns), s.slice.Type())
	}
	for i, p := range s.places {
		if !mayTake(returned, i, p.goType) {
			return fault.New(State, "INTO ? cannot store column %s, of type %s, in a %s", columns[i], returned.ColumnTypeDatabaseTypeName(i), p.goType)
		}
	}
	return nil
}

// fields returns the field of each column, or nil if an element is one value.
func (s *Slice) fields(columns []string) ([]place, error) {
	row := s.slice.Type().Elem()
	if row.Kind() == reflect.Pointer {
		row = row.Elem()
	}
	paths, err := s.mapper.Receivers(row, columns)
	var places []place
	for _, path := range paths {
		places = append(places, place{path: path, goType: row.FieldByIndex(path).Type})
	}
	return places, err
}

// Stage converts the returned rows. rows holds the input row of each, from 0, and length counts all the input rows.
// An error's Row counts the returned ones.
func (s *Slice) Stage(returned *sqldriver.Returned, rows []int, length int) error {
	s.rows, s.length = rows, length
	for column := range s.places {
		p := &s.places[column]
		p.staged = reflect.MakeSlice(reflect.SliceOf(p.goType), len(rows), len(rows))
		if whole, ok := reflect.TypeAssert[[]Row](p.staged); ok {
			for i := range whole {
				whole[i] = returned.Row(i)
			}
			continue
		}
		scan := scannerOf(returned, column, p.goType)
		for i := range rows {
			if err := scan(p.staged.Index(i), returned.Row(i)[column]); err != nil {
				return &fault.Error{Row: i + 1, Column: returned.Columns()[column], State: State, Err: fmt.Errorf("INTO ?: %w", err)}
			}
		}
	}
	return nil
}

// Store writes what Stage has converted into the caller's slice.
func (s *Slice) Store() {
	if s.slice.Len() == 0 && s.length > 0 {
		s.slice.Set(reflect.MakeSlice(s.slice.Type(), s.length, s.length))
	}
	for i, row := range s.rows {
		for _, p := range s.places {
			fieldAt(s.slice.Index(row), p.path).Set(p.staged.Index(i))
		}
	}
}

// fieldAt is reflect's FieldByIndex, but gives each nil pointer on the way a struct.
func fieldAt(v reflect.Value, path []int) reflect.Value {
	for _, index := range path {
		if v.Kind() == reflect.Pointer && v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		v = reflect.Indirect(v).Field(index)
	}
	return v
}
