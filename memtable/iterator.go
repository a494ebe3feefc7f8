package memtable

import (
	"errors"
	"fmt"
	"reflect"
)

// iterator copies what an iter.Seq or iter.Seq2 yields into a small buffer,
// where the fields read it as they would a slice.
type iterator struct {
	seq     reflect.Value
	buffer  reflect.Value
	rows    int
	started bool
}

// newIterator returns nil unless seq is an iter.Seq[T] or iter.Seq2[T, error].
func newIterator(seq reflect.Value) *iterator {
	if !seq.Type().CanSeq() && !seq.Type().CanSeq2() {
		return nil
	}
	yield := seq.Type().In(0)
	if yield.NumIn() == 2 && yield.In(1) != reflect.TypeFor[error]() {
		return nil
	}
	return &iterator{seq: seq, buffer: reflect.MakeSlice(reflect.SliceOf(yield.In(0)), tileRows, tileRows)}
}

// drain runs the iterator and calls flush for every batch rows in the buffer,
// with the number of the first. A panic becomes an error.
func (it *iterator) drain(batch int, flush func(first, n int) error) (err error) {
	if it.started {
		return errors.New("the iterator has been read already and cannot start over")
	}
	it.started = true
	defer func() {
		if cause := recover(); cause != nil {
			err = &ValueError{Row: it.rows + 1, Err: fmt.Errorf("the iterator panicked: %v", cause)}
		}
	}()
	buffered := 0
	pointers := isRowPointer(it.buffer.Type().Elem())
	accept := func(yielded []reflect.Value) error {
		if len(yielded) == 2 && !yielded[1].IsNil() {
			return &ValueError{Row: it.rows + 1, Err: yielded[1].Interface().(error)}
		}
		if pointers && yielded[0].IsNil() {
			return nilRow(it.rows)
		}
		it.buffer.Index(buffered).Set(yielded[0])
		it.rows++
		if buffered++; buffered < batch {
			return nil
		}
		buffered = 0
		return flush(it.rows-batch, batch)
	}
	more, stop := []reflect.Value{reflect.ValueOf(true)}, []reflect.Value{reflect.ValueOf(false)}
	it.seq.Call([]reflect.Value{reflect.MakeFunc(it.seq.Type().In(0), func(yielded []reflect.Value) []reflect.Value {
		if err == nil {
			err = accept(yielded)
		}
		if err != nil {
			return stop
		}
		return more
	})})
	if err != nil || buffered == 0 {
		return err
	}
	return flush(it.rows-buffered, buffered)
}
