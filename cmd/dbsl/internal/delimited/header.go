package delimited

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/colname"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
)

// findHeader tells the header from a title above it. Where the table exists, its columns help.
func (h *head) findHeader() (found *header, err error) {
	found = h.readFrom(h.lines[0])
	switch {
	case !h.hasHeader():
		found.rows, found.err = append(found.rows, found.cells), nil
	case h.HeaderLine > 0:
	case h.Table != nil:
		found, err = h.findByNames(found, h.Table)
	default:
		found, err = h.findByShape(found)
	}
	if h.AddsColumns && h.Table != nil && !all(found.names(h.Columns), namesIn(h.Table)) {
		return h.findWiderHeader()
	}
	if err == nil && (h.Table == nil || len(h.Columns) > 0) { // otherwise a wrong delimiter gives names that the table lacks
		err = h.checkDelimiter(found)
	}
	return found, cmp.Or(err, found.err)
}

// namesIn returns the test of whether a cell is empty or the name of a column.
func namesIn(columns []string) func(cell string) bool {
	return func(cell string) bool {
		found, unclear := colname.Match(columns, cell)
		return cell == "" || found >= 0 || unclear != nil
	}
}

// findWiderHeader is for a file that brings new columns. An unknown name is no error then, and
// so a wrong header or delimiter has to show in the same ways as for a table that is to be created.
func (h *head) findWiderHeader() (*header, error) {
	isStored, isGiven := namesIn(h.Table), h.HasType
	h.Table, h.HasType = nil, func(column string) bool { return isStored(column) || isGiven(column) }
	found, err := h.findHeader()
	if err != nil || !h.hasHeader() || h.HeaderLine > 0 {
		return found, err
	}
	if !slices.ContainsFunc(found.cells, func(cell string) bool { return cell != "" && isStored(cell) }) {
		return nil, h.Fault(found.number, "", fmt.Errorf(
			"this line names none of the table's columns: give --header-line %d if it is the header, or else name the columns with --columns", found.number))
	}
	return found, nil
}

func (h *head) laterLines() []headLine { return h.lines[1:min(len(h.lines), titleLines+1)] }

// findByNames returns the first line that names the most columns.
func (h *head) findByNames(best *header, names []string) (*header, error) {
	isName := map[string]bool{}
	for _, name := range names {
		isName[colname.Loose(name)] = true
	}
	known := func(candidate *header) int {
		return count(candidate.cells, func(cell string) bool { return isName[colname.Loose(cell)] })
	}
	for _, line := range h.laterLines() {
		if n := known(best); n == len(names) || n > 1 && n == filled(best.cells) {
			break
		}
		if candidate := h.readFrom(line); known(candidate) > max(known(best), filled(candidate.cells)/2) {
			best = candidate
		}
	}
	return best, h.checkTitle(best)
}

var year = regexp.MustCompile(`^(1[89]|2[01])\d\d$`)

// findByShape returns the first line, unless a wider line of names heads the
// rest and what stands above it is single cells or set apart by an empty line.
func (h *head) findByShape(first *header) (*header, error) {
	best := first
	for _, line := range h.laterLines() {
		if line.at < best.end || filled(best.cells) > 1 && !line.afterEmpty {
			continue
		}
		candidate := h.readFrom(line)
		// Commas in a title can make it look wide.
		isProse := candidate.Delimiter != best.Delimiter && !best.headsItsRows()
		if width := filled(candidate.cells); (width > filled(best.cells) || isProse && width > 1) && candidate.headsItsRows() {
			best = candidate
		}
	}
	for i, cell := range best.cells {
		// A year may head other values, as in a pivot table.
		isPivot := i > 0 && year.MatchString(cell) && !all(valuesAt(best.rows, i), year.MatchString)
		if spelling.LooksLikeValue(cell) && !isPivot {
			return best, h.noName(best, i)
		}
	}
	// Skip more than a one-cell title only if numbers or dates below the header set it apart from the rows.
	if best != first && !h.isPlainTitle(first, best) && !slices.ContainsFunc(slices.Concat(best.rows...), spelling.LooksLikeValue) {
		return best, h.unclearHeader(first.number, best)
	}
	return best, h.checkTitle(best)
}

// isPlainTitle reports whether all that stands above a header is one cell, which
// is not itself the header of one column with rows such as Smith, John.
func (h *head) isPlainTitle(title, found *header) bool {
	switch {
	case filled(title.cells) != 1 || found.index != 1:
		return false
	case found.afterEmpty:
		return true
	case len(title.cells) > 1: // as a spreadsheet pads it
		return title.cells[0] != ""
	}
	return len(strings.Fields(title.cells[0])) > 1 && !bytes.Contains(h.lineText(found.headLine), []byte{found.Delimiter, ' '})
}

// headsItsRows reports whether no cell looks like a value, and most rows are wide enough for the names.
func (h *header) headsItsRows() bool {
	fitting := count(h.rows, func(row []string) bool { return len(row) >= filled(h.cells) })
	return 2*fitting > len(h.rows) && !slices.ContainsFunc(h.cells, spelling.LooksLikeValue)
}

// checkTitle refuses to pass over a line that could be a row.
func (h *head) checkTitle(found *header) error {
	width := filled(found.cells)
	for _, line := range h.lines[:found.index] {
		cells := h.split(line, found.Delimiter).cells
		isRow := len(cells) >= width && filled(cells) > max(1, width/2)
		if isRow || width == 1 && !found.afterEmpty {
			return h.unclearHeader(line.number, found)
		}
	}
	return nil
}

func (h *head) unclearHeader(line int, found *header) error {
	return h.Fault(line, "", fmt.Errorf(
		"this could be part of the table, but the header seems to be on line %d: if it is, give --header-line %[1]d", found.number))
}

func count[T any](values []T, matches func(T) bool) (n int) {
	for _, value := range values {
		if matches(value) {
			n++
		}
	}
	return n
}

func all(values []string, matches func(string) bool) bool {
	return count(values, matches) == len(values)
}

func filled(cells []string) int { return count(cells, func(cell string) bool { return cell != "" }) }

// valuesAt returns the cells of a column that are not empty.
func valuesAt(rows [][]string, i int) (values []string) {
	for _, row := range rows {
		if i < len(row) && row[i] != "" {
			values = append(values, row[i])
		}
	}
	return values
}
