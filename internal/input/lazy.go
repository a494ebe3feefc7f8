package input

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// RunRows is the most rows in a block of a [Lazy], which then stays in the processor's cache until it is read.
const RunRows = 2048

// Lazy is the [Rows] of a caller's slices, which hold them already: a block is converted whenever it is read.
type Lazy struct {
	in      *Input
	targets []value.Target
	columns []vector.Column
	// allColumns holds the index of each column.
	allColumns []int
	// oneAtATime is set if conversion runs the caller's code.
	oneAtATime *sync.Mutex
	// kept holds, for each run of RunRows rows, the blocks that the first check has converted, as far as memory allows.
	kept [][]keptBlock

	mutex sync.Mutex // guards the rest
	// checked holds the rows whose every value has been converted. count, size and nulls describe them.
	checked rowsource.Set
	count   int
	size    int64
	nulls   []bool
	// room is the bytes that further kept blocks may take.
	room int64
	// idle holds encoders of all the columns, so that a buffer which has grown for a long value serves again.
	idle []*encoder
}

type keptBlock struct {
	first int
	*vector.Block
}

func newLazy(in *Input, targets []value.Target, options rowsource.Options) (*Lazy, error) {
	if in.rows > vector.MaxRows {
		return nil, rowsource.ErrTooManyRows
	}
	l := &Lazy{
		in: in, targets: targets, columns: value.WireColumns(targets),
		kept: make([][]keptBlock, (in.rows+RunRows-1)/RunRows), checked: rowsource.NewSet(in.rows), nulls: make([]bool, len(targets)),
		room: min(cmp.Or(options.Threshold, rowsource.DefaultThreshold), rowsource.DefaultThreshold),
	}
	l.allColumns = rowsource.All(l).Selected()
	if in.RunsUserCode(targets) {
		l.oneAtATime = new(sync.Mutex)
	}
	return l, rowsource.CheckColumns(l.columns)
}

func (l *Lazy) borrow() *encoder {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.idle) == 0 {
		return newEncoder(l.in, l.targets)
	}
	e := l.idle[len(l.idle)-1]
	l.idle = l.idle[:len(l.idle)-1]
	return e
}

func (l *Lazy) giveBack(e *encoder) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.idle = append(l.idle, e)
}

// checkAll returns the error of the first row that has a refused value.
func (l *Lazy) checkAll(ctx context.Context) error {
	return l.in.inParallel(l.targets, RunRows, func(from, to int) (err error) {
		for err == nil && from < to {
			from, err = l.checkBlock(from, to)
			err = cmp.Or(ctx.Err(), err)
		}
		return err
	})
}

// checkBlock converts a block from the start of some rows, keeps it if there is room, and returns the row that it reached.
func (l *Lazy) checkBlock(from, to int) (int, error) {
	c := l.newCursor(l.allColumns)
	defer c.Close()
	reached, err := c.convert(from, to)
	if err != nil {
		return reached, err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if size := int64(c.encoder.block.Capacity()); size <= l.room {
		l.kept[from/RunRows] = append(l.kept[from/RunRows], keptBlock{from, c.encoder.take()})
		l.room -= size
	}
	return reached, nil
}

// noteChecked records a block of all the columns. Its rows are the listed ones, or else those from first on.
func (l *Lazy) noteChecked(block *vector.Block, first int, listed []uint32) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var added int
	if listed != nil {
		added = l.checked.AddAll(listed[:block.Rows()])
	} else {
		added = l.checked.AddRange(first, first+block.Rows())
	}
	l.count += added
	l.size += int64(block.Size()) * int64(added) / int64(block.Rows())
	for i := range l.nulls {
		l.nulls[i] = l.nulls[i] || block.Vectors[i].HasNulls()
	}
}

// Checked reports whether every value has been converted. Nobody may read meanwhile.
func (l *Lazy) Checked() bool { return l.count == l.Len() }

// CheckRest converts the rows that nobody has read, such as skipped duplicates.
// Its error may name any row. Nobody may read meanwhile.
func (l *Lazy) CheckRest(ctx context.Context) error {
	if l.Checked() {
		return nil
	}
	cursor := l.newCursor(l.allColumns)
	defer cursor.Close()
	var rest []uint32
	for _, part := range rowsource.All(l).Only(l.checked.Complement()).Split(RunRows) {
		for row := range part.Numbers() {
			rest = append(rest, uint32(row))
		}
		for len(rest) > 0 {
			block, err := cursor.Gather(rest)
			if err := cmp.Or(ctx.Err(), err); err != nil {
				return err
			}
			rest = slices.Delete(rest, 0, block.Rows())
		}
	}
	return nil
}

// Columns implements [Rows].
func (l *Lazy) Columns() []vector.Column { return l.columns }

// Len implements [Rows].
func (l *Lazy) Len() int { return l.in.rows }

// HasNulls implements [Rows].
func (l *Lazy) HasNulls(column int) bool { return !l.Checked() || l.nulls[column] }

// Size implements [Rows]. It assumes that the unchecked rows have the average size of the others.
func (l *Lazy) Size() (encoded, spilled int64) {
	return int64(float64(l.size) * float64(l.Len()) / float64(max(l.count, 1))), 0
}

// Close implements [Rows].
func (l *Lazy) Close() error {
	for _, kept := range slices.Concat(l.kept...) {
		rowsource.Spare(kept.Block)
	}
	for _, e := range l.idle {
		e.release()
	}
	clear(l.kept)
	l.idle = nil
	return nil
}
