package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/progress"
)

// iterator copies what an iter.Seq or iter.Seq2 yields into batches, where
// the fields read it as they would a slice. It runs once.
type iterator struct {
	source   source
	row      reflect.Type
	pointers bool // a row is a pointer, and must not be nil
	started  bool
	copier   *copier
	meter    *progress.Meter
	flush    func(*batch) error
	// values is a Stream's current row. ownsValues says that the stream never changes them, so they need no deep copy.
	values     []any
	ownsValues bool
	// convertChunk is set while the reader of a Stream takes chunks.
	convertChunk func(*Chunk) error

	// mutex guards the rest. Once err is set, the iterator's goroutine touches nothing else.
	mutex turn
	err   error
	rows  int
	batch *batch
	// full and emptied are nil until a batch goes to another goroutine. awaitFlusher returns that one's error.
	full, emptied chan *batch
	awaitFlusher  func() error
	flushPanic    any
}

// errFlushing is the iterator's error while its own goroutine converts rows. It stays if that panics, even if the iterator recovers.
var errFlushing = errors.New("converting the rows panicked, and the iterator recovered from that")

// grace is how long an iterator has to return by itself once its context has ended.
const grace = 100 * time.Millisecond

// drain runs the iterator, and calls flush whenever the fields hold n further
// rows, with the number of the first. The iterator's panic becomes an error.
func (in *Input) drain(ctx context.Context, c *copier, flush func(first, n int) error) error {
	it := in.iterator
	if it.started {
		return errors.New("the iterator has been read already and cannot start over")
	}
	it.started, it.copier, it.meter = true, c, progress.From(ctx)
	it.awaitFlusher = func() error { return nil }
	it.flush = func(b *batch) error {
		*in.Fields[0].rows = b.cells
		defer b.empty()
		return flush(b.first, b.n)
	}
	it.batch = it.copier.newBatch([...]int{eachRow: 1, inBatches: tileRows, alongside: firstBatchRows}[c.pace])
	if ctx.Done() == nil {
		it.run()
	} else {
		it.runUntil(ctx)
	}
	if it.flushPanic != nil {
		panic(it.flushPanic)
	}
	if err := cmp.Or(it.awaitFlusher(), it.err); err != nil || it.batch.n == 0 {
		return err
	}
	return it.flush(it.batch)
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
	it.source.run(&it.mutex, func(yielded []reflect.Value) bool {
		if it.err == nil {
			it.err = it.accept(yielded)
		}
		return it.err == nil
	})
	returned = true
}

// crashed records a panic or, if cause is nil, the end of the iterator's goroutine.
func (it *iterator) crashed(cause any) {
	it.mutex.Lock()
	defer it.mutex.Unlock()
	_ = it.awaitFlusher() // drain reports this error, unless runtime.Goexit is ending its goroutine too
	switch {
	case errors.Is(it.err, errFlushing) && cause != nil:
		it.flushPanic = cause
	case it.err != nil && !errors.Is(it.err, errFlushing):
	case cause == nil:
		it.err = &fault.Error{Row: it.rows + 1, Err: errors.New("the iterator ended its goroutine")}
	default:
		it.err = &fault.Error{Row: it.rows + 1, Err: fmt.Errorf("the iterator panicked: %v", cause)}
	}
}

func (it *iterator) accept(yielded []reflect.Value) (err error) {
	if err := yieldedError(yielded); err != nil {
		return &fault.Error{Row: it.rows + 1, Err: err}
	}
	if it.pointers && yielded[0].IsNil() {
		return nilRow(it.rows)
	}
	it.copier.add(it.batch, yielded[0])
	for i := 0; it.ownsValues && i < len(it.values); i++ {
		it.batch.size += sizeOf(it.values[i])
	}
	it.rows++
	it.meter.SetRead(it.rows)
	switch {
	case !it.batch.full():
		return nil
	case it.copier.pace == alongside && it.rows >= batchRows:
		err = it.handOver()
	default:
		it.err = errFlushing
		err = it.flush(it.batch)
	}
	it.batch.first = it.rows
	return err
}
