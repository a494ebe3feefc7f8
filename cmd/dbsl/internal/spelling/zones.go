package spelling

import (
	"errors"
	"fmt"
	"time"
)

// HasOffset reports whether the time is written in another zone than UTC.
func (m DateTime) HasOffset() bool {
	_, offset := m.Zone()
	return offset != 0
}

// sameClock returns the time in a zone whose clocks show what t's do.
func sameClock(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
}

// Instant returns the point in time that it means in a zone.
func (m DateTime) Instant(zone *time.Location) (time.Time, error) {
	if m.HasZone || zone == nil {
		return m.UTC(), nil
	}
	at := sameClock(m.Time, zone)
	shows := func(t time.Time) bool { return sameClock(t, time.UTC).Equal(m.Time) }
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

// WallClock returns, in UTC, what a column without a zone stores for it.
func (m DateTime) WallClock(zone *time.Location) (time.Time, error) {
	if m.HasZone && m.HasDate && zone != nil {
		return sameClock(m.In(zone), time.UTC), nil
	} else if m.HasOffset() {
		return m.Time, errors.New("has an offset that the column cannot keep: name the column's zone, as in --time-zone UTC")
	}
	return m.UTC(), nil
}
