package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/delimited"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// A part of a text file is the records that start in partSize bytes. It reads on for the end of the last.
const (
	partSize   = 1 << 19
	leastSlack = 1 << 14
)

// errCut says that the last record may go on past the window.
var errCut = errors.New("cut")

// badRecord is a fault that leaves no doubt where the next record starts, as a broken quote would.
type badRecord struct{ error }

func (src *Source) tolerates(err error) bool { return src.tolerant && errors.As(err, new(badRecord)) }

// refuseRecord makes a row of NULLs of the part's last record if its fault can be tolerated, and returns any other.
func (p *Part) refuseRecord(err error) error {
	if err == nil || !p.source.tolerates(err) {
		return err
	}
	row := len(p.records) - 1
	for i := range p.Vectors {
		p.Vectors[i].Truncate(row)
		p.Vectors[i].AppendNull()
	}
	p.Refused = append(p.Refused, Refusal{Row: row, Column: p.column, Err: err, HidesKey: true})
	return nil
}

// span is the bytes [from, to) of a window.
type span struct{ from, to int }

// window is the stretch of a text file that a part is parsed from.
type window struct {
	// text starts with a record, at offset in the file. Those from limit on belong to later parts.
	text   []byte
	offset int64
	limit  int
	atEOF  bool

	// Parsing adds the records, of which the last may be at fault in a column, and counts the bytes that it has used.
	records   []span
	column    string
	used      int
	emptyRows int
	scratch   []byte

	// line is the line of the byte at counted.
	line, counted int
	lineEnd       byte
}

// lineAt returns the line of a byte, which must not stand before the last one asked for.
func (w *window) lineAt(at int) int {
	w.line += bytes.Count(w.text[w.counted:at], []byte{w.lineEnd})
	w.counted = at
	return w.line
}

// addRecord takes a record whose successor starts at next.
func (w *window) addRecord(r span, next int) error {
	w.records, w.used = append(w.records, r), next
	switch {
	case r.to-r.from > infile.MaxLineSize || next-r.from > infile.MaxLineSize+len("\r\r\n"):
		return fmt.Errorf("the row is past the limit of %d MiB; is a closing quote missing?", infile.MaxLineSize>>20)
	case next >= len(w.text) && !w.atEOF:
		return errCut
	}
	return nil
}

// textFile reads a file of records on every core.
type textFile struct {
	*Source
	// begin is the offset of the first record, and firstLine its line.
	begin     int64
	firstLine int
	// lineEnd ends a line, and separator a record.
	lineEnd, separator byte
	// parse fills a part from its window.
	parse func(*Part) error
}

var errNoLineEnd = errors.New("the last line has no end, so the file may be cut short, and --delete-missing would delete the rest: " +
	"get the file again or, if it is whole, add a line end")

// checkWhole refuses a file that stops within a line. Where backslashes escape, so does one whose last line end is part of a value.
func (src *Source) checkWhole(d delimited.Dialect) error {
	if !src.whole || src.Packed {
		return nil
	}
	tail := make([]byte, min(src.Size, leastSlack))
	if _, err := src.Handle.ReadAt(tail, src.Size-int64(len(tail))); err != nil {
		return src.Fault(0, "", err)
	}
	line, ends := bytes.CutSuffix(bytes.TrimSuffix(tail, []byte(delimited.EndOfFile)), []byte{d.LineEnd})
	isEscaped := d.Backslash && (len(line)-len(bytes.TrimRight(line, `\`)))%2 == 1
	if ends && !isEscaped {
		return nil
	}
	return src.Fault(src.LastLine(d.LineEnd), "", errNoLineEnd)
}

// readParts parses the parts side by side, each from the first separator in it. That is a guess, since a separator may also
// stand inside a record. Once the part before it is done, a part that has guessed wrongly starts again where that one ended.
func (t *textFile) readParts(ctx context.Context, pl *pipeline) error {
	step := int64(partSize)
	if t.sparse { // a short record still takes room in every field's vector
		step = min(step, 64*partSize/int64(len(t.Fields)+1))
	}
	next, line, emptyRows := t.begin, t.firstLine, 0
	for from := t.begin; from < t.Size && ctx.Err() == nil; from += step {
		p, limit := <-pl.free, from+step
		pl.start(p, func() error {
			err := t.parseFrom(p, t.guessStart(p, from), limit)
			return p.InTurn(func() error {
				if p.offset != next {
					err = t.parseFrom(p, next, limit)
				}
				p.First, p.line, p.end = pl.rows, line, next+int64(p.used)
				if err != nil && len(p.records) == 0 {
					return t.Fault(line, "", err)
				} else if err != nil {
					return p.Record(len(p.records)-1).Fault(p.column, err)
				}
				pl.rows += len(p.records)
				line += bytes.Count(p.text[:p.used], []byte{t.lineEnd})
				next, emptyRows = p.end, emptyRows+p.emptyRows
				if limit >= t.Size && emptyRows > 0 {
					t.Note("empty rows were not loaded (%d); a word named with --null marks a row of NULLs", emptyRows)
				}
				return nil
			})
		})
	}
	return nil
}

// guessStart returns the first place from an offset on that follows a separator, or else the file's end.
func (t *textFile) guessStart(p *Part, from int64) int64 {
	if from == t.begin {
		return from
	}
	p.text = slices.Grow(p.text[:0], leastSlack)[:leastSlack]
	n, _ := t.Handle.ReadAt(p.text, from-1) // a wrong guess does no harm
	if i := bytes.IndexByte(p.text[:n], t.separator); i >= 0 {
		return from + int64(i)
	}
	return t.Size
}

// parseFrom parses the records that start between two offsets.
func (t *textFile) parseFrom(p *Part, start, limit int64) error {
	width := len(t.OwnFields())
	p.Vectors = slices.Grow(p.Vectors[:0], width)[:width]
	for slack := int64(leastSlack); ; slack = min(8*slack, infile.MaxLineSize+leastSlack) {
		end := max(start, min(limit+slack, t.Size))
		p.window = window{
			text: slices.Grow(p.text[:0], int(end-start))[:end-start], offset: start, limit: int(min(limit, end) - start), atEOF: end == t.Size,
			records: p.records[:0], scratch: p.scratch, lineEnd: t.lineEnd,
		}
		p.Refused = nil
		for i := range p.Vectors {
			p.Vectors[i].Reset(vector.Type{Kind: vector.Varchar})
		}
		if _, err := t.Handle.ReadAt(p.text, start); err != nil {
			return fmt.Errorf("reading failed, or %w: %w", errChanged, cmp.Or(errors.Unwrap(err), err))
		}
		if err := t.parse(p); !errors.Is(err, errCut) {
			return err
		}
	}
}
