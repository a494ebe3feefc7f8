package postgres

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

var be, le = binary.BigEndian, binary.LittleEndian

// The server counts time from 2000-01-01.
const (
	epochDays   = 10957
	epochMicros = epochDays * 24 * 60 * 60 * 1_000_000
)

// nullLength stands for NULL in place of a value's length.
const nullLength = 0xFFFFFFFF

// The header has a signature, no flags and no extension. The trailer is a field count of -1.
const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	copyTrailer = "\xff\xff"
)

// binaryFormat is COPY's binary format, for columns of which the marked ones are jsonb.
func binaryFormat(jsonb []bool) copyFormat {
	appendRows := func(out []byte, block *vector.Block) []byte {
		for row := range block.Rows() {
			out = be.AppendUint16(out, uint16(len(jsonb)))
			for i := range jsonb {
				if v := &block.Vectors[i]; jsonb[i] && !v.IsNull(row) {
					out = appendJSONB(out, v.Bytes(row))
				} else {
					out = appendField(out, v, row)
				}
			}
		}
		return out
	}
	return copyFormat{name: "binary", header: copyHeader, trailer: copyTrailer, appendRows: appendRows}
}

func appendJSONB(dst, text []byte) []byte {
	const version = 1
	dst = be.AppendUint32(dst, uint32(1+len(text)))
	dst = append(dst, version)
	return append(dst, text...)
}

// appendField appends row i as an array element or a COPY field: its length, then its binary form.
func appendField(dst []byte, v *vector.Vector, i int) []byte {
	if v.IsNull(i) {
		return be.AppendUint32(dst, nullLength)
	}
	switch v.Type.Kind {
	case vector.SmallInt:
		return be.AppendUint16(be.AppendUint32(dst, 2), le.Uint16(v.Data[2*i:]))
	case vector.Integer, vector.Real:
		return be.AppendUint64(dst, 4<<32|uint64(le.Uint32(v.Data[4*i:])))
	case vector.Date:
		return be.AppendUint64(dst, 4<<32|uint64(le.Uint32(v.Data[4*i:])-epochDays))
	case vector.BigInt, vector.Double, vector.Time:
		return be.AppendUint64(be.AppendUint32(dst, 8), le.Uint64(v.Data[8*i:]))
	case vector.Timestamp, vector.TimestampTZ:
		return be.AppendUint64(be.AppendUint32(dst, 8), le.Uint64(v.Data[8*i:])-epochMicros)
	case vector.Decimal:
		var text [vector.MaxPrecision + len("-0.")]byte
		return appendNumeric(dst, v.FormatText(text[:0], i))
	}
	value := v.Bytes(i)
	return append(be.AppendUint32(dst, uint32(len(value))), value...)
}

// appendNumeric appends a number written as [-]digits[.digits]. The server's
// form has groups of four digits, counted outwards from the point.
func appendNumeric(dst, text []byte) []byte {
	const group, negativeSign = 4, 0x4000
	text, negative := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	before, after := (len(whole)+group-1)/group, (len(fraction)+group-1)/group
	var sign uint16
	if negative {
		sign = negativeSign
	}
	dst = be.AppendUint32(dst, uint32(8+2*(before+after)))
	for _, header := range [...]uint16{uint16(before + after), uint16(before - 1), sign, uint16(len(fraction))} {
		dst = be.AppendUint16(dst, header)
	}
	for first := len(whole) - before*group; first < len(whole)+len(fraction); first += group {
		var digits uint16
		for at := first; at < first+group; at++ {
			digits *= 10
			if at >= 0 && at < len(whole) {
				digits += uint16(whole[at] - '0')
			} else if at >= 0 && at-len(whole) < len(fraction) {
				digits += uint16(fraction[at-len(whole)] - '0')
			}
		}
		dst = be.AppendUint16(dst, digits)
	}
	return dst
}

// array is a one-dimensional array in binary form.
type array struct {
	data []byte
	rows int
}

// reset empties the array and keeps its buffer.
func (a *array) reset(kind vector.Kind) {
	const dimensions, mayHoldNulls, length, lowerBound = 1, 1, 0, 1
	a.data, a.rows = a.data[:0], 0
	for _, header := range [...]uint32{dimensions, mayHoldNulls, wireTypes[kind].oid, length, lowerBound} {
		a.data = be.AppendUint32(a.data, header)
	}
}

func (a *array) append(v *vector.Vector) {
	const lengthAt = 12
	data := slices.Grow(a.data, len(v.Data)+4*v.Rows)
	for i := range v.Rows {
		data = appendField(data, v, i)
	}
	a.data, a.rows = data, a.rows+v.Rows
	be.PutUint32(a.data[lengthAt:], uint32(a.rows))
}
