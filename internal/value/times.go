package value

import (
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// infinity returns the text of a date or a timestamp that duckdb-go gives as the greatest or least of its type, or "".
func infinity(at time.Time, from *sqltype.Type) string {
	count, greatest := at.UnixMicro(), int64(math.MaxInt64)
	switch from.Base {
	case "DATE":
		count, greatest = at.Unix()/raw.SecondsPerDay, math.MaxInt32
	case "TIMESTAMP_S":
		count = at.Unix()
	case "TIMESTAMP_MS":
		count = at.UnixMilli()
	case "TIMESTAMP_NS":
		count = at.UnixNano()
	}
	switch count {
	case greatest:
		return "infinity"
	case -greatest:
		return "-infinity"
	}
	return ""
}

// withParts returns the time with the parts that a kind has.
func (m DateTime) withParts(kind sqltype.Kind) DateTime {
	m.HasDate, m.HasClock, m.HasZone = kind.HasDate(), kind != sqltype.Date, kind.HasZone()
	return m
}

// driversTime reads a time.Time as what its type says that it is.
func driversTime(at time.Time, from, to *sqltype.Type) DateTime {
	kind := from.Kind
	if !kind.IsDateTime() {
		kind = sqltype.TimestampTZ
	}
	switch {
	case kind == sqltype.TimestampTZ || to.Kind == sqltype.TimestampTZ:
		at = at.UTC()
	case kind != sqltype.TimeTZ: // a reading of the calendar and the clock, in whichever zone its driver has put it
		_, offset := at.Zone()
		at = at.UTC().Add(time.Duration(offset) * time.Second)
	}
	// Drivers give 24:00 as the start of a second day: lib/pq in the year 0, others in 1.
	endsDay := !kind.HasDate() && at.Year() <= 1 && at.Format("002 15:04:05.999999999") == "002 00:00:00"
	return DateTime{Time: at, EndsDay: endsDay}.withParts(kind)
}

// FitTime returns a time as a type keeps it, or refuses one that it would change more than the policy allows.
// A timestamp without a zone is taken as UTC.
func (c Converter) FitTime(m DateTime, to *sqltype.Type) (DateTime, error) {
	kind, step := to.Kind, to.Step
	if !kind.IsDateTime() {
		kind = m.Kind()
	}
	if kind == sqltype.Date && to.Kind != sqltype.Date {
		step = sqltype.Day
	}
	rounded := m.Round(step)
	isFiner := m.Finer || !rounded.Equal(m.Time)
	switch {
	case m.HasDate != kind.HasDate():
		return m, fault.New(fault.BadCast, "%.50q is no value for a column of type %s", m.quoted(), to.Name)
	case !kind.HasZone() && m.HasOffset():
		return m, fault.New(fault.OutOfRange, "%.50q has an offset that %s cannot keep", m.quoted(), to.Name)
	case kind == sqltype.Date && (isFiner || m.EndsDay):
		return m, fault.New(fault.OutOfRange, "%.50q has a time of day, which a DATE cannot keep", m.quoted())
	case isFiner && c.Policy != Round:
		return m, c.wouldRound(m.quoted(), "is finer", to)
	case isFiner && !m.HasDate && rounded.Day() != m.Day():
		return m, fault.New(fault.OutOfRange, "%.50q is out of range for %s", m.quoted(), to.Name)
	}
	// Db2 keeps a timestamp's 24:00 apart from the next midnight. An instant has no such thing.
	m.EndsDay = m.EndsDay && (!m.HasDate || !m.HasZone && kind == sqltype.Timestamp)
	m.Time, m.Finer = rounded, false
	return m.withParts(kind), nil
}

func (c Converter) convertTime(m DateTime, from, to *sqltype.Type) (any, error) {
	if from.Kind == sqltype.TimestampTZ {
		m.Time = m.UTC()
	}
	if m.Kind() == sqltype.Time && to.Kind == sqltype.Interval {
		return c.convertIntervalText(c.Syntax.FormatTime(m), textType, to)
	}
	if !m.HasDate && to.Kind.IsDateTime() && to.Kind != from.Kind { // a time of day alone does not tell its zone
		return nil, cannotStore("a "+from.Name, to)
	}
	m, err := c.FitTime(m, to)
	switch {
	case err != nil:
		return nil, err
	case c.ToText || !m.HasDate || m.EndsDay || !m.IsInRange():
		return c.Syntax.FormatTime(m), nil
	}
	return m.UTC(), nil
}

// IsEndless reports whether text is infinity, in any case and with any sign.
func IsEndless(text string) bool {
	return len(text) <= len("-infinity") && strings.EqualFold(strings.TrimLeft(text, "+-"), "infinity")
}

func notISO(text string) error {
	return fault.New(fault.BadCast, "%.50q is no ISO 8601 date or time; a PostgreSQL source writes one after SET DateStyle = ISO", text)
}

var printedInstant = regexp.MustCompile(`\d{4,}-\d\d-\d\d [\d:.]+[+-][\d:]+( BC)?`)

// inUTC takes the session's TimeZone out of PostgreSQL's text of an array or a range of instants.
func inUTC(text string) string {
	return printedInstant.ReplaceAllStringFunc(text, func(printed string) string {
		if m, ok := ParseDateTime(printed); ok {
			return Braces.FormatTime(m)
		}
		return printed
	})
}
