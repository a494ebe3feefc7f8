package load

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// batch is the slots and rows of one statement.
type batch struct {
	slots []int
	// spans ascend, and size is the number of rows in them.
	spans []span
	size  int
}

// span is the rows [from, to) of the memory table.
type span struct{ from, to int }

func (b *batch) add(from, to int) {
	b.size += to - from
	last := len(b.spans) - 1
	if last >= 0 && b.spans[last].to == from {
		b.spans[last].to = to
		return
	}
	b.spans = append(b.spans, span{from, to})
}

// before returns the batch without the rows from end on.
func (b *batch) before(end int) *batch {
	part := &batch{slots: b.slots}
	for _, rows := range b.spans {
		if rows.from < end {
			part.add(rows.from, min(rows.to, end))
		}
	}
	return part
}

// locate returns the memory table's row, from 0, for each of the batch's, which count from 1 and ascend.
func (b *batch) locate(numbers ...int) (rows []int) {
	spans, before := b.spans, 0
	for _, number := range numbers {
		for number > before+spans[0].to-spans[0].from {
			before += spans[0].to - spans[0].from
			spans = spans[1:]
		}
		rows = append(rows, spans[0].from+number-1-before)
	}
	return rows
}

// needsCopy reports whether the memory table, under a column list, is not yet the batch.
func (w *writer) needsCopy(b *batch) bool {
	return b.size < w.rows.Len() || slices.ContainsFunc(b.slots, func(slot int) bool { return w.omissions[slot].strategy == sendDefault })
}

// copyTo appends the batch's rows to a table of its slots.
func (w *writer) copyTo(part *memtable.Table, b *batch) error {
	spans, first := b.spans, b.spans[0].from
	out := vector.NewBlock(part.Columns())
	for block, err := range rowsource.ViewOf(w.rows).Select(b.slots...).Range(first, spans[len(spans)-1].to).Blocks() {
		if err != nil {
			return err
		}
		end := first + block.Rows()
		for len(spans) > 0 && spans[0].from < end {
			rows := span{max(spans[0].from, first), min(spans[0].to, end)}
			for i, slot := range b.slots {
				w.omissions[slot].copyRows(&out.Vectors[i], &block.Vectors[i], rows, first)
			}
			if spans[0].to > end {
				break
			}
			spans = spans[1:]
		}
		if err := part.AppendBlock(out); err != nil {
			return err
		}
		out.Reset()
		first = end
	}
	return nil
}

// copyRows appends rows from a vector that starts at the memory table's row first.
func (o *omission) copyRows(dst, src *vector.Vector, rows span, first int) {
	for row := rows.from; row < rows.to; row++ {
		if o.strategy == sendDefault && o.rows.Has(row) {
			dst.AppendRange(o.value, 0, 1)
		} else {
			dst.AppendRange(src, row-first, row-first+1)
		}
	}
}
