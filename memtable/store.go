package memtable

import (
	"bytes"
	"slices"
	"sync"

	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

// store is a table's encoded blocks. It is the rowsource.Store that the driver reads and fills.
type store struct {
	columns []Column
	options Options
	closed  bool

	mutex    sync.Mutex    // guards the rest while encoders put blocks
	blocks   []storedBlock // in row order
	rows     int
	resident int64
	spill    spillFile
}

// storedBlock is an encoded block in memory or, if data is nil, in the file.
type storedBlock struct {
	first, rows  int
	data         []byte
	offset, size int64
	extents      []extent
}

func (s *store) Columns() []Column              { return s.columns }
func (s *store) Len() int                       { return s.rows }
func (s *store) Size() (encoded, spilled int64) { return s.resident + s.spill.size, s.spill.size }
func (s *store) Closed() bool                   { return s.closed }

func (s *store) Close() error {
	spill := s.spill
	s.blocks, s.spill, s.closed = nil, spillFile{}, true
	return spill.close()
}

// appending runs add, and takes its blocks back if it fails.
func (s *store) appending(add func() error) error {
	if s.closed {
		return rowsource.ErrClosed
	}
	blocks, rows, resident, spilled := len(s.blocks), s.rows, s.resident, s.spill.size
	err := add()
	if err != nil {
		s.blocks, s.rows, s.resident = s.blocks[:blocks], rows, resident
		s.spill.size = spilled
	}
	return err
}

var bufferPool = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Put encodes a block that starts at the given row. Encoders call it side by side.
func (s *store) Put(first int, block *Block) error {
	if block.Rows() > MaxRows-first {
		return rowsource.ErrTooManyRows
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
		var err error
		stored.offset, err = s.spill.append(s.options.TempDir, buffer.Bytes())
		if err != nil {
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

// HasNulls reports whether a column may hold a NULL.
func (s *store) HasNulls(column int) bool {
	return slices.ContainsFunc(s.blocks, func(b storedBlock) bool { return b.extents[column].nulls })
}
