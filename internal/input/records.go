package input

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// Records is a slice or an iterator of maps with string keys, or of slices. Each may be a row or one value.
type Records struct {
	// Whole reads each map or slice as one value.
	Whole *Input

	element reflect.Type
	slice   reflect.Value
	// first is the first map. stop is set once an iterator has been started to get it.
	first reflect.Value
	stop  func()
	// read is the input that will read the iterator: Whole, or the one that ByKeys or ByPosition has made.
	read *Input
}

// RecordsOf returns nil unless rows are maps or slices. whole is their [RowInput].
func RecordsOf(rows any, whole *Input) *Records {
	if whole.table != nil {
		return nil
	}
	r := &Records{Whole: whole, read: whole}
	if whole.Streams() {
		r.element = whole.iterator.row
	} else {
		r.slice = reflect.ValueOf(rows)
		r.element = r.slice.Type().Elem()
	}
	keyed := r.AreMaps() && r.element.Key().Kind() == reflect.String
	if !keyed && r.element.Kind() != reflect.Slice || value.KindOf(r.element) != value.GoOther {
		return nil
	}
	return r
}

// AreMaps tells maps from slices.
func (r *Records) AreMaps() bool { return r.element.Kind() == reflect.Map }

// HaveMethods reports whether a driver might call a record's own method to get its value.
func (r *Records) HaveMethods() bool { return r.element.NumMethod() > 0 }

// Started reports whether an iterator has been asked for its first map.
func (r *Records) Started() bool { return r.stop != nil }

// Close ends an iterator that was started and then not read.
func (r *Records) Close() {
	if r.stop != nil && !r.read.Spent() {
		r.stop()
	}
}

// FirstKeys returns the keys of the first map, sorted. They are nil only if there is no map.
func (r *Records) FirstKeys(ctx context.Context) ([]string, error) {
	switch {
	case !r.Whole.Streams() && r.slice.Len() > 0:
		r.first = r.slice.Index(0)
	case r.Whole.Streams() && r.stop == nil:
		yielded, stop, err := r.Whole.iterator.peek(ctx)
		if err != nil {
			return nil, err
		}
		r.stop = stop
		if yielded != nil && yieldedError(yielded) == nil {
			r.first = yielded[0]
		}
	}
	if !r.first.IsValid() {
		return nil, nil
	}
	return keysOf(r.first), nil
}

func keysOf(m reflect.Value) []string {
	keys := make([]string, 0, m.Len())
	for key := range m.Seq() {
		keys = append(keys, key.String())
	}
	slices.Sort(keys)
	return keys
}

func yieldedError(yielded []reflect.Value) error {
	if len(yielded) < 2 || yielded[1].IsNil() {
		return nil
	}
	return yielded[1].Interface().(error)
}

// ByPosition reads slices as rows that have a value for each name.
func (r *Records) ByPosition(names []string) (*Input, error) {
	labels := NamedLabels(names)
	for i := range labels {
		labels[i].Tagged = true
	}
	if r.Whole.Streams() {
		return r.streamed(labels, copyElements), nil
	}
	for row := range r.slice.Len() {
		if err := checkLength(r.slice.Index(row), len(names)); err != nil {
			return nil, inRow(row, err)
		}
	}
	// A slice starts with the pointer to its elements, so they are read in place.
	start := Field{rows: cellsOf(r.slice)}.through(r.element.Elem())
	return &Input{Fields: adjacentFields(start, labels, r.element.Elem()), rows: r.slice.Len(), fromRecords: true}, nil
}

func checkLength(record reflect.Value, columns int) error {
	if record.Len() != columns {
		return fault.New(fault.BadValue, "the row has %d values for %d columns", record.Len(), columns)
	}
	return nil
}

func copyElements(record reflect.Value, row []any) error {
	err := checkLength(record, len(row))
	for i := 0; err == nil && i < len(row); i++ {
		row[i] = record.Index(i).Interface()
	}
	return err
}

// Keys says which keys of maps are read.
type Keys struct {
	Names []string
	// Only refuses a map that has any other.
	Only bool
}

// ByKeys reads maps as rows. Each must have all the keys, of which there is at least one.
func (r *Records) ByKeys(keys Keys) (*Input, error) {
	labels := NamedLabels(keys.Names)
	if r.Whole.Streams() {
		return r.streamed(labels, keys.copyValues), nil
	}
	rows, width := r.slice.Len(), len(labels)
	values := make([]any, rows*width)
	for row := range rows {
		if err := keys.copyValues(r.slice.Index(row), values[row*width:][:width]); err != nil {
			return nil, inRow(row, err)
		}
	}
	lines := cellsOf(reflect.ValueOf(values))
	lines.stride, lines.n = lines.stride*uintptr(width), rows
	return &Input{Fields: adjacentFields(Field{rows: lines}, labels, anyType), rows: rows, fromRecords: true}, nil
}

func (k Keys) copyValues(record reflect.Value, row []any) error {
	plain, _ := reflect.TypeAssert[map[string]any](record)
	for i, key := range k.Names {
		value, found := plain[key]
		if plain == nil {
			value, found = lookUp(record, key)
		}
		if !found {
			return MissingKey(key)
		}
		row[i] = value
	}
	if !k.Only || record.Len() == len(row) {
		return nil
	}
	others := slices.DeleteFunc(keysOf(record), func(key string) bool { return slices.Contains(k.Names, key) })
	return &fault.Error{Column: others[0], State: fault.BadValue, Err: errFurtherKey}
}

func lookUp(record reflect.Value, key string) (value any, found bool) {
	v := record.MapIndex(reflect.ValueOf(key).Convert(record.Type().Key()))
	if !v.IsValid() {
		return nil, false
	}
	return v.Interface(), true
}

var (
	errMissingKey = errors.New("the map lacks this key; give it nil for NULL, or send maps with other keys in a statement of their own")
	errFurtherKey = errors.New("the first map lacks this key; give all maps the same keys, or list the columns to write")
)

// MissingKey refuses a map that lacks a key. Its author may mean NULL, the default or the stored value.
func MissingKey(key string) *fault.Error {
	return &fault.Error{Column: key, State: fault.BadValue, Err: errMissingKey}
}

func (r *Records) streamed(labels []Label, fill func(record reflect.Value, row []any) error) *Input {
	r.read = streamInput(labels, func(row []any, yield func() bool) (err error) {
		r.Whole.iterator.source.run(&turn{}, func(yielded []reflect.Value) bool {
			if err == nil {
				err = yieldedError(yielded)
			}
			if err == nil {
				err = fill(yielded[0], row)
			}
			return err == nil && yield()
		})
		return err
	})
	return r.read
}
