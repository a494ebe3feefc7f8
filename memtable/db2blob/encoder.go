package db2blob

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

var le = binary.LittleEndian

// tileRows is the rows that are written together, a column at a time. Their
// bytes stay in the processor's cache until the last column is done.
const tileRows = 128

// Encoder writes blocks in Db2's layout. It reuses its buffers.
type Encoder struct {
	big bool
	// started is set once a row has been appended since Start.
	started bool
	columns []column
	// at holds the size of each row of a tile, then where its next value goes.
	at [tileRows]int
}

// column is one column of the current tile. The tile starts at row first of values.
type column struct {
	name      string
	values    *vector.Vector
	first     int
	ascii     bool
	converted vector.Vector
	longest   int
}

// NewEncoder returns an encoder for blocks of the columns.
func NewEncoder(columns []vector.Column, order binary.ByteOrder) *Encoder {
	e := &Encoder{big: order.Uint16([]byte{0, 1}) == 1, columns: make([]column, len(columns))}
	for i, c := range columns {
		e.columns[i].name = c.Name
	}
	return e
}

// Start appends the header of a new BLOB.
func (e *Encoder) Start(dst []byte) []byte {
	for i := range e.columns {
		e.columns[i].longest = 0
	}
	e.started = false
	return le.AppendUint16(dst, e.unit(Mark))
}

// Longest returns a number of UTF-8 bytes, up to [MaxVarchar], that no text
// of a column has passed since Start.
func (e *Encoder) Longest(index int) int { return min(e.columns[index].longest, MaxVarchar) }

// Append appends the block's rows from the given one on, and returns the row
// that it reached. Unless limit is 0, it stops before any row but a BLOB's first
// that would make dst longer. A text that is too long gives [ErrTooLong].
func (e *Encoder) Append(dst []byte, block *vector.Block, from, limit int) (out []byte, reached int, err error) {
	for from < block.Rows() {
		tile := min(tileRows, block.Rows()-from)
		rows, refused := e.measure(block, from, tile)
		end, fitting := len(dst), 0
		for ; fitting < rows && (limit == 0 || !e.started || end+e.at[fitting] <= limit); fitting++ {
			e.at[fitting], end, e.started = end, end+e.at[fitting], true
		}
		clear(raw.Extend(&dst, end-len(dst)))
		for i := range e.columns {
			e.write(dst, &e.columns[i], e.at[:fitting])
		}
		from += fitting
		switch {
		case fitting < rows:
			return dst, from, nil
		case rows < tile:
			return dst, from, &fault.Error{
				Row: from + 1, Column: refused.name, State: fault.TooLong,
				Err: fmt.Errorf("%w, whose texts end at %d UTF-16 units and %d bytes", ErrTooLong, MaxUnits, MaxVarchar),
			}
		}
	}
	return dst, from, nil
}

// measure sets up a tile and sizes its rows, up to the first with a text that is too long.
func (e *Encoder) measure(block *vector.Block, from, tile int) (rows int, refused *column) {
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

// load points the column at some rows of a vector. If they travel as another kind, it converts them first.
func (c *column) load(v *vector.Vector, from, rows int) {
	kind := v.Type.Kind
	c.values, c.first = v, from
	if KindOf(kind) == kind {
		return
	}
	c.values, c.first = &c.converted, 0
	out := c.values
	out.Reset(vector.Type{Kind: KindOf(kind)})
	for row := from; row < from+rows; row++ {
		switch {
		case v.IsNull(row):
			out.AppendNull()
		case kind == vector.Boolean:
			out.AppendInt(v.Int(row))
		case kind == vector.Blob:
			// More than this is refused whatever it holds.
			out.Data = hex.AppendEncode(out.Data, v.Bytes(row)[:min(len(v.Bytes(row)), MaxUnits)])
			out.EndValue()
		default:
			out.Data = v.FormatText(out.Data, row)
			out.EndValue()
		}
	}
}

// measureText adds each text's bytes to its row's size, and returns the rows that are short enough.
func (c *column) measureText(sizes []int) int {
	v := c.values
	start, ends := v.Offset(c.first), v.Offsets[4*c.first+4:]
	c.ascii = raw.IsASCII(v.Data[start:v.Offset(c.first+len(sizes))])
	plain, longest := c.ascii && len(v.Validity) == 0, c.longest
	for row := range sizes {
		end := int(le.Uint32(ends[4*row : 4*row+4]))
		units := end - start
		switch {
		case plain:
		case v.IsNull(c.first + row):
			units = 0
		case !c.ascii && units <= MaxVarchar:
			units = countUnits(v.Data[start:end])
		}
		if units > MaxUnits {
			c.longest = longest
			return row
		}
		sizes[row] += 2 * units
		longest, start = max(longest, end-start), end
	}
	c.longest = longest
	return len(sizes)
}

// unit swaps the bytes of u for a big-endian BLOB, since every store here is little-endian.
func (e *Encoder) unit(u uint16) uint16 {
	if e.big {
		return bits.ReverseBytes16(u)
	}
	return u
}

// write puts a column's values where at says, and moves at past them.
func (e *Encoder) write(dst []byte, c *column, at []int) {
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
			e.putNumbers(dst, v.Data[first*width:], width, run)
		case c.ascii:
			e.putASCII(dst, v.Data, v.Offsets[4*first:], run)
		default:
			for row, p := range run {
				n := e.putUnits(dst[p+2:], v.Bytes(first+row))
				le.PutUint16(dst[p:], e.unit(uint16(n)))
				run[row] = p + 2 + n
			}
		}
		from = to + 1
		if to == len(at) {
			return
		}
		if p := at[to]; width > 0 {
			dst[p], at[to] = Null, p+1
		} else {
			le.PutUint16(dst[p:], NullText)
			at[to] = p + 2
		}
	}
}

// putNumbers has a loop for each width, which makes a value a handful of instructions.
func (e *Encoder) putNumbers(dst, data []byte, width int, at []int) {
	big := e.big
	switch width {
	case 2:
		for row, p := range at {
			n, out := le.Uint16(data[2*row:2*row+2]), (*[3]byte)(dst[p:p+3])
			if big {
				n = bits.ReverseBytes16(n)
			}
			out[0], at[row] = Present, p+3
			le.PutUint16(out[1:], n)
		}
	case 4:
		for row, p := range at {
			n, out := le.Uint32(data[4*row:4*row+4]), (*[5]byte)(dst[p:p+5])
			if big {
				n = bits.ReverseBytes32(n)
			}
			out[0], at[row] = Present, p+5
			le.PutUint32(out[1:], n)
		}
	default:
		for row, p := range at {
			n, out := le.Uint64(data[8*row:8*row+8]), (*[9]byte)(dst[p:p+9])
			if big {
				n = bits.ReverseBytes64(n)
			}
			out[0], at[row] = Present, p+9
			le.PutUint64(out[1:], n)
		}
	}
}

// putASCII relies on dst being zeroed, and so writes one byte of each unit.
func (e *Encoder) putASCII(dst, data, offsets []byte, at []int) {
	low := 0
	if e.big {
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
func (e *Encoder) putUnits(dst, text []byte) (n int) {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		text = text[size:]
		if utf16.RuneLen(r) == 2 {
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

// countUnits returns the UTF-16 units of valid UTF-8.
func countUnits(text []byte) (n int) {
	for _, b := range text {
		if b >= 0xF0 { // it starts a surrogate pair
			n++
		}
		if utf8.RuneStart(b) {
			n++
		}
	}
	return n
}
