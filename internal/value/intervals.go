package value

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// Interval has the three parts that PostgreSQL and DuckDB keep apart.
type Interval struct{ Months, Days, Micros int64 }

const (
	secondMicros = int64(time.Second / time.Microsecond)
	minuteMicros = 60 * secondMicros
	hourMicros   = 60 * minuteMicros
	dayMicros    = 24 * hourMicros
)

// units holds PostgreSQL's words in the singular, and the letters of ISO 8601 with a T before those of the clock.
var units = unitsByName(map[string]Interval{
	"year yr y Y": {Months: 12}, "month mon M": {Months: 1}, "week w W": {Days: 7}, "day d D": {Days: 1},
	"hour hr h TH": {Micros: hourMicros}, "minute min m TM": {Micros: minuteMicros}, "second sec s TS": {Micros: secondMicros},
	"millisecond msec ms": {Micros: 1000}, "microsecond usec us": {Micros: 1},
})

func unitsByName(lists map[string]Interval) map[string]Interval {
	byName := map[string]Interval{}
	for list, one := range lists {
		for name := range strings.FieldsSeq(list) {
			byName[name] = one
		}
	}
	return byName
}

// intervalSum adds up the fields of an interval's text.
type intervalSum struct {
	Interval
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
	overflows := math.Abs(float64(n)*float64(one.Micros)+float64(s.Micros)) >= math.MaxInt64 || one.Micros == 0 && n != int64(int32(n))
	s.failed = s.failed || !known || err != nil || overflows
	s.Months, s.Days, s.Micros = s.Months+n*one.Months, s.Days+n*one.Days, s.Micros+n*one.Micros
	fraction = strings.TrimRight(fraction, "0")
	if fraction == "" {
		return
	}
	const digits, scale = 6, 1_000_000
	parts, err := strconv.ParseInt(signOf(number)+(fraction + "000000")[:digits], 10, 64)
	parts *= one.Micros + one.Days*dayMicros
	s.failed = s.failed || err != nil || len(fraction) > digits || parts%scale != 0 || one.Months != 0 || one.Days > 1
	s.Micros += parts / scale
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
func parseInterval(text string) (Interval, bool) {
	var s intervalSum
	if fields, isISO := strings.CutPrefix(text, "P"); isISO {
		calendar, clock, _ := strings.Cut(fields, "T")
		for prefix, part := range map[string]string{"": calendar, "T": clock} {
			for _, field := range isoField.FindAllStringSubmatch(part, -1) {
				s.add(field[1], prefix+field[2])
			}
			s.failed = s.failed || isoField.ReplaceAllString(part, "") != ""
		}
		return s.Interval, !s.failed && fields != ""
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
		s.Interval = Interval{-s.Months, -s.Days, -s.Micros}
	}
	return s.Interval, !s.failed && len(fields) > 0
}

// String returns text that DuckDB and PostgreSQL read alike, under any IntervalStyle.
func (v Interval) String() string {
	counts := []int64{v.Months, v.Days, v.Micros / hourMicros, v.Micros % hourMicros / minuteMicros, v.Micros % minuteMicros / secondMicros, v.Micros % secondMicros}
	var text []byte
	for i, unit := range []string{" months ", " days ", " hours ", " minutes ", " seconds ", " microseconds "} {
		if counts[i] == 0 {
			continue
		}
		if text == nil && counts[i] < 0 && max(v.Days, v.Micros) > 0 {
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
func (v Interval) rounded(to *sqltype.Type) (_ Interval, canRound bool) {
	switch {
	case to.Kind != sqltype.Interval || to.Step == 0:
	case to.Months != 0:
		return v, v == Interval{Months: v.Months - v.Months%int64(to.Months)}
	case to.Step == sqltype.Day:
		v.Days, v.Micros = v.Days+roundTo(v.Micros, dayMicros)/dayMicros, 0
	default:
		v.Micros = roundTo(v.Micros, max(1, to.Step.Microseconds()))
	}
	return v, true
}

// roundTo rounds half away from zero.
func roundTo(n, step int64) int64 { return int64(time.Duration(n).Round(time.Duration(step))) }

func (c Converter) convertInterval(v Interval, to *sqltype.Type) (string, error) {
	switch rounded, canRound := v.rounded(to); {
	case !canRound:
		return "", fault.New(fault.OutOfRange, "%s has a part that %s cannot keep", v, to.Name)
	case rounded != v && c.Policy != Round:
		return "", c.wouldRound(v.String(), "is finer", to)
	default:
		return rounded.String(), nil
	}
}

// convertIntervalText leaves to the server what a person may have written, if the column keeps it.
// Inside a source's composite it is a server's, whose signs another IntervalStyle would read otherwise.
func (c Converter) convertIntervalText(text string, from, to *sqltype.Type) (string, error) {
	cuts := to.Step > time.Microsecond // as INTERVAL DAY and INTERVAL(0) do
	switch {
	case pastMicros.MatchString(text) && to.Step != 0 && c.Policy != Round:
		return "", c.wouldRound(text, "is finer", to)
	case from.Kind == sqltype.Text && !cuts:
		return text, nil
	}
	v, isKnown := parseInterval(spacedUnits(pastMicros.ReplaceAllString(text, "$1")))
	switch {
	case !isKnown && cuts:
		return "", fault.New(fault.BadCast, "%.50q cannot be checked for %s; write it as in '1 year 2 months 3 days 04:05:06'", text, to.Name)
	case !isKnown:
		return text, nil
	}
	if rounded, canRound := v.rounded(to); canRound && rounded == v && from.Kind == sqltype.Text {
		return text, nil
	}
	return c.convertInterval(v, to)
}

// spacedUnits makes 1 h 30 m of 1H30M. ISO 8601 stays as it is.
func spacedUnits(text string) string {
	if strings.HasPrefix(text, "P") {
		return text
	}
	return strings.TrimSpace(unitWord.ReplaceAllString(strings.ToLower(text), " $0 "))
}
