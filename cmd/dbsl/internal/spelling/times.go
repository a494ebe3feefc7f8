package spelling

import (
	"errors"
	"fmt"
	"math"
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
	// Finer says that digits past the nanosecond, as of Db2's TIMESTAMP(12), are not held.
	Finer bool
}

var (
	// After an offset, Go, Java and JavaScript write the zone's name, and Go perhaps its monotonic clock.
	clockAtEnd = regexp.MustCompile(`(?i)(?:^|T|,?[\s\pZ]+)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?[\s\pZ]*([ap]m)? ?` +
		`(?:(?:(Z|UTC|GMT)|(?:GMT)?([+-](?:0\d|1[0-5]))(?::?([0-5]\d)(?::([0-5]\d))?)?(?: [a-z]{1,5}| [+-]\d+| \(\pL.+\))?)` +
		`(?:\[(?:UTC|GMT|\w+/[\w/+-]+)\]| m=\S+)?)?$`)
	// yearAtEnd is how date and java.util.Date write: Sat Apr 25 12:30:00 UTC 2026.
	yearAtEnd = regexp.MustCompile(`^([A-Z].* \d\d?)( \d\d:\d\d:\d\d(?: \S+)?)( \d{4})$`)
	// Db2 writes 2026-04-25-14.30.05 and 14.30.05, and SAP 20260425143005 and 143005.
	colonless = regexp.MustCompile(`^(?:(\d{4}-\d\d-\d\d|\d{8}|\d\d\.\d\d\.\d{4})[-T ]?)?(?:(\d\d)(\d\d)(\d\d)|(\d\d?)\.(\d\d)\.(\d\d))(\D.*)?$`)

	errNoDateTime = errors.New("is not a valid date or time")
)

// WithColons respells a time that has none. Alone, 14.30.05 and 143005 are times only in a column of times.
func WithColons(text string) string {
	switch {
	case len(text) == len("143005") && IsDigits(text):
		return " " + text[:2] + ":" + text[2:4] + ":" + text[4:]
	case len(text) == len("20260425143005") && IsDigits(text):
		return text[:8] + WithColons(text[8:])
	case len(text) == len("14.30.05") && text[2] == '.' && text[5] == '.':
		return " " + strings.ReplaceAll(text, ".", ":")
	}
	return colonless.ReplaceAllString(text, "$1 $2$5:$3$6:$4$7$8")
}

// ReadDateTime reads ISO 8601 and the spellings of spreadsheets and exports.
func (sp *Spelling) ReadDateTime(text string) (m DateTime, err error) {
	if m, ok := isoDateTime(text); ok {
		return m, nil
	}
	date, at := cutClock(text)
	if at.hour == "" && len(text) >= len("20260425143005") && IsDigits(text[:2]) {
		if respelt := WithColons(text); respelt[0] != ' ' {
			date, at = cutClock(respelt)
		}
	}
	m = DateTime{Time: time.Unix(0, 0).UTC(), HasDate: date != ""}
	if m.HasDate {
		m.Time, err = sp.readDate(date, text)
	}
	if err == nil && at.hour != "" {
		err = m.setClock(at)
	}
	if err != nil {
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
	return m, ok && (stamp[zone] == 'Z' || string(stamp[zone+1:zone+3]) <= "15") // no zone is further from UTC
}

// clock is the parts of a time of day, as written. Half is AM or PM, and utc a name of that zone.
type clock struct{ hour, minute, second, fraction, half, utc, offsetHours, offsetMinutes, offsetSeconds string }

// cutClock returns the zero clock if the text ends in none.
func cutClock(text string) (date string, at clock) {
	if !strings.Contains(text, ":") || strings.EqualFold(text[max(0, len(text)-len(" BC")):], " BC") { // which is no zone's name
		return text, at
	}
	if date, at, ok := cutPlainClock(text); ok {
		return date, at
	}
	if text[0] >= 'A' && strings.LastIndexByte(text, ' ') == len(text)-len(" 2026") {
		text = yearAtEnd.ReplaceAllString(text, "$1$3$2")
	}
	g := clockAtEnd.FindStringSubmatch(text)
	if g == nil || strings.HasSuffix(text, ")") && !strings.Contains(text, " GMT") { // only JavaScript's parentheses name a zone
		return text, at
	}
	return text[:len(text)-len(g[0])], clock{g[1], g[2], g[3], g[4], g[5], g[6], g[7], g[8], g[9]}
}

// cutPlainClock is the quick way for a clock without a fraction or a zone.
func cutPlainClock(text string) (date string, at clock, ok bool) {
	if strings.HasSuffix(text, " AM") || strings.HasSuffix(text, " PM") {
		text, at.half = text[:len(text)-len(" AM")], text[len(text)-len("AM"):]
	}
	start := strings.LastIndexByte(text, ' ') + 1
	at.hour, at.minute, _ = strings.Cut(text[start:], ":")
	if len(at.minute) == len("30:05") && at.minute[2] == ':' {
		at.minute, at.second = at.minute[:2], at.minute[3:]
	}
	ok = len(at.hour) > 0 && len(at.hour) <= 2 && len(at.minute) == 2 && IsDigits(at.hour) && IsDigits(at.minute) && IsDigits(at.second)
	return strings.TrimSuffix(strings.TrimRight(text[:start], " "), ","), at, ok
}

// valueOf takes a few digits, perhaps with a sign. It returns 0 for none.
func valueOf(digits string) (n int) {
	if digits != "" {
		n, _ = strconv.Atoi(digits) // they have been checked
	}
	return n
}

func (m *DateTime) setClock(at clock) error {
	hour, minute, second := valueOf(at.hour), valueOf(at.minute), valueOf(at.second)
	held := min(len(at.fraction), 9)
	nanos := valueOf(at.fraction[:held]) * int(math.Pow10(9-held))
	m.Finer = strings.Trim(at.fraction[held:], "0") != ""
	m.EndsDay = hour == 24 && minute+second+nanos == 0 && !m.Finer
	if hour > 23 && !m.EndsDay || minute > 59 || second > 59 || at.half != "" && hour > 12 {
		return errNoDateTime
	}
	const lastLocalMeanTime = 1972
	if at.offsetSeconds != "" && (m.Year() > lastLocalMeanTime || !m.HasDate) { // it is the end of a range
		return errNoDateTime
	}
	if strings.EqualFold(at.half, "pm") {
		hour = hour%12 + 12
	} else if at.half != "" {
		hour %= 12
	}
	location := time.UTC
	if at.offsetHours != "" {
		offset := 3600*valueOf(at.offsetHours[1:]) + 60*valueOf(at.offsetMinutes) + valueOf(at.offsetSeconds)
		location = time.FixedZone("", offset*valueOf(at.offsetHours[:1]+"1"))
	}
	year, month, day := m.Date()
	m.Time = time.Date(year, month, day, hour, minute, second, nanos, location)
	m.HasClock, m.HasZone = true, at.utc != "" || at.offsetHours != ""
	return nil
}
