package convert

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// iterator copies what an iter.Seq or iter.Seq2 yields into a small buffer,
// where the fields read it as they would a slice. It runs once.
type iterator struct {
	seq, buffer reflect.Value
	pointers    bool // a row is a pointer, and must not be nil
	started     bool
	batch       int
	flush       func(first, n int) error

	// mutex guards the rest. Once err is set, the iterator's goroutine touches nothing else.
	mutex          sync.Mutex
	err            error
	rows, buffered int
	flushing       bool
	flushPanic     any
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
	return &iterator{seq: seq, pointers: isRowPointer(yield.In(0)), buffer: reflect.MakeSlice(reflect.SliceOf(yield.In(0)), tileRows, tileRows)}
}

// grace is how long an iterator has to return by itself once its context has ended.
const grace = 100 * time.Millisecond

// drain runs the iterator and calls flush for every batch rows in the buffer,
// with the number of the first. The iterator's panic becomes an error.
func (it *iterator) drain(ctx context.Context, batch int, flush func(first, n int) error) error {
	if it.started {
		return errors.New("the iterator has been read already and cannot start over")
	}
	it.started = true
	it.batch, it.flush = batch, flush
	if ctx.Done() == nil {
		it.run()
	} else {
		it.runUntil(ctx)
	}
	if it.flushPanic != nil {
		panic(it.flushPanic)
	}
	if it.err != nil || it.buffered == 0 {
		return it.err
	}
	return flush(it.rows-it.buffered, it.buffered)
}

// runUntil stops waiting for an iterator that is still blocked when ctx ends. One that
// queries the very connection which is waiting for its rows would block for ever.
func (it *iterator) runUntil(ctx context.Context) {
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		it.run()
	}()
	select {
	case <-returned:
		return
	case <-ctx.Done():
	}
	it.fail(ctx.Err())
	select {
	case <-returned:
	case <-time.After(grace):
	}
}

// fail ends the run, unless it has ended already.
func (it *iterator) fail(err error) {
	it.mutex.Lock()
	defer it.mutex.Unlock()
	if it.err == nil {
		it.err = err
	}
}

func (it *iterator) run() {
	returned := false
	defer func() {
		if !returned {
			it.crashed(recover())
		}
	}()
	more, stop := []reflect.Value{reflect.ValueOf(true)}, []reflect.Value{reflect.ValueOf(false)}
	it.seq.Call([]reflect.Value{reflect.MakeFunc(it.seq.Type().In(0), func(yielded []reflect.Value) []reflect.Value {
		it.mutex.Lock()
		defer it.mutex.Unlock()
		if it.err == nil {
			it.err = it.accept(yielded)
		}
		if it.err != nil {
			return stop
		}
		return more
	})})
	returned = true
}

// crashed records a panic or, if cause is nil, the end of the iterator's goroutine.
func (it *iterator) crashed(cause any) {
	it.mutex.Lock()
	defer it.mutex.Unlock()
	switch {
	case it.err != nil:
	case cause == nil:
		it.err = &fault.Error{Row: it.rows + 1, Err: errors.New("the iterator ended its goroutine")}
	case it.flushing:
		it.flushPanic = cause
	default:
		it.err = &fault.Error{Row: it.rows + 1, Err: fmt.Errorf("the iterator panicked: %v", cause)}
	}
}

func (it *iterator) accept(yielded []reflect.Value) error {
	if len(yielded) == 2 && !yielded[1].IsNil() {
		return &fault.Error{Row: it.rows + 1, Err: yielded[1].Interface().(error)}
	}
	if it.pointers && yielded[0].IsNil() {
		return nilRow(it.rows)
	}
	it.buffer.Index(it.buffered).Set(yielded[0])
	it.rows++
	it.buffered++
	if it.buffered < it.batch {
		return nil
	}
	it.buffered = 0
	it.flushing = true
	err := it.flush(it.rows-it.batch, it.batch)
	it.flushing = false
	return err
}
