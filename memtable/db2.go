package memtable

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// Db2's layout is a byte-order mark and then the rows, value after value. A
// number is db2Present and its bytes, or db2Null alone. A text is its length
// in bytes and its UTF-16 units, or db2NullText alone.
const (
	db2Mark     = 0xFEFF
	db2Present  = 0x01
	db2Null     = 0xFF
	db2NullText = 0xFFFF
)

// The limits of one text in Db2's layout.
const (
	// Db2MaxVarchar is the most UTF-8 bytes in a VARCHAR.
	Db2MaxVarchar = 32672
	// Db2MaxUnits is the most UTF-16 units whose length is positive as a signed number.
	Db2MaxUnits = 16383
)

// ErrDb2TooLong marks a value past [Db2MaxVarchar] or [Db2MaxUnits].
var ErrDb2TooLong = errors.New("the value is too long for Db2's memory table")

// Db2Kind returns the kind that k travels as in Db2's layout. A Boolean is a
// SmallInt. Kinds whose layout IBM has not published are Varchar: a Blob in
// hexadecimal, the others as [Vector.FormatText] spells them.
func (k Kind) Db2Kind() Kind {
	switch {
	case k.IsInteger() || k.IsFloat():
		return k
	case k == Boolean:
		return SmallInt
	}
	return Varchar
}

// MarshalDb2 returns the table as a BLOB for Db2's MEMORY_TABLE function. Declare
// each column by its [Kind.Db2Kind]. A text that is too long gives a *fault.Error.
func (t *Table) MarshalDb2(order binary.ByteOrder) ([]byte, error) {
	e, first := NewDb2Encoder(t.columns, order), 0
	encoded, _ := t.Size()
	blob := e.Start(make([]byte, 0, encoded+encoded/4))
	for block, err := range t.View().Blocks() {
		if err != nil {
			return nil, err
		}
		if blob, _, err = e.Append(blob, block, 0, 0); err != nil {
			if refused, ok := errors.AsType[*fault.Error](err); ok {
				refused.Row += first
			}
			return nil, err
		}
		first += block.Rows()
	}
	return blob, nil
}

// db2Tile is the rows that are written together, a column at a time. Their
// bytes stay in the processor's cache until the last column is done.
const db2Tile = 128

// Db2Encoder writes blocks in Db2's layout. It reuses its buffers.
type Db2Encoder struct {
	big bool
	// started is set once a row has been appended since Start.
	started bool
	columns []db2Column
	// at holds the size of each row of a tile, then where its next value goes.
	at [db2Tile]int
}

// db2Column is one column of the current tile: the rows of values from first on.
type db2Column struct {
	name    string
	values  *Vector
	first   int
	ascii   bool
	spelled Vector
	longest int
}

// NewDb2Encoder returns an encoder for blocks of the columns.
func NewDb2Encoder(columns []Column, order binary.ByteOrder) *Db2Encoder {
	e := &Db2Encoder{big: order.Uint16([]byte{0, 1}) == 1, columns: make([]db2Column, len(columns))}
	for i, c := range columns {
		e.columns[i].name = c.Name
	}
	return e
}

// Start appends the header of a new BLOB.
func (e *Db2Encoder) Start(dst []byte) []byte {
	for i := range e.columns {
		e.columns[i].longest = 0
	}
	e.started = false
	return le.AppendUint16(dst, e.unit(db2Mark))
}

// Longest returns a number of UTF-8 bytes, up to [Db2MaxVarchar], that no text
// of a column has passed since Start.
func (e *Db2Encoder) Longest(column int) int { return min(e.columns[column].longest, Db2MaxVarchar) }

// Append appends the block's rows from the given one on, and returns the row
// that it reached. Unless limit is 0, it stops before any row but a BLOB's first
// that would make dst longer. A text that is too long gives a *fault.Error.
func (e *Db2Encoder) Append(dst []byte, block *Block, from, limit int) (out []byte, reached int, err error) {
	for from < block.Rows() {
		tile := min(db2Tile, block.Rows()-from)
		rows, refused := e.measure(block, from, tile)
		end, fitting := len(dst), 0
		for ; fitting < rows && (limit == 0 || !e.started || end+e.at[fitting] <= limit); fitting++ {
			e.at[fitting], end, e.started = end, end+e.at[fitting], true
		}
		clear(extend(&dst, end-len(dst)))
		for i := range e.columns {
			e.write(dst, &e.columns[i], e.at[:fitting])
		}
		switch from += fitting; {
		case fitting < rows:
			return dst, from, nil
		case rows < tile:
			return dst, from, &fault.Error{Row: from + 1, Column: refused.name, State: fault.TooLong,
				Err: fmt.Errorf("%w, whose texts end at %d UTF-16 units and %d bytes", ErrDb2TooLong, Db2MaxUnits, Db2MaxVarchar)}
		}
	}
	return dst, from, nil
}

// measure sets up a tile and sizes its rows, up to the first with a text that is too long.
func (e *Db2Encoder) measure(block *Block, from, tile int) (rows int, refused *db2Column) {
	sizes, fixed := e.at[:tile], 0
	clear(sizes)
	for i := range e.columns {
		c := &e.columns[i]
		c.load(&block.Vectors[i], from, len(sizes))
		width := c.values.Type.Width()
		if width == 0 {
			fixed += 2
			if fitting := c.measureText(sizes); fitting < len(sizes) {
				sizes, refused = sizes[:fitting], c
			}
			continue
		}
		fixed += 1 + width
		for row := range min(len(sizes), 8*len(c.values.Validity)-c.first) {
			if c.values.IsNull(c.first + row) {
				sizes[row] -= width
			}
		}
	}
	for row := range sizes {
		sizes[row] += fixed
	}
	return len(sizes), refused
}

// load points the column at some rows of a vector, in their Db2Kind.
func (c *db2Column) load(v *Vector, from, rows int) {
	kind := v.Type.Kind
	if c.values, c.first = v, from; kind.Db2Kind() == kind {
		return
	}
	c.values, c.first = &c.spelled, 0
	out := c.values
	out.Reset(Type{Kind: kind.Db2Kind()})
	for row := from; row < from+rows; row++ {
		switch {
		case v.IsNull(row):
			out.AppendNull()
		case kind == Boolean:
			out.AppendInt(v.Int(row))
		case kind == Blob:
			// More than this is refused whatever it holds.
			out.Data = hex.AppendEncode(out.Data, v.Bytes(row)[:min(len(v.Bytes(row)), Db2MaxUnits)])
			out.endValue()
		default:
			out.Data = v.FormatText(out.Data, row)
			out.endValue()
		}
	}
}

// measureText adds each text's bytes to its row's size, and returns the rows that are short enough.
func (c *db2Column) measureText(sizes []int) int {
	v := c.values
	start, ends := v.Offset(c.first), v.Offsets[4*c.first+4:]
	c.ascii = isASCII(v.Data[start:v.Offset(c.first+len(sizes))])
	plain, longest := c.ascii && len(v.Validity) == 0, c.longest
	for row := range sizes {
		end := int(le.Uint32(ends[4*row : 4*row+4]))
		units := end - start
		switch {
		case plain:
		case v.IsNull(c.first + row):
			units = 0
		case !c.ascii && units <= Db2MaxVarchar:
			units = UTF16Units.count(asString(v.Data[start:end]))
		}
		if units > Db2MaxUnits {
			c.longest = longest
			return row
		}
		sizes[row] += 2 * units
		longest, start = max(longest, end-start), end
	}
	c.longest = longest
	return len(sizes)
}

// unit returns what to store little-endian so that u stands in the encoder's order.
func (e *Db2Encoder) unit(u uint16) uint16 {
	if e.big {
		return bits.ReverseBytes16(u)
	}
	return u
}

// write puts a column's values where at says, and moves at past them.
func (e *Db2Encoder) write(dst []byte, c *db2Column, at []int) {
	v, width := c.values, c.values.Type.Width()
	for from := 0; from < len(at); {
		to := len(at)
		if 8*len(v.Validity) > c.first+from {
			for to = from; to < len(at) && !v.IsNull(c.first+to); {
				to++
			}
		}
		switch first, run := c.first+from, at[from:to]; {
		case width > 0:
			putNumbers(dst, v.Data[first*width:], width, e.big, run)
		case c.ascii:
			putASCII(dst, v.Data, v.Offsets[4*first:], e.big, run)
		default:
			for row, p := range run {
				n := e.putUnits(dst[p+2:], v.Bytes(first+row))
				le.PutUint16(dst[p:], e.unit(uint16(n)))
				run[row] = p + 2 + n
			}
		}
		if from = to + 1; to == len(at) {
			return
		}
		if p := at[to]; width > 0 {
			dst[p], at[to] = db2Null, p+1
		} else {
			le.PutUint16(dst[p:], db2NullText)
			at[to] = p + 2
		}
	}
}

// putNumbers has a loop for each width, which makes a value a handful of instructions.
func putNumbers(dst, data []byte, width int, big bool, at []int) {
	switch width {
	case 2:
		for row, p := range at {
			n, out := le.Uint16(data[2*row:2*row+2]), (*[3]byte)(dst[p:p+3])
			if big {
				n = bits.ReverseBytes16(n)
			}
			out[0], at[row] = db2Present, p+3
			le.PutUint16(out[1:], n)
		}
	case 4:
		for row, p := range at {
			n, out := le.Uint32(data[4*row:4*row+4]), (*[5]byte)(dst[p:p+5])
			if big {
				n = bits.ReverseBytes32(n)
			}
			out[0], at[row] = db2Present, p+5
			le.PutUint32(out[1:], n)
		}
	default:
		for row, p := range at {
			n, out := le.Uint64(data[8*row:8*row+8]), (*[9]byte)(dst[p:p+9])
			if big {
				n = bits.ReverseBytes64(n)
			}
			out[0], at[row] = db2Present, p+9
			le.PutUint64(out[1:], n)
		}
	}
}

// putASCII relies on dst being zeroed, and so writes one byte of each unit.
func putASCII(dst, data, offsets []byte, big bool, at []int) {
	low := 0
	if big {
		low = 1
	}
	start := le.Uint32(offsets)
	for row, p := range at {
		end := le.Uint32(offsets[4*row+4 : 4*row+8])
		size := 2 * int(end-start)
		dst[p+low], dst[p+1-low] = byte(size), byte(size>>8)
		for i, b := range data[start:end] {
			dst[p+2+low+2*i] = b
		}
		at[row], start = p+2+size, end
	}
}

// putUnits writes UTF-8 as UTF-16 and returns the bytes written.
func (e *Db2Encoder) putUnits(dst, text []byte) (n int) {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if text = text[size:]; utf16.RuneLen(r) == 2 {
			var high rune
			high, r = utf16.EncodeRune(r)
			le.PutUint16(dst[n:], e.unit(uint16(high)))
			n += 2
		}
		le.PutUint16(dst[n:], e.unit(uint16(r)))
		n += 2
	}
	return n
}
