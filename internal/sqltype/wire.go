package sqltype

import "github.com/go-dbsl/go-dbsl/memtable/vector"

var wireKinds = map[Kind]vector.Kind{
	Text: vector.Varchar, Blob: vector.Blob, Boolean: vector.Boolean, Real: vector.Real, Double: vector.Double, UUID: vector.UUID,
	Date: vector.Date, Time: vector.Time, Timestamp: vector.Timestamp, TimestampTZ: vector.TimestampTZ,
}

// signedWires holds the vector type for a signed integer of so many bits.
var signedWires = map[int]vector.Type{
	8: {Kind: vector.SmallInt}, 16: {Kind: vector.SmallInt}, 32: {Kind: vector.Integer}, 64: {Kind: vector.BigInt},
}

// Wire returns the narrowest vector type for the values, to the microsecond, or the zero Type if there is none.
func (t *Type) Wire() vector.Type {
	switch {
	case t.Unsigned && t.Bits == 64:
		return vector.Type{Kind: vector.Decimal, Precision: 20}
	case t.Unsigned:
		return signedWires[2*t.Bits]
	case t.Kind == Integer:
		return signedWires[t.Bits]
	case t.Kind == Decimal && t.HasScale && t.Precision <= vector.MaxPrecision:
		return vector.Type{Kind: vector.Decimal, Precision: uint8(t.Precision), Scale: uint8(t.Scale)}
	}
	return vector.Type{Kind: wireKinds[t.Kind]}
}
