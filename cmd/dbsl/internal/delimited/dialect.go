// Package delimited knows CSV and its relatives: their records, and which line of a file is its header.
package delimited

import (
	"bytes"
	"encoding/csv"
	"errors"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
)

// encoding/csv owns the grammar: it says where each record and field starts, and which are quoted. It knows one
// dialect, so it reads a mask: a copy of the text, of the same length, in that dialect. The values are cut from
// the text itself, since it cannot tell "" from an empty field and turns CRLF in quotes into LF.

var (
	errOpenQuote   = errors.New("the quote that opens this field is never closed; if quotes are ordinary text, give --no-quotes")
	errAfterQuote  = errors.New(`text follows the closing quote: a quote inside quotes is written "", or give --no-quotes`)
	errStrayReturn = errors.New("a carriage return stands outside quotes")
)

// Dialect is one way to write delimited text.
type Dialect struct {
	Delimiter, LineEnd  byte
	NoQuotes, Backslash bool
}

// Record is a row of a text. It is valid until the next.
type Record struct {
	// It takes up the bytes [From, To), and the row after it may start at Next.
	From, To, Next int
	Cells          []Cell
	// Err is the row's first fault, and ErrCell the cell that has it.
	Err     error
	ErrCell int
}

// Cell is a field without its quotes. Backslashes are still in it.
type Cell struct {
	Text   []byte
	Quoted bool
}

// hidden replaces, in a mask, a byte that encoding/csv must take for ordinary text.
const hidden = 0xFF

// mask appends the text in encoding/csv's dialect, and returns it with its delimiter.
func (d Dialect) mask(mask, text []byte) ([]byte, byte) {
	mask = append(mask, text...)
	for at := 0; d.Backslash && at < len(mask)-1; at++ {
		if mask[at] == '\\' {
			mask[at+1] = hidden
		}
	}
	var table [256]byte
	for c := range table {
		table[c] = byte(c)
	}
	plain, comma := table, d.Delimiter
	if comma <= ' ' { // which would be trimmed as white space
		table[','], table[comma], comma = hidden, ',', ','
	}
	if d.NoQuotes {
		table['"'] = hidden
	}
	table[d.LineEnd] = '\n'
	if table != plain {
		for at, c := range mask {
			mask[at] = table[c]
		}
	}
	return mask, comma
}

// hidePadding moves the spaces after a closing quote before it, as encoding/csv would read past such a quote: "a" , becomes
// "a ", in the mask. Within a quoted field that changes no boundary. It reports whether white space may stand before some quote.
func hidePadding(mask []byte, comma byte) (indented bool) {
	for rest := mask; ; {
		before, _, found := bytes.Cut(rest, []byte{'"'})
		if !found {
			return indented
		}
		padding := bytes.TrimLeft(rest[len(before):], `"`)
		after := padding
		for len(after) > 0 && (after[0] == ' ' || after[0] == '\r') { // bytes.TrimLeft has a costly setup for two characters
			after = after[1:]
		}
		if spaces := len(padding) - len(after); spaces > 0 && (len(after) == 0 || after[0] == comma || after[0] == '\n') {
			run := rest[len(before) : len(rest)-len(after)]
			copy(run[spaces:], run[:len(run)-spaces])
			for i := range spaces {
				run[i] = ' '
			}
			indented = true
		}
		last, _ := utf8.DecodeLastRune(mask[:len(mask)-len(rest)+len(before)])
		indented, rest = indented || last != '\n' && unicode.IsSpace(last), after
	}
}

// scanner cuts the cells out of a text where encoding/csv finds them in its mask.
type scanner struct {
	Dialect
	*csv.Reader
	text, mask []byte
	// suspect says that the text holds a return, or bytes that are not UTF-8.
	suspect bool
	// isBinary tells the cells that may hold such bytes.
	isBinary func(cell int) bool
	// line is the last one that a field was looked for on, and lineStart its place.
	line, lineStart int
}

// Records yields the rows of a text, also those with a fault. It passes over empty lines.
func (d Dialect) Records(text []byte, scratch *[]byte, isBinary func(cell int) bool) iter.Seq[*Record] {
	mask, comma := d.mask((*scratch)[:0], text)
	*scratch = mask
	s := &scanner{Dialect: d, Reader: csv.NewReader(bytes.NewReader(mask)), text: text, mask: mask, isBinary: isBinary, line: 1}
	s.suspect = !utf8.Valid(text) || bytes.IndexByte(text, '\r') >= 0
	// Lazy quotes let 5" disk pass. What else they let pass, unquote refuses.
	s.Comma, s.LazyQuotes, s.FieldsPerRecord, s.ReuseRecord = rune(comma), true, -1, true
	s.TrimLeadingSpace = hidePadding(mask, comma)
	return func(yield func(*Record) bool) {
		for r := new(Record); s.next(r) && yield(r); {
		}
	}
}

func (s *scanner) startOf(field int) int {
	line, column := s.FieldPos(field)
	for ; s.line < line; s.line++ {
		s.lineStart += bytes.IndexByte(s.mask[s.lineStart:], '\n') + 1
	}
	return s.lineStart + column - 1
}

func (s *scanner) next(r *Record) bool {
	values, err := s.Read()
	if err != nil { // with these settings, only io.EOF
		return false
	}
	start, end := s.startOf(0), int(s.InputOffset())
	*r = Record{From: s.lineStart, To: end, Next: end, Cells: r.Cells[:0]}
	for r.To > r.From && (s.text[r.To-1] == '\n' || s.text[r.To-1] == '\r') && s.mask[r.To-1] != hidden {
		r.To--
	}
	for i, from := 0, r.From; i < len(values); i++ {
		quoted, to := start < end && s.mask[start] == '"', from+len(values[i])
		switch {
		case i == len(values)-1:
			to, start = r.To, end // hidePadding may have moved a quote into the line end
		case quoted || s.TrimLeadingSpace:
			start = s.startOf(i + 1)
			to = bytes.LastIndexByte(s.mask[:start], byte(s.Comma))
		default:
			start = to + 1
		}
		r.Cells = append(r.Cells, Cell{s.text[from:to], quoted})
		if quoted {
			r.unquote(values[i], s.mask[from:start])
		}
		if s.suspect {
			s.checkBytes(r)
		}
		from = to + 1
	}
	return true
}

// unquote takes the quotes off the last cell. A well-formed one has two around it, and two for each quote in its value.
func (r *Record) unquote(value string, masked []byte) {
	c, inside := &r.Cells[len(r.Cells)-1], strings.Count(value, `"`)
	c.Text = bytes.TrimSpace(c.Text)[1:]
	switch bytes.Count(masked, []byte{'"'}) - 2*inside {
	case 2:
		c.Text = c.Text[:len(c.Text)-1]
	case 1:
		r.fail(errOpenQuote)
	default:
		r.fail(errAfterQuote)
	}
	if inside > 0 {
		c.Text = bytes.ReplaceAll(c.Text, []byte(`""`), []byte(`"`))
	}
}

func (s *scanner) checkBytes(r *Record) {
	switch c := r.Cells[len(r.Cells)-1]; {
	case !c.Quoted && !s.Backslash && bytes.IndexByte(c.Text, '\r') >= 0:
		r.fail(errStrayReturn)
	case !utf8.Valid(c.Text) && !s.isBinary(len(r.Cells)-1):
		r.fail(infile.ErrNotUTF8)
	}
}

// fail notes a fault in the last cell, unless the row has an earlier one.
func (r *Record) fail(err error) {
	if r.Err == nil {
		r.Err, r.ErrCell = err, len(r.Cells)-1
	}
}
