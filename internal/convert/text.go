package convert

import (
	"encoding/hex"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// parseTime reads the ISO 8601 spellings on which all back ends agree.
func parseTime(s string, kind vector.Kind) (time.Time, bool) {
	const dateLength = len(time.DateOnly)
	layout := time.DateOnly
	switch {
	case kind == vector.Time:
		layout = time.TimeOnly
	case kind == vector.Date || kind == vector.Timestamp && len(s) == dateLength:
	case len(s) < len(time.DateTime):
		return time.Time{}, false
	case kind == vector.Timestamp && s[dateLength] == 'T':
		layout = "2006-01-02T15:04:05"
	case kind == vector.Timestamp:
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

// validText reports whether every value from the given row on is valid UTF-8.
func validText(v *vector.Vector, from int) bool {
	if raw.IsASCII(v.Data[v.Offset(from):]) {
		return true
	}
	for i := from; i < v.Rows; i++ {
		if !utf8.Valid(v.Bytes(i)) {
			return false
		}
	}
	return true
}
