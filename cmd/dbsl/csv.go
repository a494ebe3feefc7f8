package main

import (
	"bufio"
	"database/sql"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/script"
)

// csvPrinter writes results as CSV. It does so by hand because encoding/csv
// cannot quote empty text, which is how it differs from NULL.
type csvPrinter struct {
	out  *bufio.Writer
	null string
	// emptyRows counts the rows that were printed without any text.
	emptyRows int
}

func needsQuotes(text string) bool {
	return strings.ContainsAny(text, ",\"\r\n") || strings.TrimSpace(text) != text
}

func (p *csvPrinter) Begin(columns []script.Column) error {
	names := make([]sql.NullString, len(columns))
	for i, c := range columns {
		names[i] = sql.NullString{String: c.Name, Valid: true}
	}
	return p.Row(names)
}

func (p *csvPrinter) Row(cells []sql.NullString) error {
	line := p.out.AvailableBuffer()
	for i, cell := range cells {
		if i > 0 {
			line = append(line, ',')
		}
		text := cell.String
		if !cell.Valid {
			text = p.null
		} else if text == "" || text == p.null || needsQuotes(text) {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		line = append(line, text...)
	}
	if len(line) < len(cells) {
		p.emptyRows++
	}
	_, err := p.out.Write(append(line, '\n'))
	return err
}

func (p *csvPrinter) End() error       { return p.out.Flush() }
func (p *csvPrinter) Done(int64) error { return nil }
