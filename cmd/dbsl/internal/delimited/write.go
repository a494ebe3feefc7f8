package delimited

import (
	"database/sql"
	"strings"
)

// Cells are written by hand because encoding/csv cannot quote empty text, which is how it differs from NULL.

// NeedsQuotes reports whether text would be misread without quotes. Empty text is left to the caller.
func NeedsQuotes(text string) bool {
	for i := range len(text) { // several times as fast as strings.ContainsAny on short text
		if c := text[i]; c <= ',' && (c == ',' || c == '"' || c == '\r' || c == '\n') {
			return true
		}
	}
	return len(strings.TrimSpace(text)) < len(text)
}

// Printer writes lines of CSV.
type Printer struct {
	// Null stands for NULL, and must need no quotes.
	Null string
	// Plain marks the columns whose values need none either. It may be nil.
	Plain []bool
}

// AppendHeader appends a line of names, without its end. A name that holds any of the
// delimiters is quoted, because the reader detects the delimiter from this line.
func (p Printer) AppendHeader(line []byte, names []string) []byte {
	for i, name := range names {
		if i > 0 {
			line = append(line, ',')
		}
		if name == "" || name == p.Null || NeedsQuotes(name) || strings.ContainsAny(name, delimiters) {
			line = appendQuoted(line, name)
		} else {
			line = append(line, name...)
		}
	}
	return line
}

// AppendRow appends a line without its end.
func (p Printer) AppendRow(line []byte, cells []sql.NullString) []byte {
	for i, cell := range cells {
		if i > 0 {
			line = append(line, ',')
		}
		switch text := cell.String; {
		case !cell.Valid:
			line = append(line, p.Null...)
		case text == "" || text == p.Null || text == EscapedNull || (p.Plain == nil || !p.Plain[i]) && NeedsQuotes(text):
			line = appendQuoted(line, text)
		default:
			line = append(line, text...)
		}
	}
	return line
}

// Lead returns a cell and the delimiter after it. A nil value is NULL.
func (d Dialect) Lead(value *string) (cell []byte) {
	switch {
	case value == nil && d.Backslash:
		cell = []byte(EscapedNull)
	case value == nil:
	case d.Backslash:
		for _, c := range []byte(*value) {
			if c == '\\' || c == d.Delimiter || c == '\r' || c == '\n' || c == '"' && !d.NoQuotes {
				cell = append(cell, '\\')
			}
			cell = append(cell, c)
		}
	case !d.NoQuotes && (*value == "" || NeedsQuotes(*value) || strings.IndexByte(*value, d.Delimiter) >= 0):
		cell = appendQuoted(nil, *value)
	default:
		cell = []byte(*value)
	}
	return append(cell, d.Delimiter)
}

func appendQuoted(line []byte, text string) []byte {
	line = append(line, '"')
	line = append(line, strings.ReplaceAll(text, `"`, `""`)...)
	return append(line, '"')
}
