package main

import (
	"bufio"
	"database/sql"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/delimited"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/script"
)

// csvPrinter writes results as CSV.
type csvPrinter struct {
	delimited.Printer
	out *bufio.Writer
	// emptyRows counts the rows that were printed without any text.
	emptyRows int
}

func (p *csvPrinter) Begin(columns []script.Column) error {
	names := make([]string, len(columns))
	p.Plain = make([]bool, len(columns))
	for i, c := range columns {
		names[i], p.Plain[i] = c.Name, c.Plain
	}
	_, err := p.out.Write(append(p.AppendHeader(nil, names), '\n'))
	return err
}

func (p *csvPrinter) Row(cells []sql.NullString) error {
	line := p.AppendRow(p.out.AvailableBuffer(), cells)
	if len(line) < len(cells) {
		p.emptyRows++
	}
	_, err := p.out.Write(append(line, '\n'))
	return err
}

func (p *csvPrinter) End() error       { return p.out.Flush() }
func (p *csvPrinter) Done(int64) error { return nil }
