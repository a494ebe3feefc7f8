package dbsl

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
)

// ErrBatcherClosed is the error of [Batcher.Add] after [Batcher.Close]. The row was not written.
var ErrBatcherClosed = errors.New("dbsl: the batcher is closed")

// batcherRoom bounds the rows that a Batcher holds, queued or under way.
const batcherRoom = 4096

// Batcher gathers rows from many goroutines into array statements, and runs one at a time. It has
// no timer: a lone row goes at once, and the rows that arrive meanwhile form the next batch.
type Batcher[T any] struct {
	db        *sql.DB
	statement string
	// refusal, if set, is why a batcher cannot run the statement.
	refusal error
	// room is a semaphore, with an element for each row that the batcher holds.
	room chan struct{}
	// active counts the calls of Add, and the goroutine that sends a batch.
	active sync.WaitGroup

	// mutex guards the rest, and each entry's state.
	mutex   sync.Mutex
	closed  bool
	sending bool
	// parts holds the pieces of failed batches, in order. They go before the queue.
	parts [][]*entry[T]
	queue []*entry[T]
}

// entry is one call of Add.
type entry[T any] struct {
	ctx context.Context
	row T
	// batch is set while a statement reads the row.
	batch *batch[T]

	settled bool
	outcome rowOutcome
	done    chan struct{}
	// asleep is the batch's, once that is committed. Add marks it done on its way out.
	asleep *sync.WaitGroup
}

// rowOutcome is what Add returns.
type rowOutcome struct {
	written bool
	err     error
}

func (e *entry[T]) settle(outcome rowOutcome) {
	if !e.settled {
		e.settled, e.outcome = true, outcome
		close(e.done)
	}
}

// batch is the rows of one statement.
type batch[T any] struct {
	entries []*entry[T]
	ctx     context.Context
	cancel  context.CancelFunc
	// asleep counts the callers whose Add has yet to wake up after the commit.
	asleep sync.WaitGroup
}

// NewBatcher returns a batcher for an INSERT, MODIFY, UPDATE or DELETE … FROM TABLE ? on a pool
// of this driver. T is a row, as in a slice for that statement. If the statement is any other, Add says so.
func NewBatcher[T any](db *sql.DB, statement string) *Batcher[T] {
	return &Batcher[T]{db: db, statement: statement, refusal: checkBatchable(statement), room: make(chan struct{}, batcherRoom)}
}

// Add returns once its row is committed, skipped or refused, as if the statement had run for that
// row alone. It reports false for a row that [Report.Skipped] would list. Rows take effect in the order
// of their arrival, and none is read after its Add has returned. While the batcher is full, Add waits.
//
// After an error the row was not written, unless the error matches [ErrOutcomeUnknown]. The end of ctx
// withdraws a row that is waiting. A statement under way is cancelled only when all of its
// callers' contexts have ended; until then Add waits, and tells what became of the row.
// The statement sees none of the values of ctx.
func (b *Batcher[T]) Add(ctx context.Context, row T) (written bool, err error) {
	if err := b.enter(); err != nil {
		return false, err
	}
	defer b.active.Done()
	select {
	case b.room <- struct{}{}:
		defer func() { <-b.room }()
	case <-ctx.Done():
		return false, ctx.Err()
	}

	e := &entry[T]{ctx: ctx, row: row, done: make(chan struct{})}
	first := b.enqueue(e)
	if ctx.Done() != nil {
		defer context.AfterFunc(ctx, func() { b.withdraw(e) })()
	}
	if first != nil {
		b.send(first) // starting a goroutine for it would only delay the row
	}
	<-e.done
	if e.asleep != nil {
		e.asleep.Done()
	}
	return e.outcome.written, e.outcome.err
}

// Close refuses further rows, and waits until every earlier Add has its outcome. It leaves
// the pool open, and may be called again. The error is always nil: each row's goes to its Add.
func (b *Batcher[T]) Close() error {
	b.mutex.Lock()
	b.closed = true
	b.mutex.Unlock()
	b.active.Wait()
	return nil
}

func (b *Batcher[T]) enter() error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch {
	case b.closed:
		return ErrBatcherClosed
	case b.refusal != nil:
		return b.refusal
	}
	b.active.Add(1)
	return nil
}

// enqueue returns the entry as a batch, for the caller to send, if no other is under way.
func (b *Batcher[T]) enqueue(e *entry[T]) *batch[T] {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.queue = append(b.queue, e)
	if b.sending {
		return nil
	}
	return b.takeLocked()
}

// withdraw acts on the end of an entry's context.
func (b *Batcher[T]) withdraw(e *entry[T]) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if e.batch == nil {
		b.queue = slices.DeleteFunc(b.queue, func(other *entry[T]) bool { return other == e })
		e.settle(rowOutcome{err: e.ctx.Err()})
		return
	}
	// A cancellation can leave the outcome unknown, so cancel only once every caller has given up.
	if !slices.ContainsFunc(e.batch.entries, func(other *entry[T]) bool { return other.ctx.Err() == nil }) {
		e.batch.cancel()
	}
}

// takeLocked returns the next batch, which must then be sent, or nil if no row waits.
func (b *Batcher[T]) takeLocked() *batch[T] {
	var entries []*entry[T]
	for len(entries) == 0 && len(b.parts) > 0 {
		entries, b.parts = stillWanted(b.parts[0]), b.parts[1:]
	}
	if len(entries) == 0 {
		entries, b.queue, b.parts = stillWanted(b.queue), nil, nil
	}
	b.sending = len(entries) > 0
	if !b.sending {
		return nil
	}
	next := &batch[T]{entries: entries, ctx: context.Background(), cancel: func() {}}
	// Watching a context costs the back ends time, and is needless if some caller's context can never end.
	if !slices.ContainsFunc(entries, func(e *entry[T]) bool { return e.ctx.Done() == nil }) {
		next.ctx, next.cancel = context.WithCancel(next.ctx)
	}
	for _, e := range entries {
		e.batch = next
	}
	return next
}

// stillWanted settles the entries whose context has ended, and returns the others.
func stillWanted[T any](entries []*entry[T]) []*entry[T] {
	wanted := make([]*entry[T], 0, len(entries))
	for _, e := range entries {
		if err := e.ctx.Err(); err != nil {
			e.settle(rowOutcome{err: err})
		} else {
			wanted = append(wanted, e)
		}
	}
	return wanted
}

// send runs a batch's statement, and then has the next batch sent.
func (b *Batcher[T]) send(current *batch[T]) {
	rows := make([]T, len(current.entries))
	for i, e := range current.entries {
		rows[i] = e.row
	}
	var report Report
	var err error
	returned := false
	defer func() {
		if !returned {
			err = crashError(recover(), &report)
		}
		current.cancel()
		b.conclude(current, &report, err)
		b.sendAfter(current)
	}()
	// Listing the skipped rows can cost a query. For one row, Subrc tells as much.
	ctx := context.WithValue(current.ctx, reportKey{}, reportRequest{report: &report, listsSkipped: len(rows) > 1})
	_, err = b.db.ExecContext(ctx, b.statement, rows)
	returned = true
}

// conclude settles a batch's entries, or queues them again in parts.
func (b *Batcher[T]) conclude(sent *batch[T], report *Report, err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, e := range sent.entries {
		e.batch = nil
	}
	if err == nil {
		sent.asleep.Add(len(sent.entries))
		for i, outcome := range rowOutcomes(report, len(sent.entries)) {
			sent.entries[i].asleep = &sent.asleep
			sent.entries[i].settle(outcome)
		}
		return
	}
	failed := sent.entries
	if !errors.Is(err, ErrOutcomeUnknown) {
		failed = stillWanted(failed)
		if parts := partsAfter(err, sent.entries); parts != nil {
			b.parts = append(parts, b.parts...)
			return
		}
	}
	for _, e := range failed {
		e.settle(rowOutcome{err: err})
	}
}

// sendAfter sends the next batch once the last one's callers have woken up, so that their next rows
// can join it. Otherwise callers in a loop would fall into two groups, with batches of half the size.
func (b *Batcher[T]) sendAfter(sent *batch[T]) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if len(sent.entries) == 1 && len(b.parts)+len(b.queue) == 0 {
		b.sending = false
		return
	}
	b.active.Go(func() {
		sent.asleep.Wait()
		b.mutex.Lock()
		next := b.takeLocked()
		b.mutex.Unlock()
		if next != nil {
			b.send(next)
		}
	})
}
