package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/delimited"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// csvFile reads the rows of delimited text.
type csvFile struct {
	textFile
	*delimited.Layout
	nulls []string
	// headerEnd is the offset after the header's line end, once a pass has come by.
	headerEnd int64
}

func openCSV(src *Source, options delimited.Options) error {
	layout, err := delimited.FindLayout(src.File, options)
	if err != nil {
		return err
	}
	c := &csvFile{Layout: layout, nulls: options.Null}
	c.textFile = textFile{Source: src, begin: c.Offset, firstLine: max(layout.HeaderLine, 1), lineEnd: c.LineEnd, separator: c.LineEnd, parse: c.parseRows}
	if c.Backslash {
		c.nulls = append(slices.Clone(c.nulls), delimited.EscapedNull)
	}
	for _, name := range c.Names {
		src.Fields = append(src.Fields, Field{Name: name, Line: layout.HeaderLine})
	}
	src.Fields[0].holdsRowNumbers = c.RowNumbers
	src.HeaderLine, src.hasLines = layout.HeaderLine, true
	src.read, src.frame = c.readParts, c.frameRows
	src.withField = func(record []byte, _ string, value *string) []byte { return slices.Concat(c.Lead(value), record) }
	src.layout = fmt.Sprintf("%v %q %d", c.Dialect, c.Header, len(c.Names))
	src.localized = c.Delimiter != ','
	if c.Delimiter == ';' { // the mark of a locale with decimal commas
		src.guess = 0
	}
	return src.checkWhole(c.Dialect)
}

// frameRows keeps the lines above the header too, so that the same flags load the new file.
func (c *csvFile) frameRows() (frame, error) {
	top := make([]byte, c.headerEnd)
	_, err := c.Handle.ReadAt(top, 0)
	lineEnd := string(c.LineEnd)
	if bytes.HasSuffix(top, []byte("\r\n")) {
		lineEnd = "\r\n"
	}
	above, header := top[:c.begin], top[c.begin:]
	for _, f := range c.loadedFolders() {
		if c.Header != nil {
			header = c.withField(header, "", &f.Name)
		}
	}
	start := string(above) + string(header)
	return frame{start, lineEnd, lineEnd, start}, err
}

// parseRows passes over empty rows, and counts those that have a row's fields and so could mean NULLs.
func (c *csvFile) parseRows(p *Part) error {
	isHeader := p.offset == c.begin && c.Header != nil
	mayEscape := c.Escapes != nil && bytes.IndexByte(p.text, '\\') >= 0
	for r := range c.Records(p.text, &p.scratch, c.isBinary) {
		c.takeEmptyLines(p, r.From)
		if r.From >= p.limit {
			return nil
		}
		if err := p.addRecord(span{r.From, r.To}, r.Next); err != nil {
			return err
		}
		if isHeader || c.isBlank(r, p.text[r.From:r.To]) {
			if isHeader {
				c.headerEnd = c.begin + int64(r.Next)
			} else if len(r.Cells) == len(c.Names) {
				p.emptyRows++
			}
			isHeader, p.records = false, p.records[:len(p.records)-1]
			continue
		}
		at, err := c.appendRow(p, r)
		if err != nil && c.Escapes != nil {
			err = c.AdviseEscape(err, p.text[max(0, r.From-len("\\\r\n")):r.To]) // with the line end that it may escape
		} else if mayEscape {
			at, err = c.checkEscapes(r)
		}
		if err == nil {
			continue
		}
		p.column = strconv.Itoa(at + 1)
		if at < len(c.Names) {
			p.column = cmp.Or(c.Fields[at].Name, p.column)
		}
		if err := p.refuseRecord(err); err != nil {
			return err
		}
	}
	c.takeEmptyLines(p, bytes.LastIndexByte(p.text, c.LineEnd)+1)
	return nil
}

// checkEscapes returns the cell at fault with an error.
func (c *csvFile) checkEscapes(r *delimited.Record) (at int, err error) {
	for i, cell := range r.Cells {
		if !c.Fields[i].IsLoaded() {
			continue
		}
		if err := c.Escapes.Check(cell); err != nil {
			return i, err
		}
	}
	return 0, nil
}

// isBinary reports whether a cell goes into a column of bytes, which MySQL writes as they are.
func (c *csvFile) isBinary(cell int) bool {
	return cell < len(c.Names) && c.Fields[cell].Column != nil && c.Fields[cell].Column.Type.Kind == vector.Blob
}

// takeEmptyLines uses up the lines of nothing before a place. With backslashes, each is a value of a lone column of text.
func (c *csvFile) takeEmptyLines(p *Part, to int) {
	if len(c.Names) == 1 && to > p.used {
		lines := bytes.Count(p.text[p.used:to], []byte{c.LineEnd})
		if column := c.Fields[0].Column; !c.Backslash || column != nil && !column.Declared.MayBeText() {
			p.emptyRows, lines = p.emptyRows+lines, 0
		}
		for at := p.used; lines > 0; lines-- {
			p.records = append(p.records, span{at, at})
			p.Vectors[0].AppendString("")
			at += bytes.IndexByte(p.text[at:], c.LineEnd) + 1
		}
	}
	p.used = max(p.used, to)
}

// isBlank reports whether a record is an empty row. Spaces alone are a value where there is one column,
// and with backslashes, so is an empty field.
func (c *csvFile) isBlank(r *delimited.Record, text []byte) bool {
	isContent := func(char rune) bool { return char != rune(c.Delimiter) && char != ' ' && char != '\t' }
	isRow := len(c.Names) == 1 || c.Backslash && len(r.Cells) == len(c.Names)
	return len(text) == 0 || string(text) == delimited.EndOfFile && r.Next == r.To || !isRow && !bytes.ContainsFunc(text, isContent)
}

var (
	errHeaderAgain = errors.New("the header stands here again, as where files were joined: remove the line, or give the files as separate arguments")
	errRowCount    = errors.New("this line only counts the rows: remove it or, if it is data, put it in quotes")
	// rowCount is the footer of psql and sqlcmd.
	rowCount = regexp.MustCompile(`^\(\d+ rows?( affected)?\)$`)
)

// appendRow returns the cell at fault with an error.
func (c *csvFile) appendRow(p *Part, r *delimited.Record) (at int, err error) {
	switch width := len(c.Names); {
	case r.Err != nil:
		return r.ErrCell, r.Err
	case c.MayRecur && c.repeatsHeader(r.Cells):
		return 0, errHeaderAgain
	case c.Untyped && c.isRule(r.Cells):
		return 0, errors.New("this line only rules off the rows: remove it or, if it is data, create the table before loading")
	case len(r.Cells) == 1 && !r.Cells[0].Quoted && bytes.HasPrefix(r.Cells[0].Text, []byte("(")) && rowCount.Match(r.Cells[0].Text):
		return 0, badRecord{errRowCount}
	case len(r.Cells) > width:
		return width, badRecord{fmt.Errorf("wrong number of fields: expected %d, found %d; quote values that hold %q, or see --delimiter and --header-line",
			width, len(r.Cells), c.Delimiter)}
	case len(r.Cells) < width:
		return len(r.Cells), badRecord{fmt.Errorf("wrong number of fields: expected %d, found %d", width, len(r.Cells))}
	}
	for i, cell := range r.Cells {
		switch v := &p.Vectors[i]; {
		case !cell.Quoted && (len(cell.Text) == 0 || c.nulls != nil) && c.isNull(cell.Text, &c.Fields[i]):
			v.AppendNull()
		case !c.Backslash:
			v.AppendBytes(cell.Text)
		default:
			v.Data, err = c.AppendUnescaped(v.Data, cell.Text)
			v.EndValue()
			if err != nil {
				return i, badRecord{err}
			}
		}
	}
	return 0, nil
}

// isNull leaves an empty field to its column where that may be empty text, or false.
func (c *csvFile) isNull(text []byte, f *Field) bool {
	if len(text) == 0 && !c.Backslash && (f.Column == nil || f.Column.Type.Kind != vector.Boolean) {
		return true
	}
	return slices.ContainsFunc(c.nulls, func(null string) bool { return null == string(text) })
}

// isRule reports whether a row of several cells is nothing but dashes, as between the pages of a list or above its totals.
func (c *csvFile) isRule(cells []delimited.Cell) bool {
	isData := func(cell delimited.Cell) bool {
		return len(cell.Text) < len("--") || len(bytes.TrimLeft(cell.Text, "-=_")) > 0 || slices.Contains(c.nulls, string(cell.Text))
	}
	return len(cells) > 1 && !slices.ContainsFunc(cells, isData)
}

// repeatsHeader reports whether cells are the header's, in any order and case. A BOM may hide the first one's quotes.
func (c *csvFile) repeatsHeader(cells []delimited.Cell) bool {
	var names []string
	for _, cell := range cells {
		text := bytes.Trim(bytes.TrimPrefix(cell.Text, []byte("\ufeff")), `" `)
		i := slices.IndexFunc(c.Header, func(name string) bool { return len(name) == len(text) && strings.EqualFold(name, string(text)) })
		if i >= 0 {
			names = append(names, c.Header[i])
		} else if len(text) > 0 {
			return false
		}
	}
	return !slices.ContainsFunc(c.Header, func(name string) bool { return name != "" && !slices.Contains(names, name) })
}
