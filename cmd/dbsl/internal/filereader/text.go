package filereader

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// readBlockBytes is about the most text that one block of a scan holds.
const readBlockBytes = 4 << 20

// resultString is DuckDB's string slot. Text that does not fit in it lies behind
// a pointer in its last eight bytes.
type resultString struct {
	length uint32
	inline [12]byte
}

// resultText is a VARCHAR vector in DuckDB's memory.
type resultText struct {
	slots    []resultString
	validity []byte // nil without NULLs
}

// readChunk copies a chunk into the block, in several steps if its values are long.
func readChunk(chunk mapping.DataChunk, block *vector.Block, visit func(*vector.Block) error) error {
	rows, size := int(mapping.DataChunkGetSize(chunk)), 0
	columns := make([]resultText, len(block.Vectors))
	for c := range columns {
		vector := mapping.DataChunkGetVector(chunk, mapping.IdxT(c))
		columns[c].slots = unsafe.Slice((*resultString)(mapping.VectorGetData(vector)), rows)
		if mask := mapping.VectorGetValidity(vector); mask != nil {
			columns[c].validity = unsafe.Slice((*byte)(mask), (rows+7)/8)
		}
		size += columns[c].size()
	}
	step := max(1, rows/(1+size/readBlockBytes))
	for from := 0; from < rows; from += step {
		for c := range columns {
			columns[c].copyTo(&block.Vectors[c], from, min(from+step, rows))
		}
		if err := visit(block); err != nil {
			return err
		}
	}
	return nil
}

func (t *resultText) isNull(row int) bool {
	return t.validity != nil && t.validity[row>>3]&(1<<(row&7)) == 0
}

func (t *resultText) size() (bytes int) {
	for row := range t.slots {
		if !t.isNull(row) {
			bytes += int(t.slots[row].length)
		}
	}
	return bytes
}

func (t *resultText) copyTo(v *vector.Vector, from, to int) {
	const inline = len(resultString{}.inline)
	v.Reset(vector.Type{Kind: vector.Varchar})
	data, offsets := v.Data, slices.Grow(v.Offsets, 4*(to-from))
	for row := from; row < to; row++ {
		switch slot := &t.slots[row]; {
		case t.isNull(row):
			v.SetNull(row - from)
		case int(slot.length) <= inline:
			// Moving the whole slot is quicker than a copy of varying length.
			end := len(data)
			data = slices.Grow(data, inline)
			*(*[inline]byte)(data[end : end+inline]) = slot.inline
			data = data[:end+int(slot.length)]
		default:
			data = append(data, unsafe.Slice(*(**byte)(unsafe.Pointer(&slot.inline[4])), slot.length)...)
		}
		offsets = binary.LittleEndian.AppendUint32(offsets, uint32(len(data)))
	}
	v.Data, v.Offsets, v.Rows = data, offsets, to-from
}
