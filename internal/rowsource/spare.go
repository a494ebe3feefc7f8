package rowsource

import (
	"slices"
	"sync"

	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

var spareBlocks = sync.Pool{New: func() any { return new(vector.Block) }}

// SpareBlock returns a block whose buffers may be overwritten. Its vectors are in any state.
func SpareBlock() *vector.Block { return spareBlocks.Get().(*vector.Block) }

// Spare keeps a block for reuse. Nothing else may refer to it or its buffers.
func Spare(block *vector.Block) {
	if block.Capacity() <= 2*raw.BlockBytes {
		spareBlocks.Put(block)
	}
}

// clone copies a block into a spare one.
func clone(block *vector.Block) *vector.Block {
	copied := SpareBlock()
	copied.Vectors = slices.Grow(copied.Vectors[:0], len(block.Vectors))[:len(block.Vectors)]
	for i, v := range block.Vectors {
		c := &copied.Vectors[i]
		c.Type, c.Rows = v.Type, v.Rows
		c.Validity = append(c.Validity[:0], v.Validity...)
		c.Offsets = append(c.Offsets[:0], v.Offsets...)
		c.Data = append(c.Data[:0], v.Data...)
	}
	return copied
}
