package engine

import (
	"bytes"
	"encoding/binary"
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// This file writes the engine's memory. DuckDB runs on little-endian machines
// only, so its fixed-width values are those of the columnar BLOB.

var le = binary.LittleEndian

func dataOf[T any](vector mapping.Vector, n int) []T {
	return unsafe.Slice((*T)(mapping.VectorGetData(vector)), n)
}

// blobOf copies a BLOB value to Go memory.
func blobOf(value mapping.Value) []byte {
	blob := mapping.GetBlob(value)
	defer mapping.DestroyBlob(&blob)
	fields := (*struct { // duckdb_blob, whose fields the bindings do not export
		data *byte
		size uint64
	})(unsafe.Pointer(&blob))
	return bytes.Clone(unsafe.Slice(fields.data, fields.size))
}

// writeVector copies n rows of a column, from a row that is a multiple of 8.
func writeVector(dst mapping.Vector, src *vector.Vector, from, n int) {
	switch width := src.Type.Width(); {
	case width == 0:
		writeStrings(dst, src, from, n)
	case src.Type.Kind == vector.UUID:
		out := dataOf[[2]uint64](dst, n)
		for i := range out {
			id := src.Bytes(from + i)
			// A signed 128-bit number that sorts as the text does.
			out[i] = [2]uint64{binary.BigEndian.Uint64(id[8:]), binary.BigEndian.Uint64(id) ^ 1<<63}
		}
	case src.Type.Kind == vector.Decimal && src.Type.Precision <= 4:
		narrow(dataOf[int16](dst, n), src.Data[8*from:])
	case src.Type.Kind == vector.Decimal && src.Type.Precision <= 9:
		narrow(dataOf[int32](dst, n), src.Data[8*from:])
	default:
		copy(dataOf[byte](dst, n*width), src.Data[from*width:])
	}
	if from/8 < len(src.Validity) {
		mapping.VectorEnsureValidityWritable(dst)
		copy(unsafe.Slice((*byte)(mapping.VectorGetValidity(dst)), (n+7)/8), src.Validity[from/8:])
	}
}

func narrow[T int16 | int32](dst []T, src []byte) {
	for i := range dst {
		dst[i] = T(le.Uint64(src[8*i:]))
	}
}

// inlined is the longest string that lies in its slot.
const inlined = 12

// slot is DuckDB's string: a length and four bytes, then eight more bytes or an address.
type slot struct{ head, tail uint64 }

// keep holds, by length, the bits of a slot's twelve bytes that belong to the string.
var keep = func() (masks [inlined + 1]slot) {
	for n := range masks {
		masks[n] = slot{1<<(8*min(n, 4)) - 1, 1<<(8*max(n-4, 0)) - 1}
	}
	return masks
}()

func writeStrings(dst mapping.Vector, src *vector.Vector, from, n int) {
	slots, data := dataOf[slot](dst, n), src.Data
	ends, first := src.Offsets[4*from+4:4*(from+n)+4], src.Offset(from)
	var address uint64 // of the engine's copy of data[first:]
	start := first
	for i := range slots {
		end := int(le.Uint32(ends[4*i:]))
		length, window := end-start, data[start:]
		if len(window) < inlined {
			var padded [inlined]byte
			copy(padded[:], window)
			window = padded[:]
		}
		prefix := uint64(le.Uint32(window))
		if length <= inlined {
			slots[i] = slot{uint64(length) | prefix&keep[length].head<<32, le.Uint64(window[4:]) & keep[length].tail}
		} else {
			if address == 0 {
				// All long strings point into one copy that the vector owns,
				// so the engine may keep them as long as it likes.
				bindings.UnsafeVectorAssignStringElementLen(dst, mapping.IdxT(i), data[first:src.Offset(from+n)])
				address = slots[i].tail
			}
			slots[i] = slot{uint64(length) | prefix<<32, address + uint64(start-first)}
		}
		start = end
	}
}
