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

// grace is how long an iterator has to return by itself once its context has ended.
const grace = 100 * time.Millisecond

// drain runs the iterator and calls flush for every batch rows in the buffer,
// with the number of the first. The iterator's panic becomes an error.
func (it *iterator) drain(ctx context.Context, batch int, flush func(first, n int) error) error {
	if it.started {
		return errors.New("the iterator has been read already and cannot start over")
	}
	it.started = true
	p := &pass{iterator: it, batch: batch, flush: flush, pointers: isRowPointer(it.buffer.Type().Elem())}
	if ctx.Done() == nil {
		p.run()
	} else {
		p.runUntil(ctx)
	}
	if p.flushPanic != nil {
		panic(p.flushPanic)
	}
	if p.err != nil || p.buffered == 0 {
		return p.err
	}
	return flush(it.rows-p.buffered, p.buffered)
}

// pass is the one run of an iterator.
type pass struct {
	*iterator
	batch    int
	flush    func(first, n int) error
	pointers bool

	// mutex guards the rest. Once err is set, the iterator's goroutine touches nothing else.
	mutex      sync.Mutex
	err        error
	buffered   int
	flushing   bool
	flushPanic any
}

// runUntil leaves an iterator behind that is blocked when ctx ends, as one is
// that queries the connection which is waiting for its rows.
func (p *pass) runUntil(ctx context.Context) {
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		p.run()
	}()
	select {
	case <-returned:
		return
	case <-ctx.Done():
	}
	p.fail(ctx.Err())
	select {
	case <-returned:
	case <-time.After(grace):
	}
}

// fail ends the pass, unless it has ended already.
func (p *pass) fail(err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.err == nil {
		p.err = err
	}
}

func (p *pass) run() {
	returned := false
	defer func() {
		if !returned {
			p.crashed(recover())
		}
	}()
	more, stop := []reflect.Value{reflect.ValueOf(true)}, []reflect.Value{reflect.ValueOf(false)}
	p.seq.Call([]reflect.Value{reflect.MakeFunc(p.seq.Type().In(0), func(yielded []reflect.Value) []reflect.Value {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.err == nil {
			p.err = p.accept(yielded)
		}
		if p.err != nil {
			return stop
		}
		return more
	})})
	returned = true
}

// crashed records a panic or, if cause is nil, the end of the iterator's goroutine.
func (p *pass) crashed(cause any) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch {
	case p.err != nil:
	case cause == nil:
		p.err = &fault.Error{Row: p.rows + 1, Err: errors.New("the iterator ended its goroutine")}
	case p.flushing:
		p.flushPanic = cause
	default:
		p.err = &fault.Error{Row: p.rows + 1, Err: fmt.Errorf("the iterator panicked: %v", cause)}
	}
}

func (p *pass) accept(yielded []reflect.Value) error {
	if len(yielded) == 2 && !yielded[1].IsNil() {
		return &fault.Error{Row: p.rows + 1, Err: yielded[1].Interface().(error)}
	}
	if p.pointers && yielded[0].IsNil() {
		return nilRow(p.rows)
	}
	p.buffer.Index(p.buffered).Set(yielded[0])
	p.rows++
	p.buffered++
	if p.buffered < p.batch {
		return nil
	}
	p.buffered = 0
	p.flushing = true
	err := p.flush(p.rows-p.batch, p.batch)
	p.flushing = false
	return err
}
