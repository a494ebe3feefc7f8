package memtable

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/value"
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

// Table is rows of typed columns, made by [New], [FromRows] or a decoder. Any number of goroutines
// may read it while none appends. Close it to free its temporary file at once.
type Table struct {
	handle
	store *rowsource.Store
}

// handle is embedded under this name so that Table shows no field.
type handle = rowsource.Handle

// New returns an empty table.
func New(columns []Column, options Options) (*Table, error) {
	if err := rowsource.CheckColumnCount(len(columns)); err != nil {
		return nil, err
	}
	return newTable(rowsource.NewStore(columns, rowsource.Options(options)))
}

func newTable(store *rowsource.Store, err error) (*Table, error) {
	if err != nil {
		return nil, err
	}
	return &Table{rowsource.NewHandle(store), store}, nil
}

// Columns returns the table's columns, which the caller must not change.
func (t *Table) Columns() []Column { return t.store.Columns() }

// Len returns the number of rows.
func (t *Table) Len() int { return t.store.Len() }

// Size returns the bytes in the table's blocks, and how many of them are in the file.
func (t *Table) Size() (encoded, spilled int64) { return t.store.Size() }

// Close frees the table. It cannot be read afterwards.
func (t *Table) Close() error { return t.store.Close() }

// Repeat is an argument of [Table.AppendColumns] that has the same value in every row.
type Repeat struct{ Value any }

// AppendColumns appends a slice, or a [Repeat], for each column.
// If it fails, no row is appended.
func (t *Table) AppendColumns(columns ...any) error {
	if len(columns) != len(t.Columns()) {
		return fmt.Errorf("%d arguments for %d columns", len(columns), len(t.Columns()))
	}
	columns = slices.Clone(columns)
	for i, column := range columns {
		if repeat, ok := column.(Repeat); ok {
			columns[i] = input.Repeat(repeat)
		}
	}
	in, err := input.ColumnInput(columns...)
	if err != nil {
		return err
	}
	return t.appendInput(in, func(column int) int { return column })
}

// AppendRows appends what [FromRows] takes. Fields and columns must match one
// to one, by name. If it fails, no row is appended.
func (t *Table) AppendRows(rows any) error {
	in, err := input.RowInput(rows)
	if err != nil {
		return err
	}
	if len(in.Fields) != len(t.Columns()) {
		return fmt.Errorf("%d fields for %d columns", len(in.Fields), len(t.Columns()))
	}
	names := make([]string, len(t.Columns()))
	for i, c := range t.Columns() {
		names[i] = c.Name
	}
	columns, err := input.MatchColumns(in.Labels(), names, "the memory table")
	if err != nil {
		return err
	}
	return t.appendInput(in, func(column int) int { return slices.Index(columns, column) })
}

// appendInput fills each column from the field that fieldOf gives.
func (t *Table) appendInput(in *input.Input, fieldOf func(column int) int) error {
	targets := make([]value.Target, len(t.Columns()))
	for i, c := range t.Columns() {
		targets[i] = value.Target{Column: c, Field: fieldOf(i), Rules: value.Rules{BytesAreText: true}}
	}
	return t.store.Atomically(func() error { return in.Fill(context.Background(), t.store, targets) })
}

// AppendBlock checks and appends a copy of a block with the table's column types.
func (t *Table) AppendBlock(block *Block) error {
	if len(block.Vectors) != len(t.Columns()) {
		return fmt.Errorf("%d vectors for %d columns", len(block.Vectors), len(t.Columns()))
	}
	for i, c := range t.Columns() {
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
	return t.store.Atomically(func() error { return t.store.Put(t.store.Len(), block) })
}

// View is the rows that a table had when the view was made.
type View struct{ rows rowsource.View }

// View returns all of the table, for reading it by blocks. It copies no data.
func (t *Table) View() View { return View{rowsource.All(t.store)} }

// Blocks yields the rows in order. A block is read-only and valid until the
// next one; none is empty. An error is the last thing yielded.
func (v View) Blocks() iter.Seq2[*Block, error] { return v.rows.Blocks() }

// Rows yields the rows in order, each as a new slice of what
// [vector.Vector.Value] returns. An error is the last thing yielded.
func (t *Table) Rows() iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		for values, err := range rowsource.All(t.store).Rows() {
			if !yield(slices.Clone(values), err) {
				return
			}
		}
	}
}

// ErrCorrupt marks a BLOB that is truncated, damaged or not a memory table.
var ErrCorrupt = errors.New("corrupt memory table")

// Decode checks a whole columnar BLOB and returns its table, which reads the
// BLOB in place: do not change the bytes while the table is in use.
func Decode(blob []byte) (*Table, error) {
	table, err := newTable(rowsource.Decode(blob))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return table, nil
}

// MarshalBinary returns the table as a columnar BLOB.
func (t *Table) MarshalBinary() ([]byte, error) {
	var blob bytes.Buffer
	encoded, _ := t.Size()
	blob.Grow(int(encoded) + 64*len(t.Columns()))
	_, err := t.WriteTo(&blob)
	return blob.Bytes(), err
}

// WriteTo writes the table as a columnar BLOB, one block at a time.
func (t *Table) WriteTo(w io.Writer) (written int64, err error) { return t.store.WriteTo(w) }
