package memtable

import (
	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// The types of package vector that describe and hold a table's values.
type (
	Column = vector.Column
	Type   = vector.Type
	Kind   = vector.Kind
	Block  = vector.Block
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

// Repeat is an argument of [Table.AppendColumns] whose one field, Value, stands in every row.
type Repeat = convert.Repeat
