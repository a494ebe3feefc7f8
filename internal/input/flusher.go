package input

import "sync"

// waitingBatches evens out the pauses of an iterator and of its conversion.
const waitingBatches = 6

// flusher converts an iterator's batches on a goroutine of its own.
type flusher struct {
	full     chan *batch
	emptied  chan emptiedBatch
	newBatch func() *batch
	waitOnce func() error
}

type emptiedBatch struct {
	*batch
	err error
}

func newFlusher(flush func(*batch) error, newBatch func() *batch) *flusher {
	f := &flusher{full: make(chan *batch, waitingBatches), emptied: make(chan emptiedBatch, waitingBatches+1), newBatch: newBatch}
	for range waitingBatches {
		f.emptied <- emptiedBatch{}
	}
	var err error
	var worker sync.WaitGroup
	worker.Go(func() {
		for b := range f.full {
			if err == nil {
				err = flush(b)
			}
			f.emptied <- emptiedBatch{b, err}
		}
	})
	f.waitOnce = sync.OnceValue(func() error {
		close(f.full)
		worker.Wait()
		return err
	})
	return f
}

// swap takes a full batch for an empty one, or else the error of an earlier one.
func (f *flusher) swap(full *batch) (*batch, error) {
	f.full <- full
	next := <-f.emptied
	if next.batch == nil || next.rows.Len() < batchRows {
		next.batch = f.newBatch()
	}
	return next.batch, next.err
}

// wait returns the first error once no batch is left. f may be nil.
func (f *flusher) wait() error {
	if f == nil {
		return nil
	}
	return f.waitOnce()
}
