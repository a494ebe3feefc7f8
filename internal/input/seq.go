package input

import (
	"iter"
	"reflect"
	"sync"
)

// source runs the caller's iterator, and gives accept the arguments of each yield. It holds the turn meanwhile.
type source func(t *turn, accept func([]reflect.Value) bool)

// run ends the turns with the iterator.
func (s source) run(t *turn, accept func([]reflect.Value) bool) {
	defer func() {
		t.Lock()
		t.isOver = true
		t.Unlock()
	}()
	s(t, accept)
}

// turn lets one yield through at a time, since an iterator may call it from several goroutines.
type turn struct {
	sync.Mutex
	isOver bool
}

// take runs one yield. Once the iterator has returned it panics, as a range loop does:
// the statement may have succeeded by then, so no error could tell of the row.
func (t *turn) take(yield func() bool) bool {
	t.Lock()
	defer t.Unlock()
	if t.isOver {
		panic("dbsl: an iterator has called yield after it returned, so that row is not written")
	}
	return yield()
}

// Seq is an iterator whose type of row the compiler knows. Any other costs an allocation and a call through reflect for each row.
type Seq[T any] iter.Seq2[T, error]

// yields is the source of an [iterator].
func (s Seq[T]) yields(t *turn, accept func([]reflect.Value) bool) {
	var row T
	var err error
	yielded := []reflect.Value{reflect.ValueOf(&row).Elem(), reflect.ValueOf(&err).Elem()}
	s(func(next T, failure error) bool {
		return t.take(func() bool {
			row, err = next, failure
			return accept(yielded)
		})
	})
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
	it := &iterator{source: reflectedSource(seq), row: yield.In(0), pointers: isRowPointer(yield.In(0))}
	typed, isTyped := reflect.TypeAssert[interface {
		yields(*turn, func([]reflect.Value) bool)
	}](seq)
	if isTyped {
		it.source = typed.yields
	}
	return it
}

func reflectedSource(seq reflect.Value) source {
	more, stop := []reflect.Value{reflect.ValueOf(true)}, []reflect.Value{reflect.ValueOf(false)}
	return func(t *turn, accept func([]reflect.Value) bool) {
		seq.Call([]reflect.Value{reflect.MakeFunc(seq.Type().In(0), func(yielded []reflect.Value) []reflect.Value {
			if t.take(func() bool { return accept(yielded) }) {
				return more
			}
			return stop
		})})
	}
}
