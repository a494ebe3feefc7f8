package rowsource

import (
	"slices"
	"sort"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Omitted holds, in ascending order, the rows that are left out of a source.
// The remaining rows are numbered anew, without gaps.
type Omitted []int

// Original returns the source's number of a remaining row.
func (o Omitted) Original(row int) int {
	return row + sort.Search(len(o), func(i int) bool { return o[i]-i > row })
}

// Before counts the omitted rows before a row of the source, and reports whether that row is omitted itself.
func (o Omitted) Before(original int) (count int, omitted bool) {
	return slices.BinarySearch(o, original)
}

// From returns the rows of a source that remain.
func (o Omitted) From(source Source) Source {
	if len(o) == 0 {
		return source
	}
	return remainder{source, o}
}

type remainder struct {
	Source
	omitted Omitted
}

func (r remainder) Len() int { return r.Source.Len() - len(r.omitted) }

func (r remainder) Cursor(columns []int) Cursor {
	return &remainderCursor{Cursor: r.Source.Cursor(columns), omitted: r.omitted, kept: vector.Block{Vectors: make([]vector.Vector, len(columns))}}
}

type remainderCursor struct {
	Cursor
	omitted Omitted
	kept    vector.Block
}

func (c *remainderCursor) At(row int) (block *vector.Block, from, to int, err error) {
	block, from, to, err = c.Cursor.At(c.omitted.Original(row))
	first, _ := c.omitted.Before(from)
	last, _ := c.omitted.Before(to)
	if err != nil || first == last {
		return block, from - first, to - last, err
	}
	for i := range c.kept.Vectors {
		dst, src, start := &c.kept.Vectors[i], &block.Vectors[i], from
		dst.Reset(src.Type)
		for _, end := range c.omitted[first:last] {
			dst.AppendRange(src, start-from, end-from)
			start = end + 1
		}
		dst.AppendRange(src, start-from, to-from)
	}
	return &c.kept, from - first, to - last, nil
}
