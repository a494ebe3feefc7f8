// Package memtable holds rows as typed columns and packs them into the BLOB
// that a server's memory_table function decodes.
//
// Build a [Table] with [FromRows], or with [New] and its Append methods. Pass
// it to an array statement as the argument of FROM TABLE ?, or turn it into a
// BLOB with [Table.MarshalBinary] and back with [Decode]. The package is pure Go.
package memtable

import (
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

type (
	// Column is a column's name and type.
	Column = vector.Column
	// Type is a kind with, for Decimal, its precision and scale.
	Type = vector.Type
	// Kind is a column type without its parameters.
	Kind = vector.Kind
	// Block is a run of rows, with a vector for each column.
	Block = vector.Block
	// Vector is one column's values in a block.
	Vector = vector.Vector
)

// The kinds of column. CHAR travels as Varchar.
const (
	SmallInt    = vector.SmallInt
	Integer     = vector.Integer
	BigInt      = vector.BigInt
	Real        = vector.Real
	Double      = vector.Double
	Decimal     = vector.Decimal
	Boolean     = vector.Boolean
	Varchar     = vector.Varchar
	Blob        = vector.Blob
	Date        = vector.Date
	Time        = vector.Time
	Timestamp   = vector.Timestamp
	TimestampTZ = vector.TimestampTZ
	UUID        = vector.UUID
)

// Limits of a table, and the most rows that conversion puts in one block.
const (
	MaxColumns   = vector.MaxColumns
	MaxRows      = vector.MaxRows
	MaxValueSize = vector.MaxValueSize
	MaxPrecision = vector.MaxPrecision
	BlockRows    = vector.BlockRows
)
