package convert

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Encode converts the input into a store with one column per target; the caller
// closes it. The error for a refused value is a *fault.Error for the first such
// row. Even then it returns a copy of the targets, with AsText set on those
// whose text the server has to read.
func (in *Input) Encode(ctx context.Context, targets []Target, options rowsource.Options) (*rowsource.Store, []Target, error) {
	targets = slices.Clone(targets)
	if projection := in.project(targets); projection != nil {
		return projection, targets, nil
	}
	if err := in.checkStreamable(targets); err != nil {
		return nil, targets, err
	}
	for {
		store, err := rowsource.NewStore(WireColumns(targets), options)
		if err != nil {
			return nil, targets, err
		}
		f := &filling{ctx: ctx, in: in, targets: targets, store: store, options: options}
		err = f.run()
		if err == nil {
			return f.store, targets, nil
		}
		_ = f.store.Close() // nothing in it is wanted
		if in.Streams() || !turnToText(targets, err) {
			return nil, targets, err
		}
	}
}

// Fill appends the input's rows to a store of the targets' columns, none of
// which may have ServerParses. After an error some of the rows may be there.
func (in *Input) Fill(ctx context.Context, store *rowsource.Store, targets []Target) error {
	f := &filling{ctx: ctx, in: in, targets: targets, store: store, base: store.Len()}
	return f.run()
}

// project returns the input's own table if its columns can serve the targets unconverted, or nil.
func (in *Input) project(targets []Target) *rowsource.Store {
	if in.table == nil {
		return nil
	}
	fields := make([]int, len(targets))
	for i, t := range targets {
		mayRefuse := t.NotZero || t.NotNull && in.table.HasNulls(t.Field)
		if mayRefuse || !t.takesAllOf(in.table.Columns()[t.Field].Type) {
			return nil
		}
		fields[i] = t.Field
	}
	return in.table.Project(fields, WireColumns(targets))
}

// checkStreamable finds, before an iterator is started, a field of which no value will convert.
func (in *Input) checkStreamable(targets []Target) error {
	for i := 0; in.Streams() && i < len(targets); i++ {
		t, f := &targets[i], &in.Fields[targets[i].Field]
		if f.kind == goDynamic || f.kind == goString || f.kind == goBytes {
			continue // each value decides
		}
		var scratch vector.Vector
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

// filling is one pass of an input into a store.
type filling struct {
	ctx     context.Context
	in      *Input
	targets []Target
	store   *rowsource.Store // rewriteAsText replaces it
	options rowsource.Options
	base    int // the store's rows before this input
}

func (f *filling) run() error {
	in := f.in
	if in.rows > vector.MaxRows-f.base {
		return rowsource.ErrTooManyRows
	}
	fill := in.fillFromIterator
	if in.table != nil {
		fill = in.fillFromTable
	} else if in.iterator == nil {
		return in.fillFromSlices(f)
	}
	e := f.newEncoder()
	defer e.release()
	if err := fill(e); err != nil {
		return err
	}
	return e.flush()
}

func (in *Input) fillFromTable(e *encoder) error {
	for block, err := range rowsource.All(in.table).Blocks() {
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
			if err := e.rewriteAsText(); err != nil {
				return err
			}
			from = done
		}
	})
}

func (f *Field) sharesMemory() bool {
	behindPointer := slices.ContainsFunc(f.hops, func(h hop) bool { return h.flag == 0 })
	return behindPointer || slices.Contains([]goKind{goOther, goDynamic, goBytes}, f.kind)
}

// fillFromSlices converts runs of BlockRows rows side by side.
func (in *Input) fillFromSlices(f *filling) error {
	runs := (in.rows + vector.BlockRows - 1) / vector.BlockRows
	failures := make([]error, runs)
	var next atomic.Int64
	work := func() {
		e := f.newEncoder()
		defer e.release()
		for run := int(next.Add(1) - 1); run < runs; run = int(next.Add(1) - 1) {
			from := run * vector.BlockRows
			e.first = f.base + from
			_, err := e.convert(from, min(from+vector.BlockRows, in.rows))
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
	// The methods of the caller's types are not known to be safe on several goroutines.
	if !slices.ContainsFunc(f.targets, func(t Target) bool { return in.Fields[t.Field].runsUserCode(&t) }) {
		for range min(runs, runtime.GOMAXPROCS(0), maxEncoders) - 1 {
			workers.Go(work)
		}
	}
	work()
	workers.Wait()
	return cmp.Or(failures...)
}

// maxEncoders bounds the memory in half-built blocks on a large machine.
const maxEncoders = 6

func (f *Field) runsUserCode(t *Target) bool {
	if f.kind != goDynamic && isInert(f.leaf, 0) {
		return false
	}
	formats := t.Format != nil && f.kind != goString
	return formats || t.adapts(f.boxedType()) || slices.Contains([]goKind{goDynamic, goOther}, f.kind)
}
