package delimited

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
)

// EscapedNull is NULL in a file with backslashes.
const EscapedNull = `\N`

// What MySQL and PostgreSQL write after a backslash, and what it stands for. The delimiter may follow it too.
const (
	escapeCodes  = "0bfnrtvZ\\\"'\r\n"
	escapedBytes = "\x00\b\f\n\r\t\v\x1a\\\"'\r\n"
)

// AppendUnescaped appends the value of a cell with backslashes.
func (d Dialect) AppendUnescaped(dst, text []byte) ([]byte, error) {
	for {
		before, after, found := bytes.Cut(text, []byte{'\\'})
		dst = append(dst, before...)
		switch {
		case !found:
			return dst, nil
		case len(after) > 0 && after[0] == d.Delimiter:
			dst = append(dst, d.Delimiter)
		case len(after) > 0 && strings.IndexByte(escapeCodes, after[0]) >= 0:
			dst = append(dst, escapedBytes[strings.IndexByte(escapeCodes, after[0])])
		default:
			return dst, fmt.Errorf(`\%.1s is no escape: under --escape backslash, a backslash is written \\`, after)
		}
		text = after[1:]
	}
}

// AdviseEscape names the flag where a backslash may have broken a row.
func (d Dialect) AdviseEscape(err error, text []byte) error {
	if d.Backslash || errors.Is(err, infile.ErrNotUTF8) || bytes.IndexByte(text, '\\') < 0 {
		return err
	}
	return fmt.Errorf(`%w; if a backslash escapes what follows it, as in \", give --escape backslash`, err)
}

// EscapeCheck refuses a cell whose backslash could be an escape as well as text.
type EscapeCheck struct {
	dialect Dialect
	nulls   []string
	// mayEscape reports whether the file could have been written with escapes. It reads the file only once.
	mayEscape func() bool
}

// newEscapeCheck returns nil where --escape has settled the matter.
func (h *head) newEscapeCheck(found *header) *EscapeCheck {
	if h.Backslash || h.NoEscapes {
		return nil
	}
	d := found.Dialect
	mayLackTabs := len(found.cells) == 1 && h.Delimiter == 0 && h.Extension != "csv"                     // a dump of one column has none
	isDumpLike := (d.Delimiter == '\t' || d.Delimiter == '|' || mayLackTabs) && !found.quoting.unescaped // CSV proper has no escapes
	return &EscapeCheck{d, h.Null, sync.OnceValue(func() bool { return isDumpLike && d.holdsOnlyEscapes(h.File) })}
}

// Check takes a cell as it stands in the file.
func (e *EscapeCheck) Check(c Cell) error {
	switch {
	case bytes.IndexByte(c.Text, '\\') < 0, !c.Quoted && slices.Contains(e.nulls, string(c.Text)):
		return nil
	case !c.Quoted && string(c.Text) == EscapedNull:
		return errors.New(`\N may be NULL or text: give --escape backslash if backslashes are escapes, as PostgreSQL and MySQL write them, ` +
			`--null '\N' if only this one is, or --escape none if it is text`)
	case !e.mayEscape():
		return nil
	}
	// An escaped delimiter or line end would have given some row another width.
	if _, err := e.dialect.AppendUnescaped(nil, c.Text); err != nil {
		return nil
	}
	return fmt.Errorf("the backslash in %.50s may be an escape or text: give --escape backslash if it is an escape, "+
		"as PostgreSQL and MySQL write them, or --escape none if it is text", c.Text)
}

// holdsOnlyEscapes reports whether each backslash in the file could start an escape.
// One that cannot, as in C:\Users, shows that they are all text.
func (d Dialect) holdsOnlyEscapes(file *infile.File) bool {
	return !anyBackslash(file, func(next []byte) bool {
		endsCell := len(next) == 1 || next[1] == d.Delimiter || next[1] == '\r' || next[1] == '\n'
		isMark := endsCell && (next[0] == 'N' || next[0] == '.') // NULL, and the end of psql's data
		return !isMark && next[0] != d.Delimiter && strings.IndexByte(escapeCodes, next[0]) < 0
	})
}

// anyBackslash reports whether the one or two bytes after some backslash match. Of \\ only the first counts.
func anyBackslash(file *infile.File, matches func(next []byte) bool) bool {
	for content := file.Content(); ; {
		if _, err := content.ReadSlice('\\'); errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		next, _ := content.Peek(2) // a failure shows again in the read that follows
		if len(next) == 0 || matches(next) {
			return len(next) > 0
		}
		_, _ = content.Discard(1) // it is in the buffer
	}
}
