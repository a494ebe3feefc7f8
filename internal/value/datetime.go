package value

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// DateTime is a date, a time of day or both, as written. Without a zone it is held in UTC, and without a date on 1970-01-01.
type DateTime struct {
	time.Time
	// Text, if set, is what an error quotes.
	Text string
	// HasDate, HasClock and HasZone say which parts are written.
	HasDate, HasClock, HasZone bool
	// EndsDay says that the next day's midnight is written as 24:00.
	EndsDay bool
	// Finer says that digits past the nanosecond, as of Db2's TIMESTAMP(12), are not held.
	Finer bool
	// OffsetHasSeconds says that the offset is written as in +00:53:28.
	OffsetHasSeconds bool
	// isLoose says that it is written in a way that some server refuses or reads otherwise, such as 20260425 or 14:30.
	isLoose bool
}

// Kind returns the kind of SQL type that has the same parts: date, clock and zone.
func (m DateTime) Kind() sqltype.Kind {
	switch {
	case !m.HasDate && m.HasZone:
		return sqltype.TimeTZ
	case !m.HasDate:
		return sqltype.Time
	case m.HasZone:
		return sqltype.TimestampTZ
	case m.HasClock:
		return sqltype.Timestamp
	}
	return sqltype.Date
}

// HasOffset reports whether the time is written in another zone than UTC.
func (m DateTime) HasOffset() bool {
	_, offset := m.Zone()
	return offset != 0
}

// IsInRange reports whether it is in the years 1 to 9999, which a vector holds.
func (m DateTime) IsInRange() bool {
	seconds := m.Unix()
	return seconds >= raw.MinDay*raw.SecondsPerDay && seconds < (raw.MaxDay+1)*raw.SecondsPerDay
}

// ParseDateTime reads ISO 8601, and the years before 1 and after 9999 as PostgreSQL and DuckDB write them.
// It takes no other order of day and month, since the reader's settings need not be the writer's.
func ParseDateTime(text string) (DateTime, bool) {
	s := timeScanner{DateTime: DateTime{Text: text}, rest: text}
	year, month, day := 1970, 1, 1
	if len(text) > len("14:") && text[1] != ':' && text[2] != ':' {
		year, month, day = s.date()
	}
	if !s.HasDate || s.skip(" ") || s.skip("T") {
		s.clock()
	}
	return s.on(year, time.Month(month), day)
}

// WithClock returns a date at a time of day that is written as in ISO 8601.
func (m DateTime) WithClock(clock string) (DateTime, bool) {
	s := timeScanner{DateTime: m, rest: clock}
	s.clock()
	return s.on(m.Date())
}

// timeScanner holds the parts that have been read, and the rest of the text.
type timeScanner struct {
	DateTime
	hour, minute, second, nanos, offset int

	rest   string
	failed bool
}

func (s *timeScanner) skip(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

// number reads from least to most digits.
func (s *timeScanner) number(least, most int) (n, digits int) {
	for digits < min(most, len(s.rest)) && s.rest[digits]-'0' <= 9 {
		n, digits = 10*n+int(s.rest[digits]-'0'), digits+1
	}
	s.rest, s.failed = s.rest[digits:], s.failed || digits < least
	return n, digits
}

// sixtieths reads minutes or seconds.
func (s *timeScanner) sixtieths() int {
	n, _ := s.number(2, 2)
	s.failed = s.failed || n > 59
	return n
}

func (s *timeScanner) date() (year, month, day int) {
	s.HasDate = true
	s.rest, s.isLoose = strings.CutSuffix(s.rest, " BC")
	isBC, start := s.isLoose, len(s.rest)
	year, digits := s.number(4, 9)
	if s.skip("-") {
		month, _ = s.number(1, 2)
		s.failed = s.failed || !s.skip("-") || digits > 4 && s.Text[0] == '0'
		day, _ = s.number(1, 2)
	} else {
		s.failed = s.failed || digits != len("20060102")
		year, month, day = year/10000, year/100%100, year%100
	}
	s.failed = s.failed || year == 0
	if s.skip(" (BC)") || isBC {
		year = 1 - year
	}
	s.isLoose = s.isLoose || digits != 4 || start-len(s.rest) != len(time.DateOnly)
	return year, month, day
}

func (s *timeScanner) clock() {
	const nanoDigits = 9
	s.HasClock = true
	s.hour, _ = s.number(1, 2)
	s.failed = s.failed || !s.skip(":")
	s.minute = s.sixtieths()
	hasSeconds := s.skip(":")
	if hasSeconds {
		s.second = s.sixtieths()
	}
	if hasSeconds && s.skip(".") {
		fraction, digits := s.number(1, nanoDigits)
		var finer string
		finer, s.rest = cutDigits(s.rest)
		s.nanos, s.Finer = fraction*int(math.Pow10(nanoDigits-digits)), strings.Trim(finer, "0") != ""
	}
	s.EndsDay = s.hour == 24 && s.minute+s.second+s.nanos == 0 && !s.Finer
	s.failed = s.failed || s.hour > 23 && !s.EndsDay
	s.isLoose = s.isLoose || !hasSeconds || s.EndsDay || s.Finer
	if s.rest != "" {
		s.zone()
	}
}

func (s *timeScanner) zone() {
	const farthestZone = 15
	s.HasZone = true
	if s.skip("Z") {
		return
	}
	s.isLoose = s.isLoose || len(s.rest) != len("+02") && len(s.rest) != len("+02:00")
	if s.skip(" ") {
		s.isLoose = true
	}
	if s.skip("UTC") {
		s.isLoose = true
		return
	}
	isWest := s.skip("-")
	s.failed = s.failed || !isWest && !s.skip("+")
	hours, _ := s.number(2, 2)
	s.offset, s.failed = 3600*hours, s.failed || hours > farthestZone
	if s.skip(":") || s.rest != "" {
		s.offset += 60 * s.sixtieths()
	}
	s.OffsetHasSeconds = s.skip(":")
	if s.OffsetHasSeconds {
		s.offset += s.sixtieths()
	}
	if isWest {
		s.offset = -s.offset
	}
}

// on returns what has been read, on a day.
func (s *timeScanner) on(year int, month time.Month, day int) (DateTime, bool) {
	const shortestMonth = 28
	isDay := month >= 1 && month <= 12 && day >= 1
	if isDay && day > shortestMonth {
		isDay = time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Day() == day
	}
	if s.failed || s.rest != "" || !isDay {
		return DateTime{}, false
	}
	zone := time.UTC
	if s.offset != 0 {
		zone = time.FixedZone("", s.offset)
	}
	s.Time = time.Date(year, month, day, s.hour, s.minute, s.second, s.nanos, zone)
	return s.DateTime, true
}

// quoted returns the text for an error.
func (m DateTime) quoted() string { return cmp.Or(m.Text, Braces.FormatTime(m)) }

// FormatTime writes the parts that a DateTime has, as the server reads them under any settings. An instant is written in UTC.
func (s Syntax) FormatTime(m DateTime) string {
	return string(s.AppendTime(make([]byte, 0, timeBytes), m))
}

// timeBytes is room for the text of any time.
const timeBytes = 48

// AppendTime appends what FormatTime returns.
func (s Syntax) AppendTime(dst []byte, m DateTime) []byte {
	at, kind, zone := m.Time, m.Kind(), ""
	switch kind {
	case sqltype.TimestampTZ:
		at, zone, m.EndsDay = at.UTC(), "+00", false
	case sqltype.TimeTZ:
		zone = strings.TrimSuffix(at.Format("-07:00:00"), ":00")
	}
	if m.EndsDay {
		at = at.Add(-sqltype.Day)
	}
	// Go writes RFC 3339 several times as fast as any other layout, so that is edited in place.
	start := len(dst)
	dst = at.AppendFormat(dst, time.RFC3339Nano)
	dateEnd, clockEnd := start+bytes.IndexByte(dst[start:], 'T'), len(dst)-len("Z")
	if dst[clockEnd] != 'Z' {
		clockEnd = len(dst) - len("+02:00")
	}
	dst[dateEnd] = ' '
	switch {
	case kind == sqltype.Date:
		dst = dst[:dateEnd]
	case m.EndsDay:
		dst = append(append(dst[:dateEnd], " 24:00:00"...), zone...)
	default:
		dst = append(dst[:clockEnd], zone...)
	}
	if !m.HasDate {
		return slices.Delete(dst, start, dateEnd+1)
	}
	if dst[start] != '-' && string(dst[start:start+4]) != "0000" {
		return dst
	}
	date := fmt.Sprintf("%04d%s", 1-at.Year(), at.Format("-01-02")) // Go counts a year 0, which the servers call 1 BC
	if s == Braces {
		return append(slices.Replace(dst, start, dateEnd, []byte(date)...), " BC"...)
	}
	return slices.Replace(dst, start, dateEnd, []byte(date+" (BC)")...)
}
