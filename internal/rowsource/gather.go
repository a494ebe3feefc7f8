package rowsource

import (
	"encoding/binary"
	"slices"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Gatherer is a Source that may be able to make a block of rows from anywhere, so that only their keys need to be held for sorting.
type Gatherer interface {
	// GatherCursor returns nil if it cannot.
	GatherCursor(columns []int) GatherCursor
}

// GatherCursor reads rows by their numbers, on one goroutine.
type GatherCursor interface {
	// Gather returns a block of the first one or more of some rows. It is read-only, and valid until the next call.
	Gather(rows []uint32) (*vector.Block, error)
	Close()
}

// gatheringReader sorts the keys with their rows' numbers, and then fetches the rows.
type gatheringReader struct {
	keys   *sortingReader
	cursor GatherCursor
	view   View
	// rows holds the numbers that are still to be fetched, and is the rest of buffer.
	rows, buffer []uint32
	// inOrder reads the ranges that need no sorting, which is cheaper than fetching their rows by number.
	inOrder *rangeReader
}

// newGatheringReader returns nil unless the view's source can gather all of its columns.
func newGatheringReader(v View) *gatheringReader {
	gatherer, ok := v.source.(Gatherer)
	if !ok || slices.Min(v.columns) < 0 || len(v.columns) == len(v.order.Key) {
		return nil
	}
	cursor := gatherer.GatherCursor(v.columns)
	if cursor == nil {
		return nil
	}
	v.order.WindowBytes /= 2 // the sorter needs as much again
	keys := newSortingReader(v.Select(v.order.Key...).Numbered())
	return &gatheringReader{keys: keys, cursor: cursor, view: v, inOrder: newRangeReader(v.Range(0, 0))}
}

func (r *gatheringReader) Reordered() bool { return r.keys.Reordered() }

func (r *gatheringReader) Next() (*vector.Block, error) {
	for len(r.rows) == 0 {
		block, err := r.inOrder.Next()
		if block != nil || err != nil {
			return block, err
		}
		keys, err := r.keys.Next()
		if keys == nil {
			return nil, err
		}
		r.follow(&keys.Vectors[len(keys.Vectors)-1])
	}
	block, err := r.cursor.Gather(r.rows)
	if err == nil {
		r.rows = r.rows[block.Rows():]
	}
	return block, err
}

// follow takes the numbers of the next rows.
func (r *gatheringReader) follow(numbers *vector.Vector) {
	if len(r.keys.window) == 0 {
		r.inOrder.view = r.view.Range(int(numbers.Int(0)), int(numbers.Int(numbers.Rows-1))+1)
		return
	}
	r.buffer = r.buffer[:0]
	for i := range numbers.Rows {
		r.buffer = append(r.buffer, binary.LittleEndian.Uint32(numbers.Data[8*i:]))
	}
	r.rows = r.buffer
}

func (r *gatheringReader) Close() {
	r.keys.Close()
	r.inOrder.Close()
	if r.cursor != nil {
		r.cursor.Close()
		r.cursor = nil
	}
}
