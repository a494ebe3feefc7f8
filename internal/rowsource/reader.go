package rowsource

import (
	"slices"
	"sync"

	"github.com/go-dbsl/go-dbsl/internal/keysort"
	"github.com/go-dbsl/go-dbsl/internal/progress"
	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// BlockReader is for a caller that cannot range over [View.Blocks].
type BlockReader interface {
	// Next returns the next block, or nil after the last.
	Next() (*vector.Block, error)
	// Close frees the reader's buffers for reuse. It may be called again.
	Close()
}

// Reader reads one view.
type Reader interface {
	BlockReader
	// Reordered reports whether some rows have come out of the source's order.
	Reordered() bool
}

// Reader returns a reader at the view's first row.
func (v View) Reader() Reader {
	if v.meter != nil {
		return meteredReader{v.Metered(nil).Reader(), v.meter}
	}
	isUnselected := func(column int) bool { return !slices.Contains(v.columns, column) }
	if v.order.Key == nil || slices.ContainsFunc(v.order.Key, isUnselected) {
		return newRangeReader(v)
	}
	if r := newGatheringReader(v); r != nil {
		return r
	}
	return newSortingReader(v)
}

type meteredReader struct {
	Reader
	meter *progress.Meter
}

func (r meteredReader) Next() (*vector.Block, error) {
	block, err := r.Reader.Next()
	if block != nil {
		r.meter.AddSent(block.Rows())
	}
	return block, err
}

// rangeReader reads a view in the source's order.
type rangeReader struct {
	view           View // the rows that are still to come
	cursor         Cursor
	*readerBuffers // nil once the reader is closed
}

type readerBuffers struct {
	stored      []int // the view's columns that the source has
	out, picked vector.Block
	runs        [][2]int
}

var readerPool = sync.Pool{New: func() any { return new(readerBuffers) }}

func newRangeReader(v View) *rangeReader {
	r := &rangeReader{view: v, readerBuffers: readerPool.Get().(*readerBuffers)}
	r.stored = append(r.stored[:0], v.columns...)
	r.stored = slices.DeleteFunc(r.stored, func(column int) bool { return column < 0 })
	r.cursor = v.source.Cursor(r.stored)
	r.out.Vectors = slices.Grow(r.out.Vectors[:0], len(v.columns))[:len(v.columns)]
	r.picked.Vectors = slices.Grow(r.picked.Vectors[:0], len(v.columns))[:len(v.columns)]
	return r
}

func (*rangeReader) Reordered() bool { return false }

func (r *rangeReader) Close() {
	if r.readerBuffers == nil {
		return
	}
	r.cursor.Close()
	clear(r.out.Vectors)
	if r.picked.Capacity() <= 4*raw.BlockBytes {
		readerPool.Put(r.readerBuffers)
	}
	r.readerBuffers = nil
}

func (r *rangeReader) Next() (*vector.Block, error) {
	if r.readerBuffers == nil {
		return nil, ErrClosed
	}
	row, end := r.view.from, r.view.to
	if only := r.view.only; only != nil {
		end = min(end, 64*len(only))
		row = only.next(row, end, 0)
	}
	if row >= end {
		return nil, nil
	}
	block, from, to, err := r.cursor.At(row)
	if err != nil {
		return nil, err
	}
	next := to
	if r.view.order.Key != nil { // a decoded BLOB's blocks may be longer than the sorter takes
		next = min(to, row+keysort.MaxBlockRows)
	}
	r.runs = r.runs[:0]
	for start, end := range r.view.Range(from, next).Runs() {
		r.runs = append(r.runs, [2]int{start, end})
	}
	r.view.from = next
	r.pick(block.Vectors, from, to)
	return &r.out, nil
}

// pick fills r.out with the rows in r.runs. The vectors hold the source's rows [from, to).
func (r *rangeReader) pick(vectors []vector.Vector, from, to int) {
	for i, column := range r.view.columns {
		picked := &r.picked.Vectors[i]
		switch {
		case column == RowNumber:
			r.number(picked)
		case column == rowMark:
			r.mark(picked)
		case r.runs[0] == [2]int{from, to}:
			picked = &vectors[0]
		default:
			picked.Reset(vectors[0].Type)
			for _, run := range r.runs {
				picked.AppendRange(&vectors[0], run[0]-from, run[1]-from)
			}
		}
		r.out.Vectors[i] = *picked
		if column >= 0 {
			vectors = vectors[1:]
		}
	}
}

func (r *rangeReader) number(dst *vector.Vector) {
	dst.Reset(vector.Type{Kind: vector.BigInt})
	for _, run := range r.runs {
		for row := run[0]; row < run[1]; row++ {
			dst.AppendInt(int64(row))
		}
	}
}

func (r *rangeReader) mark(dst *vector.Vector) {
	dst.Reset(vector.Type{Kind: vector.Boolean})
	for _, run := range r.runs {
		for row := run[0]; row < run[1]; row++ {
			dst.AppendInt(int64(r.view.marks[row>>6] >> (row & 63) & 1))
		}
	}
}
