package memtable

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

// DefaultThreshold is the LOBFileThreshold of Db2's client, 25 MiB.
const DefaultThreshold = 25 << 20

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
	handle
	store store
}

// handle is embedded under this name so that Table shows no field.
type handle = rowsource.Handle

// New returns an empty table.
func New(columns []Column, options Options) (*Table, error) {
	if err := checkColumns(columns); err != nil {
		return nil, err
	}
	if options.Threshold <= 0 {
		options.Threshold = DefaultThreshold
	}
	t := &Table{store: store{columns: slices.Clone(columns), options: options}}
	t.handle = rowsource.NewHandle(&t.store)
	return t, nil
}

func checkColumnCount(n int) error {
	if n == 0 {
		return errors.New("a memory table needs at least one column")
	}
	if n > MaxColumns {
		return fmt.Errorf("%d columns are past the limit of %d", n, MaxColumns)
	}
	return nil
}

func checkColumns(columns []Column) error {
	if err := checkColumnCount(len(columns)); err != nil {
		return err
	}
	for _, c := range columns {
		if err := c.Type.Validate(); err != nil {
			return fmt.Errorf("column %s: %w", c.Name, err)
		}
	}
	return nil
}

// Columns returns the table's columns, which the caller must not change.
func (t *Table) Columns() []Column { return t.store.columns }

// Len returns the number of rows.
func (t *Table) Len() int { return t.store.rows }

// Size returns the bytes in the table's blocks, and how many of them are in the file.
func (t *Table) Size() (encoded, spilled int64) { return t.store.Size() }

// Close frees the table. It cannot be read afterwards.
func (t *Table) Close() error { return t.store.Close() }

// AppendColumns appends a slice, or a [Repeat], for each column.
// If it fails, no row is appended.
func (t *Table) AppendColumns(columns ...any) error {
	if len(columns) != len(t.store.columns) {
		return fmt.Errorf("%d arguments for %d columns", len(columns), len(t.store.columns))
	}
	in, err := convert.ColumnInput(columns...)
	if err != nil {
		return err
	}
	return t.appendInput(in, func(column int) int { return column })
}

// AppendRows appends what [FromRows] takes. Fields and columns must match one
// to one, by name. If it fails, no row is appended.
func (t *Table) AppendRows(rows any) error {
	in, err := convert.RowInput(rows)
	if err != nil {
		return err
	}
	if len(in.Fields) != len(t.store.columns) {
		return fmt.Errorf("%d fields for %d columns", len(in.Fields), len(t.store.columns))
	}
	names := make([]string, len(t.store.columns))
	for i, c := range t.store.columns {
		names[i] = c.Name
	}
	columns, err := convert.MatchColumns(in.Labels(), names, "the memory table")
	if err != nil {
		return err
	}
	return t.appendInput(in, func(column int) int { return slices.Index(columns, column) })
}

// appendInput fills each column from the field that fieldOf gives.
func (t *Table) appendInput(in *convert.Input, fieldOf func(column int) int) error {
	targets := make([]convert.Target, len(t.store.columns))
	for i, c := range t.store.columns {
		targets[i] = convert.Target{Column: c, Field: fieldOf(i), Rules: convert.Rules{BytesAreText: true}}
	}
	return t.store.appending(func() error { return in.Fill(context.Background(), &t.store, targets) })
}

// AppendBlock checks and appends a copy of a block with the table's column types.
func (t *Table) AppendBlock(block *Block) error {
	if len(block.Vectors) != len(t.store.columns) {
		return fmt.Errorf("%d vectors for %d columns", len(block.Vectors), len(t.store.columns))
	}
	for i, c := range t.store.columns {
		v := &block.Vectors[i]
		if v.Type != c.Type || v.Rows != block.Rows() {
			return fmt.Errorf("column %s: got %d values of %s, want %d of %s", c.Name, v.Rows, v.Type, block.Rows(), c.Type)
		}
		if err := v.Validate(); err != nil {
			return fmt.Errorf("column %s: %w", c.Name, err)
		}
	}
	if block.Rows() == 0 {
		return nil
	}
	return t.store.appending(func() error { return t.store.Put(t.store.rows, block) })
}
