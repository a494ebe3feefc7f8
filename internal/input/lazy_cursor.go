package input

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// cursor reads some columns of a [Lazy]. It serves either At or Gather, never both.
type cursor struct {
	lazy    *Lazy
	columns []int
	// whole says that these are all the columns, so that converting a row checks it.
	whole bool
	// encoder is nil until a block has to be converted.
	encoder *encoder
	picked  vector.Block
	// listed holds the numbers of the rows that Gather was last asked for.
	listed []uint32
}

func (l *Lazy) newCursor(columns []int) *cursor {
	return &cursor{lazy: l, columns: columns, whole: slices.Equal(columns, l.allColumns)}
}

// Cursor implements [Rows].
func (l *Lazy) Cursor(columns []int) rowsource.Cursor { return l.newCursor(columns) }

// GatherCursor implements [rowsource.Gatherer]. Gathering converts a key twice and renumbers
// the rows, so it declines if conversion runs the caller's code or notes refused rows.
func (l *Lazy) GatherCursor(columns []int) rowsource.GatherCursor {
	if l.oneAtATime != nil || l.in.refusals != nil {
		return nil
	}
	return l.newCursor(columns)
}

func (c *cursor) At(row int) (block *vector.Block, from, to int, err error) {
	l := c.lazy
	end := min(row-row%RunRows+RunRows, l.Len())
	if len(c.columns) == 0 {
		return &c.picked, row, end, nil
	}
	for _, kept := range l.kept[row/RunRows] {
		if end := kept.first + kept.Rows(); kept.first <= row && row < end {
			return c.pick(kept.Block), kept.first, end, nil
		}
	}
	to, err = c.convert(row, end)
	return c.encoder.block, row, to, err
}

func (c *cursor) pick(block *vector.Block) *vector.Block {
	c.picked.Vectors = slices.Grow(c.picked.Vectors[:0], len(c.columns))
	for _, column := range c.columns {
		c.picked.Vectors = append(c.picked.Vectors, block.Vectors[column])
	}
	return &c.picked
}

func (c *cursor) Gather(rows []uint32) (*vector.Block, error) {
	c.listed = rows
	_, err := c.convert(0, len(rows))
	return c.encoder.block, err
}

// convert fills one block from the start of some rows, and returns the row that it reached.
func (c *cursor) convert(from, to int) (reached int, err error) {
	l := c.lazy
	if c.encoder == nil {
		c.encoder = c.newEncoder()
	}
	if l.oneAtATime != nil {
		l.oneAtATime.Lock()
		defer l.oneAtATime.Unlock()
	}
	c.encoder.start(from)
	reached, err = c.encoder.fill(from, to)
	if err == nil && c.whole {
		l.noteChecked(c.encoder.block, from, c.listed)
	}
	return reached, err
}

func (c *cursor) borrows() bool { return c.whole && c.listed == nil }

func (c *cursor) newEncoder() *encoder {
	if c.borrows() {
		return c.lazy.borrow()
	}
	in, targets := c.lazy.in, make([]value.Target, len(c.columns))
	for i, column := range c.columns {
		targets[i] = c.lazy.targets[column]
	}
	if c.listed != nil {
		in = &Input{Fields: slices.Clone(in.Fields)}
		for i := range in.Fields {
			in.Fields[i].listed = &c.listed
		}
	}
	return newEncoder(in, targets)
}

func (c *cursor) Close() {
	switch {
	case c.encoder == nil:
	case c.borrows():
		c.lazy.giveBack(c.encoder)
	default:
		c.encoder.release()
	}
}
