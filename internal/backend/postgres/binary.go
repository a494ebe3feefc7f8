package postgres

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/raw"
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
		return appendDecimal(dst, v.Bytes(i), int(v.Type.Scale))
	}
	value := v.Bytes(i)
	return append(be.AppendUint32(dst, uint32(len(value))), value...)
}

// A numeric has groups of four digits, counted outwards from the point.
const groupDigits, groupBase = 4, 10_000

func groupsFor(digits int) int { return (digits + groupDigits - 1) / groupDigits }

// numericHeader counts all the groups, those before the point, and the digits after it.
type numericHeader struct {
	groups, before, scale int
	negative              bool
}

func (h numericHeader) append(dst []byte) []byte {
	const negativeSign = 0x4000
	var sign uint64
	if h.negative {
		sign = negativeSign
	}
	return be.AppendUint64(dst, uint64(h.groups)<<48|uint64(uint16(h.before-1))<<32|sign<<16|uint64(h.scale))
}

// appendDecimal is appendField for a decimal, which is an integer times 10^-scale.
func appendDecimal(dst, value []byte, scale int) []byte {
	magnitude, negative := raw.Magnitude(value)
	after := groupsFor(scale)
	var groups [vector.MaxPrecision/groupDigits + 2]uint16 // the last one first
	// Zeros fill up the last group.
	padding := raw.PowersOfTen[after*groupDigits-scale].Low
	magnitude, last := magnitude.DividedBy(groupBase / padding)
	groups[0] = uint16(last * padding)
	n := 1
	for ; magnitude != (raw.Uint128{}); n++ {
		magnitude, last = magnitude.DividedBy(groupBase)
		groups[n] = uint16(last)
	}
	dst = be.AppendUint32(dst, uint32(8+2*n))
	dst = numericHeader{n, n - after, scale, negative}.append(dst)
	for _, group := range slices.Backward(groups[:n]) {
		dst = be.AppendUint16(dst, group)
	}
	return dst
}

// array is a one-dimensional array in binary form.
type array struct {
	data []byte
	rows int
	// isWholeText says that it holds text, and all of an input's rows in their order.
	isWholeText bool
	// isEstimated says that the statement's own text tells the planner how many rows to expect.
	isEstimated bool
}

// reset empties the array and keeps its buffer.
func (a *array) reset(kind vector.Kind) {
	const oneRow = 64 // bytes, with the header
	a.data, a.rows = appendArrayHeader(slices.Grow(a.data[:0], oneRow), wireTypes[kind].oid), 0
}

// arrayLengthAt is where the header counts the elements.
const arrayLengthAt = 12

func appendArrayHeader(dst []byte, elementOID uint32) []byte {
	const dimensions, mayHoldNulls, length, lowerBound = 1, 1, 0, 1
	for _, header := range [...]uint32{dimensions, mayHoldNulls, elementOID, length, lowerBound} {
		dst = be.AppendUint32(dst, header)
	}
	return dst
}

func (a *array) append(v *vector.Vector) {
	data := slices.Grow(a.data, len(v.Data)+4*v.Rows)
	for i := range v.Rows {
		data = appendField(data, v, i)
	}
	a.data, a.rows = data, a.rows+v.Rows
	be.PutUint32(a.data[arrayLengthAt:], uint32(a.rows))
}

// index returns the first element that contains some bytes, or -1.
func (a *array) index(part []byte) int {
	rest := a.data[arrayLengthAt+8:]
	for i := range a.rows {
		end := 4 + max(0, int32(be.Uint32(rest)))
		if bytes.Contains(rest[4:end], part) {
			return i
		}
		rest = rest[end:]
	}
	return -1
}
