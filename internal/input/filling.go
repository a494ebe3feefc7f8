package input

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// store converts the input into a new store.
func (in *Input) store(ctx context.Context, targets []value.Target, options rowsource.Options) (Rows, error) {
	store, err := rowsource.NewStore(value.WireColumns(targets), options)
	if err != nil {
		return nil, err
	}
	f := &filling{in: in, targets: targets, store: store, options: options}
	err = f.run(ctx)
	if err != nil {
		_ = f.store.Close() // nothing in it is wanted
		return nil, err
	}
	return f.store, nil
}

// Fill appends the input's rows to a store of the targets' columns, none of
// which may have ServerParses. After an error some of the rows may be there.
func (in *Input) Fill(ctx context.Context, store *rowsource.Store, targets []value.Target) error {
	f := &filling{in: in, targets: targets, store: store, base: store.Len()}
	return f.run(ctx)
}

// filling is one pass of an input into a store.
type filling struct {
	in      *Input
	targets []value.Target
	store   *rowsource.Store // rewriteAsText replaces it
	options rowsource.Options
	base    int // the store's rows before this input
}

func (f *filling) run(ctx context.Context) error {
	if f.in.rows > vector.MaxRows-f.base {
		return rowsource.ErrTooManyRows
	}
	switch {
	case f.in.table != nil:
		return f.encode(ctx, f.fromTable)
	case f.in.Streams():
		return f.encode(ctx, f.fromIterator)
	}
	return f.in.inParallel(f.targets, vector.BlockRows, func(from, to int) error {
		return f.encode(ctx, func(ctx context.Context, e *encoder) error {
			e.start(from)
			_, err := f.convert(ctx, e, from, to)
			return err
		})
	})
}

// encode lends fill an encoder, and stores the rows that are left in it.
func (f *filling) encode(ctx context.Context, fill func(context.Context, *encoder) error) error {
	e := newEncoder(f.in, f.targets)
	defer e.release()
	if err := fill(ctx, e); err != nil {
		return err
	}
	return f.flush(ctx, e)
}

func (f *filling) fromTable(ctx context.Context, e *encoder) error {
	for block, err := range rowsource.All(f.in.table).Blocks() {
		if err != nil {
			return err
		}
		e.source = block
		if _, err := f.convert(ctx, e, 0, block.Rows()); err != nil {
			return err
		}
	}
	return nil
}

func (f *filling) fromIterator(ctx context.Context, e *encoder) error {
	convert := func(_, n int) error {
		for from := 0; ; {
			done, err := f.convert(ctx, e, from, n)
			if err == nil || !turnToText(f.targets, err) {
				return err
			}
			if err := f.rewriteAsText(ctx, e); err != nil {
				return err
			}
			from = done
		}
	}
	f.in.iterator.convertChunk = func(chunk *Chunk) error {
		e.chunk = chunk
		return convert(0, chunk.Rows())
	}
	return f.in.drain(ctx, f.in.copierFor(f.targets), convert)
}

// convert stores each block that the fields' rows [from, to) fill, and returns the row that it reached.
func (f *filling) convert(ctx context.Context, e *encoder, from, to int) (reached int, err error) {
	for err == nil && from < to {
		from, err = e.fill(from, to)
		if err == nil && e.full {
			err = f.flush(ctx, e)
		}
	}
	return from, err
}

func (f *filling) flush(ctx context.Context, e *encoder) error {
	if err := ctx.Err(); err != nil || e.block.Rows() == 0 {
		return err
	}
	err := f.store.Put(f.base+e.first, e.block)
	e.start(e.first + e.block.Rows())
	return err
}

// rewriteAsText converts the rows so far again after a target has turned to text,
// because an iterator cannot start over.
func (f *filling) rewriteAsText(ctx context.Context, e *encoder) error {
	if err := f.flush(ctx, e); err != nil {
		return err
	}
	rewritten, err := rowsource.NewStore(value.WireColumns(f.targets), f.options)
	if err != nil {
		return err
	}
	old := f.store
	defer func() { _ = old.Close() }() // nothing in it is wanted by then
	f.store = rewritten
	e.configure()
	targets := make([]value.Target, len(f.targets))
	for i, column := range old.Columns() {
		targets[i] = value.Target{Column: column, Field: i, AsText: f.targets[i].AsText}
	}
	return StoreInput(old).Fill(ctx, rewritten, targets)
}
