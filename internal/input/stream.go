package input

import (
	"context"
	"iter"
	"reflect"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

var anyType = reflect.TypeFor[any]()

// Stream fills row with one row after another, and calls yield for each until that reports false.
type Stream func(row []any, yield func() bool) error

// StreamInput reads a stream as it would an iterator. The stream must never change a value that it has given.
func StreamInput(labels []Label, stream Stream) *Input {
	in := streamInput(labels, stream)
	in.iterator.ownsValues = true
	return in
}

func streamInput(labels []Label, stream Stream) *Input {
	row := reflect.New(reflect.ArrayOf(len(labels), anyType)).Elem()
	it := &iterator{row: row.Type()}
	it.values, _ = reflect.TypeAssert[[]any](row.Slice(0, len(labels)))
	it.source = func(t *turn, accept func([]reflect.Value) bool) {
		yielded := []reflect.Value{row}
		err := stream(it.values, func() bool { return t.take(func() bool { return accept(yielded) }) })
		if err != nil {
			it.fail(inRow(it.rows, err))
		}
	}
	return &Input{Fields: adjacentFields(Field{rows: new(cells)}, labels, anyType), iterator: it, fromRecords: true}
}

// inRow places an error in a row, counted from 0.
func inRow(row int, err error) error {
	if own, ok := err.(*fault.Error); ok && own.Row == 0 { //nolint:errorlint // a wrapped one is another statement's
		return &fault.Error{Row: row + 1, Column: own.Column, State: own.State, Err: own.Err}
	}
	return &fault.Error{Row: row + 1, Err: err}
}

// adjacentFields returns the fields of values that lie side by side, from start on.
func adjacentFields(start Field, labels []Label, value reflect.Type) []Field {
	fields := make([]Field, len(labels))
	for i, label := range labels {
		f := start
		f.Label, f.offset = label, uintptr(i)*value.Size()
		f.Optional = true // somebody has put each value there
		fields[i] = f.ending(value)
	}
	return fields
}

// sizeOf estimates the bytes that a value keeps alive.
func sizeOf(value any) (size int) {
	switch v := value.(type) {
	case nil, int64, float64, bool:
	case string:
		return len(v)
	case []byte:
		return len(v)
	case []any:
		for _, element := range v {
			size += int(anyType.Size()) + sizeOf(element)
		}
	case map[string]any:
		for _, member := range v {
			size += int(anyType.Size()) + sizeOf(member)
		}
	case interface{ Len() int }:
		return v.Len()
	}
	return size
}

// peek returns what the iterator yields first, or nil. A later read still gets that row, and any panic
// that happened here. If no read follows, the caller must call stop.
func (it *iterator) peek(ctx context.Context) (first []reflect.Value, stop func(), err error) {
	unread := it.source
	next, end := iter.Pull(func(yield func([]reflect.Value) bool) { unread.run(&turn{}, yield) })
	var head []reflect.Value
	crash := any("it ended its goroutine")
	peeked := make(chan struct{})
	go func() {
		defer close(peeked)
		defer func() {
			if cause := recover(); cause != nil {
				crash = cause
			}
		}()
		head, _ = next()
		crash = nil
	}()
	stop = func() {
		defer func() { _ = recover() }() // the statement has failed already
		<-peeked
		end()
	}
	select {
	case <-peeked:
	case <-ctx.Done():
		go stop()
		return nil, nil, ctx.Err()
	}
	it.source = func(t *turn, accept func([]reflect.Value) bool) {
		defer end()
		if crash != nil {
			panic(crash)
		}
		for row := head; row != nil && t.take(func() bool { return accept(row) }); {
			row, _ = next()
		}
	}
	return head, stop, nil
}
