package input

import "sync"

// waitingBatches evens out the pauses of an iterator and of its conversion.
const waitingBatches = 6

// startFlusher has full batches converted on another goroutine, which sends each back with the first error so far.
func (it *iterator) startFlusher() {
	it.full, it.emptied = make(chan *batch, waitingBatches), make(chan *batch, waitingBatches+1)
	for range waitingBatches {
		it.emptied <- it.copier.newBatch(0)
	}
	var err error
	var flusher sync.WaitGroup
	flusher.Go(func() {
		for b := range it.full {
			if err == nil {
				err = it.flush(b)
			}
			b.err = err
			it.emptied <- b
		}
	})
	it.awaitFlusher = sync.OnceValue(func() error {
		close(it.full)
		flusher.Wait()
		return err
	})
}

// handOver swaps the full batch for an empty one. It returns the error of an earlier batch.
func (it *iterator) handOver() error {
	if it.full == nil {
		it.startFlusher()
	}
	it.full <- it.batch
	it.batch = <-it.emptied
	err := it.batch.err
	if it.batch.rows.Len() < batchRows {
		it.batch = it.copier.newBatch(batchRows)
	}
	return err
}
