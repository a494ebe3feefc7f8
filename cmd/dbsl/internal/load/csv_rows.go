package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"
)

// This file finds where rows start and what is wrong with one, since DuckDB
// counts rows where people count lines. It never produces a value.

var (
	errOpenQuote   = errors.New("the quote that opens this field is never closed; if quotes are ordinary text, give --no-quotes")
	errAfterQuote  = errors.New(`text follows the closing quote: a quote inside quotes is written "", or give --no-quotes`)
	errStrayReturn = errors.New("a carriage return stands outside quotes")
	errLongRow     = fmt.Errorf("the row is past the limit of %d MiB; is a closing quote missing?", MaxLineSize>>20)
)

// rowShape follows a row through its lines.
type rowShape struct {
	delimiter byte
	quotes    bool
	// field is the field reached, from 0.
	field  int
	quoted bool
}

// follow goes through one line, without its end.
func (r *rowShape) follow(text []byte) error {
	for {
		if !r.quoted && r.quotes {
			// Like DuckDB, allow one space before the quote.
			if rest, ok := bytes.CutPrefix(r.trimSpace(text, 1), []byte{'"'}); ok {
				text, r.quoted = rest, true
			}
		}
		wasQuoted := r.quoted
		for r.quoted {
			inside, rest, closed := bytes.Cut(text, []byte{'"'})
			if !utf8.Valid(inside) {
				return errNotUTF8
			}
			if !closed {
				return nil
			}
			text, r.quoted = bytes.CutPrefix(rest, []byte{'"'})
		}
		bare, rest, more := bytes.Cut(text, []byte{r.delimiter})
		switch {
		case bytes.IndexByte(bare, '\r') >= 0:
			return errStrayReturn
		case wasQuoted && len(r.trimSpace(bare, len(bare))) > 0:
			return errAfterQuote
		case !utf8.Valid(bare):
			return errNotUTF8
		case !more:
			return nil
		}
		text = rest
		r.field++
	}
}

func (r *rowShape) trimSpace(text []byte, most int) []byte {
	for ; most > 0 && r.delimiter != ' ' && len(text) > 0 && text[0] == ' '; most-- {
		text = text[1:]
	}
	return text
}

func (c *csvFile) eachRow(ctx context.Context, visit lineVisitor) error {
	var (
		shape rowShape
		first int
		row   []byte
	)
	c.emptyRows = 0
	err := c.eachLine(ctx, func(line int, text []byte) error {
		if !shape.quoted {
			if line <= c.above {
				return nil
			}
			if c.isBlank(withoutLineEnd(text)) {
				if bytes.Count(text, []byte{c.delimiter}) == len(c.names)-1 {
					c.emptyRows++
				}
				return nil
			}
			shape, first, row = rowShape{delimiter: c.delimiter, quotes: !c.settings.NoQuotes}, line, row[:0]
		}
		if len(row)+len(withoutLineEnd(text)) > MaxLineSize {
			return c.fault(first, c.fieldName(shape.field), errLongRow)
		}
		row = append(row, text...)
		if err := shape.follow(withoutLineEnd(text)); err != nil {
			return c.fault(first, c.fieldName(shape.field), err)
		}
		if shape.quoted {
			return nil
		}
		if fields := shape.field + 1; fields != len(c.names) {
			return c.fault(first, c.fieldName(min(fields, len(c.names))), c.ragged(fields))
		}
		return visit(first, withoutLineEnd(row))
	})
	if err == nil && shape.quoted {
		return c.fault(first, c.fieldName(shape.field), errOpenQuote)
	}
	return err
}

func (c *csvFile) ragged(fields int) error {
	hint := ""
	if fields > len(c.names) {
		hint = fmt.Sprintf("; quote values that hold %q, or see --delimiter and --header-line", c.delimiter)
	}
	return fmt.Errorf("wrong number of fields: expected %d, found %d%s", len(c.names), fields, hint)
}

// isBlank reports whether a line is an empty row. Spaces alone are a value where there is one column.
func (c *csvFile) isBlank(text []byte) bool {
	return len(text) == 0 || len(c.names) > 1 && isBareDelimiters(text, c.delimiter)
}

func isBareDelimiters(text []byte, delimiter byte) bool {
	return !bytes.ContainsFunc(text, func(r rune) bool { return r != rune(delimiter) && r != ' ' && r != '\t' })
}

func (c *csvFile) fieldName(i int) string {
	if i < len(c.names) && c.names[i] != "" {
		return c.names[i]
	}
	return strconv.Itoa(i + 1)
}
