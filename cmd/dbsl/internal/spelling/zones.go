package spelling

import (
	"errors"
	"fmt"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// sameClock returns the time in a zone whose clocks show what t's do.
func sameClock(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
}

// InZone applies --time-zone. For a column with a zone it is the zone of times
// without one. For other columns it is the zone whose clocks they show.
func InZone(m value.DateTime, zone *time.Location, column sqltype.Kind) (_ value.DateTime, err error) {
	switch {
	case zone == nil && m.HasOffset() && !column.HasZone():
		err = errors.New("has an offset that the column cannot keep: name the column's zone, as in --time-zone UTC")
	case zone == nil || !m.HasDate || m.HasZone == column.HasZone():
	case m.HasZone:
		m.Time = sameClock(m.In(zone), time.UTC)
	default:
		m.Time, err = instantOf(m.Time, zone)
	}
	return m, err
}

// instantOf returns the point in time at which a zone's clocks show what a time in UTC does.
func instantOf(reading time.Time, zone *time.Location) (time.Time, error) {
	at := sameClock(reading, zone)
	shows := func(t time.Time) bool { return sameClock(t, time.UTC).Equal(reading) }
	// Clocks go back by an hour, and in a few zones by half of one or by two.
	showsAgain := func(shift time.Duration) bool { return shows(at.Add(shift)) || shows(at.Add(-shift)) }
	if !shows(at) || nearsChange(at) && (showsAgain(time.Hour/2) || showsAgain(time.Hour) || showsAgain(2*time.Hour)) {
		return at, fmt.Errorf("is skipped or repeated by a change of the clocks in %s, and needs an offset", zone)
	}
	return at.UTC(), nil
}

// nearsChange reports whether a zone's offset changes within two hours of a time.
func nearsChange(t time.Time) bool {
	_, before := t.Add(-2 * time.Hour).Zone()
	_, after := t.Add(2 * time.Hour).Zone()
	return before != after
}
