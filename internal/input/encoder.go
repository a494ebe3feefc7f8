package input

import (
	"cmp"
	"errors"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// encoder fills one block at a time, on one goroutine.
type encoder struct {
	in         *Input
	targets    []value.Target
	converters []converter
	source     *vector.Block // the current block of an input table
	chunk      *Chunk        // or the current one of a stream
	block      *vector.Block
	first      int // the input's row where block starts
	room       int // bytes for each Varchar or Blob vector
	// full says that the block takes no more rows.
	full bool
}

func newEncoder(in *Input, targets []value.Target) *encoder {
	e := &encoder{in: in, targets: targets, block: rowsource.SpareBlock()}
	e.configure()
	return e
}

// configure picks the converters, and empties the block.
func (e *encoder) configure() {
	e.converters = make([]converter, len(e.targets))
	varying := 0
	for i := range e.targets {
		t := &e.targets[i]
		if t.Wire().Type.Width() == 0 {
			varying++
		}
		if e.in.table != nil {
			e.converters[i] = vectorConverter(&e.source, t.Field, t)
		} else {
			e.converters[i] = newConverter(&e.in.Fields[t.Field], t)
		}
		if e.in.Streams() {
			e.converters[i] = e.orChunks(e.converters[i], t)
		}
		if e.in.refusals != nil {
			e.converters[i] = e.tolerating(i, e.converters[i])
		}
		if t.NotZero {
			e.converters[i] = refusingZeros(e.converters[i], e.in.Fields[t.Field].kind)
		}
	}
	e.room = max(raw.BlockBytes/max(varying, 1), 16*tileRows)
	e.start(e.first)
}

// start empties the block for the rows from the given one on.
func (e *encoder) start(first int) {
	e.first, e.full = first, false
	e.block.Vectors = slices.Grow(e.block.Vectors[:0], len(e.targets))[:len(e.targets)]
	for i := range e.targets {
		e.block.Vectors[i].Reset(e.targets[i].Wire().Type)
	}
}

// take hands the block over, and goes on with another.
func (e *encoder) take() *vector.Block {
	block := e.block
	e.block = rowsource.SpareBlock()
	return block
}

func (e *encoder) release() { rowsource.Spare(e.block) }

// fill appends the fields' rows [from, to) until the block is full, and returns the row that it reached.
func (e *encoder) fill(from, to int) (int, error) {
	for from < to && !e.full {
		start := e.block.Rows()
		n, size := min(to-from, tileRows, vector.BlockRows-start), 0
		if len(e.targets) > 2 {
			e.in.Fields[0].prefetch(from, n)
		}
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
		if err := cmp.Or(failure, e.in.refusals.check()); err != nil {
			return from, err
		}
		e.full = start+n == vector.BlockRows || size >= raw.BlockBytes
	}
	return from, nil
}

// failure places a target's conversion error at a row of the block.
func (e *encoder) failure(target, row int, err error) error {
	t := &e.targets[target]
	switch {
	case err == nil:
		return nil
	case t.Policy == value.Exact && t.LeavesToDriver(err):
		err = t.NeedsDriver("this value")
	case t.ServerParses && errors.Is(err, value.ErrUnreadText):
		return unreadText{t.At(e.first+row, err), target}
	}
	return t.At(e.first+row, err)
}

// unreadText is value.ErrUnreadText with the target that met it.
type unreadText struct {
	error
	target int
}

func (u unreadText) Unwrap() error { return u.error }

// turnToText reports whether err is about text that only the server can read, and if so sets AsText on its target.
func turnToText(targets []value.Target, err error) bool {
	unread, ok := errors.AsType[unreadText](err)
	if ok {
		targets[unread.target].AsText = true
	}
	return ok
}
