package load

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/filereader"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/memtable"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// inputs is all the files of a load. Their fields are gathered in one memory
// table, whose columns are called slots to tell them from the database table's.
type inputs struct {
	*settings
	sources []*source
	// engine is started for the first Parquet file.
	engine *filereader.Reader
	// notes tells the user of assumptions that concern no one file.
	notes []string
}

func (in *inputs) close() {
	for _, src := range in.sources {
		src.close()
	}
	if in.engine != nil {
		in.engine.Close()
	}
}

// pass reads every file once. During visit, src.rows is the number of the block's first row.
func (in *inputs) pass(ctx context.Context, step string, visit func(src *source, block *vector.Block) error) error {
	var done, total int64
	for _, src := range in.sources {
		total += int64(src.expectedRows)
	}
	for _, src := range in.sources {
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
			in.Progress(step, min(done, total), total)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// rowCount returns the number of rows that the last pass has read.
func (in *inputs) rowCount() (rows int) {
	for _, src := range in.sources {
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
func (in *inputs) settle(ctx context.Context) (again bool, err error) {
	for _, src := range in.sources {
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
func (in *inputs) readRows(ctx context.Context, t *table, targets []int) (_ *memtable.Table, err error) {
	columns := make([]vector.Column, len(targets))
	for _, f := range in.loadedFields() {
		f.column = &t.Columns[targets[f.slot]]
		f.native = t.dialect == rewrite.DuckDB && f.column.Class == backend.ClassNested
		columns[f.slot] = f.column.Column
		f.converter, err = t.newConverter(ctx, f, in.settings)
		if err != nil {
			return nil, err
		}
	}
	for {
		rows, err := memtable.New(columns, in.Spill)
		if err != nil {
			return nil, err
		}
		again, err := in.fill(ctx, rows)
		if err == nil && !again {
			return rows, nil
		}
		_ = rows.Close()
		if err != nil {
			return nil, err
		}
	}
}

// fill appends the rows of all files, and reports whether they have to be read again.
func (in *inputs) fill(ctx context.Context, rows *memtable.Table) (again bool, err error) {
	out := &blockWriter{Block: vector.NewBlock(rows.Columns()), visit: rows.AppendBlock}
	err = in.pass(ctx, "reading", func(src *source, block *vector.Block) error {
		want := out.Rows() + block.Rows()
		if err := src.convert(ctx, out.Block, block); err != nil {
			return err
		}
		size := 0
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
		return out.flush()
	})
	if err == nil {
		err = out.flush()
	}
	if err != nil {
		return false, err
	}
	return in.settle(ctx)
}

// convert appends a block of text to out. Of its bad values, it reports the first in the file.
func (src *source) convert(ctx context.Context, out, block *vector.Block) error {
	var first *field
	var firstErr error
	for i := range src.fields {
		f := &src.fields[i]
		if f.slot < 0 {
			continue
		}
		err := f.converter.convert(&out.Vectors[f.slot], &block.Vectors[i], src.rows)
		if err != nil && (first == nil || f.spelling.row < first.spelling.row) {
			first, firstErr = f, err
		}
	}
	if first == nil {
		return nil
	}
	return src.rowFault(ctx, first.spelling.row, first.name, firstErr)
}

// listSkipped writes file:line:text for each of the rows, which count from 1 and ascend.
func (in *inputs) listSkipped(ctx context.Context, skipped []int) error {
	if in.Skipped == nil {
		return nil
	}
	out, before := bufio.NewWriter(in.Skipped), 0
	for _, src := range in.sources {
		row := 0
		err := src.eachRow(ctx, func(line int, text []byte) (err error) {
			if len(skipped) == 0 {
				return errStop
			}
			row++
			if before+row != skipped[0] {
				return nil
			}
			skipped = skipped[1:]
			if line == 0 {
				line = row
			}
			_, err = fmt.Fprintf(out, "%s:%d:%s\n", src.name, line, lineEndEscaper.Replace(string(text)))
			return err
		})
		if err != nil {
			return err
		}
		before += src.rows
	}
	return out.Flush()
}

var lineEndEscaper = strings.NewReplacer("\r", `\r`, "\n", `\n`)
