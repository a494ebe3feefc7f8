package rowsource

import (
	"cmp"
	"sync"

	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// blocksAhead is the most blocks that are read before the caller asks for them.
const blocksAhead = 8

// aheadReader reads on another goroutine, while its caller works on earlier blocks.
type aheadReader struct {
	blocks chan aheadBlock
	// returned tells the goroutine that the caller is done with a lent block.
	returned, closed chan struct{}
	reading          sync.WaitGroup
	closing          sync.Once
	current          aheadBlock
	err              error // set before blocks is closed
}

type aheadBlock struct {
	*vector.Block
	lent bool // it is no copy, so the goroutine must wait before it reads on
}

// ReadAhead returns a reader of some views, one after the other. Another goroutine converts and sorts their rows.
func ReadAhead(views ...View) BlockReader {
	r := &aheadReader{blocks: make(chan aheadBlock, blocksAhead), returned: make(chan struct{}, 1), closed: make(chan struct{})}
	r.reading.Go(func() {
		defer close(r.blocks)
		for _, view := range views {
			for block, err := range view.Blocks() {
				if err != nil || !r.send(block) {
					r.err = cmp.Or(err, ErrClosed)
					return
				}
			}
		}
	})
	return r
}

// send queues a copy of a block. A large one is lent instead, since a queue of those would take much memory.
func (r *aheadReader) send(block *vector.Block) (open bool) {
	next := aheadBlock{block, block.Size() > raw.BlockBytes/2}
	if !next.lent {
		next.Block = clone(block)
	}
	select {
	case r.blocks <- next:
	case <-r.closed:
		return false
	}
	if !next.lent {
		return true
	}
	select {
	case <-r.returned:
		return true
	case <-r.closed:
		return false
	}
}

func (r *aheadReader) Next() (*vector.Block, error) {
	if r.current.lent {
		r.returned <- struct{}{}
	} else if r.current.Block != nil {
		Spare(r.current.Block)
	}
	r.current = <-r.blocks
	if r.current.Block == nil {
		return nil, r.err
	}
	return r.current.Block, nil
}

func (r *aheadReader) Close() {
	r.closing.Do(func() { close(r.closed) })
	r.reading.Wait()
}
