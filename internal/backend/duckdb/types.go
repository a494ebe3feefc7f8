package duckdb

import (
	"math"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

var nativeKinds = map[string]vector.Kind{
	"SMALLINT": vector.SmallInt, "INTEGER": vector.Integer, "BIGINT": vector.BigInt,
	"FLOAT": vector.Real, "REAL": vector.Real, "DOUBLE": vector.Double, "BOOLEAN": vector.Boolean,
	"VARCHAR": vector.Varchar, "BLOB": vector.Blob, "UUID": vector.UUID,
	"DATE": vector.Date, "TIME": vector.Time, "TIMESTAMP": vector.Timestamp,
	"TIMESTAMP WITH TIME ZONE": vector.TimestampTZ,
}

// narrowIntegers travel as the next wider kind.
var narrowIntegers = map[string]struct {
	kind     vector.Kind
	min, max int64
}{
	"TINYINT": {vector.SmallInt, math.MinInt8, math.MaxInt8}, "UTINYINT": {vector.SmallInt, 0, math.MaxUint8},
	"USMALLINT": {vector.Integer, 0, math.MaxUint16}, "UINTEGER": {vector.BigInt, 0, math.MaxUint32},
}

// timestampDigits are the fractions that duckdb-go keeps of a time.Time.
var timestampDigits = map[string]string{"TIMESTAMP_S": "", "TIMESTAMP_MS": ".000", "TIMESTAMP_NS": ".000000000"}

// columnOfType says how values reach a column of one of DuckDB's types.
func columnOfType(sqlType string) backend.Column {
	c := columnOfScalar(sqlType)
	if c.Declared.Members != nil {
		nested := newFormatter(new(c.Declared))
		c.Inexact, c.Depth = true, c.Declared.Depth()
		c.Adapter, c.Format, c.Speller = nested, nested.format, nested.speller
	}
	return c
}

// columnOfScalar takes any type that it does not know for one that only reads text.
func columnOfScalar(sqlType string) backend.Column {
	c := backend.Column{SQLType: sqlType, Declared: *sqltype.Parse(sqlType)}
	c.Rounding = value.ScaledFloat
	if kind, ok := nativeKinds[sqlType]; ok {
		c.Type.Kind = kind
		if kind == vector.Varchar {
			c.Collation, c.Adapter = byBytes, addressTypes
		}
		return c
	}
	if t := &c.Declared; t.Kind == sqltype.Decimal && t.HasScale {
		c.Type, c.Adapter = vector.Type{Kind: vector.Decimal, Precision: uint8(t.Precision), Scale: uint8(t.Scale)}, numberTypes
		return c
	}
	c.Type, c.Cast = vector.Type{Kind: vector.Varchar}, true
	if narrow, ok := narrowIntegers[sqlType]; ok {
		c.Type.Kind, c.Min, c.Max = narrow.kind, narrow.min, narrow.max
		return c
	}
	c.Inexact, c.Format = true, formatNothing
	switch fraction, isTimestamp := timestampDigits[sqlType]; {
	case strings.HasPrefix(sqlType, "ENUM("):
		c.Inexact = false
	case sqlType == "JSON":
		c.Inexact, c.BytesAreText, c.Format = false, true, formatJSON
	case sqlType == "UBIGINT":
		c.Type, c.Inexact, c.Format = vector.Type{Kind: vector.Decimal, Precision: 20}, false, nil
		c.Rounding = value.WholeFloats
	case sqlType == "HUGEINT" || sqlType == "UHUGEINT" || sqlType == "BIGNUM":
		c.Format = formatInteger
	case isTimestamp:
		c.Format = timestampFormat(fraction)
	case sqlType == "TIME WITH TIME ZONE":
		c.Format = formatZonedTime
	case sqlType == "INTERVAL":
		c.Format = formatInterval
	case sqlType == "INET":
		c.Adapter = addressTypes
	case sqlType == "VARIANT":
		c.Depth = backend.AnyDepth
	}
	return c
}

// byBytes is the collation by which an index compares text, whatever the column's own.
var byBytes = sqltext.DuckDB.ByBytes()
