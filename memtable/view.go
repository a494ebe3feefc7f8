package memtable

import (
	"fmt"
	"iter"
	"slices"
	"sort"
	"sync"
)

// RowNumber stands in [View.Select] for a BigInt column of the table's row numbers, from 0.
const RowNumber = -1

// View is some of a table's rows and columns. Making one copies no data.
type View struct {
	table    *Table
	columns  []int
	from, to int
	only     RowSet // nil for every row
}

// View returns all of the table.
func (t *Table) View() View {
	columns := make([]int, len(t.columns))
	for i := range columns {
		columns[i] = i
	}
	return View{table: t, columns: columns, to: t.rows}
}

// Select returns the view's rows with these columns of the table.
func (v View) Select(columns ...int) View { v.columns = columns; return v }

// Numbered returns the view with [RowNumber] as a further, last column.
func (v View) Numbered() View { return v.Select(append(slices.Clone(v.columns), RowNumber)...) }

// Range returns the view's rows among the table's rows [from, to).
func (v View) Range(from, to int) View {
	v.from = max(v.from, from)
	v.to = max(v.from, min(v.to, to))
	return v
}

// Only returns the rows of the view's range that are in the set.
func (v View) Only(rows RowSet) View { v.only = rows; return v }

// Bounds returns the range of the table's rows that the view lies in.
func (v View) Bounds() (from, to int) { return v.from, v.to }

// Columns returns the view's columns.
func (v View) Columns() []Column {
	columns := make([]Column, len(v.columns))
	for i, c := range v.columns {
		if c == RowNumber {
			columns[i] = Column{"row", Type{Kind: BigInt}}
		} else {
			columns[i] = v.table.columns[c]
		}
	}
	return columns
}

// Runs yields the view's rows as stretches [start, end) of the table's.
func (v View) Runs() iter.Seq2[int, int] {
	if v.only != nil {
		return v.only.Runs(v.from, v.to)
	}
	return func(yield func(int, int) bool) { _ = v.from < v.to && yield(v.from, v.to) }
}

// Len returns the number of rows in the view.
func (v View) Len() (rows int) {
	for start, end := range v.Runs() {
		rows += end - start
	}
	return rows
}

// Split cuts the view into consecutive views of the given number of rows; the last may be shorter.
func (v View) Split(rows int) (parts []View) {
	from, held := v.from, 0
	for start, end := range v.Runs() {
		for held+end-start >= rows {
			start += rows - held
			parts = append(parts, v.Range(from, start))
			from, held = start, 0
		}
		held += end - start
	}
	if held > 0 {
		parts = append(parts, v.Range(from, v.to))
	}
	return parts
}

// Blocks yields the view's rows in order. A block is read-only and valid until
// the next one; none is empty.
func (v View) Blocks() iter.Seq2[*Block, error] {
	return func(yield func(*Block, error) bool) {
		r := v.Reader()
		defer r.Close()
		for {
			block, err := r.Next()
			if block == nil && err == nil || !yield(block, err) || err != nil {
				return
			}
		}
	}
}

// Reader reads a view's blocks for a caller that cannot range over [View.Blocks].
type Reader struct {
	view           View
	next           int // index of the next stored block
	*readerBuffers     // nil once the reader is closed
}

type readerBuffers struct {
	out     Block
	spilled []byte
	picked  []Vector
	runs    [][2]int
}

var readerPool = sync.Pool{New: func() any { return new(readerBuffers) }}

// Reader returns a reader at the view's first row.
func (v View) Reader() *Reader {
	r := &Reader{view: v, readerBuffers: readerPool.Get().(*readerBuffers)}
	r.next = sort.Search(len(v.table.blocks), func(i int) bool {
		return v.table.blocks[i].first+v.table.blocks[i].rows > v.from
	})
	r.out.Vectors = slices.Grow(r.out.Vectors[:0], len(v.columns))[:len(v.columns)]
	r.picked = slices.Grow(r.picked[:0], len(v.columns))[:len(v.columns)]
	return r
}

// Close gives the reader's buffers up for reuse.
func (r *Reader) Close() {
	if r.readerBuffers == nil {
		return
	}
	clear(r.out.Vectors)
	if cap(r.spilled)+(&Block{r.picked}).capacity() <= 4*blockBytes {
		readerPool.Put(r.readerBuffers)
	}
	r.readerBuffers = nil
}

// Next returns the next block, or nil after the last.
func (r *Reader) Next() (*Block, error) {
	t := r.view.table
	if t.closed || r.readerBuffers == nil {
		return nil, errClosed
	}
	for ; r.next < len(t.blocks) && t.blocks[r.next].first < r.view.to; r.next++ {
		stored := &t.blocks[r.next]
		r.runs = r.runs[:0]
		for start, end := range r.view.Range(stored.first, stored.first+stored.rows).Runs() {
			r.runs = append(r.runs, [2]int{start - stored.first, end - stored.first})
		}
		if len(r.runs) > 0 {
			r.next++
			return &r.out, r.read(stored)
		}
	}
	return nil, nil
}

func (r *Reader) read(stored *storedBlock) error {
	whole := r.runs[0] == [2]int{0, stored.rows}
	if stored.data == nil {
		r.spilled = slices.Grow(r.spilled[:0], int(stored.size))[:stored.size]
	}
	for i, c := range r.view.columns {
		out, picked := &r.out.Vectors[i], &r.picked[i]
		if c == RowNumber {
			picked.Reset(Type{Kind: BigInt})
			for _, run := range r.runs {
				for row := run[0]; row < run[1]; row++ {
					picked.AppendInt(int64(stored.first + row))
				}
			}
			*out = *picked
			continue
		}
		column := r.view.table.columns[c]
		data, err := r.columnBytes(stored, &stored.extents[c])
		if err == nil {
			err = out.view(column.Type, stored.rows, data)
		}
		if err != nil {
			return fmt.Errorf("column %s from row %d on: %w", column.Name, stored.first+1, err)
		}
		if !whole {
			picked.Reset(column.Type)
			for _, run := range r.runs {
				picked.AppendRange(out, run[0], run[1])
			}
			*out = *picked
		}
	}
	return nil
}

func (r *Reader) columnBytes(stored *storedBlock, e *extent) ([]byte, error) {
	if stored.data != nil {
		return stored.data[e.start : e.start+e.size], nil
	}
	data := r.spilled[e.start : e.start+e.size]
	if err := r.view.table.spill.read(data, stored.offset+e.start); err != nil {
		return nil, err
	}
	return data, e.verify(data)
}
