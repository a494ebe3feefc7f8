package input

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// targetsOf returns the targets of some columns, and whether those are all, in order.
func (l *Lazy) targetsOf(columns []int) (targets []value.Target, whole bool) {
	whole = len(columns) == len(l.targets)
	for i, column := range columns {
		targets, whole = append(targets, l.targets[column]), whole && column == i
	}
	return targets, whole
}

// convert has an encoder fill a block from the start of some rows.
func (l *Lazy) convert(e *encoder, from, to int) (reached int, err error) {
	if l.oneAtATime != nil {
		l.oneAtATime.Lock()
		defer l.oneAtATime.Unlock()
	}
	e.start(from)
	return e.fill(from, to)
}

// Cursor implements [Rows].
func (l *Lazy) Cursor(columns []int) rowsource.Cursor { return &lazyCursor{lazy: l, columns: columns} }

type lazyCursor struct {
	lazy    *Lazy
	columns []int
	// encoder is nil until a block has to be converted. whole says that it is one of the Lazy's own.
	encoder *encoder
	whole   bool
	picked  vector.Block
}

func (c *lazyCursor) At(row int) (block *vector.Block, from, to int, err error) {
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
	e := c.ready()
	to, err = l.convert(e, row, end)
	if err == nil && c.whole {
		l.note(e.block, func(set rowsource.Set) int { return set.AddRange(row, to) })
	}
	return e.block, row, to, err
}

func (c *lazyCursor) pick(block *vector.Block) *vector.Block {
	c.picked.Vectors = slices.Grow(c.picked.Vectors[:0], len(c.columns))
	for _, column := range c.columns {
		c.picked.Vectors = append(c.picked.Vectors, block.Vectors[column])
	}
	return &c.picked
}

func (c *lazyCursor) ready() *encoder {
	if c.encoder != nil {
		return c.encoder
	}
	var targets []value.Target
	targets, c.whole = c.lazy.targetsOf(c.columns)
	if c.whole {
		c.encoder = c.lazy.borrow()
	} else {
		c.encoder = newEncoder(c.lazy.in, targets)
	}
	return c.encoder
}

func (c *lazyCursor) Close() {
	if c.whole {
		c.lazy.giveBack(c.encoder)
	} else if c.encoder != nil {
		c.encoder.release()
	}
}

// GatherCursor implements [rowsource.Gatherer], unless the caller's code would be asked twice for a key, or a refusal be noted for another row.
func (l *Lazy) GatherCursor(columns []int) rowsource.GatherCursor {
	if l.oneAtATime != nil || l.in.refusals != nil {
		return nil
	}
	return l.newGatherCursor(columns)
}

// gatherCursor converts an input of its own, whose fields read the caller's slices through a list of rows.
type gatherCursor struct {
	lazy    *Lazy
	encoder *encoder
	whole   bool
	rows    *[]uint32
}

func (l *Lazy) newGatherCursor(columns []int) *gatherCursor {
	c, in := &gatherCursor{lazy: l, rows: new([]uint32)}, &Input{Fields: slices.Clone(l.in.Fields)}
	for i := range in.Fields {
		in.Fields[i].listed = c.rows
	}
	var targets []value.Target
	targets, c.whole = l.targetsOf(columns)
	c.encoder = newEncoder(in, targets)
	return c
}

func (c *gatherCursor) Gather(rows []uint32) (*vector.Block, error) {
	*c.rows = rows
	reached, err := c.lazy.convert(c.encoder, 0, len(rows))
	if err == nil && c.whole {
		c.lazy.note(c.encoder.block, func(set rowsource.Set) int { return set.AddAll(rows[:reached]) })
	}
	return c.encoder.block, err
}

func (c *gatherCursor) Close() { c.encoder.release() }
