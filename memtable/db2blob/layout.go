// Package db2blob writes blocks of rows as BLOBs for Db2's MEMORY_TABLE function,
// in pieces of a bounded size. For a whole table use memtable.Table.MarshalDb2.
package db2blob

import (
	"encoding/binary"
	"errors"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// The layout is a byte-order Mark and then the rows, value after value. A
// number is Present and its bytes, or Null alone. A text is its length in
// bytes and its UTF-16 units, or NullText alone.
const (
	Mark     = 0xFEFF
	Present  = 0x01
	Null     = 0xFF
	NullText = 0xFFFF
)

// The limits of one text.
const (
	// MaxVarchar is the most UTF-8 bytes in a VARCHAR.
	MaxVarchar = 32672
	// MaxUnits is the most UTF-16 units whose length is positive as a signed number.
	MaxUnits = 16383
)

// ErrTooLong marks a value past [MaxVarchar] or [MaxUnits].
var ErrTooLong = errors.New("the value is too long for Db2's memory table")

// KindOf returns the kind that k travels as. A Boolean is a SmallInt. Kinds
// whose layout IBM has not published are Varchar: a Blob in hexadecimal, the
// others as [vector.Vector.FormatText] writes them.
func KindOf(k vector.Kind) vector.Kind {
	switch {
	case k.IsInteger() || k.IsFloat():
		return k
	case k == vector.Boolean:
		return vector.SmallInt
	}
	return vector.Varchar
}

// HeaderSize is the bytes before a BLOB's first row.
const HeaderSize = 2

// RowsEnd tells where to cut a BLOB that an [Encoder] of the same columns has written. With a header, the
// rows between the offset from and the result take at most limit bytes, or else they are just one row.
func RowsEnd(blob []byte, columns []vector.Column, from, limit int) int {
	var order binary.ByteOrder = binary.BigEndian
	if order.Uint16(blob) != Mark {
		order = binary.LittleEndian
	}
	end := from
	for end < len(blob) {
		next := end
		for _, c := range columns {
			next += valueSize(blob[next:], c.Type.Kind, order)
		}
		if end > from && HeaderSize+next-from > limit {
			break
		}
		end = next
	}
	return end
}

func valueSize(value []byte, k vector.Kind, order binary.ByteOrder) int {
	width := vector.Type{Kind: KindOf(k)}.Width()
	switch {
	case width > 0 && value[0] == Null:
		return 1
	case width > 0:
		return 1 + width
	case order.Uint16(value) == NullText:
		return 2
	}
	return 2 + int(order.Uint16(value))
}
