package load

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// dateTime is a date, a time of day or both, as written. Without a zone it is held
// in UTC, and without a date on 1970-01-01.
type dateTime struct {
	time.Time
	hasDate, hasClock, hasZone bool
}

var (
	clockAtEnd = regexp.MustCompile(
		`(?i)(?:^|T|,?[\s\pZ]+)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9})0*)?)?[\s\pZ]*([ap]m)? ?(Z|UTC|GMT|[+-]\d\d(?::?[0-5]\d)?)?$`)
	numericDate = regexp.MustCompile(`^(\d{4}|\d\d?)([-/.]) ?(\d\d?)([-/.]) ?(\d{4}|\d\d?)$`)
	dateNoise   = regexp.MustCompile(`(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(\d)(?:st|nd|rd|th)\b|[-/.,]`)

	namedDateLayouts = []string{"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "02Jan2006", "20060102"}
	shortYearLayouts = map[reading]string{dayFirst: "2 Jan 06", monthFirst: "Jan 2 06", yearFirst: "06 Jan 2"}

	errNoDateTime = errors.New("is not a valid date or time")
	errShortYear  = errors.New("has a year of two digits: give --date-order dmy, mdy or ymd to read it as 1969 to 2068")
)

// readDateTime reads ISO 8601 and the spellings of spreadsheets.
func (sp *spelling) readDateTime(text string) (dateTime, error) {
	if m, ok := isoDateTime(text); ok {
		return m, nil
	}
	m, date := dateTime{Time: time.Unix(0, 0).UTC()}, text
	clock := clockAtEnd.FindStringSubmatch(text)
	if clock != nil {
		date = text[:len(text)-len(clock[0])]
	}
	var err error
	m.hasDate = date != ""
	if m.hasDate {
		m.Time, err = sp.readDate(date, text)
	}
	if err == nil && clock != nil {
		err = m.setClock(clock[1:])
	}
	if errors.Is(err, errNoDateTime) || errors.Is(err, errShortYear) {
		err = fmt.Errorf("%.50q %w%s", text, err, nullAdvice(text))
	}
	return m, err
}

// isoDateTime is the quick way for what most files hold.
func isoDateTime(text string) (dateTime, bool) {
	const dateEnd = len(time.DateOnly)
	const longest = len("2006-01-02 15:04:05.999999999") // time.Parse would drop further digits
	m, layout := dateTime{hasDate: true, hasClock: len(text) > dateEnd}, time.DateOnly
	switch {
	case len(text) < dateEnd || len(text) > longest || text[4] != '-':
		return m, false
	case strings.HasSuffix(text, "Z"):
		layout, m.hasZone = time.RFC3339, true
	case m.hasClock && strings.HasSuffix(text, "+00"):
		layout, m.hasZone = time.DateTime+"-07", true
	case m.hasClock && text[dateEnd] == 'T':
		layout = "2006-01-02T15:04:05"
	case m.hasClock:
		layout = time.DateTime
	}
	var err error
	m.Time, err = time.ParseInLocation(layout, text, time.UTC)
	return m, err == nil
}

func (sp *spelling) readDate(date, text string) (time.Time, error) {
	parts := numericDate.FindStringSubmatch(date)
	if parts == nil || parts[2] != parts[4] {
		return sp.readNamedDate(date)
	}
	a, b, c := parts[1], parts[3], parts[5]
	if len(a) == 4 {
		return dateOf(a, b, c)
	}
	if len(c) < 4 && sp.order.given == 0 {
		return time.Time{}, errShortYear
	}
	if len(c) < 4 && sp.order.given == yearFirst {
		return dateOf(a, b, c)
	}
	byDay, dayErr := dateOf(c, b, a)
	byMonth, monthErr := dateOf(c, a, b)
	var possible reading
	if dayErr == nil {
		possible |= dayFirst
	}
	if monthErr == nil {
		possible |= monthFirst
	}
	if possible == 0 || byDay.Equal(byMonth) {
		return byDay, dayErr
	}
	switch order, err := sp.order.choose(possible, 0, sp.row, text); {
	case order == dayFirst:
		return byDay, nil
	case order == monthFirst:
		return byMonth, nil
	case err != nil:
		return time.Time{}, err
	}
	return time.Time{}, fmt.Errorf("%w in the --date-order given", errNoDateTime)
}

func dateOf(year, month, day string) (time.Time, error) {
	layout := "2006 1 2"
	if len(year) == 2 {
		layout = "06 1 2"
	}
	date, err := time.Parse(layout, year+" "+month+" "+day)
	if err != nil {
		return time.Time{}, errNoDateTime
	}
	return date, nil
}

func (sp *spelling) readNamedDate(date string) (time.Time, error) {
	date = strings.Join(strings.Fields(dateNoise.ReplaceAllString(date, "$2 ")), " ")
	for _, layout := range namedDateLayouts {
		if parsed, err := time.Parse(layout, date); err == nil {
			return parsed, nil
		}
	}
	found := errNoDateTime
	for order, layout := range shortYearLayouts {
		if parsed, err := time.Parse(layout, date); err == nil && order == sp.order.given {
			return parsed, nil
		} else if err == nil {
			found = errShortYear
		}
	}
	return time.Time{}, found
}

// setClock takes the groups of clockAtEnd.
func (m *dateTime) setClock(groups []string) error {
	value := func(digits string) int { n, _ := strconv.Atoi(digits); return n } // a group that is absent is 0
	hour, minute, second := value(groups[0]), value(groups[1]), value(groups[2])
	nanos, half, zone := value((groups[3] + "000000000")[:9]), strings.ToLower(groups[4]), groups[5]
	if hour > 23 || minute > 59 || second > 59 || half != "" && hour > 12 {
		return errNoDateTime
	}
	if half != "" {
		hour %= 12
		if half == "pm" {
			hour += 12
		}
	}
	location := time.UTC
	if strings.ContainsAny(zone, "+-") {
		offset := 60 * (60*value(zone[1:3]) + value(strings.TrimPrefix(zone[3:], ":")))
		if offset >= 24*60*60 {
			return errNoDateTime
		}
		if zone[0] == '-' {
			offset = -offset
		}
		location = time.FixedZone("", offset)
	}
	m.Time = time.Date(m.Year(), m.Month(), m.Day(), hour, minute, second, nanos, location)
	m.hasClock, m.hasZone = true, zone != ""
	return nil
}

// hasOffset reports whether the time is written in another zone than UTC.
func (m dateTime) hasOffset() bool {
	_, offset := m.Zone()
	return offset != 0
}

// sameClock returns the time in a zone whose clocks show what t's do.
func sameClock(t time.Time, zone *time.Location) time.Time {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return time.Date(year, month, day, hour, minute, second, t.Nanosecond(), zone)
}

// instant returns the point in time that it means in a zone.
func (m dateTime) instant(zone *time.Location) (time.Time, error) {
	if m.hasZone || zone == nil {
		return m.Time, nil
	}
	at := sameClock(m.Time, zone)
	shows := func(t time.Time) bool { return sameClock(t, time.UTC).Equal(m.Time) }
	if !shows(at) || shows(at.Add(time.Hour)) || shows(at.Add(-time.Hour)) {
		return at, fmt.Errorf("is skipped or repeated by a change of the clocks in %s, and needs an offset", zone)
	}
	return at, nil
}

// wallClock returns, in UTC, what a column without a zone stores for it.
func (m dateTime) wallClock(zone *time.Location) (time.Time, error) {
	if m.hasZone && m.hasDate && zone != nil {
		return sameClock(m.In(zone), time.UTC), nil
	}
	if m.hasOffset() {
		return m.Time, errors.New("has an offset that the column cannot keep: name the column's zone, as in --time-zone UTC")
	}
	return m.UTC(), nil
}
