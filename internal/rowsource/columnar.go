package rowsource

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// The columnar layout is described in docs/blob-format.md.
const (
	magic         = "DBSLMT"
	formatVersion = 1
	envelopeItems = 5
)

var le = binary.LittleEndian

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// extent is where one column's bytes lie in an encoded block.
type extent struct {
	start, size int64
	// seed starts the checksum. It comes from the column's place in the table, so bytes that have moved fail the check.
	seed, checksum uint32
	nulls          bool
	// absent is set in a presence column, which has no bytes.
	absent Set
}

func checksumSeed(first, rows, column int) uint32 {
	var place [12]byte
	le.PutUint32(place[0:], uint32(first))
	le.PutUint32(place[4:], uint32(rows))
	le.PutUint32(place[8:], uint32(column))
	// Byte by byte, because crc32.Update would move the array to the heap.
	sum := ^uint32(0)
	for _, b := range place {
		sum = castagnoli[byte(sum)^b] ^ sum>>8
	}
	return ^sum
}

var errChecksum = errors.New("checksum mismatch")

func (e *extent) verify(column []byte) error {
	if crc32.Update(e.seed, castagnoli, column) != e.checksum {
		return errChecksum
	}
	return nil
}

func validityBytes(rows int) int { return (rows + 7) / 8 }

// encodeBlock writes a block to an empty buffer, which cannot fail.
func encodeBlock(out *bytes.Buffer, first int, block *vector.Block) []extent {
	encoder, rows := msgpack.NewEncoder(out), block.Rows()
	extents := make([]extent, len(block.Vectors))
	_ = encoder.EncodeArrayLen(1 + 2*len(block.Vectors))
	_ = encoder.EncodeUint(uint64(rows))
	for i := range block.Vectors {
		v, e := &block.Vectors[i], &extents[i]
		validity, bitmap := v.Validity[:min(len(v.Validity), validityBytes(rows))], 0
		e.nulls = v.HasNulls()
		if e.nulls {
			bitmap = validityBytes(rows)
		}
		size := 1 + bitmap + len(v.Offsets) + len(v.Data)
		_ = encoder.EncodeBytesLen(size)
		e.start, e.size = int64(out.Len()), int64(size)
		out.WriteByte(byte(min(bitmap, 1)))
		if e.nulls {
			out.Write(validity)
			for range bitmap - len(validity) {
				out.WriteByte(0xFF)
			}
		}
		out.Write(v.Offsets)
		out.Write(v.Data)
		e.seed = checksumSeed(first, rows, i)
		e.checksum = crc32.Update(e.seed, castagnoli, out.Bytes()[e.start:])
		_ = encoder.EncodeUint(uint64(e.checksum))
	}
	return extents
}

// readInPlace makes v read a column's bytes without copying them.
func readInPlace(v *vector.Vector, t vector.Type, rows int, column []byte) error {
	if len(column) == 0 || column[0] > 1 {
		return errors.New("the NULL flag is missing")
	}
	bitmap, offsets := int(column[0])*validityBytes(rows), 0
	if t.Width() == 0 {
		offsets = 4*rows + 4
	}
	column = column[1:]
	if len(column) < bitmap+offsets {
		return fmt.Errorf("%d bytes do not make %d values", len(column), rows)
	}
	*v = vector.Vector{Type: t, Rows: rows, Validity: column[:bitmap], Offsets: column[bitmap : bitmap+offsets], Data: column[bitmap+offsets:]}
	return nil
}

// WriteTo writes the rows as a columnar BLOB, one block at a time.
func (s *Store) WriteTo(w io.Writer) (written int64, err error) {
	if s.closed {
		return 0, ErrClosed
	}
	written, err = s.writeHeader(w)
	if err != nil {
		return written, err
	}
	var out bytes.Buffer
	first := 0
	for block, err := range All(s).Blocks() {
		if err != nil {
			return written, err
		}
		encodeBlock(&out, first, block)
		first += block.Rows()
		n, err := out.WriteTo(w)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// writeHeader writes all that comes before the first block. msgpack gives a uint its shortest form, but not a uint8 or a uint32.
func (s *Store) writeHeader(w io.Writer) (int64, error) {
	columns := make([][]any, len(s.columns))
	for i, c := range s.columns {
		columns[i] = []any{c.Name, uint(c.Type.Kind), uint(c.Type.Precision), uint(c.Type.Scale)}
	}
	// Such values are always encoded, and a buffer cannot fail.
	header, _ := msgpack.Marshal([]any{uint(s.rows), columns})
	var out bytes.Buffer
	encoder := msgpack.NewEncoder(&out)
	_ = encoder.EncodeArrayLen(envelopeItems)
	_ = encoder.EncodeMulti(magic, uint(formatVersion), header, uint(crc32.Checksum(header, castagnoli)))
	_ = encoder.EncodeArrayLen(len(s.blocks))
	return out.WriteTo(w)
}
