package delimited

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
)

// How much of a file's top is looked at, not counting empty lines.
const (
	titleLines  = 20
	sampleLines = 100
	sampleBytes = 1 << 20
)

// EndOfFile is the mark that DOS programs, and Db2 on Windows, may write after the last line.
const EndOfFile = "\x1a"

// delimiters are those that are detected. Of two that suit a file equally, the first wins.
const delimiters = ",;\t|"

// head is the first lines of a delimited file, without the empty ones.
type head struct {
	*infile.File
	Options
	lineEnd byte
	text    []byte
	lines   []headLine
	// escapesQuote reports whether the file holds \" anywhere, and reads it for that only once. Between tabs,
	// that tells MySQL's dumps, which may enclose values in quotes, from PostgreSQL's, which never do.
	escapesQuote func() bool
}

// headLine is a line's place in the file, among the head's lines, and in the head's text.
type headLine struct {
	number     int
	offset     int64
	index, at  int
	afterEmpty bool
}

// header is a candidate: the file's top as it reads if one line is the header.
type header struct {
	headLine
	Dialect
	cells []string
	// rows holds some of the rows that follow, from end in the head's text on.
	rows    [][]string
	end     int
	quoting quoting
	// err is the first fault in its own text, such as a stray quote that takes in the rows after it.
	err error
}

func readHead(file *infile.File, options Options) (*head, error) {
	h := &head{File: file, Options: options, lineEnd: file.LineEnd()}
	isQuote := func(next []byte) bool { return next[0] == '"' }
	h.escapesQuote = sync.OnceValue(func() bool { return anyBackslash(file, isQuote) })
	start, _ := file.Content().Peek(sampleBytes)          // it is as much as there is
	if h.Backslash && bytes.IndexByte(start, '\n') >= 0 { // MySQL leaves a return in a value as it is
		h.lineEnd = '\n'
	}
	lines := bufio.NewScanner(file.Content())
	lines.Buffer(nil, infile.MaxLineSize+len("\r\n"))
	lines.Split(func(data []byte, atEOF bool) (size int, line []byte, err error) {
		size = bytes.IndexByte(data, h.lineEnd) + 1
		if size == 0 && (!atEOF || len(data) == 0) {
			return 0, nil, nil
		}
		return cmp.Or(size, len(data)), data[:cmp.Or(size, len(data))], nil
	})
	next := headLine{number: 1}
	for len(h.lines) < sampleLines && (len(h.text) <= sampleBytes || len(h.lines) < 2) && lines.Scan() {
		isEmpty := next.number < h.HeaderLine || len(bytes.Trim(lines.Bytes(), " \t,;|\r\n"+EndOfFile)) == 0
		if !isEmpty {
			h.lines, h.text = append(h.lines, next), append(h.text, lines.Bytes()...)
		}
		next = headLine{next.number + 1, next.offset + int64(len(lines.Bytes())), len(h.lines), len(h.text), isEmpty}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, h.Fault(next.number, "", infile.ErrLongLine)
	case err != nil:
		return nil, h.Fault(next.number, "", err)
	case len(h.lines) == 0 && h.HeaderLine == 0:
		return nil, h.Fault(0, "", errors.New("the file is empty"))
	case h.HeaderLine > 0 && (len(h.lines) == 0 || h.lines[0].number != h.HeaderLine):
		return nil, h.Fault(h.HeaderLine, "", errors.New("--header-line names a line without text"))
	case bytes.IndexByte(h.lineText(h.lines[0]), 0) >= 0:
		return nil, h.Fault(h.lines[0].number, "", errors.New("the text is not UTF-8: if it is UTF-16, give --encoding utf-16le or utf-16be"))
	}
	return h, nil
}

func (h *head) hasHeader() bool { return len(h.Columns) == 0 || h.HeaderLine > 0 }

func (h *head) lineText(line headLine) []byte {
	text, _, _ := bytes.Cut(h.text[line.at:], []byte{h.lineEnd})
	return text
}

// spacedNames matches the header of R's write.table.
var spacedNames = regexp.MustCompile(`^("[^"]*" )+"[^"]*"\r?$`)

// readFrom takes a line for the header. Of the delimiters that divide
// that line, it picks the one that gives the most rows the header's width.
func (h *head) readFrom(line headLine) *header {
	usual := byte(',')
	if h.Tabs || h.Backslash {
		usual = '\t'
	}
	if spacedNames.Match(h.lineText(line)) {
		usual = ' '
	}
	best := h.split(line, cmp.Or(h.Delimiter, usual))
	if h.Delimiter != 0 || (h.Tabs || usual == ' ') && len(best.cells) > 1 || h.Backslash && len(h.Columns) == 1 {
		return best
	}
	for _, delimiter := range []byte(delimiters) {
		if candidate := h.split(line, delimiter); slices.Compare(candidate.merit(), best.merit()) > 0 {
			best = candidate
		}
	}
	return best
}

// merit scores a line's reading with one delimiter: first by sound quotes, then by the rows that fit, then by its width.
func (h *header) merit() []int {
	if len(h.cells) == 1 {
		return nil
	}
	// The semicolon would cut a,"b;c" inside its quotes, and leave two cells with one quote each.
	sound, unpaired := 0, count(h.cells, func(cell string) bool { return strings.Count(cell, `"`)%2 == 1 })
	if h.err == nil && unpaired < 2 {
		sound = 1
	}
	fitting := count(h.rows, func(row []string) bool {
		shared := min(len(row), len(h.cells)) // trailing delimiters may differ between the header and the rows
		return filled(row[shared:])+filled(h.cells[shared:]) == 0 && shared > 1
	})
	return []int{sound, fitting, len(h.cells)}
}

// split reads the head with a delimiter, from a line on. Its cells are without the spaces around them.
func (h *head) split(line headLine, delimiter byte) *header {
	found := &header{headLine: line, Dialect: Dialect{delimiter, h.lineEnd, h.NoQuotes, h.Backslash}}
	if found.Backslash && delimiter == '\t' && !h.Quotes {
		found.NoQuotes = found.NoQuotes || !h.escapesQuote()
	}
	text := h.text[line.at:]
	for r := range found.Records(text, new([]byte), func(int) bool { return false }) {
		found.quoting.observe(r, delimiter)
		cells := make([]string, len(r.Cells))
		for i, c := range r.Cells {
			cells[i] = strings.TrimSpace(string(c.Text))
			if found.NoQuotes && found.cells == nil && h.hasHeader() { // a quote is still no part of a name
				cells[i] = strings.TrimSpace(strings.ReplaceAll(cells[i], `"`, " "))
			}
		}
		if found.cells != nil {
			found.rows = append(found.rows, cells)
			continue
		}
		found.cells, found.end = cells, line.at+r.Next
		if r.Err != nil {
			found.err = h.Fault(line.number, fmt.Sprint(r.ErrCell+1), found.AdviseEscape(r.Err, text[:r.To]))
		}
	}
	return found
}

// checkDelimiter refuses a detected delimiter where another suits every line too,
// as in 1,5;a. Another that gives fewer fields counts only against a comma.
func (h *head) checkDelimiter(found *header) error {
	if h.Delimiter != 0 || h.Tabs && found.Delimiter == '\t' {
		return nil
	}
	for _, delimiter := range []byte(delimiters[1:]) {
		other := h.split(found.headLine, delimiter)
		width := cmp.Or(len(h.Columns), len(other.cells))
		suits := width > 1 && len(other.cells) == width && !slices.ContainsFunc(other.rows, func(row []string) bool { return len(row) != width })
		if suits && other.err == nil && delimiter != found.Delimiter && (found.Delimiter == ',' || width >= len(found.cells)) {
			return h.Fault(found.number, "", fmt.Errorf("both %q and %q could separate the fields: give --delimiter", found.Delimiter, delimiter))
		}
	}
	return nil
}
