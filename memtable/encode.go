package memtable

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Encode converts the input into a table with one column per target. The error
// for a refused value is a *fault.Error for the first such row. Encode sets
// AsText on the targets whose text the server has to read.
func (in *Input) Encode(ctx context.Context, targets []Target, options Options) (*Table, error) {
	if in.table != nil && in.table.fits(targets) {
		return in.table.project(targets), nil
	}
	if err := in.checkStreamable(targets); err != nil {
		return nil, err
	}
	for {
		table, err := New(WireColumns(targets), options)
		if err != nil {
			return nil, err
		}
		if err = in.fill(ctx, table, targets); err == nil {
			return table, nil
		}
		_ = table.Close() // nothing in it is wanted
		if in.Streams() || !turnToText(targets, err) {
			return nil, err
		}
	}
}

// checkStreamable finds, before an iterator is spent, a field of which no value will convert.
func (in *Input) checkStreamable(targets []Target) error {
	for i := 0; in.Streams() && i < len(targets); i++ {
		t, f := &targets[i], &in.Fields[targets[i].Field]
		if f.kind == goDynamic || f.kind == goString || f.kind == goBytes {
			continue
		}
		var scratch Vector
		scratch.Reset(t.wire().Type)
		if err := t.putAny(&scratch, f.sample()); errors.Is(err, ErrNeedsDriver) {
			return t.at(0, err)
		}
	}
	return nil
}

// unreadText is errUnreadText with the target that met it.
type unreadText struct {
	error
	target int
}

func (u unreadText) Unwrap() error { return u.error }

// turnToText sets AsText on the target that err asks it for, if there is one.
func turnToText(targets []Target, err error) bool {
	unread, ok := errors.AsType[unreadText](err)
	if ok {
		targets[unread.target].AsText = true
	}
	return ok
}

// fill appends the input's rows to the table.
func (in *Input) fill(ctx context.Context, table *Table, targets []Target) error {
	if in.rows > MaxRows-table.rows {
		return errTooManyRows
	}
	if in.iterator == nil && in.table == nil {
		return in.fillFromSlices(ctx, table, targets)
	}
	e := in.newEncoder(ctx, table, targets)
	defer e.release()
	e.seek(table.rows)
	var err error
	if in.iterator != nil {
		err = in.fillFromIterator(e)
	} else {
		err = in.fillFromTable(e)
	}
	if err != nil {
		return err
	}
	return e.flush()
}

func (in *Input) fillFromTable(e *encoder) error {
	for block, err := range in.table.View().Blocks() {
		if err != nil {
			return err
		}
		e.source = block
		if _, err := e.convert(0, block.Rows()); err != nil {
			return err
		}
	}
	return nil
}

func (in *Input) fillFromIterator(e *encoder) error {
	// An iterator may reuse what its rows point to, so such rows cannot wait in the buffer.
	batch := tileRows
	if slices.ContainsFunc(in.Fields, func(f Field) bool { return f.sharesMemory() }) {
		batch = 1
	}
	return in.iterator.drain(e.ctx, batch, func(_, n int) error {
		for from := 0; ; {
			done, err := e.convert(from, n)
			if err == nil || !turnToText(e.targets, err) {
				return err
			}
			if err := e.respell(); err != nil {
				return err
			}
			from = done
		}
	})
}

func (f *Field) sharesMemory() bool {
	return f.kind == goOther || f.kind == goDynamic || f.kind == goBytes ||
		slices.ContainsFunc(f.hops, func(h hop) bool { return h.flag == 0 })
}

// fillFromSlices converts runs of BlockRows rows side by side.
func (in *Input) fillFromSlices(ctx context.Context, table *Table, targets []Target) error {
	runs := (in.rows + BlockRows - 1) / BlockRows
	base, failures := table.rows, make([]error, runs)
	var next atomic.Int64
	work := func() {
		e := in.newEncoder(ctx, table, targets)
		defer e.release()
		for run := int(next.Add(1) - 1); run < runs; run = int(next.Add(1) - 1) {
			from := run * BlockRows
			e.seek(base + from)
			_, err := e.convert(from, min(from+BlockRows, in.rows))
			if err == nil {
				err = e.flush()
			}
			if err != nil {
				failures[run] = err
				next.Store(int64(runs)) // earlier runs finish, so the first bad row is found
				return
			}
		}
	}
	var workers sync.WaitGroup
	// A Valuer or a Format function is not known to be safe on several goroutines.
	if !slices.ContainsFunc(targets, func(t Target) bool { return in.Fields[t.Field].callsOut(&t) }) {
		for range min(runs, runtime.GOMAXPROCS(0), maxEncoders) - 1 {
			workers.Go(work)
		}
	}
	work()
	workers.Wait()
	if i := slices.IndexFunc(failures, func(err error) bool { return err != nil }); i >= 0 {
		return failures[i]
	}
	return nil
}

// maxEncoders bounds the memory in half-built blocks on a large machine.
const maxEncoders = 6

func (f *Field) callsOut(t *Target) bool {
	return f.kind == goDynamic || f.kind == goOther || t.Format != nil && f.kind != goString || t.adapts(f.boxedType())
}

// encoder fills one block at a time and hands it to the table.
type encoder struct {
	ctx        context.Context
	in         *Input
	table      *Table
	targets    []Target
	converters []converter
	source     *Block // the current block of an input table
	block      *Block
	base       int // the table's rows before this input
	first      int // the table row where block starts
	room       int // bytes for each Varchar or Blob vector
}

var blockPool = sync.Pool{New: func() any { return new(Block) }}

func (in *Input) newEncoder(ctx context.Context, table *Table, targets []Target) *encoder {
	e := &encoder{ctx: ctx, in: in, table: table, targets: targets, block: blockPool.Get().(*Block)}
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
			e.converters[i] = refusingZeros(e.converters[i])
		}
	}
	e.room = max(blockBytes/max(varying, 1), 16*tileRows)
}

func (e *encoder) release() {
	if e.block.capacity() <= 2*blockBytes {
		blockPool.Put(e.block)
	}
}

func (e *encoder) seek(row int) { e.first, e.base = row, e.table.sealed }

// convert appends the input's rows [from, to) and returns the row it reached.
func (e *encoder) convert(from, to int) (int, error) {
	for from < to {
		start := e.block.Rows()
		n, size := min(to-from, tileRows, BlockRows-start), 0
		e.in.Fields[0].rows.prefetch(from, n)
		var failure error
		for i, convert := range e.converters {
			room := blockBytes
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
				v.truncate(start + n)
			}
			if size += len(v.Data) + len(v.Offsets); v.Type.Width() == 0 && len(v.Data) > e.room {
				size = blockBytes
			}
		}
		if from += n; failure != nil {
			return from, failure
		}
		if start+n == BlockRows || size >= blockBytes {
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
	case t.Exact && t.givesUp(err):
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
	err := e.table.put(e.first, e.block)
	e.first += e.block.Rows()
	e.block.Reset()
	return err
}

// respell rewrites the rows so far after a target has turned to text, because
// an iterator cannot start over.
func (e *encoder) respell() error {
	if err := e.flush(); err != nil {
		return err
	}
	spelled, err := New(WireColumns(e.targets), e.table.options)
	if err != nil {
		return err
	}
	defer func() { _ = spelled.Close() }() // by then it holds the rows that are not wanted
	e.configure()
	for block, err := range e.table.View().Blocks() {
		if err != nil {
			return err
		}
		for i := range block.Vectors {
			if src, dst := &block.Vectors[i], &e.block.Vectors[i]; src.Type == dst.Type {
				dst.AppendRange(src, 0, src.Rows)
			} else {
				dst.appendSpelled(src)
			}
		}
		if err := spelled.put(spelled.rows, e.block); err != nil {
			return err
		}
		e.block.Reset()
	}
	e.table.contents, spelled.contents = spelled.contents, e.table.contents
	return nil
}
