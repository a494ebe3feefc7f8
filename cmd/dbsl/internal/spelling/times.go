package spelling

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/value"
)

var (
	// After an offset, Go, Java and JavaScript write the zone's name, and Go perhaps its monotonic clock.
	clockAtEnd = regexp.MustCompile(`(?i)(?:^|T|,?[\s\pZ]+)(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?)[\s\pZ]*([ap]m)? ?` +
		`(?:(?:(Z|UTC|GMT)|(?:GMT)?([+-](?:0\d|1[0-5])(?::?[0-5]\d(?::[0-5]\d)?)?)(?: [a-z]{1,5}| [+-]\d+| \(\pL.+\))?)` +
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
	case len(text) == len("143005") && value.IsDigits(text):
		return " " + text[:2] + ":" + text[2:4] + ":" + text[4:]
	case len(text) == len("20260425143005") && value.IsDigits(text):
		return text[:8] + WithColons(text[8:])
	case len(text) == len("14.30.05") && text[2] == '.' && text[5] == '.':
		return " " + strings.ReplaceAll(text, ".", ":")
	}
	return colonless.ReplaceAllString(text, "$1 $2$5:$3$6:$4$7$8")
}

// ReadDateTime reads ISO 8601 and the spellings of spreadsheets and exports, in the years up to 9999.
func (sp *Spelling) ReadDateTime(text string) (m value.DateTime, err error) {
	m, isISO := value.ParseDateTime(withISOClock(text))
	if !isISO || !m.IsInRange() {
		m, err = sp.readLocalDateTime(text)
	}
	const lastLocalMeanTime = 1972
	if err == nil && m.OffsetHasSeconds && (m.Year() > lastLocalMeanTime || !m.HasDate) {
		err = errNoDateTime // it is the end of a range, as in 09:00:00-12:30:00
	}
	if err != nil {
		return m, fmt.Errorf("%.50q %w%s", text, err, NullAdvice(text))
	}
	m.Text = text
	return m, nil
}

// withISOClock is the quick way for Db2's 2026-04-25-14.30.05.
func withISOClock(text string) string {
	if len(text) < len(time.DateTime) || text[10] != '-' || text[13] != '.' || text[16] != '.' {
		return text
	}
	return text[:10] + " " + text[11:13] + ":" + text[14:16] + ":" + text[17:]
}

func (sp *Spelling) readLocalDateTime(text string) (m value.DateTime, err error) {
	if text == "" { // as a list's member in quotes may be
		return m, errNoDateTime
	}
	date, at := cutClock(text)
	if at.iso == "" && len(text) >= len("20260425143005") && value.IsDigits(text[:2]) {
		if respelt := WithColons(text); respelt[0] != ' ' {
			date, at = cutClock(respelt)
		}
	}
	m = value.DateTime{Time: time.Unix(0, 0).UTC(), HasDate: date != ""}
	if m.HasDate {
		m.Time, err = sp.readDate(date, text)
	}
	if err != nil || at.iso == "" {
		return m, err
	}
	return at.on(m)
}

// clock is a time of day with any offset, as ISO 8601 writes it, and AM or PM.
type clock struct{ iso, half string }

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
	parts := clockAtEnd.FindStringSubmatch(text)
	if parts == nil || strings.HasSuffix(text, ")") && !strings.Contains(text, " GMT") { // only JavaScript's parentheses name a zone
		return text, at
	}
	hours, half, utc, offset := parts[1], parts[2], parts[3], parts[4]
	if utc != "" {
		offset = "Z"
	}
	return text[:len(text)-len(parts[0])], clock{strings.Replace(hours, ",", ".", 1) + offset, half}
}

// cutPlainClock is the quick way for a clock without a fraction or a zone.
func cutPlainClock(text string) (date string, at clock, ok bool) {
	if strings.HasSuffix(text, " AM") || strings.HasSuffix(text, " PM") {
		text, at.half = text[:len(text)-len(" AM")], text[len(text)-len("AM"):]
	}
	start := strings.LastIndexByte(text, ' ') + 1
	at.iso = text[start:]
	ok = strings.Contains(at.iso, ":") && strings.Trim(at.iso, ":0123456789") == ""
	return strings.TrimSuffix(strings.TrimRight(text[:start], " "), ","), at, ok
}

func (at clock) on(date value.DateTime) (value.DateTime, error) {
	const noon = 12
	m, ok := date.WithClock(at.iso)
	if !ok || at.half != "" && (m.Hour() > noon || m.EndsDay) {
		return m, errNoDateTime
	}
	if at.half != "" && m.Hour() == noon {
		m.Time = m.Add(-noon * time.Hour)
	}
	if strings.EqualFold(at.half, "pm") {
		m.Time = m.Add(noon * time.Hour)
	}
	return m, nil
}
