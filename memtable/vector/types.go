// Package vector holds typed columns of values in memory: a [Vector] is a run
// of one column's values, and a [Block] has one for each column of a table.
//
// Use it to fill or read a memtable.Table without boxing each value.
package vector

import "fmt"

// Limits of a table. Input past one of them is refused.
const (
	MaxColumns   = 4096
	MaxRows      = 1<<31 - 1
	MaxValueSize = 1 << 30
	MaxPrecision = 38
)

// BlockRows is the most rows that conversion puts in one block.
const BlockRows = 8192

// Kind is a column type without its parameters. The numbers are stored in BLOBs.
type Kind uint8

// The kinds of column. CHAR travels as Varchar.
const (
	SmallInt    Kind = 1
	Integer     Kind = 2
	BigInt      Kind = 3
	Real        Kind = 4
	Double      Kind = 5
	Decimal     Kind = 6
	Boolean     Kind = 7
	Varchar     Kind = 8
	Blob        Kind = 9
	Date        Kind = 10 // days since 1970-01-01
	Time        Kind = 11 // microseconds since midnight
	Timestamp   Kind = 12 // microseconds since 1970-01-01 00:00:00
	TimestampTZ Kind = 13 // the same, in UTC
	UUID        Kind = 14
)

var kinds = [...]struct {
	name  string
	width int
}{
	SmallInt: {"SMALLINT", 2}, Integer: {"INTEGER", 4}, BigInt: {"BIGINT", 8},
	Real: {"REAL", 4}, Double: {"DOUBLE", 8}, Decimal: {"DECIMAL", 16},
	Boolean: {"BOOLEAN", 1}, Varchar: {"VARCHAR", 0}, Blob: {"BLOB", 0},
	Date: {"DATE", 4}, Time: {"TIME", 8}, Timestamp: {"TIMESTAMP", 8},
	TimestampTZ: {"TIMESTAMP WITH TIME ZONE", 8}, UUID: {"UUID", 16},
}

func (k Kind) known() bool { return k >= SmallInt && k <= UUID }

// IsInteger reports whether k is SmallInt, Integer or BigInt.
func (k Kind) IsInteger() bool { return k >= SmallInt && k <= BigInt }

// IsFloat reports whether k is Real or Double.
func (k Kind) IsFloat() bool { return k == Real || k == Double }

// String returns the kind's SQL name.
func (k Kind) String() string {
	if !k.known() {
		return fmt.Sprintf("kind %d", uint8(k))
	}
	return kinds[k].name
}

// Type is a column type. Precision and Scale apply to Decimal only.
type Type struct {
	Kind             Kind
	Precision, Scale uint8
}

// int64Digits is the largest precision whose values all fit an int64.
const int64Digits = 18

// Width returns the bytes that one value takes, or 0 if that varies.
func (t Type) Width() int {
	if t.Kind == Decimal && t.Precision <= int64Digits {
		return 8
	}
	return kinds[t.Kind].width
}

// String returns the type as SQL writes it.
func (t Type) String() string {
	if t.Kind == Decimal {
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	}
	return t.Kind.String()
}

// Validate reports an unknown kind, or a precision or scale that does not fit it.
func (t Type) Validate() error {
	fitsDecimal := t.Precision >= 1 && t.Precision <= MaxPrecision && t.Scale <= t.Precision
	switch {
	case !t.Kind.known():
		return fmt.Errorf("unknown type (%s)", t.Kind)
	case t.Kind == Decimal && !fitsDecimal:
		return fmt.Errorf("%s needs a precision from 1 to %d and a scale within it", t, MaxPrecision)
	case t.Kind != Decimal && (t.Precision != 0 || t.Scale != 0):
		return fmt.Errorf("%s takes no precision or scale", t)
	}
	return nil
}

// Column is a named column of a table.
type Column struct {
	Name string
	Type Type
}
