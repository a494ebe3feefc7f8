package rowsource

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/go-dbsl/go-dbsl/internal/keysort"
	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Order is the key that a view's rows may be sorted by.
type Order struct {
	// Key holds columns of the source.
	Key []int
	// WindowBytes bounds the rows that a reader holds, and sorts together.
	WindowBytes int
}

// In returns a view whose readers sort the rows by a key, one window at a time, since an index fills faster in key order.
// They may leave rows unsorted, as they do if the view lacks one of the key's columns. The zero Order is the source's own.
func (v View) In(order Order) View { v.order = order; return v }

const (
	// longRow is the row size past which sorting costs more than it saves the server's index.
	longRow = 2 << 10
	// sortedRows is the most rows in a sorted block.
	sortedRows = 2048
)

// sortingReader reads a window of rows, and then hands them out in key order.
type sortingReader struct {
	*rangeReader
	key         []int // among the view's columns
	windowBytes int

	window []*vector.Block
	sorter *keysort.Sorter
	places []keysort.Place // the sorted rows that Next has yet to return
	// blockRows is how many rows of the window make a block.
	blockRows int
	out       *vector.Block
	sources   []*vector.Vector
	sorted    bool
}

var sorters = sync.Pool{New: func() any { return new(keysort.Sorter) }}

func newSortingReader(v View) *sortingReader {
	r := &sortingReader{rangeReader: newRangeReader(v), windowBytes: v.order.WindowBytes}
	for _, column := range v.order.Key {
		r.key = append(r.key, slices.Index(v.columns, column))
	}
	return r
}

func (r *sortingReader) Reordered() bool { return r.sorted }

func (r *sortingReader) Next() (*vector.Block, error) {
	unsorted, places, err := r.nextPlaces()
	if places == nil {
		return unsorted, err
	}
	r.gather(places)
	return r.out, nil
}

// nextPlaces returns the next rows: either a block that stays as it is, or their places in the window.
func (r *sortingReader) nextPlaces() (*vector.Block, []keysort.Place, error) {
	if len(r.places) == 0 {
		r.dropWindow()
		block, err := r.rangeReader.Next()
		if block == nil || block.Size() > longRow*block.Rows() || keysort.InOrder(block, r.key) {
			return block, nil, err
		}
		if err := r.sortWindow(block); err != nil {
			return nil, nil, err
		}
	}
	places := r.places[:min(r.blockRows, len(r.places))]
	r.places = r.places[len(places):]
	return nil, places, nil
}

// sortWindow fills the window, starting with the given block, and sorts it.
func (r *sortingReader) sortWindow(block *vector.Block) (err error) {
	size, held := 0, 0
	for block != nil {
		r.window = append(r.window, clone(block))
		size += block.Size()
		held += max(block.Size(), r.window[len(r.window)-1].Capacity()/2)
		if held >= r.windowBytes || len(r.window) == keysort.MaxBlocks {
			break
		}
		block, err = r.rangeReader.Next()
		if err != nil {
			return err
		}
	}
	if r.sorter == nil {
		r.sorter, r.out, r.sorted = sorters.Get().(*keysort.Sorter), SpareBlock(), true
	}
	r.places = r.sorter.Sort(r.window, r.key)
	r.blockRows = min(sortedRows, 1+raw.BlockBytes/(1+size/len(r.places)))
	return nil
}

func (r *sortingReader) gather(places []keysort.Place) {
	columns := len(r.window[0].Vectors)
	r.out.Vectors = slices.Grow(r.out.Vectors[:0], columns)[:columns]
	for c := range columns {
		r.sources = r.sources[:0]
		hasNulls := false
		for _, block := range r.window {
			r.sources = append(r.sources, &block.Vectors[c])
			hasNulls = hasNulls || len(block.Vectors[c].Validity) > 0
		}
		dst := &r.out.Vectors[c]
		dst.Reset(r.sources[0].Type)
		gatherValues(dst, r.sources, places)
		for i := 0; hasNulls && i < len(places); i++ {
			if r.sources[places[i].Block()].IsNull(places[i].Row()) {
				dst.SetNull(i)
			}
		}
	}
}

func gatherValues(dst *vector.Vector, sources []*vector.Vector, places []keysort.Place) {
	dst.Rows = len(places)
	width := dst.Type.Width()
	if width == 0 {
		gatherVarying(dst, sources, places)
		return
	}
	out := raw.Extend(&dst.Data, width*len(places))
	for i, p := range places {
		to, from := out[width*i:], sources[p.Block()].Data[width*p.Row():]
		switch width {
		case 16:
			*(*[16]byte)(to) = [16]byte(from)
		case 8:
			*(*[8]byte)(to) = [8]byte(from)
		case 4:
			*(*[4]byte)(to) = [4]byte(from)
		case 2:
			*(*[2]byte)(to) = [2]byte(from)
		default:
			to[0] = from[0]
		}
	}
}

// gatherVarying finds all the values before it copies any, so that the processor can fetch several at once.
func gatherVarying(dst *vector.Vector, sources []*vector.Vector, places []keysort.Place) {
	var starts [sortedRows]uint32
	ends, size := raw.Extend(&dst.Offsets, 4*len(places)), 0
	for i, p := range places {
		bounds := binary.LittleEndian.Uint64(sources[p.Block()].Offsets[4*p.Row():])
		starts[i] = uint32(bounds)
		size += int(uint32(bounds>>32) - starts[i])
		binary.LittleEndian.PutUint32(ends[4*i:], uint32(size))
	}
	out := raw.Extend(&dst.Data, size)
	for i, p := range places {
		copy(out[dst.Offset(i):dst.Offset(i+1)], sources[p.Block()].Data[starts[i]:])
	}
}

func (r *sortingReader) dropWindow() {
	for _, block := range r.window {
		Spare(block)
	}
	clear(r.window)
	r.window, r.places = r.window[:0], nil
}

func (r *sortingReader) Close() {
	r.rangeReader.Close()
	r.dropWindow()
	if r.sorter != nil {
		sorters.Put(r.sorter)
		Spare(r.out)
		r.sorter, r.out = nil, nil
	}
}
