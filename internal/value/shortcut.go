package value

import (
	"time"

	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Shortcut appends a source's value, which is not NULL, as [Converter.Convert] and then [Target.PutAny] would.
// It reports false, and appends nothing, to leave the value to them.
type Shortcut func(dst, src *vector.Vector, row int) bool

// Shortcut returns the way past boxing for values that keep their kind, or nil. Decimals and UUIDs may come as text.
func (c Converter) Shortcut(from, to *sqltype.Type, t *Target) Shortcut {
	if from.Kind != to.Kind || t.StandsInAsText() || c.ToText != (to.Kind == sqltype.Text) || from.Base == "BPCHAR" {
		return nil
	}
	switch to.Kind {
	case sqltype.Integer:
		return func(dst, src *vector.Vector, row int) bool {
			return src.Type.Kind.IsInteger() && t.PutInt(dst, src.Int(row)) == nil
		}
	case sqltype.Real, sqltype.Double:
		return func(dst, src *vector.Vector, row int) bool { return t.PutFloat(dst, src.Float(row)) == nil }
	case sqltype.Boolean:
		return func(dst, src *vector.Vector, row int) bool { return t.PutBool(dst, src.Int(row) != 0) == nil }
	case sqltype.Text, sqltype.UUID, sqltype.Blob:
		return t.putStored
	case sqltype.Decimal:
		return func(dst, src *vector.Vector, row int) bool { return t.putFitting(dst, src, row, to) }
	case sqltype.Date:
		return func(dst, src *vector.Vector, row int) bool {
			return t.PutTime(dst, time.Unix(src.Int(row)*raw.SecondsPerDay, 0).UTC()) == nil
		}
	case sqltype.Timestamp, sqltype.TimestampTZ:
		return func(dst, src *vector.Vector, row int) bool {
			isExact := to.Step <= time.Microsecond || src.Int(row)%to.Step.Microseconds() == 0
			return isExact && t.PutTime(dst, time.UnixMicro(src.Int(row)).UTC()) == nil
		}
	}
	return nil
}

func (t *Target) putStored(dst, src *vector.Vector, row int) bool {
	stored := src.Bytes(row)
	if src.Type.Kind == vector.Varchar {
		return t.PutText(dst, raw.AsString(stored)) == nil
	}
	return stored != nil && t.PutBytes(dst, stored) == nil // an empty value may be nil here, which would be NULL
}

// putFitting appends a decimal that needs no rounding.
func (t *Target) putFitting(dst, src *vector.Vector, row int, to *sqltype.Type) bool {
	if src.Type == t.Type && to.HasScale && to.Scale == int(src.Type.Scale) {
		dst.AppendBytes(src.Bytes(row))
		return true
	}
	text := src.Bytes(row)
	if src.Type.Kind == vector.Decimal {
		text = src.FormatText(nil, row)
	}
	n, isNumeral := ParseNumeral(raw.AsString(text))
	return isNumeral && t.Type.Kind == vector.Decimal && n.fits(to) && t.PutNumeral(dst, n) == nil
}
