package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/filereader"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// csvFile reads delimited text with DuckDB, with every option spelt out so that
// nothing is guessed.
//
// A regular file is read in place, and a count of its delimiters proves that no
// row or field went missing. Any other is first checked and copied without its
// title, empty rows and mixed line ends, which DuckDB refuses or misreads.
type csvFile struct {
	*file
	engine    *filereader.Reader
	settings  *settings
	delimiter byte
	// names has an entry for each field of a row.
	names []string
	// above is the number of lines before the first row.
	above int
	// delimiters is their number after the header.
	delimiters int
	// inPlace is set while the file passes for regular.
	inPlace bool

	tidy     *file
	tidyRows int
	// emptyRows counts those that the last walk passed over and that could have been meant as NULLs.
	emptyRows int
}

// errIrregular ends the attempt to read a file in place.
var errIrregular = errors.New("the file is not regular")

func openCSV(ctx context.Context, f *file, format format, reader *filereader.Reader, table *backend.Shape, s *settings) (rowReader, layout, error) {
	top, err := readHead(ctx, f, format, reader, s)
	if err != nil {
		return nil, layout{}, err
	}
	header, err := top.findHeader(ctx, table)
	if err != nil {
		return nil, layout{}, err
	}
	c := &csvFile{file: f, engine: reader, settings: s, delimiter: header.delimiter, names: header.names(), above: header.lastLine}
	l := layout{headerLine: header.line, guess: decimalPoint, localized: c.delimiter != ','}
	for _, name := range c.names {
		l.fields = append(l.fields, field{name: name, line: header.line})
	}
	if c.delimiter == ';' { // the mark of a locale with decimal commas
		l.guess = 0
	}
	if header.titled && s.HeaderLine == 0 {
		f.note("the header is on line %d; the lines above it were not loaded", header.line)
	}
	spaced := bytes.Count(top.lines[header.start], []byte{c.delimiter, ' '})
	if header.line > 0 && spaced > 0 && spaced == len(c.names)-1 {
		f.note("a space follows each delimiter in the header; in text without quotes, such a space is part of the value")
	}
	l.expectedRows, err = c.tally(ctx, top.lines[0])
	return c, l, err
}

// tally counts lines and delimiters, and decides whether to try the file in place.
func (c *csvFile) tally(ctx context.Context, firstLine []byte) (lines int, err error) {
	c.inPlace = c.above <= 1
	c.delimiters = -c.above * bytes.Count(firstLine, []byte{c.delimiter})
	input, buffer := c.reader(), make([]byte, 1+1<<18)
	for ctx.Err() == nil {
		n, err := input.Read(buffer[1:])
		feeds, returns := bytes.Count(buffer[1:1+n], []byte{'\n'}), bytes.Count(buffer[1:1+n], []byte{'\r'})
		lines += feeds
		// DuckDB holds on to all the blank lines among the rows of one chunk.
		c.inPlace = c.inPlace && feeds+returns < len(buffer)*3/4
		c.delimiters += bytes.Count(buffer[1:1+n], []byte{c.delimiter})
		// DuckDB joins "a" "b" into one value without a word.
		c.inPlace = c.inPlace && !bytes.Contains(buffer[:1+n], []byte(` "`))
		buffer[0] = buffer[n]
		if errors.Is(err, io.EOF) {
			return max(0, lines-c.above), nil
		} else if err != nil {
			return 0, c.fault(0, "", withoutPath(err))
		}
	}
	return 0, ctx.Err()
}

func (c *csvFile) close() {
	c.file.close()
	if c.tidy != nil {
		c.tidy.close()
	}
}

func (c *csvFile) read(ctx context.Context, _ []field, visit func(*vector.Block) error) error {
	delivered := 0
	if c.inPlace {
		var err error
		delivered, err = c.readInPlace(ctx, visit)
		if !errors.Is(err, errIrregular) {
			return err
		}
		c.inPlace = false
	}
	return c.readTidy(ctx, delivered, visit)
}

func (c *csvFile) readInPlace(ctx context.Context, visit func(*vector.Block) error) (rows int, err error) {
	delimiters := 0
	err = c.scan(ctx, c.file, c.above > 0, func(block *vector.Block) error {
		if hasBlankRow(block) || slices.ContainsFunc(block.Vectors, func(v vector.Vector) bool { return holdsLineEnd(v.Data) }) {
			return errIrregular
		}
		rows += block.Rows()
		delimiters += block.Rows() * (len(c.names) - 1)
		for i := range block.Vectors {
			delimiters += bytes.Count(block.Vectors[i].Data, []byte{c.delimiter})
		}
		return visit(block)
	})
	// DuckDB drops surplus fields that are NULL, though they may mean that the row is shifted.
	if _, refused := errors.AsType[*filereader.ReadError](err); refused || err == nil && delimiters != c.delimiters {
		err = errIrregular
	}
	return rows, err
}

// hasBlankRow reports whether a row has nothing but NULLs and spaces. Only its
// text can tell whether it is an empty row or a row of NULLs.
func hasBlankRow(block *vector.Block) bool {
rows:
	for row := range block.Rows() {
		for i := range block.Vectors {
			if len(bytes.TrimSpace(block.Vectors[i].Bytes(row))) > 0 {
				continue rows
			}
		}
		return true
	}
	return false
}

// readTidy delivers the rows after the first few from the tidy copy.
func (c *csvFile) readTidy(ctx context.Context, delivered int, visit func(*vector.Block) error) (err error) {
	if c.tidy == nil {
		c.tidy, err = writeTemporary(c.name, c.settings.Spill.TempDir, func(w io.Writer) error { return c.writeTidy(ctx, w) })
		if err != nil {
			return err
		}
	}
	rows := 0
	err = c.scan(ctx, c.tidy, true, func(block *vector.Block) error {
		seen := delivered - rows
		rows += block.Rows()
		if rows <= delivered {
			return nil
		}
		if seen > 0 {
			block = tailOf(block, seen)
		}
		return visit(block)
	})
	if err == nil && (rows != c.tidyRows || rows < delivered) {
		return c.fault(0, "", fmt.Errorf("%d rows were read, but the file holds %d; was it changed meanwhile?", max(rows, delivered), c.tidyRows))
	}
	return c.engineFault(err)
}

func (c *csvFile) writeTidy(ctx context.Context, w io.Writer) error {
	// A header of its own settles the line end, and keeps a first value from passing for a BOM.
	if _, err := io.WriteString(w, "header\n"); err != nil {
		return err
	}
	err := c.eachRow(ctx, func(line int, text []byte) error {
		c.tidyRows++
		if c.tidyRows%vector.BlockRows == 0 {
			c.settings.Progress("checking "+c.name, int64(line), 0)
		}
		_, err := w.Write(text)
		if err == nil {
			_, err = io.WriteString(w, "\n")
		}
		return err
	})
	if c.emptyRows > 0 {
		c.note("empty rows were not loaded (%d); a word named with --null marks a row of NULLs", c.emptyRows)
	}
	return err
}

func holdsLineEnd(text []byte) bool {
	return bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0
}

func tailOf(block *vector.Block, from int) *vector.Block {
	tail := newTextBlock(len(block.Vectors))
	for i := range tail.Vectors {
		tail.Vectors[i].AppendRange(&block.Vectors[i], from, block.Rows())
	}
	return tail
}

func (c *csvFile) scan(ctx context.Context, f *file, header bool, visit func(*vector.Block) error) error {
	args := []string{f.enginePath(), string(rune(c.delimiter)), `"`}
	if c.settings.NoQuotes {
		args[2] = ""
	}
	nulls := "''"
	for _, null := range c.settings.Null {
		args = append(args, null)
		nulls += ", $" + strconv.Itoa(len(args))
	}
	columns := make([]string, len(c.names))
	for i := range columns {
		columns[i] = fmt.Sprintf("c%d: 'VARCHAR'", i)
	}
	query := fmt.Sprintf(`FROM read_csv($1, auto_detect = false, strict_mode = true, delim = $2, quote = $3, escape = $3,
		comment = '', header = %t, nullstr = [%s], allow_quoted_nulls = false, columns = {%s}, compression = 'none',
		hive_partitioning = false, parallel = false, max_line_size = %d, buffer_size = %d)`,
		header, nulls, strings.Join(columns, ", "), MaxLineSize+len("\r\n"), 2*MaxLineSize)
	return c.engine.Scan(ctx, query, args, visit)
}

// engineFault turns DuckDB's refusal of the file into an InputError. The lines
// after its first offer options that the command does not have.
func (f *file) engineFault(err error) error {
	refusal, ok := errors.AsType[*filereader.ReadError](err)
	if !ok {
		return err
	}
	message, _, _ := strings.Cut(refusal.Message, "\n")
	return f.fault(0, "", errors.New(strings.ReplaceAll(message, f.enginePath(), f.name)))
}
