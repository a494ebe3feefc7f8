package load

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
)

// How much of a file's top is looked at, not counting empty lines.
const (
	titleLines  = 20
	sampleLines = 100
	sampleBytes = 1 << 20
)

// delimiters are those that are detected. Of two that suit a file equally, the first wins.
var delimiters = []byte{',', ';', '\t', '|'}

// head is the first lines of a delimited file.
type head struct {
	*file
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
	// err is the first fault in its own text, such as a stray quote that takes in the rows after it.
	err error
}

func readHead(ctx context.Context, f *file, format format, s *settings) (*head, error) {
	h, size := &head{file: f, settings: s, format: format}, 0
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

// estimateLines takes the file's lines to be as long as the last half of the head's.
func (h *head) estimateLines() int {
	last := h.lines[h.starts[len(h.starts)/2]:]
	return int(h.size) * len(last) / len(slices.Concat(last...))
}

// findHeader tells the header from a title above it.
func (h *head) findHeader(table *backend.Shape) (found *header, err error) {
	found = h.readFrom(h.starts[0])
	switch s := h.settings; {
	case len(s.Columns) > 0 && s.HeaderLine == 0:
		return &header{delimiter: found.delimiter, cells: s.Columns, rows: append(found.rows, found.cells)}, h.checkDelimiter(found)
	case len(s.Columns) > 0:
		found.cells = s.Columns
	case s.HeaderLine > 0:
	case table != nil:
		found = h.findByNames(found, table.Names())
		err = h.checkTitle(found)
	default:
		found, err = h.findByShape(found)
	}
	if err == nil && (table == nil || len(h.settings.Columns) > 0) { // otherwise the table's names vouch for it
		err = h.checkDelimiter(found)
	}
	if err != nil {
		return nil, err
	}
	return found, found.err
}

// checkDelimiter refuses a detected delimiter where another suits every line too,
// as in 1,5;a. One that gives fewer fields casts doubt only on a comma.
func (h *head) checkDelimiter(found *header) error {
	if h.settings.delimiter != 0 || h.format == formatTSV && found.delimiter == '\t' {
		return nil
	}
	for _, delimiter := range delimiters[1:] {
		other := h.split(found.start, delimiter)
		width := cmp.Or(len(h.settings.Columns), len(other.cells))
		suits := width > 1 && len(other.cells) == width && !slices.ContainsFunc(other.rows, func(row []string) bool { return len(row) != width })
		if suits && other.err == nil && delimiter != found.delimiter && (found.delimiter == ',' || width >= len(found.cells)) {
			return h.fault(found.line, "", fmt.Errorf("both %q and %q could separate the fields: give --delimiter", found.delimiter, delimiter))
		}
	}
	return nil
}

func (h *head) laterStarts() []int { return h.starts[1:min(len(h.starts), titleLines+1)] }

// findByNames returns the first line that names the most columns.
func (h *head) findByNames(first *header, names []string) *header {
	known := func(candidate *header) (n int) {
		for _, cell := range candidate.cells {
			if isAmong(names, cell) {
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
			continue // matching each cell of a wide row with each name would be slow
		}
		candidate := h.readFrom(start)
		if n := known(candidate); n > known(best) && 2*n > filled(candidate.cells) {
			best = candidate
		}
	}
	return best
}

// findByShape returns the first line, unless a wider line of names heads the
// rest and what stands above it is single cells or set apart by an empty line.
func (h *head) findByShape(first *header) (*header, error) {
	best := first
	for _, start := range h.laterStarts() {
		if start < best.end || filled(best.cells) > 1 && h.lines[start-1] != nil {
			continue
		}
		candidate := h.readFrom(start)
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
		return nil, h.unclearHeader(first.line, best)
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
		row := h.newRow(found.delimiter)
		row.addLine(h.lines[start])
		cells := h.cellsOf(row)
		isRow := len(cells) >= width && filled(cells) > max(1, width/2)
		if isRow || width == 1 && h.lines[found.start-1] != nil {
			return h.unclearHeader(h.numbers[start], found)
		}
	}
	return nil
}

func (h *head) unclearHeader(line int, found *header) error {
	return h.fault(line, "", fmt.Errorf(
		"this could be part of the table, but the header seems to be on line %d: if it is, give --header-line %[1]d", found.line))
}

// readFrom takes the line with an index for the header. Of the delimiters that
// divide that line, it picks the one that gives the most rows the header's width.
func (h *head) readFrom(start int) *header {
	usual := byte(',')
	if h.format == formatTSV {
		usual = '\t'
	}
	best := h.split(start, cmp.Or(h.settings.delimiter, usual))
	if h.settings.delimiter != 0 || usual == '\t' && len(best.cells) > 1 {
		return best
	}
	for _, delimiter := range delimiters {
		if candidate := h.split(start, delimiter); slices.Compare(candidate.merit(), best.merit()) > 0 {
			best = candidate
		}
	}
	return best
}

// merit ranks the readings of one line with different delimiters, by its first element that differs.
func (h *header) merit() []int {
	if len(h.cells) == 1 {
		return nil
	}
	sound, fitting, unpaired := 0, 0, 0
	// The semicolon would cut a,"b;c" inside its quotes, and leave two cells with one quote each.
	for _, cell := range h.cells {
		unpaired += strings.Count(cell, `"`) % 2
	}
	if h.err == nil && unpaired < 2 {
		sound = 1
	}
	for _, row := range h.rows {
		// Trailing delimiters may differ between the header and the rows.
		if shared := min(len(row), len(h.cells)); filled(row[shared:])+filled(h.cells[shared:]) == 0 && shared > 1 {
			fitting++
		}
	}
	return []int{sound, fitting, len(h.cells)}
}

// newRow allows any spaces before a quote, since names are often aligned.
func (h *head) newRow(delimiter byte) *csvRow {
	return &csvRow{delimiter: delimiter, noQuotes: h.settings.NoQuotes, indent: MaxLineSize}
}

func (h *head) cellsOf(row *csvRow) []string {
	cells := make([]string, len(row.cells))
	for i, c := range row.cells {
		cells[i] = strings.TrimLeft(string(row.value(c)), " ")
		if row.noQuotes { // a quote is still no part of a name
			cells[i] = strings.ReplaceAll(cells[i], `"`, " ")
		}
	}
	return cells
}

// split reads the head with a delimiter, from the line with an index on.
func (h *head) split(start int, delimiter byte) *header {
	found, row := &header{line: h.numbers[start], start: start, delimiter: delimiter}, h.newRow(delimiter)
	for i := start; i < len(h.lines); i++ {
		row.addLine(h.lines[i])
		switch {
		case row.open && i < len(h.lines)-1:
		case found.cells == nil:
			found.cells, found.end, found.lastLine = h.cellsOf(row), i+1, h.numbers[i]
			if row.open {
				row.fail(errOpenQuote)
			}
			if row.err != nil {
				found.err = h.fault(found.line, fmt.Sprint(row.errCell+1), row.err)
			}
		case h.lines[i] != nil:
			found.rows = append(found.rows, h.cellsOf(row))
		}
	}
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
