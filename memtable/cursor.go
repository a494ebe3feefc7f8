package memtable

import (
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

// cursor reads a store's blocks in place or, if they were spilled, through a buffer.
type cursor struct {
	store   *store
	columns []int
	block   Block
	spilled []byte
}

var cursorPool = sync.Pool{New: func() any { return new(cursor) }}

func (s *store) Cursor(columns []int) rowsource.Cursor {
	c := cursorPool.Get().(*cursor)
	c.store, c.columns = s, columns
	c.block.Vectors = slices.Grow(c.block.Vectors[:0], len(columns))[:len(columns)]
	return c
}

func (c *cursor) Close() {
	clear(c.block.Vectors)
	c.store, c.columns = nil, nil
	if cap(c.spilled) <= 4*raw.BlockBytes {
		cursorPool.Put(c)
	}
}

func (c *cursor) At(row int) (block *Block, from, to int, err error) {
	if c.store.closed {
		return nil, 0, 0, rowsource.ErrClosed
	}
	blocks := c.store.blocks
	stored := &blocks[sort.Search(len(blocks), func(i int) bool { return blocks[i].first+blocks[i].rows > row })]
	for i, index := range c.columns {
		column := c.store.columns[index]
		data, err := c.columnBytes(stored, &stored.extents[index])
		if err == nil {
			err = readInPlace(&c.block.Vectors[i], column.Type, stored.rows, data)
		}
		if err != nil {
			return nil, 0, 0, fmt.Errorf("column %s from row %d on: %w", column.Name, stored.first+1, err)
		}
	}
	return &c.block, stored.first, stored.first + stored.rows, nil
}

func (c *cursor) columnBytes(stored *storedBlock, e *extent) ([]byte, error) {
	if stored.data != nil {
		return stored.data[e.start : e.start+e.size], nil
	}
	c.spilled = slices.Grow(c.spilled[:0], int(stored.size))[:stored.size]
	data := c.spilled[e.start : e.start+e.size]
	if err := c.store.spill.read(data, stored.offset+e.start); err != nil {
		return nil, err
	}
	return data, e.verify(data)
}
