// Package rowsource is where writers pull their rows from: a [Source] delivers
// blocks, and a [View] picks some of its rows and columns.
package rowsource

import (
	"errors"
	"fmt"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Source is a fixed sequence of rows, in blocks of its own choosing. It may
// hold them or make them on demand. Several cursors may read it side by side.
type Source interface {
	// Columns returns the columns, which the caller must not change.
	Columns() []vector.Column
	Len() int
	// Cursor returns a cursor over some columns, or none. It may keep the slice until it is closed.
	Cursor(columns []int) Cursor
}

// Cursor reads a source's blocks, in any order, on one goroutine.
type Cursor interface {
	// At returns the block that holds a row below Len: the source's rows [from, to),
	// with a vector for each of the cursor's columns. It is read-only, and
	// valid until the next call.
	At(row int) (block *vector.Block, from, to int, err error)
	// Close gives the cursor's buffers up. It must be called once only.
	Close()
}

// Store is a source that holds the blocks that were put in it.
type Store interface {
	Source
	// Put copies a block whose rows start at first. Several goroutines may put
	// blocks in any order; they must leave no gap by the time the store is read.
	Put(first int, block *vector.Block) error
	// Size returns the bytes held, and how many of them are in a file.
	Size() (encoded, spilled int64)
	// HasNulls reports whether a column may hold a NULL.
	HasNulls(column int) bool
	// Closed reports whether the rows have been freed.
	Closed() bool
	Close() error
}

var (
	// ErrClosed is the error of reading a closed store or reader.
	ErrClosed = errors.New("the memory table is closed")
	// ErrTooManyRows is the error of putting rows past vector.MaxRows.
	ErrTooManyRows = fmt.Errorf("the rows are past the limit of %d", vector.MaxRows)
)
