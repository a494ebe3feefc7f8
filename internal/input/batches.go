package input

import (
	"reflect"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// pace is when an iterator's rows are converted.
type pace uint8

const (
	// eachRow converts a row before the iterator goes on, which may change what the row points to.
	eachRow pace = iota
	// inBatches copies the rows, and converts a batch at a time.
	inBatches
	// alongside converts those batches on another goroutine, while the iterator goes on.
	alongside
)

// copierFor returns a copier of the fields that some targets read, with the fastest pace that is safe for them.
func (in *Input) copierFor(targets []value.Target) *copier {
	c := &copier{row: in.iterator.row, pace: alongside}
	if in.iterator.ownsValues {
		return c
	}
	if in.RunsUserCode(targets) {
		c.pace = inBatches
	}
	for _, t := range targets {
		f := in.Fields[t.Field]
		if (f.kind == value.GoOther || f.kind == value.GoDynamic) && !slices.Contains(inertTypes, f.leaf) && !isLibraryValue(f.leaf) {
			return &copier{row: c.row, pace: eachRow}
		}
		c.follow(f)
	}
	return c
}

// A batch starts small, for the sake of short iterators.
const firstBatchRows, batchRows = 32, 1024

// batch holds copies of some consecutive rows of an iterator, and of what they point to.
type batch struct {
	rows  reflect.Value
	cells cells
	// first is the number of the first row, and n how many there are.
	first, n int
	// pointees has a slice for each of the copier's pointers, and bytes backs the rows' []byte.
	pointees []reflect.Value
	bytes    []byte
	// size counts the bytes of the rows' texts, which the batch keeps alive.
	size int
	// err is what converting it or an earlier batch has met, on another goroutine.
	err error
}

func (b *batch) full() bool { return b.n == b.cells.n || b.size+len(b.bytes) > raw.BlockBytes/2 }

// empty lets go of the rows.
func (b *batch) empty() {
	if b.size+len(b.bytes) > raw.BlockBytes {
		b.bytes = nil
	}
	b.rows.Clear()
	for _, pointees := range b.pointees {
		pointees.Clear()
	}
	b.n, b.size, b.bytes = 0, 0, b.bytes[:0]
}

// copier copies rows so that the iterator may reuse its buffers.
type copier struct {
	row  reflect.Type
	pace pace
	// pointers holds each pointer on the way to a field, outermost first. Its leaf is the type pointed to.
	pointers     []Field
	texts, bytes []Field
}

func (c *copier) follow(f Field) {
	for depth, h := range f.hops {
		pointer := Field{hops: f.hops[:depth], offset: h.offset, leaf: h.pointee}
		same := func(other Field) bool { return other.offset == h.offset && slices.Equal(other.hops, pointer.hops) }
		if h.pointee != nil && !slices.ContainsFunc(c.pointers, same) {
			c.pointers = append(c.pointers, pointer)
		}
	}
	switch {
	case f.kind == value.GoString, isPgtype(f.leaf, []string{"Text"}):
		c.texts = append(c.texts, f)
	case f.kind == value.GoBytes:
		c.bytes = append(c.bytes, f)
	}
}

func (c *copier) newBatch(rows int) *batch {
	b := &batch{rows: reflect.MakeSlice(reflect.SliceOf(c.row), rows, rows)}
	b.cells = *cellsOf(b.rows)
	for _, pointer := range c.pointers {
		b.pointees = append(b.pointees, reflect.MakeSlice(reflect.SliceOf(pointer.leaf), rows, rows))
	}
	return b
}

func (c *copier) add(b *batch, row reflect.Value) {
	b.rows.Index(b.n).Set(row)
	copied := b.cells.field(b.n, 1, 0)
	for i := range c.pointers {
		c.pointers[i].repoint(copied, b.pointees[i], b.n)
	}
	for i := range c.texts {
		if text := within[string](&c.texts[i], copied); text != nil {
			b.size += len(*text)
		}
	}
	for i := range c.bytes {
		if value := within[[]byte](&c.bytes[i], copied); value != nil && len(*value) > 0 {
			b.bytes = append(b.bytes, *value...)
			*value = b.bytes[len(b.bytes)-len(*value):]
		}
	}
	b.n++
}
