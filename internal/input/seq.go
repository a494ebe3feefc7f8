package input

import (
	"iter"
	"reflect"
)

// Seq is an iterator whose type of row the compiler knows. Any other costs an allocation and a call through reflect for each row.
type Seq[T any] iter.Seq2[T, error]

// yields is the source of an [iterator].
func (s Seq[T]) yields(accept func([]reflect.Value) bool) {
	var row T
	var err error
	yielded := []reflect.Value{reflect.ValueOf(&row).Elem(), reflect.ValueOf(&err).Elem()}
	s(func(next T, failure error) bool {
		row, err = next, failure
		return accept(yielded)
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
		yields(func([]reflect.Value) bool)
	}](seq)
	if isTyped {
		it.source = typed.yields
	}
	return it
}

func reflectedSource(seq reflect.Value) iter.Seq[[]reflect.Value] {
	more, stop := []reflect.Value{reflect.ValueOf(true)}, []reflect.Value{reflect.ValueOf(false)}
	return func(accept func([]reflect.Value) bool) {
		seq.Call([]reflect.Value{reflect.MakeFunc(seq.Type().In(0), func(yielded []reflect.Value) []reflect.Value {
			if accept(yielded) {
				return more
			}
			return stop
		})})
	}
}
