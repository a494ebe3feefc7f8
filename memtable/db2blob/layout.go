// Package db2blob writes blocks of rows as BLOBs for Db2's MEMORY_TABLE function,
// in pieces of a bounded size. For a whole table use memtable.Table.MarshalDb2.
package db2blob

import (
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
// others as [vector.Vector.FormatText] spells them.
func KindOf(k vector.Kind) vector.Kind {
	switch {
	case k.IsInteger() || k.IsFloat():
		return k
	case k == vector.Boolean:
		return vector.SmallInt
	}
	return vector.Varchar
}
