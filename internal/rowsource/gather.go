package rowsource

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/keysort"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Gatherer is a Source that can fetch rows by their numbers. To sort it, a reader need hold only the keys.
type Gatherer interface {
	// GatherCursor returns nil if this source cannot after all.
	GatherCursor(columns []int) GatherCursor
}

// GatherCursor reads rows by their numbers, on one goroutine.
type GatherCursor interface {
	// Gather returns as many of the rows as make a block, from the first on. It is read-only, and valid until the next call.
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

// newGatheringReader returns nil if the source cannot gather the view's columns, or if they all belong to the key.
func newGatheringReader(v View) *gatheringReader {
	gatherer, ok := v.source.(Gatherer)
	if !ok || slices.Min(v.columns) < 0 || len(v.columns) == len(v.order.Key) {
		return nil
	}
	cursor := gatherer.GatherCursor(v.columns)
	if cursor == nil {
		return nil
	}
	v.order.WindowBytes /= 2 // beside such short rows, the sorter takes as much memory as the window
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
		unsorted, places, err := r.keys.nextPlaces()
		switch {
		case places != nil:
			r.follow(places)
		case unsorted != nil:
			r.inOrder.view = r.view.Range(boundsOf(unsorted))
		default:
			return nil, err
		}
	}
	block, err := r.cursor.Gather(r.rows)
	if err == nil {
		r.rows = r.rows[block.Rows():]
	}
	return block, err
}

// numbersOf returns the last column of a block of keys, and boundsOf the range that those rows lie in.
func numbersOf(keys *vector.Block) *vector.Vector { return &keys.Vectors[len(keys.Vectors)-1] }

func boundsOf(keys *vector.Block) (from, to int) {
	numbers := numbersOf(keys)
	return int(numbers.Int(0)), int(numbers.Int(numbers.Rows-1)) + 1
}

// follow has the rows at some places in the window come next.
func (r *gatheringReader) follow(places []keysort.Place) {
	r.buffer = r.buffer[:0]
	for _, p := range places {
		numbers := numbersOf(r.keys.window[p.Block()]).Data
		if r.view.only == nil { // counting on from a block's first number saves a wait for memory
			r.buffer = append(r.buffer, le.Uint32(numbers)+uint32(p.Row()))
		} else {
			r.buffer = append(r.buffer, le.Uint32(numbers[8*p.Row():]))
		}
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
