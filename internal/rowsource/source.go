// Package rowsource is where writers pull their rows from: a [Source] delivers
// blocks, and a [View] picks some of its rows and columns. A [Store] is the
// source that holds its blocks, in the layout of the columnar BLOB.
package rowsource

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Source is a fixed sequence of rows, in blocks of its own choosing. It may
// hold them or make them on demand. Several cursors may read it side by side.
type Source interface {
	// Columns returns the columns, which the caller must not change.
	Columns() []vector.Column
	Len() int
	// Cursor returns a cursor over the listed columns. The list may be empty, and must not change until Close.
	Cursor(columns []int) Cursor
}

// Cursor reads a source's blocks, in any order, on one goroutine.
type Cursor interface {
	// At returns the block that holds a row below Len: the source's rows [from, to),
	// with a vector for each of the cursor's columns. It is read-only, and
	// valid until the next call.
	At(row int) (block *vector.Block, from, to int, err error)
	// Close frees the cursor's buffers for reuse. It must be called once only.
	Close()
}

var (
	// ErrClosed is the error of reading a closed store or reader.
	ErrClosed = errors.New("the memory table is closed")
	// ErrTruncated is the error of decoding a BLOB that ends too early.
	ErrTruncated = errors.New("the BLOB is truncated")
	// ErrTooManyRows is the error of putting rows past vector.MaxRows.
	ErrTooManyRows = fmt.Errorf("the rows are past the limit of %d", vector.MaxRows)
)

// Handle is embedded in memtable.Table. It lets this module's other packages
// reach the table's store, without an exported method that users would see.
type Handle struct{ store *Store }

// NewHandle returns a handle on a store.
func NewHandle(store *Store) Handle { return Handle{store} }

func (h Handle) held() *Store { return h.store }

// StoreOf returns the store of a *memtable.Table, and nil for any other value.
func StoreOf(rows any) *Store {
	table, ok := rows.(interface{ held() *Store })
	if v := reflect.ValueOf(rows); !ok || v.Kind() != reflect.Pointer || v.IsNil() {
		return nil
	}
	return table.held()
}

// ViewOf returns all of a *memtable.Table.
func ViewOf(table interface{ held() *Store }) View { return All(table.held()) }
