package memtable

import (
	"encoding/hex"
	"strconv"
	"strings"
	"time"
)

// Dates and timestamps span the years 1 to 9999, which every back end reads alike.
const (
	secondsPerDay = 24 * 60 * 60
	microsPerDay  = secondsPerDay * 1_000_000
	minDay        = -719162
	maxDay        = 2932896
	minMicros     = minDay * microsPerDay
	maxMicros     = (maxDay+1)*microsPerDay - 1
)

const (
	clockLayout     = "15:04:05.999999"
	timestampLayout = time.DateOnly + " " + clockLayout
)

// FormatText appends row i, which must not be NULL, to dst in a spelling that
// every back end casts back to the same value: plain digits, ISO 8601 dates
// and times, a hyphenated UUID. A Blob's bytes are appended as they are.
func (v *Vector) FormatText(dst []byte, i int) []byte {
	switch v.Type.Kind {
	case SmallInt, Integer, BigInt:
		return strconv.AppendInt(dst, v.Int(i), 10)
	case Real, Double:
		return strconv.AppendFloat(dst, v.Float(i), 'g', -1, 8*v.Type.Width())
	case Decimal:
		return v.formatDecimal(dst, i)
	case Boolean:
		return strconv.AppendBool(dst, v.Int(i) != 0)
	case Date:
		return time.Unix(v.Int(i)*secondsPerDay, 0).UTC().AppendFormat(dst, time.DateOnly)
	case Time:
		return time.UnixMicro(v.Int(i)).UTC().AppendFormat(dst, clockLayout)
	case Timestamp:
		return time.UnixMicro(v.Int(i)).UTC().AppendFormat(dst, timestampLayout)
	case TimestampTZ:
		return time.UnixMicro(v.Int(i)).UTC().AppendFormat(dst, timestampLayout+"-07:00")
	case UUID:
		b := v.Bytes(i)
		dst = hex.AppendEncode(dst, b[:4])
		for _, group := range [...][]byte{b[4:6], b[6:8], b[8:10], b[10:]} {
			dst = hex.AppendEncode(append(dst, '-'), group)
		}
		return dst
	}
	return append(dst, v.Bytes(i)...)
}

// parseTime reads the ISO 8601 spellings on which all back ends agree.
func parseTime(s string, kind Kind) (time.Time, bool) {
	const dateLength = len(time.DateOnly)
	layout := time.DateOnly
	switch {
	case kind == Time:
		layout = time.TimeOnly
	case kind == Date || kind == Timestamp && len(s) == dateLength:
	case len(s) < len(time.DateTime):
		return time.Time{}, false
	case kind == Timestamp && s[dateLength] == 'T':
		layout = "2006-01-02T15:04:05"
	case kind == Timestamp:
		layout = time.DateTime
	case s[dateLength] == 'T':
		layout = time.RFC3339
	case strings.Count(s, ":") == 2:
		layout = time.DateTime + "Z07"
	default:
		layout = time.DateTime + "Z07:00"
	}
	t, err := time.ParseInLocation(layout, s, time.UTC)
	// Servers differ on a decimal comma and on digits past the microsecond.
	return t, err == nil && t.Nanosecond()%1000 == 0 && !strings.Contains(s, ",")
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

// isPlainASCII reports whether s reads the same as text and as a binary string.
func isPlainASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '\\' || r == '"' || r == '\'' })
}
