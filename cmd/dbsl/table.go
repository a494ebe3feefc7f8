package main

import (
	"bufio"
	"database/sql"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/script"
)

// pageRows is how many rows are held to work out the columns' widths.
const pageRows = 1000

// tablePrinter writes results for people. It cuts no value: where a table would
// be wider than the terminal, each row becomes a list.
type tablePrinter struct {
	out *bufio.Writer
	// width is the terminal's, or 0 for no limit.
	width   int
	columns []script.Column
	widths  []int
	asList  bool
	// page holds rows, each as the cells of one or more lines.
	page [][][]string
	rows int
}

func (p *tablePrinter) Begin(columns []script.Column) error {
	*p = tablePrinter{out: p.out, width: p.width, columns: columns, widths: make([]int, len(columns))}
	return nil
}

func (p *tablePrinter) Row(cells []sql.NullString) error {
	var row [][]string
	for i, cell := range cells {
		text := cell.String
		if !cell.Valid {
			text = "NULL"
		} else if text == "NULL" {
			text = `"NULL"`
		}
		for n, line := range strings.Split(strings.ReplaceAll(text, "\n", "↵\n"), "\n") {
			if n == len(row) {
				row = append(row, make([]string, len(cells)))
			}
			row[n][i] = printable(line)
		}
	}
	p.page = append(p.page, row)
	if len(p.page) < pageRows {
		return nil
	}
	return p.flushPage()
}

func (p *tablePrinter) End() error {
	if err := p.flushPage(); err != nil {
		return err
	}
	return p.finish("(" + countRows(int64(p.rows)) + ")")
}

func (p *tablePrinter) Done(affected int64) error {
	if affected < 0 {
		return p.finish("OK")
	}
	return p.finish(countRows(affected) + " affected")
}

func countRows(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return fmt.Sprintf("%d rows", n)
}

// line leaves errors to the writer, which keeps the first for Flush.
func (p *tablePrinter) line(text string) { _, _ = p.out.WriteString(text + "\n") }

func (p *tablePrinter) finish(text string) error {
	p.line(text)
	return p.out.Flush()
}

func (p *tablePrinter) flushPage() error {
	names, nameWidth, total := make([]string, len(p.columns)), 0, -1
	for i, c := range p.columns {
		names[i] = printable(c.Name)
		nameWidth = max(nameWidth, uniseg.StringWidth(names[i]))
	}
	widen(p.widths, append(slices.Concat(p.page...), names))
	rules := make([]string, len(names))
	for i, width := range p.widths {
		rules[i], total = strings.Repeat("─", width), total+width+len(" | ")
	}
	if p.rows == 0 {
		p.asList = p.width > 0 && total > p.width && len(names) > 1 && len(p.page) > 0
		if !p.asList {
			p.line(p.align(names))
			p.line("─" + strings.Join(rules, "─┼─") + "─")
		}
	}
	for _, row := range p.page {
		p.rows++
		if p.asList {
			p.list(names, nameWidth, row)
			continue
		}
		for _, cells := range row {
			p.line(p.align(cells))
		}
	}
	p.page = p.page[:0]
	return p.out.Flush()
}

func (p *tablePrinter) list(names []string, nameWidth int, row [][]string) {
	p.line(fmt.Sprintf("── row %d ──", p.rows))
	for i, name := range names {
		for n, cells := range row {
			if n == 0 || cells[i] != "" {
				p.line(name + padding(name, nameWidth) + " │ " + cells[i])
			}
			name = ""
		}
	}
}

func (p *tablePrinter) align(row []string) string {
	cells := make([]string, len(row))
	for i, text := range row {
		switch {
		case p.columns[i].Numeric:
			text = padding(text, p.widths[i]) + text
		case i < len(row)-1:
			text += padding(text, p.widths[i])
		}
		cells[i] = text
	}
	return " " + strings.Join(cells, " │ ")
}

// printable escapes the characters that a terminal would act on.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:max(0, most-1)]) + "…"
	}
	return text
}

func padding(text string, width int) string {
	return strings.Repeat(" ", max(0, width-uniseg.StringWidth(text)))
}

// widen makes each width at least that of its column's widest cell.
func widen(widths []int, rows [][]string) {
	for _, row := range rows {
		for i, text := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(text))
		}
	}
}

// printColumns prints rows of equal length, aligned.
func printColumns(w io.Writer, rows [][]string) error {
	var out strings.Builder
	widths := make([]int, len(rows[0]))
	widen(widths, rows)
	for _, row := range rows {
		last := len(row) - 1
		for i, text := range row[:last] {
			out.WriteString(printable(text) + padding(text, widths[i]+2))
		}
		out.WriteString(printable(row[last]) + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}
