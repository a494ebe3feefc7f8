package spelling

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// DateTime is a date, a time of day or both, as written. Without a zone it is held
// in UTC, and without a date on 1970-01-01.
type DateTime struct {
	time.Time
	HasDate, HasClock, HasZone bool
	// EndsDay says that the next day's midnight is written as 24:00.
	EndsDay bool
}

var (
	// After an offset, Go writes the zone's name and perhaps its monotonic clock.
	clockAtEnd = regexp.MustCompile(`(?i)(?:^|T|,?[\s\pZ]+)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9})0*)?)?[\s\pZ]*([ap]m)? ?` +
		`(?:(Z|UTC|GMT)|([+-](?:[01]\d|2[0-3]))(?::?([0-5]\d))?(?: (?:[a-z]{1,5}|[+-]\d+))?(?: m=\S+)?)?$`)
	// Db2 writes 2026-04-25-14.30.05 and 14.30.05, and SAP 20260425143005 and 143005.
	colonless   = regexp.MustCompile(`^(?:(\d{4}-\d\d-\d\d|\d{8}|\d\d\.\d\d\.\d{4})[-T ]?)?(?:(\d\d)(\d\d)(\d\d)|(\d\d?)\.(\d\d)\.(\d\d))(\D.*)?$`)
	numericDate = regexp.MustCompile(`^(\d{4}|\d\d?)([-/.]) ?(\d\d?)([-/.]) ?(\d{4}|\d\d?)$`)
	dateNoise   = regexp.MustCompile(`(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(\d)(?:st|nd|rd|th)\b|[-/.,]`)
	// zeroDate is what SAP and MySQL write for no date.
	zeroDate = regexp.MustCompile(`^(0{8}|0000[-/.]00[-/.]00|00[-/.]00[-/.]0000)[-T :.0]*$`)

	namedDateLayouts = []string{"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "02Jan2006", "20060102"}
	shortYearLayouts = map[Reading]string{DayFirst: "2 Jan 06", MonthFirst: "Jan 2 06", YearFirst: "06 Jan 2"}

	errNoDateTime = errors.New("is not a valid date or time")
	// ErrShortYear is the fault of a year whose century and place nothing has given.
	ErrShortYear = errors.New("has a year of two digits: give --date-order dmy, mdy or ymd to read it as 1969 to 2068")
)

// IsZeroDate reports whether text stands for no date.
func IsZeroDate(text string) bool { return strings.HasPrefix(text, "00") && zeroDate.MatchString(text) }

// WithColons respells a time that has none. Alone, 14.30.05 and 143005 are times only in a column of times.
func WithColons(text string) string { return colonless.ReplaceAllString(text, "$1 $2$5:$3$6:$4$7$8") }

// ReadDateTime reads ISO 8601 and the spellings of spreadsheets and exports.
func (sp *Spelling) ReadDateTime(text string) (m DateTime, err error) {
	if m, ok := isoDateTime(text); ok {
		return m, nil
	}
	date := text
	if respelt := WithColons(text); !strings.HasPrefix(respelt, " ") {
		date = respelt
	}
	clock := clockAtEnd.FindStringSubmatch(date)
	if clock != nil && !strings.HasSuffix(strings.ToUpper(date), " BC") { // which is no zone's name
		date = date[:len(date)-len(clock[0])]
	}
	m = DateTime{Time: time.Unix(0, 0).UTC(), HasDate: date != ""}
	if m.HasDate {
		m.Time, err = sp.readDate(date, text)
	}
	if err == nil && clock != nil {
		err = m.setClock(clock[1:])
	}
	if err != nil && !errors.Is(err, errAmbiguous) {
		err = fmt.Errorf("%.50q %w%s", text, err, NullAdvice(text))
	}
	return m, err
}

// isoDateTime is the quick way for what most files hold. It makes RFC 3339 of it, which is what Go reads fastest.
func isoDateTime(text string) (m DateTime, ok bool) {
	const dateEnd, clockEnd, mostDecimals = len(time.DateOnly), len(time.DateTime), 9
	stamp := append(make([]byte, 0, 48), text...)
	if len(text) == len("20060102") && IsDigits(text) {
		stamp = append(stamp[:4], '-', text[4], text[5], '-', text[6], text[7])
	}
	m.HasDate, m.HasClock = true, len(stamp) > dateEnd
	if !m.HasClock {
		stamp = append(stamp, "T00:00:00"...)
	}
	if len(stamp) < clockEnd || stamp[4] != '-' {
		return m, false
	}
	if separators := string([]byte{stamp[dateEnd], stamp[13], stamp[16]}); separators == " ::" || separators == "-.." {
		stamp[dateEnd], stamp[13], stamp[16] = 'T', ':', ':'
	}
	zone := clockEnd
	for zone < len(stamp) && (stamp[zone] == '.' || stamp[zone]-'0' <= 9) {
		zone++
	}
	m.HasZone = zone < len(stamp)
	if !m.HasZone || string(stamp[zone:]) == "+00" {
		stamp = append(stamp[:zone], 'Z')
	} else if len(stamp)-zone == len("+02") {
		stamp = append(stamp, ":00"...)
	}
	ok = zone <= clockEnd+1+mostDecimals && m.UnmarshalText(stamp) == nil
	return m, ok
}

func (sp *Spelling) readDate(date, text string) (time.Time, error) {
	parts := numericDate.FindStringSubmatch(date)
	if parts == nil || parts[2] != parts[4] {
		return sp.readNamedDate(date)
	}
	a, b, c := parts[1], parts[3], parts[5]
	if len(a) == 4 || len(c) < 4 && sp.order.given == YearFirst {
		return dateOf(a, b, c)
	} else if len(c) < 4 && sp.order.given == 0 {
		return time.Time{}, ErrShortYear
	}
	byDay, dayErr := dateOf(c, b, a)
	byMonth, monthErr := dateOf(c, a, b)
	var possible Reading
	if dayErr == nil {
		possible |= DayFirst
	}
	if monthErr == nil {
		possible |= MonthFirst
	}
	if possible == 0 || byDay.Equal(byMonth) {
		return byDay, dayErr
	}
	switch order, err := sp.order.choose(possible, 0, sp.Row, text); {
	case order == MonthFirst:
		return byMonth, nil
	case order == DayFirst || err != nil:
		return byDay, err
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
		return date, errNoDateTime
	}
	return date, nil
}

func (sp *Spelling) readNamedDate(date string) (time.Time, error) {
	date = strings.Join(strings.Fields(dateNoise.ReplaceAllString(date, "$2 ")), " ")
	for _, layout := range append(namedDateLayouts, shortYearLayouts[sp.order.given]) {
		if parsed, err := time.Parse(layout, date); err == nil && layout != "" {
			return parsed, nil
		}
	}
	for _, layout := range shortYearLayouts {
		if _, err := time.Parse(layout, date); err == nil {
			return time.Time{}, ErrShortYear
		}
	}
	return time.Time{}, errNoDateTime
}

// setClock takes the groups of clockAtEnd.
func (m *DateTime) setClock(groups []string) error {
	value := func(digits string) int { n, _ := strconv.Atoi(digits); return n } // a group that is absent is 0
	hour, minute, second := value(groups[0]), value(groups[1]), value(groups[2])
	nanos, half := value((groups[3] + "000000000")[:9]), strings.ToLower(groups[4])
	m.EndsDay = hour == 24 && minute+second+nanos == 0
	if hour > 23 && !m.EndsDay || minute > 59 || second > 59 || half != "" && hour > 12 {
		return errNoDateTime
	}
	switch half {
	case "am":
		hour %= 12
	case "pm":
		hour = hour%12 + 12
	}
	location := time.UTC
	if offset := groups[6]; offset != "" {
		location = time.FixedZone("", 60*(60*value(offset)+value(offset[:1]+groups[7])))
	}
	m.Time = time.Date(m.Year(), m.Month(), m.Day(), hour, minute, second, nanos, location)
	m.HasClock, m.HasZone = true, groups[5]+groups[6] != ""
	return nil
}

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
