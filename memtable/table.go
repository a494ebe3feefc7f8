package memtable

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// BlockRows is the most rows that this package puts in one block.
const BlockRows = 8192

// blockBytes is the size at which a block of wide rows ends early.
const blockBytes = 2 << 20

// DefaultThreshold is the LOBFileThreshold of Db2's client, 25 MiB.
const DefaultThreshold = 25 << 20

var errTooManyRows = fmt.Errorf("the rows are past the limit of %d", MaxRows)

// Options say where a table keeps its blocks.
type Options struct {
	// Threshold is the most encoded bytes kept in memory; 0 means
	// DefaultThreshold. The rest goes to a temporary file.
	Threshold int64
	// TempDir is that file's folder; "" means the system's.
	TempDir string
}

// Table is a sequence of encoded blocks. Any number of goroutines may read it
// while none appends. Close it to free its temporary file at once.
type Table struct {
	contents
	options Options
	// sealed is the row count before the append in progress.
	sealed int
	// borrowed is set on a table that reads another's blocks.
	borrowed bool
	mutex    sync.Mutex // guards contents while encoders put blocks
}

type contents struct {
	columns  []Column
	blocks   []storedBlock // in row order
	rows     int
	resident int64
	spill    spillFile
	closed   bool
}

// storedBlock is an encoded block in memory or, if data is nil, in the file.
type storedBlock struct {
	first, rows  int
	data         []byte
	offset, size int64
	extents      []extent
}

// New returns an empty table.
func New(columns []Column, options Options) (*Table, error) {
	if err := checkColumns(columns); err != nil {
		return nil, err
	}
	if options.Threshold <= 0 {
		options.Threshold = DefaultThreshold
	}
	return &Table{contents: contents{columns: slices.Clone(columns)}, options: options}, nil
}

// FromRows returns a table of what [RowInput] takes, with the column types of
// [Input.NaturalType].
func FromRows(rows any, options Options) (*Table, error) {
	in, err := RowInput(rows)
	if err != nil {
		return nil, err
	}
	targets, err := in.NaturalTargets()
	if err != nil {
		return nil, err
	}
	return in.Encode(context.Background(), targets, options)
}

// Columns returns the table's columns, which the caller must not change.
func (t *Table) Columns() []Column { return t.columns }

// Len returns the number of rows.
func (t *Table) Len() int { return t.rows }

// Size returns the bytes in the table's blocks, and how many of them are in the file.
func (t *Table) Size() (encoded, spilled int64) { return t.resident + t.spill.size, t.spill.size }

// Close frees the table. It cannot be read afterwards.
func (t *Table) Close() error {
	spill := t.spill
	t.blocks, t.spill, t.closed = nil, spillFile{}, true
	if t.borrowed {
		return nil
	}
	return spill.close()
}

var errClosed = errors.New("the memory table is closed")

// AppendColumns appends a slice, or a [Repeat], for each column.
// If it fails, no row is appended.
func (t *Table) AppendColumns(columns ...any) error {
	if len(columns) != len(t.columns) {
		return fmt.Errorf("%d arguments for %d columns", len(columns), len(t.columns))
	}
	in, err := ColumnInput(columns...)
	if err != nil {
		return err
	}
	targets := make([]Target, len(columns))
	for i, c := range t.columns {
		targets[i] = Target{Column: c, Field: i, Rules: Rules{BytesAreText: true}}
	}
	return t.appending(func() error { return in.fill(context.Background(), t, targets) })
}

// AppendRows appends what [RowInput] takes. Fields and columns must match one
// to one, by name. If it fails, no row is appended.
func (t *Table) AppendRows(rows any) error {
	in, err := RowInput(rows)
	if err != nil {
		return err
	}
	if len(in.Fields) != len(t.columns) {
		return fmt.Errorf("%d fields for %d columns", len(in.Fields), len(t.columns))
	}
	names, targets := make([]string, len(t.columns)), make([]Target, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.Name
	}
	for field := range in.Fields {
		i, err := in.Fields[field].Match(names)
		if err != nil {
			return err
		}
		if i < 0 || targets[i].Type.Kind != 0 {
			return fmt.Errorf("field %s has no column of its own", in.Fields[field].Name)
		}
		targets[i] = Target{Column: t.columns[i], Field: field, Rules: Rules{BytesAreText: true}}
	}
	return t.appending(func() error { return in.fill(context.Background(), t, targets) })
}

// AppendBlock checks and appends a copy of a block with the table's column types.
func (t *Table) AppendBlock(block *Block) error {
	if len(block.Vectors) != len(t.columns) {
		return fmt.Errorf("%d vectors for %d columns", len(block.Vectors), len(t.columns))
	}
	for i, c := range t.columns {
		v := &block.Vectors[i]
		if v.Type != c.Type || v.Rows != block.Rows() {
			return fmt.Errorf("column %s: got %d values of %s, want %d of %s", c.Name, v.Rows, v.Type, block.Rows(), c.Type)
		}
		if err := v.validate(); err != nil {
			return fmt.Errorf("column %s: %w", c.Name, err)
		}
	}
	if block.Rows() == 0 {
		return nil
	}
	return t.appending(func() error { return t.put(t.rows, block) })
}

// appending runs add, and takes its blocks back if it fails.
func (t *Table) appending(add func() error) error {
	if t.closed || t.borrowed {
		return errors.New("the memory table is closed or shares another's rows")
	}
	blocks, resident, spilled := len(t.blocks), t.resident, t.spill.size
	t.sealed = t.rows
	err := add()
	if err != nil {
		t.blocks, t.rows, t.resident = t.blocks[:blocks], t.sealed, resident
		t.spill.size = spilled
	}
	return err
}

var bufferPool = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// put encodes a block that starts at the given row. Encoders call it side by side.
func (t *Table) put(first int, block *Block) error {
	if block.Rows() > MaxRows-first {
		return errTooManyRows
	}
	buffer := bufferPool.Get().(*bytes.Buffer)
	defer func() {
		if buffer.Reset(); buffer.Cap() <= 4*blockBytes {
			bufferPool.Put(buffer)
		}
	}()
	stored := storedBlock{first: first, rows: block.Rows(), extents: encodeBlock(buffer, first, block)}
	stored.size = int64(buffer.Len())

	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.resident+stored.size <= t.options.Threshold {
		stored.data = bytes.Clone(buffer.Bytes())
		t.resident += stored.size
	} else {
		var err error
		if stored.offset, err = t.spill.append(t.options.TempDir, buffer.Bytes()); err != nil {
			return err
		}
	}
	at := len(t.blocks)
	for at > 0 && t.blocks[at-1].first > first {
		at--
	}
	t.blocks = slices.Insert(t.blocks, at, stored)
	t.rows += stored.rows
	return nil
}

// fits reports whether the table's columns can serve the targets unconverted.
func (t *Table) fits(targets []Target) bool {
	return !t.closed && !slices.ContainsFunc(targets, func(target Target) bool {
		return target.NotZero || !target.takesAllOf(t.columns[target.Field].Type) || target.NotNull && t.HasNulls(target.Field)
	})
}

// HasNulls reports whether a column may hold a NULL.
func (t *Table) HasNulls(column int) bool {
	return slices.ContainsFunc(t.blocks, func(b storedBlock) bool { return b.extents[column].nulls })
}

// project returns the targets' columns as a table that reads t's blocks.
func (t *Table) project(targets []Target) *Table {
	p := &Table{contents: t.contents, options: t.options, borrowed: true}
	p.columns, p.blocks = WireColumns(targets), slices.Clone(t.blocks)
	for b := range p.blocks {
		p.blocks[b].extents = make([]extent, len(targets))
		for i, target := range targets {
			p.blocks[b].extents[i] = t.blocks[b].extents[target.Field]
		}
	}
	return p
}
