package delimited

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/colname"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
)

// Options hold what is known of a file before it is read. Most are the flags of their names.
type Options struct {
	// Delimiter is 0 if it is to be detected. Tabs says that the file's name or --format suggests tabs.
	Delimiter                         byte
	Tabs, Quotes, NoQuotes, Backslash bool
	// NoEscapes is --escape none.
	NoEscapes     bool
	HeaderLine    int
	Columns, Null []string
	// Table holds the names of the table's columns. It is nil if the table is to be created, and then HasType tells those that --type names.
	Table   []string
	HasType func(column string) bool
	// AddsColumns says that a header may name columns which Table lacks.
	AddsColumns bool
}

// Layout is what the top of a file shows.
type Layout struct {
	Dialect
	// Header holds the header's own cells. It is the first record, on HeaderLine and at Offset. Without a header all three are zero.
	Header     []string
	HeaderLine int
	Offset     int64
	// Names has a name for each cell of a row, or "".
	Names []string
	// RowNumbers says that the first column has no name, and whole numbers that are not loaded.
	RowNumbers bool
	// MayRecur says that a row which equals the header is a second header. In a single column of words it may be data.
	MayRecur bool
	// Untyped says that columns are to be made for the file, so that no type may refuse a line of dashes.
	Untyped bool
	// Escapes is set unless a flag says what a backslash means.
	Escapes *EscapeCheck
}

// FindLayout reads the top of a file, and notes there what it takes for granted.
func FindLayout(file *infile.File, options Options) (*Layout, error) {
	h, err := readHead(file, options)
	if err != nil {
		return nil, err
	}
	found, err := h.findHeader()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(h.checkEnclosed(found), h.checkBareQuotes(found)); err != nil {
		return nil, err
	}
	l := &Layout{Dialect: found.Dialect, Names: found.names(h.Columns), Untyped: h.Table == nil, Escapes: h.newEscapeCheck(found)}
	if !h.hasHeader() {
		return l, h.checkNoHeader(found, l.Names)
	}
	l.Header, l.HeaderLine, l.Offset = found.cells, found.number, found.offset
	l.MayRecur = filled(l.Header) > 1 || h.Table == nil && h.HeaderLine == 0
	if len(h.Columns) == 0 && h.lacksFirstName(found) {
		if len(valuesAt(found.rows, len(found.cells))) == 0 {
			return nil, h.Fault(found.number, "", fmt.Errorf(
				"the rows may start with R's row names, or end in a delimiter: name each field with --header-line %d and --columns", found.number))
		}
		l.Names = found.names(append([]string{""}, found.cells...))
	}
	l.RowNumbers = l.Names[0] == "" && h.areRowNumbers(valuesAt(found.rows, 0), l.Names)
	if found.index > 0 {
		h.Note("the header is on line %d; the lines above it were not loaded", found.number)
	}
	if l.RowNumbers {
		h.Note("the first column has no name and holds row numbers; it was not loaded, but --header-line %d with --columns can name it", found.number)
	}
	if spaced := bytes.Count(h.lineText(found.headLine), []byte{found.Delimiter, ' '}); spaced > 0 && spaced == len(l.Names)-1 {
		h.Note("a space follows each delimiter in the header; in text without quotes, such a space is part of the value")
	}
	return l, h.checkFirstRows(found, l.Names)
}

// names returns a name for each cell of a row, from those given or else the
// header's. The rows may all have more or fewer trailing delimiters than the names.
func (h *header) names(given []string) []string {
	if len(given) == 0 {
		given = h.cells
	} else if h.Delimiter == '|' && len(h.rows) > 0 && len(h.rows[0]) == len(given)+2 && valuesAt(h.rows, 0) == nil && valuesAt(h.rows, len(given)+1) == nil {
		given = append([]string{""}, given...) // the rows are framed, as in |a|b|
	}
	width := len(given)
	if len(h.rows) > 0 {
		width = len(h.rows[0])
	}
	shared := min(width, len(given))
	if filled(given[shared:]) > 0 || slices.ContainsFunc(h.rows, func(row []string) bool { return len(row) != width || filled(row[shared:]) > 0 }) {
		width = len(given)
	}
	names := make([]string, width)
	for i := range min(width, len(given)) {
		names[i] = colname.Tidy(given[i])
	}
	return names
}

// checkNoHeader refuses a first row that only repeats the names of --columns.
func (h *head) checkNoHeader(first *header, names []string) error {
	for i, cell := range first.cells {
		isUnnamed := cell == "" && (i == 0 && len(names) > 1 || i >= len(names))
		if !isUnnamed && (i >= len(names) || colname.Loose(cell) != colname.Loose(names[i])) {
			return nil
		}
	}
	return h.Fault(first.number, "", fmt.Errorf("this line seems to be a header, which --columns alone would load as a row: add --header-line %d", first.number))
}

var quotedNumber = regexp.MustCompile(`^"\d+"`)

// lacksFirstName reports whether the file looks as R's write.table writes row names: in quotes, and with no cell in the header.
// Between commas or semicolons, a field too many is more likely a fault.
func (h *head) lacksFirstName(found *header) bool {
	wider := count(found.rows, func(row []string) bool { return len(row) == len(found.cells)+1 })
	isBroken := bytes.Contains(h.text, []byte(`\"`)) // R's escape, which the row that has it reports
	return found.Delimiter <= ' ' && h.text[found.at] == '"' && quotedNumber.Match(h.text[found.end:]) && (wider == len(found.rows) || wider > 0 && isBroken)
}

// areRowNumbers recognises the index that pandas and R write, which has gaps after a filter. Years are none.
// Numbers that are all large may be ids, unless they count up or the table has no column for them.
func (h *head) areRowNumbers(values, names []string) bool {
	if len(values) == 0 || !all(values, spelling.IsPlainInteger) || all(values, year.MatchString) {
		return false
	}
	first, _ := strconv.Atoi(values[0]) // after an error countsUp is false
	countsUp := len(values) > 1 && values[len(values)-1] == strconv.Itoa(first+len(values)-1)
	isUnnamed := func(column string) bool { found, _ := colname.Match(names, column); return found < 0 }
	fillsTable := h.Table != nil && !slices.ContainsFunc(h.Table, isUnnamed)
	return fillsTable || countsUp || slices.ContainsFunc(values, func(number string) bool { return len(number) <= 3 })
}

var rule = regexp.MustCompile(`^[-=_+:| ]*(--|==|__)[-=_+:| ]*$`)

// checkFirstRows refuses a header that is a row, and a first row that is part of the header.
func (h *head) checkFirstRows(found *header, names []string) error {
	if h.Table == nil && !slices.ContainsFunc(slices.Concat(found.rows...), spelling.LooksLikeValue) {
		if err := h.checkTextHeader(found); err != nil {
			return err
		}
	}
	if len(found.rows) == 0 {
		return nil
	}
	first := found.rows[0]
	line := h.lines[max(found.index, slices.IndexFunc(h.lines, func(l headLine) bool { return l.at >= found.end }))].number
	advice := fmt.Sprintf("remove the line, or give --header-line %d with --columns", line)
	isNull := func(cell string) bool { return cell == "" || slices.Contains(h.Null, cell) }
	if slices.ContainsFunc(first, rule.MatchString) && rule.MatchString(strings.Join(first, "")) && !all(first, isNull) {
		return h.Fault(line, "", fmt.Errorf("this line only underlines the header: %s and --delimiter", advice))
	}
	if h.Table != nil || slices.ContainsFunc(first, spelling.LooksLikeValue) { // an existing table's types will refuse a unit
		return nil
	}
	for i, cell := range first[:min(len(first), len(names))] {
		below := slices.DeleteFunc(valuesAt(found.rows[1:], i), isNull)
		isUnit := !isNull(cell) && spelling.NullAdvice(cell) == "" && !spelling.NotFinite.MatchString(cell) && len(below) > 1 && all(below, spelling.LooksLikeValue)
		if isUnit && !h.HasType(names[i]) {
			return h.Fault(line, names[i], fmt.Errorf(
				"%.50q seems to be a unit or a second header above numbers or dates: %s; if it is data, give --type '%s=TEXT'", cell, advice, names[i]))
		}
	}
	return nil
}

// unlikeAName matches e-mail and web addresses, paths, UUIDs and other long hexadecimal codes, IP addresses and phone numbers.
var unlikeAName = regexp.MustCompile(`(?i)^\S+@\S+\.\w+$|^\w+://|^/\w+/|^[\da-f-]{32,}$|^[+(]?\d[\d ()./-]{5,}\d$|^(true|false)$`)

// checkTextHeader looks for signs that the first line of a file with nothing but text is a row like the others.
func (h *head) checkTextHeader(found *header) error {
	if h.HeaderLine > 0 {
		return nil
	}
	for i, cell := range found.cells {
		below, form := valuesAt(found.rows, i), formOf(cell)
		isCode := strings.Count(form, "9") > 1 || len(below) > 1 && len(form) > 1 && strings.Trim(form, "A") == ""
		sharesForm := isCode && len(below) > 0 && all(below, func(value string) bool { return formOf(value) == form })
		recurs := slices.ContainsFunc(found.rows, func(row []string) bool { return slices.Equal(row, found.cells) })
		if unlikeAName.MatchString(cell) || sharesForm || slices.Contains(below, cell) && !recurs {
			return h.noName(found, i)
		}
	}
	if len(found.cells) > 1 {
		h.Note("line %d was taken for the header; a file without one needs --columns", found.number)
	}
	return nil
}

// formOf returns A-99 for B-17.
func formOf(cell string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsDigit(r):
			return '9'
		case unicode.IsUpper(r):
			return 'A'
		case unicode.IsLetter(r):
			return 'a'
		}
		return r
	}, cell)
}

func (h *head) noName(found *header, cell int) error {
	return h.Fault(found.number, fmt.Sprint(cell+1), fmt.Errorf(
		"%.50q is no column name: name the columns with --columns, or give --header-line %d if this is the header, or a later line if it is a title", found.cells[cell], found.number))
}
