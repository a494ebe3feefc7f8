package duckdb

import (
	"math"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// columnOfType says how values reach a column of one of DuckDB's types.
func columnOfType(sqlType string) backend.Column {
	t := sqltype.Parse(sqlType)
	c := backend.Column{Identical: identical, SQLType: sqlType, Declared: *t}
	c.Type, c.Rounding = t.Wire(), value.ScaledFloat
	// The engine may leave '1 month' in place of '30 days', as they are equal. It does not after a write between the two.
	c.NeedsEveryWrite = t.Holds(sqltype.Interval)
	c.Cast = c.Type.String() != sqlType && sqlType != "FLOAT"
	switch {
	case sqlType == "VARCHAR":
		c.Collation, c.Adapter = byBytes, addressTypes
	case !c.Cast && t.Kind == sqltype.Decimal:
		c.Adapter = numberTypes
	case !c.Cast:
	case sqlType == "UBIGINT":
		c.Rounding = value.WholeFloats
	case sqlType == "TINYINT":
		c.Min, c.Max = math.MinInt8, math.MaxInt8
	case t.Unsigned && t.Bits < 64:
		c.Max = 1<<t.Bits - 1
	default:
		sendAsText(&c, t)
	}
	return c
}

// sendAsText is for a type that no vector holds. One that is not known here takes only text.
func sendAsText(c *backend.Column, t *sqltype.Type) {
	c.Type, c.Inexact, c.Format = vector.Type{Kind: vector.Varchar}, true, formatNothing
	switch {
	case t.Members != nil:
		nested := newFormatter(t)
		c.Depth, c.Adapter, c.Format, c.FormatterFor = t.Depth(), nested, nested.format, nested.formatterFor
	case t.Base == "ENUM":
		c.Inexact = false
	case t.Base == "JSON":
		c.Inexact, c.BytesAreText, c.Format = false, true, formatJSON
	case t.Kind == sqltype.Integer:
		c.Format = formatInteger
	case t.Kind == sqltype.Timestamp || t.Kind == sqltype.TimeTZ:
		c.Format = timeFormat(t)
	case t.Kind == sqltype.Interval:
		c.Format = formatInterval
	case t.Base == "INET":
		c.Adapter = addressTypes
	case t.Base == "VARIANT":
		c.Depth = backend.AnyDepth
	}
}

// byBytes is the collation by which an index compares text, whatever the column's own.
const byBytes = `COLLATE "binary"`

func identical(c *backend.Column, stored, value string) string {
	return render.Identical(c, stored, value, byBytes)
}
