package transfer

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// interval has the three parts that PostgreSQL and DuckDB keep apart.
type interval struct{ months, days, micros int64 }

const (
	secondMicros = int64(time.Second / time.Microsecond)
	minuteMicros = 60 * secondMicros
	hourMicros   = 60 * minuteMicros
	dayMicros    = 24 * hourMicros
)

// units holds PostgreSQL's words in the singular, and the letters of ISO 8601 with a T before those of the clock.
var units = unitsByName(map[string]interval{
	"year yr y Y": {months: 12}, "month mon M": {months: 1}, "week w W": {days: 7}, "day d D": {days: 1},
	"hour hr h TH": {micros: hourMicros}, "minute min m TM": {micros: minuteMicros}, "second sec s TS": {micros: secondMicros},
	"millisecond msec ms": {micros: 1000}, "microsecond usec us": {micros: 1},
})

func unitsByName(lists map[string]interval) map[string]interval {
	byName := map[string]interval{}
	for list, one := range lists {
		for name := range strings.FieldsSeq(list) {
			byName[name] = one
		}
	}
	return byName
}

// intervalSum adds up the fields of an interval's text.
type intervalSum struct {
	interval
	failed bool
}

// add takes a signed number of a unit. It fails for a part of a month or of a microsecond, which the servers round.
func (s *intervalSum) add(number, unit string) {
	one, known := units[unit]
	if !known {
		one, known = units[strings.TrimSuffix(unit, "s")]
	}
	whole, fraction, _ := strings.Cut(number, ".")
	n, err := strconv.ParseInt(whole, 10, 64)
	overflows := math.Abs(float64(n)*float64(one.micros)+float64(s.micros)) >= math.MaxInt64 || one.micros == 0 && n != int64(int32(n))
	s.failed = s.failed || !known || err != nil || overflows
	s.months, s.days, s.micros = s.months+n*one.months, s.days+n*one.days, s.micros+n*one.micros
	fraction = strings.TrimRight(fraction, "0")
	if fraction == "" {
		return
	}
	const digits, scale = 6, 1_000_000
	parts, err := strconv.ParseInt(signOf(number)+(fraction + "000000")[:digits], 10, 64)
	parts *= one.micros + one.days*dayMicros
	s.failed = s.failed || err != nil || len(fraction) > digits || parts%scale != 0 || one.months != 0 || one.days > 1
	s.micros += parts / scale
}

// addJoined takes numbers under one sign, as in -4:05:06.
func (s *intervalSum) addJoined(field, separator string, units ...string) {
	numbers := strings.Split(strings.TrimLeft(field, "+-"), separator)
	s.failed = s.failed || len(numbers) != len(units)
	for i := 0; !s.failed && i < len(units); i++ {
		s.add(signOf(field)+numbers[i], units[i])
	}
}

func signOf(number string) string {
	if strings.HasPrefix(number, "-") {
		return "-"
	}
	return ""
}

var (
	isoField = regexp.MustCompile(`([^A-Z]+)([A-Z])`)
	unitWord = regexp.MustCompile(`[a-z]+`)
	// pastMicros matches decimals that no server keeps of a second.
	pastMicros = regexp.MustCompile(`(\.\d{6})0*[1-9]\d*`)
)

// parseInterval reads what PostgreSQL writes under each IntervalStyle, and the same with its other names of units.
func parseInterval(text string) (interval, bool) {
	var s intervalSum
	if fields, isISO := strings.CutPrefix(text, "P"); isISO {
		calendar, clock, _ := strings.Cut(fields, "T")
		for prefix, part := range map[string]string{"": calendar, "T": clock} {
			for _, field := range isoField.FindAllStringSubmatch(part, -1) {
				s.add(field[1], prefix+field[2])
			}
			s.failed = s.failed || isoField.ReplaceAllString(part, "") != ""
		}
		return s.interval, !s.failed && fields != ""
	}
	text, negated := strings.CutSuffix(strings.TrimPrefix(text, "@ "), " ago")
	fields := strings.Fields(text)
	if len(fields) == 2 && strings.Contains(fields[1], ":") { // in sql_standard's -3 4:05:06 the sign is for both
		fields[0], negated = strings.CutPrefix(fields[0], "-")
	}
	for i := 0; i < len(fields); i++ {
		switch field := fields[i]; {
		case strings.Count(field, ":") == 1 && !strings.Contains(field, "."):
			s.addJoined(field, ":", "hour", "min")
		case strings.Contains(field, ":"):
			s.addJoined(field, ":", "hour", "min", "sec")
		case strings.Contains(field[1:], "-"):
			s.addJoined(field, "-", "year", "mon")
		case i+1 < len(fields) && !strings.Contains(fields[i+1], ":"):
			i++
			s.add(field, fields[i])
		default: // the days before a clock; a last number has no unit
			s.add(field, "day")
			s.failed = s.failed || i+1 == len(fields) && field != "0"
		}
	}
	if negated {
		s.interval = interval{-s.months, -s.days, -s.micros}
	}
	return s.interval, !s.failed && len(fields) > 0
}

// String is read alike by DuckDB and under each IntervalStyle.
func (v interval) String() string {
	counts := []int64{v.months, v.days, v.micros / hourMicros, v.micros % hourMicros / minuteMicros, v.micros % minuteMicros / secondMicros, v.micros % secondMicros}
	var text []byte
	for i, unit := range []string{" months ", " days ", " hours ", " minutes ", " seconds ", " microseconds "} {
		if counts[i] == 0 {
			continue
		}
		if text == nil && counts[i] < 0 && max(v.days, v.micros) > 0 {
			text = append(text, "0 years "...) // sql_standard would spread a leading minus over the other fields
		}
		text = append(strconv.AppendInt(text, counts[i], 10), unit...)
	}
	if text == nil {
		return "0 seconds"
	}
	return string(text[:len(text)-1])
}

// rounded returns the nearest interval that a type keeps. It reports false if that takes a part of a month or a year.
func (v interval) rounded(to *sqlType) (_ interval, canRound bool) {
	switch last := to.lastWord(); {
	case to.kind != intervalKind || to.step == 0:
	case last == "YEAR":
		return v, v == interval{months: v.months - v.months%12}
	case last == "MONTH":
		return v, v == interval{months: v.months}
	case last == "DAY":
		v.days, v.micros = v.days+roundTo(v.micros, dayMicros)/dayMicros, 0
	default:
		v.micros = roundTo(v.micros, max(1, to.step.Microseconds()))
	}
	return v, true
}

// roundTo rounds half away from zero.
func roundTo(n, step int64) int64 { return int64(time.Duration(n).Round(time.Duration(step))) }

func (c carrier) carryInterval(v interval, to *sqlType) (any, error) {
	switch rounded, canRound := v.rounded(to); {
	case !canRound:
		return nil, fault.New(fault.OutOfRange, "%s has a part that %s cannot keep", v, to.sql)
	case rounded != v && !c.round:
		return nil, c.wouldRound(v, to)
	default:
		return rounded.String(), nil
	}
}

// cutsIntervals reports whether a type keeps less than microseconds, as INTERVAL DAY and INTERVAL(0) do.
func (t *sqlType) cutsIntervals() bool {
	return t.step > time.Microsecond || t.step != 0 && isAmong(t.lastWord(), "YEAR,MONTH,DAY")
}

// carryIntervalText leaves to the server what a person may have written, if the column keeps it.
// Inside a source's composite it is a server's, whose signs another IntervalStyle would read otherwise.
func (c carrier) carryIntervalText(text string, from, to *sqlType) (any, error) {
	switch {
	case pastMicros.MatchString(text) && to.step != 0 && !c.round:
		return nil, c.wouldRound(text, to)
	case from.kind == textKind && !to.cutsIntervals():
		return text, nil
	}
	v, isKnown := parseInterval(spacedUnits(pastMicros.ReplaceAllString(text, "$1")))
	switch {
	case !isKnown && to.cutsIntervals():
		return nil, fault.New(fault.BadCast, "%.50q cannot be checked for %s; write it as in '1 year 2 months 3 days 04:05:06'", text, to.sql)
	case !isKnown:
		return text, nil
	}
	if rounded, canRound := v.rounded(to); canRound && rounded == v && from.kind == textKind {
		return text, nil
	}
	return c.carryInterval(v, to)
}

// spacedUnits makes 1 h 30 m of 1H30M. ISO 8601 stays as it is.
func spacedUnits(text string) string {
	if strings.HasPrefix(text, "P") {
		return text
	}
	return strings.TrimSpace(unitWord.ReplaceAllString(strings.ToLower(text), " $0 "))
}
