package value

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// The Put methods are the rules for Go values, one per kind. Each
// appends one value to a vector of the target's type, or nothing and an error.

func (t *Target) outOfRange(value any) error {
	if t.hasRange() {
		return fault.New(fault.OutOfRange, "%.50s is out of range (%d to %d)", fmt.Sprint(value), t.Min, t.Max)
	}
	return fault.New(fault.OutOfRange, "%.50s is out of range for %s", fmt.Sprint(value), t.Type)
}

// NeedsDriver returns ErrNeedsDriver for a value, which is described as in "a float".
func (t *Target) NeedsDriver(what string) error {
	return fault.New(fault.BadCast, "%s has %w as %s", what, ErrNeedsDriver, t.Type)
}

// PutInt appends an integer.
func (t *Target) PutInt(dst *vector.Vector, n int64) error {
	switch kind := t.Type.Kind; {
	case kind.IsInteger():
		if low, high := t.IntegerRange(); n < low || n > high {
			return t.outOfRange(n)
		}
		dst.AppendInt(n)
	case kind == vector.Boolean && (n == 0 || n == 1):
		dst.AppendInt(n)
	case kind.IsFloat():
		if limit := [...]int64{vector.Real: 1 << 24, vector.Double: 1 << 53}[kind]; t.Policy == Exact && (n > limit || n < -limit) {
			return t.NeedsDriver("a rounded integer")
		}
		if kind == vector.Real {
			dst.AppendFloat(float64(float32(n))) // one rounding, not two
		} else {
			dst.AppendFloat(float64(n))
		}
	case kind == vector.Decimal:
		magnitude := raw.Uint128{Low: uint64(n)}
		if n < 0 {
			magnitude.Low = -magnitude.Low
		}
		if !magnitude.Less(raw.PowersOfTen[t.Type.Precision-t.Type.Scale]) {
			return t.outOfRange(n)
		}
		for range t.Type.Scale {
			magnitude = magnitude.Times(10)
		}
		decimal{magnitude, n < 0}.appendTo(dst)
	case kind == vector.Varchar && t.Policy != Exact:
		var digits [20]byte
		return t.PutText(dst, string(strconv.AppendInt(digits[:0], n, 10)))
	default:
		return t.NeedsDriver("this integer")
	}
	return nil
}

// PutUint appends an unsigned integer.
func (t *Target) PutUint(dst *vector.Vector, n uint64) error {
	switch kind := t.Type.Kind; {
	case n <= math.MaxInt64:
		return t.PutInt(dst, int64(n))
	case kind.IsInteger(), kind == vector.Decimal, kind == vector.Varchar, kind.IsFloat() && t.Policy != Exact:
		return t.PutText(dst, strconv.FormatUint(n, 10))
	}
	return t.NeedsDriver("this integer")
}

// PutFloat appends a float.
func (t *Target) PutFloat(dst *vector.Vector, f float64) error {
	switch kind := t.Type.Kind; {
	case kind.IsFloat() && t.Finite && (math.IsNaN(f) || math.IsInf(f, 0)):
		return t.outOfRange(f)
	case kind.IsFloat():
		if kind == vector.Real && math.IsInf(float64(float32(f)), 0) && !math.IsInf(f, 0) {
			return t.outOfRange(f)
		}
		if kind == vector.Real && t.Policy == Exact && float64(float32(f)) != f {
			return t.NeedsDriver("a rounded float")
		}
		dst.AppendFloat(f)
		return nil
	case (kind.IsInteger() || t.Rounding == WholeFloats) && math.Abs(f-math.Trunc(f)) > 0:
		// One driver would round it and the others cut it.
		return fault.New(fault.OutOfRange, "%v is not a whole number", f)
	case kind.IsInteger() && t.Policy != Exact:
		if !(f >= math.MinInt64 && f < math.MaxInt64) {
			return t.outOfRange(f)
		}
		return t.PutInt(dst, int64(f))
	case kind != vector.Decimal || t.Policy == Exact:
		return t.NeedsDriver("a float")
	case math.IsNaN(f):
		return t.NeedsDriver("NaN")
	case math.IsInf(f, 0):
		return t.outOfRange(f)
	case t.Rounding == ScaledFloat || t.Rounding == WholeFloats:
		scaled := math.Abs(math.Round(f * math.Pow10(int(t.Type.Scale))))
		if scaled >= math.Pow10(int(t.Type.Precision)) || !(decimal{floatMagnitude(scaled), f < 0}).appendTo(dst) {
			return t.outOfRange(f)
		}
		return nil
	}
	var digits [32]byte
	return t.PutText(dst, raw.AsString(strconv.AppendFloat(digits[:0], f, 'e', -1, 64)))
}

// PutBool appends a bool.
func (t *Target) PutBool(dst *vector.Vector, b bool) error {
	switch {
	case t.Type.Kind != vector.Boolean && !t.Type.Kind.IsInteger():
		return t.NeedsDriver("a bool")
	case b:
		dst.AppendInt(1)
	default:
		dst.AppendInt(0)
	}
	return nil
}

// PutTime appends a time, or as much of it as the column has.
func (t *Target) PutTime(dst *vector.Vector, at time.Time) error {
	if kind := t.Type.Kind; kind < vector.Date || kind > vector.TimestampTZ {
		return t.NeedsDriver("a time.Time")
	}
	stored, ok := t.StoredTime(at)
	if !ok {
		return t.NeedsDriver("a year outside 1 to 9999")
	}
	if tick := t.Tick.Microseconds(); tick > 0 && t.Type.Kind != vector.Date {
		excess := (stored%tick + tick) % tick
		if excess != 0 && t.Policy == Exact {
			return t.NeedsDriver("a rounded time")
		}
		stored -= excess
	}
	dst.AppendInt(stored)
	return nil
}

// StoredTime returns the days or microseconds of a time, and whether its year is in range.
func (t *Target) StoredTime(at time.Time) (int64, bool) {
	kind, seconds := t.Type.Kind, at.Unix()
	isInstant := kind == vector.TimestampTZ || kind == vector.Timestamp && !t.WallClock
	if !isInstant && !t.InUTC {
		_, offset := at.Zone()
		seconds += int64(offset)
	}
	fraction := int64(at.Nanosecond()) / 1e3
	inRange := seconds >= raw.MinDay*raw.SecondsPerDay && seconds < (raw.MaxDay+1)*raw.SecondsPerDay
	switch kind {
	case vector.Time:
		return (seconds%raw.SecondsPerDay+raw.SecondsPerDay)%raw.SecondsPerDay*1e6 + fraction, true
	case vector.Date:
		return (seconds-raw.MinDay*raw.SecondsPerDay)/raw.SecondsPerDay + raw.MinDay, inRange
	}
	return seconds*1e6 + fraction, inRange
}

// PutBytes appends bytes. Nil is NULL.
func (t *Target) PutBytes(dst *vector.Vector, b []byte) error {
	switch kind := t.Type.Kind; {
	case b == nil:
		return t.PutNull(dst)
	case kind == vector.Blob && len(b) > vector.MaxValueSize:
		return tooLarge(len(b))
	case kind == vector.Blob && t.MaxLength > 0 && len(b) > t.MaxLength:
		return fault.New(fault.TooLong, "%d bytes are too long for a length of %d", len(b), t.MaxLength)
	case kind == vector.Blob || kind == vector.UUID && len(b) == 16:
		dst.AppendBytes(b)
		return nil
	case t.BytesAreText, kind == vector.Varchar && t.Format == nil && IsPlainASCII(raw.AsString(b)):
		return t.PutText(dst, raw.AsString(b))
	}
	return t.NeedsDriver("this []byte")
}

// PutNull appends NULL.
func (t *Target) PutNull(dst *vector.Vector) error {
	if t.NotNull {
		return errNull
	}
	dst.AppendNull()
	return nil
}

// PutText appends the value that a text stands for.
func (t *Target) PutText(dst *vector.Vector, s string) error {
	switch t.Type.Kind {
	case vector.Varchar:
		return t.PutVarchar(dst, s)
	case vector.SmallInt, vector.Integer, vector.BigInt, vector.Real, vector.Double, vector.Decimal:
		if n, ok := ParseNumeral(s); ok {
			return t.PutNumeral(dst, n)
		}
	case vector.Boolean:
		if b, err := strconv.ParseBool(s); err == nil {
			return t.PutBool(dst, b)
		}
	case vector.Blob:
		// Servers read escapes in text that is cast to a binary string.
		if !t.ServerParses || IsPlainASCII(s) {
			return t.PutBytes(dst, append([]byte{}, s...))
		}
	case vector.UUID:
		if id, ok := parseUUID(s); ok {
			dst.AppendBytes(id[:])
			return nil
		}
	default:
		if m, ok := ParseDateTime(s); ok && serversAgreeOn(m, t.Type.Kind) {
			return t.PutTime(dst, m.Time)
		}
	}
	return t.unread(s)
}

func (t *Target) unread(s string) error {
	return fault.New(fault.BadCast, "%.50q has an %w for %s", strings.Clone(s), ErrUnreadText, t.Type)
}

// PutNumeral appends a number to a column of numbers.
func (t *Target) PutNumeral(dst *vector.Vector, n Numeral) error {
	if t.Type.Kind.IsFloat() {
		f, err := strconv.ParseFloat(n.String(), 8*t.Type.Width())
		if err != nil {
			return t.outOfRange(strings.Clone(n.String()))
		}
		if f == 0 && n.Digits() > 0 {
			return t.unread(n.String()) // servers differ on an underflow
		}
		dst.AppendFloat(f)
		return nil
	}
	magnitude, dropped, exact := n.scaled(int(t.Type.Scale))
	if t.Type.Kind == vector.Decimal {
		if !exact && t.Policy == Exact {
			return t.NeedsDriver("a rounded number")
		}
		if dropped >= 5 && t.Rounding != Truncate {
			magnitude = magnitude.Plus(1)
		}
		if !(decimal{magnitude, n.Negative}).appendTo(dst) {
			return t.outOfRange(strings.Clone(n.String()))
		}
		return nil
	}
	switch {
	case !exact:
		return t.unread(n.String())
	case n.Negative && !(raw.Uint128{Low: 1 << 63}).Less(magnitude):
		return t.PutInt(dst, -int64(magnitude.Low))
	case !n.Negative && magnitude.Less(raw.Uint128{Low: 1 << 63}):
		return t.PutInt(dst, int64(magnitude.Low))
	}
	return t.outOfRange(strings.Clone(n.String()))
}

// PutVarchar appends a text to a vector of text.
func (t *Target) PutVarchar(dst *vector.Vector, s string) error {
	if len(s) > vector.MaxValueSize {
		return tooLarge(len(s))
	}
	if !utf8.ValidString(s) {
		return fault.New(fault.BadEncoding, "the text is not valid UTF-8")
	}
	if t.NoNUL && strings.IndexByte(s, 0) >= 0 {
		return fault.New(fault.BadEncoding, "the column cannot hold a NUL character")
	}
	if t.MaxLength > 0 && len(s) > t.MaxLength {
		length := t.LengthUnit.count(s)
		if excess := length - t.MaxLength; excess > 0 {
			if t.Policy == Exact || len(s)-len(strings.TrimRight(s, " ")) < excess {
				return fault.New(fault.TooLong, "a text of length %d is too long for a length of %d", length, t.MaxLength)
			}
			s = s[:len(s)-excess]
		}
	}
	dst.AppendString(s)
	return nil
}

func (u LengthUnit) count(s string) (n int) {
	switch u {
	case Octets:
		return len(s)
	case UTF16Units:
		for _, r := range s {
			n += utf16.RuneLen(r)
		}
		return n
	}
	return utf8.RuneCountInString(s)
}

func parseUUID(s string) (id [16]byte, ok bool) {
	var digits [32]byte
	switch {
	case len(s) == 32:
		copy(digits[:], s)
	case len(s) == 36 && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-':
		n := 0
		for _, group := range [...]string{s[:8], s[9:13], s[14:18], s[19:23], s[24:]} {
			n += copy(digits[n:], group)
		}
	default:
		return id, false
	}
	_, err := hex.Decode(id[:], digits[:])
	return id, err == nil
}

// IsPlainASCII reports whether s reads the same as text and as a binary string.
func IsPlainASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '\\' || r == '"' || r == '\'' })
}

// TextLength returns the length of a text in the unit of MaxLength.
func (r *Rules) TextLength(text string) int { return r.LengthUnit.count(text) }

// serversAgreeOn reports whether every server reads a time's text for a column in one way.
func serversAgreeOn(m DateTime, column vector.Kind) bool {
	hasItsParts := m.HasDate == (column != vector.Time) && m.HasZone == (column == vector.TimestampTZ)
	losesClock := m.HasClock && column == vector.Date
	return hasItsParts && !losesClock && !m.isLoose && m.Nanosecond()%1000 == 0 && m.UTC().Year() > 0
}
