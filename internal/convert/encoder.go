package convert

import (
	"errors"
	"slices"
	"sync"

	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// encoder fills one block at a time and hands it to the store.
type encoder struct {
	*filling
	converters []converter
	source     *vector.Block // the current block of an input table
	block      *vector.Block
	first      int // the store's row where block starts
	room       int // bytes for each Varchar or Blob vector
}

var blockPool = sync.Pool{New: func() any { return new(vector.Block) }}

func (f *filling) newEncoder() *encoder {
	e := &encoder{filling: f, first: f.base, block: blockPool.Get().(*vector.Block)}
	e.configure()
	return e
}

func (e *encoder) configure() {
	e.block.Vectors = slices.Grow(e.block.Vectors[:0], len(e.targets))[:len(e.targets)]
	e.converters = make([]converter, len(e.targets))
	varying := 0
	for i := range e.targets {
		t := &e.targets[i]
		e.block.Vectors[i].Reset(t.wire().Type)
		if t.wire().Type.Width() == 0 {
			varying++
		}
		if e.in.table != nil {
			e.converters[i] = vectorConverter(&e.source, t.Field, t)
		} else {
			e.converters[i] = newConverter(&e.in.Fields[t.Field], t)
		}
		if t.NotZero {
			e.converters[i] = refusingZeros(e.converters[i], e.in.Fields[t.Field].kind)
		}
	}
	e.room = max(raw.BlockBytes/max(varying, 1), 16*tileRows)
}

func (e *encoder) release() {
	if e.block.Capacity() <= 2*raw.BlockBytes {
		blockPool.Put(e.block)
	}
}

// convert appends the input's rows [from, to) and returns the row it reached.
func (e *encoder) convert(from, to int) (int, error) {
	for from < to {
		start := e.block.Rows()
		n, size := min(to-from, tileRows, vector.BlockRows-start), 0
		e.in.Fields[0].rows.prefetch(from, n)
		var failure error
		for i, convert := range e.converters {
			room := raw.BlockBytes
			if e.block.Vectors[i].Type.Width() == 0 {
				room = e.room
			}
			done, err := convert(&e.block.Vectors[i], from, n, room)
			if done < n {
				n, failure = done, e.failure(i, start+done, err)
			}
		}
		for i := range e.block.Vectors {
			v := &e.block.Vectors[i]
			if v.Rows != start+n {
				v.Truncate(start + n)
			}
			size += len(v.Data) + len(v.Offsets)
			if v.Type.Width() == 0 && len(v.Data) > e.room {
				size = raw.BlockBytes
			}
		}
		from += n
		if failure != nil {
			return from, failure
		}
		if start+n == vector.BlockRows || size >= raw.BlockBytes {
			if err := e.flush(); err != nil {
				return from, err
			}
		}
	}
	return from, nil
}

// failure places a target's conversion error at a row of the block.
func (e *encoder) failure(target, row int, err error) error {
	t := &e.targets[target]
	switch {
	case err == nil:
		return nil
	case t.Exact && t.leavesToDriver(err):
		err = t.needsDriver("this value")
	case t.ServerParses && errors.Is(err, errUnreadText):
		return unreadText{t.at(e.first-e.base+row, err), target}
	}
	return t.at(e.first-e.base+row, err)
}

func (e *encoder) flush() error {
	if err := e.ctx.Err(); err != nil || e.block.Rows() == 0 {
		return err
	}
	err := e.store.Put(e.first, e.block)
	e.first += e.block.Rows()
	e.block.Reset()
	return err
}

// rewriteAsText converts the rows so far again after a target has turned to text,
// because an iterator cannot start over.
func (e *encoder) rewriteAsText() error {
	if err := e.flush(); err != nil {
		return err
	}
	rewritten, err := rowsource.NewStore(WireColumns(e.targets), e.options)
	if err != nil {
		return err
	}
	old := e.store
	defer func() { _ = old.Close() }() // nothing in it is wanted by then
	e.store = rewritten
	e.configure()
	targets := make([]Target, len(e.targets))
	for i, column := range old.Columns() {
		targets[i] = Target{Column: column, Field: i, AsText: e.targets[i].AsText}
	}
	return StoreInput(old).Fill(e.ctx, rewritten, targets)
}
