package rowsource

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Decode checks a whole columnar BLOB and returns a store that reads it in place.
func Decode(blob []byte) (*Store, error) {
	u := newUnpacker(blob)
	if u.array() != envelopeItems || string(u.bytes()) != magic {
		return nil, fmt.Errorf("the BLOB does not start with the %s header", magic)
	}
	if version := u.number(math.MaxInt32); u.err == nil && version != formatVersion {
		return nil, fmt.Errorf("format version %d is unknown; this release reads version %d", version, formatVersion)
	}
	header := u.bytes()
	checksum := u.number(math.MaxUint32)
	if u.err != nil {
		return nil, u.err
	}
	if uint32(checksum) != crc32.Checksum(header, castagnoli) {
		return nil, fmt.Errorf("header: %w", errChecksum)
	}
	rows, columns, err := decodeHeader(newUnpacker(header))
	if err != nil {
		return nil, fmt.Errorf("header: %w", err)
	}
	s, err := NewStore(columns, Options{})
	if err != nil {
		return nil, err
	}
	for i := range u.array() {
		if err := s.decodeBlock(u); err != nil {
			return nil, fmt.Errorf("block %d: %w", i+1, err)
		}
	}
	switch {
	case u.err != nil:
		return nil, u.err
	case s.Len() != rows:
		return nil, fmt.Errorf("the header promises %d rows and the blocks hold %d", rows, s.Len())
	case u.reader.Len() > 0:
		return nil, fmt.Errorf("%d bytes follow the last block", u.reader.Len())
	}
	return s, nil
}

func decodeHeader(u *unpacker) (rows int, columns []vector.Column, err error) {
	u.items(2)
	rows = int(u.number(vector.MaxRows))
	count := u.array()
	if u.err == nil {
		u.err = CheckColumnCount(count)
	}
	for i := 0; i < count && u.err == nil; i++ {
		u.items(4)
		name := string(u.bytes())
		if !utf8.ValidString(name) || strings.Contains(name, "\x00") {
			return 0, nil, fmt.Errorf("the name of column %d is not text", i+1)
		}
		kind, precision, scale := u.number(math.MaxUint8), u.number(math.MaxUint8), u.number(math.MaxUint8)
		columns = append(columns, vector.Column{Name: name, Type: vector.Type{Kind: vector.Kind(kind), Precision: uint8(precision), Scale: uint8(scale)}})
	}
	return rows, columns, u.err
}

func (s *Store) decodeBlock(u *unpacker) error {
	start := u.position()
	u.items(1 + 2*len(s.columns))
	// Every value takes a byte or more, which bounds the rows by the BLOB's size.
	block := storedBlock{first: s.rows, rows: int(u.number(uint64(min(vector.MaxRows-s.rows, len(u.data)))))}
	if u.err == nil && block.rows == 0 {
		return errors.New("the block is empty")
	}
	for i, c := range s.columns {
		column := u.bytes()
		e := extent{start: int64(u.position() - len(column) - start), size: int64(len(column))}
		e.seed, e.checksum = checksumSeed(block.first, block.rows, i), uint32(u.number(math.MaxUint32))
		if u.err != nil {
			return u.err
		}
		var v vector.Vector
		err := e.verify(column)
		if err == nil {
			err = readInPlace(&v, c.Type, block.rows, column)
		}
		if err == nil {
			err = v.Validate()
		}
		if err != nil {
			return fmt.Errorf("column %s: %w", c.Name, err)
		}
		e.nulls = len(v.Validity) > 0
		block.extents = append(block.extents, e)
	}
	block.data = u.data[start:u.position()]
	block.size = int64(len(block.data))
	s.blocks, s.rows, s.resident = append(s.blocks, block), s.rows+block.rows, s.resident+block.size
	return nil
}

// unpacker reads msgpack without trusting a length in it. After the first
// error, which it keeps, every read gives zero.
type unpacker struct {
	data    []byte
	reader  *bytes.Reader
	decoder *msgpack.Decoder
	err     error
}

func newUnpacker(data []byte) *unpacker {
	reader := bytes.NewReader(data)
	return &unpacker{data: data, reader: reader, decoder: msgpack.NewDecoder(reader)}
}

func (u *unpacker) position() int { return len(u.data) - u.reader.Len() }

func (u *unpacker) fail(err error) {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = ErrTruncated
	}
	if u.err == nil {
		u.err = err
	}
}

func (u *unpacker) length(n int, err error) int {
	u.fail(err)
	if n < 0 || n > u.reader.Len() {
		u.fail(ErrTruncated)
	}
	if u.err != nil {
		return 0
	}
	return n
}

func (u *unpacker) array() int { return u.length(u.decoder.DecodeArrayLen()) }

func (u *unpacker) items(want int) {
	if got := u.array(); got != want {
		u.fail(fmt.Errorf("%d items stand where %d belong", got, want))
	}
}

func (u *unpacker) bytes() []byte {
	n := u.length(u.decoder.DecodeBytesLen())
	start := u.position()
	_, err := u.reader.Seek(int64(n), io.SeekCurrent)
	u.fail(err)
	return u.data[start : start+n]
}

func (u *unpacker) number(limit uint64) uint64 {
	n, err := u.decoder.DecodeUint64()
	u.fail(err)
	if n > limit {
		u.fail(fmt.Errorf("the number %d is past its limit of %d", n, limit))
	}
	if u.err != nil {
		return 0
	}
	return n
}
