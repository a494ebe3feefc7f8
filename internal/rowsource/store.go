package rowsource

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sort"
	"sync"

	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/scratch"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// DefaultThreshold stands in for a Threshold of 0.
const DefaultThreshold = 25 << 20

// Options say where a store keeps its blocks: Threshold bytes in memory, the rest in a file in TempDir.
type Options struct {
	Threshold int64
	TempDir   string
}

// Store is a [Source] that holds the blocks that were put in it.
type Store struct {
	columns []vector.Column
	options Options
	closed  bool
	// borrowed says that the blocks and the file belong to another store; see Project.
	borrowed bool

	mutex             sync.Mutex    // guards the rest while encoders put blocks
	blocks            []storedBlock // in row order
	rows              int
	resident, spilled int64         // the bytes in memory and in the file
	file              *scratch.File // nil until a block is spilled
}

// storedBlock is an encoded block in memory or, if data is nil, in the file.
type storedBlock struct {
	first, rows  int
	data         []byte
	offset, size int64
	extents      []extent
}

// NewStore returns an empty store.
func NewStore(columns []vector.Column, options Options) (*Store, error) {
	if err := CheckColumns(columns); err != nil {
		return nil, err
	}
	if options.Threshold <= 0 {
		options.Threshold = DefaultThreshold
	}
	return &Store{columns: slices.Clone(columns), options: options}, nil
}

// CheckColumns refuses columns that no source can have.
func CheckColumns(columns []vector.Column) error {
	for _, c := range columns {
		if err := c.Type.Validate(); err != nil {
			return fmt.Errorf("column %s: %w", c.Name, err)
		}
	}
	if len(columns) == 0 {
		return errNoColumns
	}
	return nil
}

var errNoColumns = errors.New("a memory table needs at least one column")

// CheckColumnCount refuses a number of columns that no user's table can have. The driver's own may add presence columns.
func CheckColumnCount(n int) error {
	if n == 0 {
		return errNoColumns
	}
	if n > vector.MaxColumns {
		return fmt.Errorf("%d columns are past the limit of %d", n, vector.MaxColumns)
	}
	return nil
}

// Columns returns the columns, which the caller must not change.
func (s *Store) Columns() []vector.Column { return s.columns }

// Len returns the number of rows.
func (s *Store) Len() int { return s.rows }

// Size returns the bytes held, and how many of them are in the file.
func (s *Store) Size() (encoded, spilled int64) { return s.resident + s.spilled, s.spilled }

// Closed reports whether the rows have been freed.
func (s *Store) Closed() bool { return s.closed }

// Close frees the rows.
func (s *Store) Close() error {
	file := s.file
	s.blocks, s.file, s.spilled, s.closed = nil, nil, 0, true
	if file == nil || s.borrowed {
		return nil
	}
	return file.Close()
}

// Project returns the picked columns under the names in columns, without copying
// their values. The result is only for reading, and closing it leaves s open.
func (s *Store) Project(picked []int, columns []vector.Column) *Store {
	blocks := slices.Clone(s.blocks)
	for b := range blocks {
		blocks[b].extents = make([]extent, len(picked))
		for i, column := range picked {
			blocks[b].extents[i] = s.blocks[b].extents[column]
		}
	}
	return &Store{columns: columns, borrowed: true, blocks: blocks, rows: s.rows, resident: s.resident, spilled: s.spilled, file: s.file}
}

// Atomically runs add, and takes the blocks that it put back out if it fails.
func (s *Store) Atomically(add func() error) error {
	if s.closed {
		return ErrClosed
	}
	blocks, rows, resident, spilled := len(s.blocks), s.rows, s.resident, s.spilled
	err := add()
	if err != nil {
		s.blocks, s.rows, s.resident, s.spilled = s.blocks[:blocks], rows, resident, spilled
	}
	return err
}

var bufferPool = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Put copies a block whose rows start at first. Several goroutines may put
// blocks in any order; they must leave no gap by the time the store is read.
func (s *Store) Put(first int, block *vector.Block) error {
	if block.Rows() > vector.MaxRows-first {
		return ErrTooManyRows
	}
	buffer := bufferPool.Get().(*bytes.Buffer)
	defer func() {
		buffer.Reset()
		if buffer.Cap() <= 4*raw.BlockBytes {
			bufferPool.Put(buffer)
		}
	}()
	stored := storedBlock{first: first, rows: block.Rows(), extents: encodeBlock(buffer, first, block)}
	stored.size = int64(buffer.Len())

	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.resident+stored.size <= s.options.Threshold {
		stored.data = bytes.Clone(buffer.Bytes())
		s.resident += stored.size
	} else {
		stored.offset = s.spilled
		if err := s.spill(buffer.Bytes()); err != nil {
			return err
		}
	}
	at := len(s.blocks)
	for at > 0 && s.blocks[at-1].first > first {
		at--
	}
	s.blocks = slices.Insert(s.blocks, at, stored)
	s.rows += stored.rows
	return nil
}

// spill appends a block to the file, which it creates on first use.
func (s *Store) spill(block []byte) (err error) {
	if s.file == nil {
		s.file, err = scratch.Create(s.options.TempDir)
	}
	if err == nil {
		_, err = s.file.WriteAt(block, s.spilled)
	}
	if err != nil {
		return fmt.Errorf("spilling rows past LOBFileThreshold to TempDir %s: %w", cmp.Or(s.options.TempDir, os.TempDir()), err)
	}
	s.spilled += int64(len(block))
	return nil
}

// HasNulls reports whether a column may hold a NULL.
func (s *Store) HasNulls(column int) bool {
	return slices.ContainsFunc(s.blocks, func(b storedBlock) bool { return b.extents[column].nulls })
}

// cursor reads a store's blocks in place or, if they were spilled, through a buffer.
type cursor struct {
	store   *Store
	columns []int
	block   vector.Block
	spilled []byte
}

var cursorPool = sync.Pool{New: func() any { return new(cursor) }}

// Cursor implements [Source].
func (s *Store) Cursor(columns []int) Cursor {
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

func (c *cursor) At(row int) (block *vector.Block, from, to int, err error) {
	if c.store.closed {
		return nil, 0, 0, ErrClosed
	}
	blocks := c.store.blocks
	stored := &blocks[sort.Search(len(blocks), func(i int) bool { return blocks[i].first+blocks[i].rows > row })]
	for i, index := range c.columns {
		if absent := stored.extents[index].absent; absent != nil {
			readPresence(&c.block.Vectors[i], absent, stored.first, stored.rows)
			continue
		}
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
	if _, err := c.store.file.ReadAt(data, stored.offset+e.start); err != nil {
		return nil, fmt.Errorf("reading spilled rows: %w", err)
	}
	return data, e.verify(data)
}
