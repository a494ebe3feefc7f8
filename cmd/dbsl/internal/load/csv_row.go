package load

import (
	"bytes"
	"errors"
	"unicode/utf8"
)

var (
	errOpenQuote   = errors.New("the quote that opens this field is never closed; if quotes are ordinary text, give --no-quotes")
	errAfterQuote  = errors.New(`text follows the closing quote: a quote inside quotes is written "", or give --no-quotes`)
	errStrayReturn = errors.New("a carriage return stands outside quotes")
)

// csvRow splits one row into cells, a line at a time. It is the only code that
// knows CSV's grammar. encoding/csv would not do: it cannot tell "" from an empty
// field, turns CRLF in quotes into LF, and takes 5" disk only together with "a" "b".
type csvRow struct {
	delimiter byte
	noQuotes  bool
	// indent is the most spaces that may stand before an opening quote.
	indent int

	// text is the row's lines so far, with their ends.
	text  []byte
	cells []cell
	// open says that the last cell's quote is not closed, so that the row needs another line.
	open bool
	// err is the row's first fault, and errCell the cell that has it. Splitting goes on after a fault.
	err     error
	errCell int
}

// cell is a field's place in the row's text, without its quotes.
type cell struct {
	from, to int
	// escaped says that it holds "" for a quote.
	quoted, escaped bool
}

// addLine starts a new row, unless the last one is still open.
func (r *csvRow) addLine(line []byte) {
	if !r.open {
		r.text, r.cells, r.err = r.text[:0], r.cells[:0], nil
	}
	at := len(r.text)
	r.text = append(r.text, line...)
	line = withoutLineEnd(line)
	text := r.text[:at+len(line)]
	// Checking the whole line is quicker than checking each cell.
	suspect := !utf8.Valid(line) || bytes.IndexByte(line, '\r') >= 0
	for at <= len(text) {
		start := at
		if !r.open {
			at = r.startCell(text, at)
		}
		c := &r.cells[len(r.cells)-1]
		if r.open {
			at = r.closeQuote(c, text, at)
		}
		end := at
		for end < len(text) && text[end] != r.delimiter {
			end++
		}
		if !c.quoted {
			c.to = end
		}
		switch {
		case suspect && bytes.IndexByte(text[at:end], '\r') >= 0:
			r.fail(errStrayReturn)
		case c.quoted && end > at && len(bytes.Trim(text[at:end], " ")) > 0:
			r.fail(errAfterQuote)
		case suspect && !utf8.Valid(text[start:end]):
			r.fail(errNotUTF8)
		}
		at = end + 1
	}
}

// startCell adds a cell that starts at a place in the text, and returns where its value does.
func (r *csvRow) startCell(text []byte, at int) int {
	first := at
	for first < len(text) && text[first] == ' ' && first-at < r.indent && r.delimiter != ' ' {
		first++
	}
	r.open = first < len(text) && text[first] == '"' && !r.noQuotes
	if r.open {
		at = first + 1
	}
	r.cells = append(r.cells, cell{from: at, quoted: r.open})
	return at
}

// closeQuote returns the place after a cell's closing quote, or else the end of the text.
func (r *csvRow) closeQuote(c *cell, text []byte, at int) int {
	for {
		quote := bytes.IndexByte(text[at:], '"')
		if quote < 0 {
			c.to = len(text)
			return c.to
		}
		at += quote + 1
		if at == len(text) || text[at] != '"' {
			c.to, r.open = at-1, false
			return at
		}
		c.escaped = true
		at++
	}
}

// fail notes a fault in the last cell, unless the row has an earlier one.
func (r *csvRow) fail(err error) {
	if r.err == nil {
		r.err, r.errCell = err, len(r.cells)-1
	}
}

// value returns a cell's text, which is valid until the next line is added.
func (r *csvRow) value(c cell) []byte {
	if c.escaped {
		return bytes.ReplaceAll(r.text[c.from:c.to], []byte(`""`), []byte(`"`))
	}
	return r.text[c.from:c.to]
}
