package input

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Rows are an input's rows in the types of some targets, a column for each.
type Rows interface {
	rowsource.Source
	// HasNulls reports whether a column may hold a NULL.
	HasNulls(column int) bool
	// Size returns the bytes converted, and how many of them are in a file.
	Size() (encoded, spilled int64)
	Close() error
}

// Encode converts every row; the caller closes the result. The error for a refused
// value is a *fault.Error for the first such row. Even then it returns a copy of
// the targets, with AsText set on those whose text the server has to read.
func (in *Input) Encode(ctx context.Context, targets []value.Target, options rowsource.Options) (Rows, []value.Target, error) {
	targets = slices.Clone(targets)
	if projection := in.project(targets); projection != nil {
		return projection, targets, nil
	}
	if err := in.checkStreamable(targets); err != nil {
		return nil, targets, err
	}
	convert := in.store
	if in.InSlices() && !in.RunsUserCode(targets) {
		convert = in.check
	}
	for {
		rows, err := convert(ctx, targets, options)
		if in.Streams() || !turnToText(targets, err) {
			return rows, targets, err
		}
	}
}

func (in *Input) check(ctx context.Context, targets []value.Target, options rowsource.Options) (Rows, error) {
	lazy, err := newLazy(in, targets, options)
	if err == nil {
		err = lazy.checkAll(ctx)
	}
	if err != nil {
		return nil, err
	}
	return lazy, nil
}

// Defer is Encode for slices of one row or more, but converts only the first block. The others
// are converted as they are read, so a refused value is the reader's error, and may name any row.
func (in *Input) Defer(targets []value.Target, options rowsource.Options) (*Lazy, []value.Target, error) {
	targets = slices.Clone(targets)
	for {
		lazy, err := newLazy(in, targets, options)
		if err == nil {
			_, err = lazy.checkBlock(0, min(in.rows, RunRows))
		}
		if !turnToText(targets, err) {
			return lazy, targets, err
		}
	}
}

// project returns the input's own table if its columns can serve the targets unconverted, or nil.
func (in *Input) project(targets []value.Target) *rowsource.Store {
	if in.table == nil {
		return nil
	}
	fields := make([]int, len(targets))
	for i, t := range targets {
		mayRefuse := t.NotZero || t.NotNull && in.table.HasNulls(t.Field)
		if mayRefuse || !in.fitsAsItIs(t) {
			return nil
		}
		fields[i] = t.Field
	}
	return in.table.Project(fields, value.WireColumns(targets))
}

// fitsAsItIs reports whether a target takes a column of the table unchanged.
// Looking for a NUL or a long value costs far less than converting every column again.
func (in *Input) fitsAsItIs(t value.Target) bool {
	held := in.table.Columns()[t.Field].Type
	if t.TakesAllOf(held) {
		return true
	}
	unlimited := t
	unlimited.NoNUL, unlimited.MaxLength = false, 0
	if t.StandsInAsText() || !unlimited.TakesAllOf(held) {
		return false
	}
	for block, err := range rowsource.All(in.table).Select(t.Field).Blocks() {
		if err != nil || t.NoNUL && bytes.IndexByte(block.Vectors[0].Data, 0) >= 0 {
			return false
		}
		for row := 0; t.MaxLength > 0 && row < block.Rows(); row++ {
			if len(block.Vectors[0].Bytes(row)) > t.MaxLength {
				return false
			}
		}
	}
	return true
}

// checkStreamable refuses a field whose very type needs the inner driver. It does so before
// the iterator is started, so that the statement can still go row by row.
func (in *Input) checkStreamable(targets []value.Target) error {
	for i := 0; in.Streams() && i < len(targets); i++ {
		t, f := &targets[i], &in.Fields[targets[i].Field]
		if f.mayBeText() {
			continue // each value decides
		}
		var scratch vector.Vector
		scratch.Reset(t.Wire().Type)
		if err := t.PutAny(&scratch, f.sample()); errors.Is(err, value.ErrNeedsDriver) {
			return t.At(0, err)
		}
	}
	return nil
}
