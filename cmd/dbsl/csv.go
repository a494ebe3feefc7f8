package main

import (
	"bufio"
	"database/sql"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/script"
)

// csvPrinter writes results as CSV. It does so by hand because encoding/csv
// cannot quote empty text, which is how it differs from NULL.
type csvPrinter struct{ out *bufio.Writer }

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
		if cell.Valid && (text == "" || strings.ContainsAny(text, ",\"\r\n") || strings.TrimSpace(text) != text) {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		line = append(line, text...)
	}
	_, err := p.out.Write(append(line, '\n'))
	return err
}

func (p *csvPrinter) End() error       { return p.out.Flush() }
func (p *csvPrinter) Done(int64) error { return nil }
