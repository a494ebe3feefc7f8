package load

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/filereader"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// How much of a file's top is looked at, not counting empty lines.
const (
	titleLines  = 20
	sampleLines = 100
	sampleBytes = 1 << 20
)

// head is the first lines of a delimited file.
type head struct {
	*file
	engine   *filereader.Reader
	settings *settings
	format   format
	// lines end in a line feed. One nil stands for a run of empty lines, however long.
	lines [][]byte
	// numbers holds each one's line in the file, and starts the indexes of those that could be the header.
	numbers, starts []int
}

// header is the reading of a file that takes one line for the header.
type header struct {
	line, lastLine int
	// start and end bound it in the head's lines.
	start, end int
	delimiter  byte
	cells      []string
	// rows holds some of the rows that follow.
	rows [][]string
	// titled says that text stands above it.
	titled bool
}

func readHead(ctx context.Context, f *file, format format, reader *filereader.Reader, s *settings) (*head, error) {
	h, size := &head{file: f, engine: reader, settings: s, format: format}, 0
	err := f.eachLine(ctx, func(line int, text []byte) error {
		text = withoutLineEnd(text)
		if line < s.HeaderLine || len(bytes.Trim(text, " \t,;|")) == 0 {
			if len(h.lines) == 0 || h.lines[len(h.lines)-1] != nil {
				h.add(line, nil)
			}
			return nil
		}
		h.starts = append(h.starts, len(h.lines))
		h.add(line, append(slices.Clone(text), '\n'))
		size += len(text)
		if len(h.starts) == sampleLines || size > sampleBytes && len(h.starts) > 1 {
			return errStop
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(h.starts) == 0 && s.HeaderLine == 0:
		return nil, f.fault(0, "", errors.New("the file is empty"))
	case s.HeaderLine > 0 && (len(h.starts) == 0 || h.numbers[h.starts[0]] != s.HeaderLine):
		return nil, f.fault(s.HeaderLine, "", errors.New("--header-line names a line without text"))
	case bytes.IndexByte(h.lines[h.starts[0]], 0) >= 0:
		return nil, f.fault(h.numbers[h.starts[0]], "", errors.New("the text is not UTF-8: if it is UTF-16, give --encoding utf-16le or utf-16be"))
	}
	return h, nil
}

func (h *head) add(line int, text []byte) {
	h.lines = append(h.lines, text)
	h.numbers = append(h.numbers, line)
}

// findHeader tells the header from a title above it.
func (h *head) findHeader(ctx context.Context, table *backend.Shape) (*header, error) {
	found, err := h.readFrom(ctx, h.starts[0])
	switch s := h.settings; {
	case err != nil:
	case len(s.Columns) > 0 && s.HeaderLine == 0:
		return &header{delimiter: found.delimiter, cells: s.Columns, rows: append(found.rows, found.cells)}, h.checkDelimiter(found)
	case len(s.Columns) > 0:
		found.cells = s.Columns
	case s.HeaderLine > 0:
	case table != nil:
		found, err = h.findByNames(ctx, found, table)
	default:
		found, err = h.findByShape(ctx, found)
	}
	if err == nil && (table == nil || len(h.settings.Columns) > 0) { // otherwise the table's names vouch for it
		err = h.checkDelimiter(found)
	}
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(found.cells, func(cell string) bool { return !utf8.ValidString(cell) }); i >= 0 {
		return nil, h.fault(found.line, fmt.Sprint(i+1), errNotUTF8)
	}
	return found, h.checkQuotes(found)
}

// checkDelimiter refuses a detected comma where another delimiter suits every
// line too, as in 1,5;a. The sniffer would prefer the comma without a word.
func (h *head) checkDelimiter(found *header) error {
	if h.settings.delimiter != 0 || found.delimiter != ',' {
		return nil
	}
	for _, delimiter := range []byte{';', '\t', '|'} {
		rival := h.split(found.start, bytes.Join(h.lines[found.start:], nil), delimiter)
		width := cmp.Or(len(h.settings.Columns), len(rival.cells))
		if width > 1 && len(rival.cells) == width && !slices.ContainsFunc(rival.rows, func(row []string) bool { return len(row) != width }) {
			return h.fault(found.line, "", fmt.Errorf("both ',' and %q could separate the fields: give --delimiter", delimiter))
		}
	}
	return nil
}

// checkQuotes refuses a header that takes in the rows after it through a stray quote.
func (h *head) checkQuotes(found *header) error {
	shape := rowShape{delimiter: found.delimiter, quotes: !h.settings.NoQuotes}
	for _, text := range h.lines[found.start:found.end] {
		if err := shape.follow(withoutLineEnd(text)); err != nil {
			return h.fault(found.line, fmt.Sprint(shape.field+1), err)
		}
	}
	if shape.quoted {
		return h.fault(found.line, fmt.Sprint(shape.field+1), errOpenQuote)
	}
	return nil
}

func (h *head) laterStarts() []int { return h.starts[1:min(len(h.starts), titleLines+1)] }

// findByNames returns the first line that names the most columns.
func (h *head) findByNames(ctx context.Context, first *header, table *backend.Shape) (*header, error) {
	names := table.Names()
	known := func(candidate *header) (n int) {
		for _, cell := range candidate.cells {
			if len(matchName(names, cell)) > 0 {
				n++
			}
		}
		return n
	}
	best := first
	for _, start := range h.laterStarts() {
		if n := known(best); n == len(names) || n > 1 && n == filled(best.cells) {
			break
		}
		line := looseName(string(h.lines[start]))
		if !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(line, looseName(name)) }) {
			continue // not worth sniffing
		}
		candidate, err := h.readFrom(ctx, start)
		if err != nil {
			return nil, err
		}
		if n := known(candidate); n > known(best) && 2*n > filled(candidate.cells) {
			best = candidate
		}
	}
	return best, h.checkTitle(best)
}

// findByShape returns the first line, unless a wider line of names heads the
// rest and what stands above it is single cells or set apart by an empty line.
func (h *head) findByShape(ctx context.Context, first *header) (*header, error) {
	best := first
	for _, start := range h.laterStarts() {
		if start < best.end || filled(best.cells) > 1 && h.lines[start-1] != nil {
			continue
		}
		candidate, err := h.readFrom(ctx, start)
		if err != nil {
			return nil, err
		}
		// Commas in a title can make it look wide.
		isProse := candidate.delimiter != best.delimiter && !best.headsItsRows()
		if width := filled(candidate.cells); (width > filled(best.cells) || isProse && width > 1) && candidate.headsItsRows() {
			best = candidate
		}
	}
	for i, cell := range best.cells {
		if looksLikeValue(cell) && !best.namesYear(i) {
			return nil, h.fault(best.line, fmt.Sprint(i+1), fmt.Errorf(
				"%.50q is no column name: name the columns with --columns, or give --header-line %d if this is the header", cell, best.line))
		}
	}
	// More than a plain title is passed over only if values show that the header is no row.
	if best != first && !h.isPlainTitle(first, best) && !slices.ContainsFunc(slices.Concat(best.rows...), looksLikeValue) {
		return nil, h.doubtHeader(first.line, best)
	}
	return best, h.checkTitle(best)
}

var year = regexp.MustCompile(`^\s*(1[89]|2[01])\d\d\s*$`)

// namesYear reports whether a cell is a year that heads other values, as in a pivot table.
func (h *header) namesYear(i int) bool {
	return i > 0 && year.MatchString(h.cells[i]) &&
		slices.ContainsFunc(h.rows, func(row []string) bool { return i < len(row) && filled(row[i:i+1]) > 0 && !year.MatchString(row[i]) })
}

// isPlainTitle reports whether all that stands above a header is one cell, which
// is not itself the header of one column with rows such as Smith, John.
func (h *head) isPlainTitle(title, found *header) bool {
	if filled(title.cells) != 1 || slices.Index(h.starts, found.start) != 1 {
		return false
	}
	if isSetApart := h.lines[found.start-1] == nil; isSetApart {
		return true
	}
	if len(title.cells) > 1 { // as a spreadsheet pads it
		return filled(title.cells[:1]) == 1
	}
	return len(strings.Fields(title.cells[0])) > 1 && !bytes.Contains(h.lines[found.start], []byte{found.delimiter, ' '})
}

func (h *header) headsItsRows() bool {
	fitting := 0
	for _, row := range h.rows {
		if len(row) >= filled(h.cells) {
			fitting++
		}
	}
	return 2*fitting > len(h.rows) && !slices.ContainsFunc(h.cells, looksLikeValue)
}

// checkTitle refuses to pass over a line that could be a row.
func (h *head) checkTitle(found *header) error {
	width := filled(found.cells)
	for _, start := range h.starts {
		if start >= found.start {
			break
		}
		cells, _ := h.cells(h.lines[start], found.delimiter).Read() // a lenient reader takes any line
		isRow := len(cells) >= width && filled(cells) > max(1, width/2)
		if isRow || width == 1 && h.lines[found.start-1] != nil {
			return h.doubtHeader(h.numbers[start], found)
		}
	}
	return nil
}

func (h *head) doubtHeader(line int, found *header) error {
	return h.fault(line, "", fmt.Errorf(
		"this could be part of the table, but the header seems to be on line %d: if it is, give --header-line %[1]d", found.line))
}

// readFrom takes the line with an index for the header.
func (h *head) readFrom(ctx context.Context, start int) (*header, error) {
	sample := bytes.Join(h.lines[start:], nil)
	if h.settings.delimiter != 0 || h.format == formatTSV && bytes.IndexByte(h.lines[start], '\t') >= 0 {
		return h.split(start, sample, cmp.Or(h.settings.delimiter, '\t')), nil
	}
	// Ragged rows can mislead the sniffer, so the header alone gets a second say.
	for _, text := range [][]byte{sample, h.lines[start]} {
		delimiter, err := h.sniff(ctx, text)
		if err != nil {
			return nil, err
		}
		if found := h.split(start, sample, delimiter); len(found.cells) > 1 {
			return found, nil
		}
	}
	if h.format == formatTSV {
		return h.split(start, sample, '\t'), nil
	}
	return h.split(start, sample, ','), nil
}

// sniff asks DuckDB for the delimiter. Its other findings are not safe to use:
// it skips rows, and takes # for a comment and ' for a quote.
func (h *head) sniff(ctx context.Context, text []byte) (byte, error) {
	sample, err := writeTemporary(h.name, h.settings.Spill.TempDir, func(w io.Writer) error {
		_, err := w.Write(bytes.ToValidUTF8(text[:min(len(text), sampleBytes)], []byte("?")))
		return err
	})
	if err != nil {
		return 0, err
	}
	defer sample.close()
	delimiter := byte(',')
	const query = `SELECT Delimiter FROM sniff_csv($1, quote = '"', escape = '"', comment = '', header = true, skip = 0,
		all_varchar = true, ignore_errors = true, compression = 'none')`
	err = h.engine.Scan(ctx, query, []string{sample.enginePath()}, func(block *vector.Block) error {
		if found := block.Vectors[0].Bytes(0); len(found) == 1 {
			delimiter = found[0]
		}
		return nil
	})
	if _, undecided := errors.AsType[*filereader.ReadError](err); undecided {
		err = nil // reading the rows will name what is wrong with them
	}
	return delimiter, err
}

// cells returns a reader that, unlike DuckDB's, takes rows of any width.
func (h *head) cells(text []byte, delimiter byte) *csv.Reader {
	if h.settings.NoQuotes {
		text = bytes.ReplaceAll(text, []byte{'"'}, []byte{' '})
	}
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = rune(delimiter), -1, true
	reader.TrimLeadingSpace = delimiter > ' '
	return reader
}

func (h *head) split(start int, sample []byte, delimiter byte) *header {
	found := &header{line: h.numbers[start], start: start, end: start, delimiter: delimiter, titled: start > h.starts[0]}
	reader := h.cells(sample, delimiter)
	found.cells, _ = reader.Read() // a lenient reader takes any line
	for left := int(reader.InputOffset()); left > 0; found.end++ {
		left -= len(h.lines[found.end])
		found.lastLine = h.numbers[found.end]
	}
	found.rows, _ = reader.ReadAll()
	return found
}

// names returns a name for each field of a row. The rows may all have more or
// fewer trailing delimiters than the header.
func (h *header) names() []string {
	names := make([]string, len(h.cells))
	for i, cell := range h.cells {
		names[i] = tidyName(cell)
	}
	if len(h.rows) == 0 {
		return names
	}
	width := len(h.rows[0])
	differs := func(row []string) bool { return len(row) != width || filled(row[min(width, len(names)):]) > 0 }
	if slices.ContainsFunc(h.rows, differs) || filled(names[min(width, len(names)):]) > 0 {
		return names
	}
	return append(names, make([]string, width)...)[:width]
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}
