// Package layout reads and writes DuckDB's flat vectors in memory. It has no cgo, so a program
// that only writes to PostgreSQL can still read a result of DuckDB's without linking the engine.
//
// DuckDB runs on little-endian machines only, so most of its fixed-width values are those of a [vector.Vector].
package layout

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

var le = binary.LittleEndian

// Vector is a flat vector in DuckDB's memory.
type Vector struct {
	// Validity has a cleared bit for each NULL. It is nil if there is none.
	Data, Validity unsafe.Pointer
}

// Values returns a vector's first n values, which must be of type T.
func Values[T any](v Vector, n int) []T { return unsafe.Slice((*T)(v.Data), n) }

// Inlined is the length of the longest string that lies in its header.
const Inlined = 12

// header is DuckDB's string: its length, then its bytes or else the first four and the address of all.
type header struct {
	length uint32
	inline [Inlined]byte
}

// DuckDB keeps decimals of up to 4 and 9 digits in narrower integers, and a
// UUID as a signed 128-bit integer that sorts as the text does.
const (
	int16Digits, int32Digits = 4, 9
	uuidSign                 = 1 << 63
)

// IsNull reports whether a row is NULL.
func (v Vector) IsNull(row int) bool {
	return v.Validity != nil && *(*byte)(unsafe.Add(v.Validity, row/8))&(1<<(row%8)) == 0
}

// Bytes returns a row's string, without copying it.
func (v Vector) Bytes(row int) []byte {
	h := &Values[header](v, row+1)[row]
	if h.length <= Inlined {
		return h.inline[:h.length]
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&h.inline[4])), h.length)
}

// List returns where the members of a row's list or map start in the child vector, and how many they are.
func (v Vector) List(row int) (first, n int) {
	entry := Values[[2]uint64](v, row+1)[row]
	return int(entry[0]), int(entry[1])
}

// Size returns the bytes that a vector's first rows take once they are read.
func (v Vector) Size(t vector.Type, rows int) (bytes int) {
	if t.Width() > 0 {
		return rows * t.Width()
	}
	for row, h := range Values[header](v, rows) {
		if !v.IsNull(row) {
			bytes += int(h.length)
		}
	}
	return bytes
}

// AppendTo appends the rows [from, to) to a vector of the same type.
func (v Vector) AppendTo(dst *vector.Vector, from, to int) {
	width, start := dst.Type.Width(), len(dst.Data)
	switch isDecimal := dst.Type.Kind == vector.Decimal; {
	case width == 0:
		v.appendStrings(dst, from, to)
	case isDecimal && dst.Type.Precision <= int16Digits:
		dst.Data = appendWidened(dst.Data, Values[int16](v, to)[from:])
	case isDecimal && dst.Type.Precision <= int32Digits:
		dst.Data = appendWidened(dst.Data, Values[int32](v, to)[from:])
	case dst.Type.Kind == vector.UUID:
		for _, id := range Values[[2]uint64](v, to)[from:] {
			dst.Data = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst.Data, id[1]^uuidSign), id[0])
		}
	default:
		dst.Data = append(dst.Data, Values[byte](v, to*width)[from*width:]...)
	}
	for row := from; v.Validity != nil && row < to; row++ {
		if v.IsNull(row) {
			dst.SetNull(dst.Rows + row - from)
			clear(dst.Data[start+(row-from)*width:][:width]) // DuckDB leaves any bytes there
		}
	}
	dst.Rows += to - from
}

func appendWidened[T int16 | int32](data []byte, values []T) []byte {
	for _, value := range values {
		data = le.AppendUint64(data, uint64(value))
	}
	return data
}

func (v Vector) appendStrings(dst *vector.Vector, from, to int) {
	headers, data, offsets := Values[header](v, to), dst.Data, slices.Grow(dst.Offsets, 4*(to-from))
	for row := from; row < to; row++ {
		switch h := &headers[row]; {
		case v.IsNull(row):
		case h.length <= Inlined:
			// Moving all twelve bytes is quicker than a copy of varying length.
			end := len(data)
			data = slices.Grow(data, Inlined)
			*(*[Inlined]byte)(data[end : end+Inlined]) = h.inline
			data = data[:end+int(h.length)]
		default:
			data = append(data, v.Bytes(row)...)
		}
		offsets = le.AppendUint32(offsets, uint32(len(data)))
	}
	dst.Data, dst.Offsets = data, offsets
}

// Write fills the vector with n rows of src, from a row that is a multiple of 8. If src has NULLs
// there, Validity must be set. assign has DuckDB store a copy of some bytes as a row's string.
func (v Vector) Write(src *vector.Vector, from, n int, assign func(row int, text []byte)) {
	switch width, isDecimal := src.Type.Width(), src.Type.Kind == vector.Decimal; {
	case width == 0:
		v.writeStrings(src, from, n, assign)
	case isDecimal && src.Type.Precision <= int16Digits:
		narrow(Values[int16](v, n), src.Data[8*from:])
	case isDecimal && src.Type.Precision <= int32Digits:
		narrow(Values[int32](v, n), src.Data[8*from:])
	case src.Type.Kind == vector.UUID:
		out := Values[[2]uint64](v, n)
		for i := range out {
			id := src.Bytes(from + i)
			out[i] = [2]uint64{binary.BigEndian.Uint64(id[8:]), binary.BigEndian.Uint64(id) ^ uuidSign}
		}
	default:
		copy(Values[byte](v, n*width), src.Data[from*width:])
	}
	if from/8 < len(src.Validity) {
		copy(unsafe.Slice((*byte)(v.Validity), (n+7)/8), src.Validity[from/8:])
	}
}

func narrow[T int16 | int32](dst []T, src []byte) {
	for i := range dst {
		dst[i] = T(le.Uint64(src[8*i:]))
	}
}

// headerWords is a header as two words, which are quicker to write: the length and four bytes, then eight more or the address.
type headerWords struct{ head, tail uint64 }

// keep holds, by length, the bits of a header's twelve bytes that belong to the string.
var keep = func() (masks [Inlined + 1]headerWords) {
	for n := range masks {
		masks[n] = headerWords{1<<(8*min(n, 4)) - 1, 1<<(8*max(n-4, 0)) - 1}
	}
	return masks
}()

func (v Vector) writeStrings(src *vector.Vector, from, n int, assign func(row int, text []byte)) {
	headers, data := Values[headerWords](v, n), src.Data
	ends, first := src.Offsets[4*from+4:4*(from+n)+4], src.Offset(from)
	var address uint64 // of the engine's copy of data[first:]
	start := first
	for i := range headers {
		end := int(le.Uint32(ends[4*i:]))
		length, window := end-start, data[start:]
		if len(window) < Inlined {
			var padded [Inlined]byte
			copy(padded[:], window)
			window = padded[:]
		}
		prefix := uint64(le.Uint32(window))
		if length <= Inlined {
			headers[i] = headerWords{uint64(length) | prefix&keep[length].head<<32, le.Uint64(window[4:]) & keep[length].tail}
		} else {
			if address == 0 {
				// All long strings point into one copy that the vector owns,
				// so the engine may keep them as long as it likes.
				assign(i, data[first:src.Offset(from+n)])
				address = headers[i].tail
			}
			headers[i] = headerWords{uint64(length) | prefix<<32, address + uint64(start-first)}
		}
		start = end
	}
}
