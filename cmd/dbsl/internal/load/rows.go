package load

import (
	"bytes"
	"context"
	"fmt"
	"strconv"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/memtable"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// pass reads every file once. During visit, src.rows is the number of the block's first row.
func (l *loader) pass(ctx context.Context, step string, visit func(src *source, block *vector.Block) error) error {
	var done, total int64
	for _, src := range l.sources {
		total += int64(src.expectedRows)
	}
	for _, src := range l.sources {
		src.rows = 0
		err := src.readAhead(ctx, func(block *vector.Block) error {
			if err := src.checkUnnamed(ctx, block); err != nil {
				return err
			}
			if err := visit(src, block); err != nil {
				return err
			}
			src.rows += block.Rows()
			done += int64(block.Rows())
			l.Progress(step, min(done, total), total)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// rowCount returns the number of rows that the last pass has read.
func (l *loader) rowCount() (rows int) {
	for _, src := range l.sources {
		rows += src.rows
	}
	return rows
}

// checkUnnamed refuses values in a column without a name, which would be lost.
func (src *source) checkUnnamed(ctx context.Context, block *vector.Block) error {
	for i := range src.fields {
		v := &block.Vectors[i]
		for row := 0; src.fields[i].name == "" && len(v.Data) > 0 && row < v.Rows; row++ {
			if text := bytes.TrimSpace(v.Bytes(row)); len(text) > 0 {
				return src.rowFault(ctx, src.rows+row, strconv.Itoa(i+1), fmt.Errorf(
					"%.50q stands in a column without a name: see --header-line, and --columns to name it", text))
			}
		}
	}
	return nil
}

// settle ends a pass, and reports whether another is needed.
func (l *loader) settle(ctx context.Context) (again bool, err error) {
	for _, src := range l.sources {
		wrong, err := src.settle(ctx)
		if err != nil {
			return false, err
		}
		again = again || wrong
	}
	return again, nil
}

// readRows returns all the rows in the types of the table's columns. It reads
// the files a second time only if a later value settled an earlier one.
func (l *loader) readRows(ctx context.Context, table *backend.Shape, targets []int) (*memtable.Table, error) {
	columns := make([]vector.Column, len(targets))
	for slot, target := range targets {
		columns[slot] = table.Columns[target].Column
	}
	converters := map[*field]*converter{}
	var err error
	l.eachField(func(f *field) {
		f.column = &table.Columns[targets[f.slot]]
		f.native = l.dialect == rewrite.DuckDB && isNested(f.column.SQLType)
		if err == nil {
			converters[f], err = l.newConverter(ctx, table, f)
		}
	})
	if err != nil {
		return nil, err
	}
	for {
		rows, err := memtable.New(columns, l.Spill)
		if err != nil {
			return nil, err
		}
		again := false
		err = l.fill(ctx, rows, converters)
		if err == nil {
			again, err = l.settle(ctx)
		}
		if err == nil && !again {
			l.noteAssumptions(converters)
			return rows, nil
		}
		_ = rows.Close()
		if err != nil {
			return nil, err
		}
	}
}

func (l *loader) fill(ctx context.Context, rows *memtable.Table, converters map[*field]*converter) error {
	out := vector.NewBlock(rows.Columns())
	err := l.pass(ctx, "reading", func(src *source, block *vector.Block) error {
		want, size := out.Rows()+block.Rows(), 0
		if err := src.convert(ctx, out, block, converters); err != nil {
			return err
		}
		for slot := range out.Vectors {
			v := &out.Vectors[slot]
			for v.Rows < want { // a column that this file leaves out
				v.AppendNull()
			}
			size += len(v.Data)
		}
		if want+block.Rows() <= vector.BlockRows && size < blockBytes {
			return nil
		}
		defer out.Reset()
		return rows.AppendBlock(out)
	})
	if err != nil {
		return err
	}
	return rows.AppendBlock(out)
}

// convert appends a block of text to out. Of its bad values, it reports the first in the file.
func (src *source) convert(ctx context.Context, out, block *vector.Block, converters map[*field]*converter) error {
	var first *field
	var firstErr error
	for i := range src.fields {
		f := &src.fields[i]
		if f.slot < 0 {
			continue
		}
		err := converters[f].convert(&out.Vectors[f.slot], &block.Vectors[i], src.rows)
		if err != nil && (first == nil || f.spelling.row < first.spelling.row) {
			first, firstErr = f, err
		}
	}
	if first == nil {
		return nil
	}
	return src.rowFault(ctx, first.spelling.row, first.name, firstErr)
}

func (l *loader) noteAssumptions(converters map[*field]*converter) {
	for _, c := range converters {
		if c.assumedUTC {
			l.notes = append(l.notes, "times without an offset were taken as UTC; --time-zone names another zone")
			return
		}
	}
}
