package load

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

var errLongRow = fmt.Errorf("the row is past the limit of %d MiB; is a closing quote missing?", MaxLineSize>>20)

// csvFile reads the rows below the header of delimited text.
type csvFile struct {
	*file
	settings  *settings
	delimiter byte
	// names has an entry for each field of a row.
	names []string
	// above is the number of lines before the first row.
	above int
}

func openCSV(ctx context.Context, f *file, format format, table *backend.Shape, s *settings) (rowReader, layout, error) {
	top, err := readHead(ctx, f, format, s)
	if err != nil {
		return nil, layout{}, err
	}
	header, err := top.findHeader(table)
	if err != nil {
		return nil, layout{}, err
	}
	c := &csvFile{file: f, settings: s, delimiter: header.delimiter, names: header.names(), above: header.lastLine}
	l := layout{headerLine: header.line, expectedRows: top.estimateLines(), guess: decimalPoint, localized: c.delimiter != ','}
	for _, name := range c.names {
		l.fields = append(l.fields, field{name: name, line: header.line})
	}
	if c.delimiter == ';' { // the mark of a locale with decimal commas
		l.guess = 0
	}
	if header.start > top.starts[0] && s.HeaderLine == 0 {
		f.note("the header is on line %d; the lines above it were not loaded", header.line)
	}
	spaced := bytes.Count(top.lines[header.start], []byte{c.delimiter, ' '})
	if header.line > 0 && spaced > 0 && spaced == len(c.names)-1 {
		f.note("a space follows each delimiter in the header; in text without quotes, such a space is part of the value")
	}
	return c, l, nil
}

func (c *csvFile) read(ctx context.Context, fields []field, visit func(*vector.Block) error) error {
	out := newBlockWriter(len(fields), visit)
	emptyRows, err := c.split(ctx, func(_ int, row *csvRow) error {
		for i, cell := range row.cells {
			value := row.value(cell)
			if !cell.quoted && (len(value) == 0 || slices.ContainsFunc(c.settings.Null, func(null string) bool { return null == string(value) })) {
				out.Vectors[i].AppendNull()
			} else {
				out.Vectors[i].AppendBytes(value)
			}
		}
		return out.endRow(len(row.text))
	})
	if err != nil {
		return err
	}
	if emptyRows > 0 {
		c.note("empty rows were not loaded (%d); a word named with --null marks a row of NULLs", emptyRows)
	}
	return out.flush()
}

func (c *csvFile) eachRow(ctx context.Context, visit lineVisitor) error {
	_, err := c.split(ctx, func(line int, row *csvRow) error { return visit(line, withoutLineEnd(row.text)) })
	return err
}

// split calls visit with each row and the line on which it starts. It passes over
// empty rows, and counts those that have a row's fields and so could mean NULLs.
func (c *csvFile) split(ctx context.Context, visit func(line int, row *csvRow) error) (emptyRows int, err error) {
	row, first := &csvRow{delimiter: c.delimiter, noQuotes: c.settings.NoQuotes, indent: 1}, 0
	err = c.eachLine(ctx, func(line int, text []byte) error {
		switch {
		case row.open:
		case line <= c.above:
			return nil
		case c.isBlank(withoutLineEnd(text)):
			if bytes.Count(text, []byte{c.delimiter}) == len(c.names)-1 {
				emptyRows++
			}
			return nil
		default:
			first = line
		}
		row.addLine(text)
		switch lineEnd := len(text) - len(withoutLineEnd(text)); {
		case len(row.text)-lineEnd > MaxLineSize:
			return c.cellFault(first, len(row.cells)-1, errLongRow)
		case row.err != nil:
			return c.cellFault(first, row.errCell, row.err)
		case row.open:
			return nil
		case len(row.cells) != len(c.names):
			return c.cellFault(first, min(len(row.cells), len(c.names)), c.ragged(len(row.cells)))
		}
		return visit(first, row)
	})
	if err == nil && row.open {
		err = c.cellFault(first, len(row.cells)-1, errOpenQuote)
	}
	return emptyRows, err
}

func (c *csvFile) ragged(fields int) error {
	hint := ""
	if fields > len(c.names) {
		hint = fmt.Sprintf("; quote values that hold %q, or see --delimiter and --header-line", c.delimiter)
	}
	return fmt.Errorf("wrong number of fields: expected %d, found %d%s", len(c.names), fields, hint)
}

// isBlank reports whether a line is an empty row. Spaces alone are a value where there is one column.
func (c *csvFile) isBlank(text []byte) bool {
	isContent := func(r rune) bool { return r != rune(c.delimiter) && r != ' ' && r != '\t' }
	return len(text) == 0 || len(c.names) > 1 && !bytes.ContainsFunc(text, isContent)
}

// cellFault calls a cell by its column's name, or else by its number.
func (c *csvFile) cellFault(line, cell int, err error) error {
	if cell < len(c.names) && c.names[cell] != "" {
		return c.fault(line, c.names[cell], err)
	}
	return c.fault(line, strconv.Itoa(cell+1), err)
}
