package spelling

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/cache"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

var (
	dateNoise = regexp.MustCompile(`(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(\d)(?:st|nd|rd|th)\b|[-/.,]`)
	// zeroDate is what SAP and MySQL write for no date.
	zeroDate = regexp.MustCompile(`^(0{8}|0000[-/.]00[-/.]00|00[-/.]00[-/.]0000)[-T :.0]*$`)

	namedDateLayouts = []string{"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "02Jan2006", "20060102"}
	shortYearLayouts = map[Reading]string{DayFirst: "2 Jan 06", MonthFirst: "Jan 2 06", YearFirst: "06 Jan 2"}

	// ErrShortYear is the fault of a year whose century and place nothing has given.
	ErrShortYear = errors.New("has a year of two digits: give --date-order dmy, mdy or ymd to read it as 1969 to 2068")
)

// IsZeroDate reports whether text stands for no date.
func IsZeroDate(text string) bool {
	return text == "00000000" || text == ".  ." || strings.HasPrefix(text, "00") && zeroDate.MatchString(text)
}

// splitDate takes three numbers apart that one kind of separator divides. A space may follow each.
func splitDate(date string) (a, b, c, separator string, ok bool) {
	at := strings.IndexAny(date, "-/.")
	if at < 0 {
		return "", "", "", "", false
	}
	a, separator = date[:at], date[at:at+1]
	b, c, _ = strings.Cut(date[at+1:], separator)
	b, c = strings.TrimPrefix(b, " "), strings.TrimPrefix(c, " ")
	isPart := func(digits string) bool {
		return digits != "" && len(digits) != 3 && len(digits) <= 4 && value.IsDigits(digits)
	}
	return a, b, c, separator, isPart(a) && isPart(b) && len(b) <= 2 && isPart(c)
}

// readDate takes the date in a text.
func (sp *Spelling) readDate(date, text string) (time.Time, error) {
	a, b, c, separator, isNumeric := splitDate(date)
	switch {
	case !isNumeric:
		return sp.readNamedDate(date)
	case len(a) == 4 || len(c) < 4 && sp.order.given == YearFirst:
		return dateOf(a, b, c)
	case len(c) < 4 && sp.order.given == 0:
		return time.Time{}, ErrShortYear
	}
	sp.suggestsComma = sp.suggestsComma || separator == "."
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
	sp.order.likely = DayFirst
	if separator == "/" {
		sp.order.likely = MonthFirst
	}
	switch order, _ := sp.order.choose(possible, 0, sp.Row, text); order { // it cannot fail with a likely reading
	case MonthFirst:
		return byMonth, nil
	case DayFirst:
		return byDay, nil
	}
	return time.Time{}, fmt.Errorf("%w in the --date-order given", errNoDateTime)
}

func dateOf(year, month, day string) (time.Time, error) {
	const firstShortYear = 1969
	y, m, d := numberOf(year), time.Month(numberOf(month)), numberOf(day)
	if len(year) == 2 {
		y = firstShortYear + (y+100-firstShortYear%100)%100
	}
	date := time.Date(y, m, d, 0, 0, 0, 0, time.UTC)
	if _, gotMonth, gotDay := date.Date(); len(year) == 1 || len(day) > 2 || gotMonth != m || gotDay != d {
		return time.Time{}, errNoDateTime
	}
	return date, nil
}

func numberOf(digits string) int {
	n, _ := strconv.Atoi(digits) // they have been checked
	return n
}

const keptDates = 1 << 14

func (sp *Spelling) readNamedDate(date string) (time.Time, error) {
	if sp.named == nil {
		sp.named = &cache.Map[time.Time]{Limit: keptDates}
	}
	if known := sp.named.Get(date); !known.IsZero() {
		return known, nil
	}
	words := strings.Join(strings.Fields(dateNoise.ReplaceAllString(date, "$2 ")), " ")
	for _, layout := range append(namedDateLayouts, shortYearLayouts[sp.order.given]) {
		if parsed, err := time.Parse(layout, words); err == nil && layout != "" {
			sp.named.Put(strings.Clone(date), parsed)
			return parsed, nil
		}
	}
	for _, layout := range shortYearLayouts {
		if _, err := time.Parse(layout, words); err == nil {
			return time.Time{}, ErrShortYear
		}
	}
	return time.Time{}, errNoDateTime
}
