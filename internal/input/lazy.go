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
	encoders
	columns []vector.Column
	// oneAtATime is set if conversion runs the caller's code.
	oneAtATime *sync.Mutex
	// kept holds, for each run of RunRows rows, the blocks that the first check has made and had room for.
	kept [][]keptBlock

	mutex sync.Mutex // guards the rest
	// checked holds the rows whose every value has been converted. count, size and nulls describe them.
	checked rowsource.Set
	count   int
	size    int64
	nulls   []bool
	// room is the bytes that further kept blocks may take.
	room int64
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
		encoders: encoders{in: in, targets: targets}, columns: value.WireColumns(targets),
		kept: make([][]keptBlock, (in.rows+RunRows-1)/RunRows), checked: rowsource.NewSet(in.rows), nulls: make([]bool, len(targets)),
		room: min(cmp.Or(options.Threshold, rowsource.DefaultThreshold), rowsource.DefaultThreshold),
	}
	if in.RunsUserCode(targets) {
		l.oneAtATime = new(sync.Mutex)
	}
	return l, rowsource.CheckColumns(l.columns)
}

// checkAll returns the error of the first row that has a refused value.
func (l *Lazy) checkAll(ctx context.Context) error {
	return l.sideBySide(l.Len(), RunRows, func(e *encoder, from, to int) (err error) {
		for err == nil && from < to {
			from, err = l.checkBlock(e, from, to)
			err = cmp.Or(ctx.Err(), err)
		}
		return err
	})
}

// checkBlock converts a block from the start of some rows, keeps it if there is room, and returns the row that it reached.
func (l *Lazy) checkBlock(e *encoder, from, to int) (int, error) {
	e.start(from)
	reached, err := e.fill(from, to)
	if err != nil {
		return reached, err
	}
	l.note(e.block, func(set rowsource.Set) int { return set.AddRange(from, reached) })
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if size := int64(e.block.Capacity()); size <= l.room {
		l.kept[from/RunRows] = append(l.kept[from/RunRows], keptBlock{from, e.take()})
		l.room -= size
	}
	return reached, nil
}

// note counts a block of all the columns as checked. add puts its rows in a set, and counts the new ones.
func (l *Lazy) note(block *vector.Block, add func(rowsource.Set) int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	added := add(l.checked)
	l.count += added
	l.size += int64(block.Size()) * int64(added) / int64(block.Rows())
	for i := range l.nulls {
		l.nulls[i] = l.nulls[i] || block.Vectors[i].HasNulls()
	}
}

// Checked reports whether every value has been converted. Nobody may read meanwhile.
func (l *Lazy) Checked() bool { return l.count == l.Len() }

// CheckRest converts the rows that no reader has. Its error may name any row. Nobody may read meanwhile.
func (l *Lazy) CheckRest(ctx context.Context) error {
	if l.Checked() {
		return nil
	}
	cursor := l.newGatherCursor(rowsource.All(l).Selected())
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

// Size implements [Rows]. It takes the rows that are not checked for as long as the others.
func (l *Lazy) Size() (encoded, spilled int64) {
	return int64(float64(l.size) * float64(l.Len()) / float64(max(l.count, 1))), 0
}

// Close implements [Rows].
func (l *Lazy) Close() error {
	for _, kept := range slices.Concat(l.kept...) {
		rowsource.Spare(kept.Block)
	}
	clear(l.kept)
	l.release()
	return nil
}
