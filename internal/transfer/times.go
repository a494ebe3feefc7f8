package transfer

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/raw"
)

const clockLayout = "15:04:05.999999999"

// infinity returns the text of a date or a timestamp that duckdb-go gives as the greatest or least of its type, or "".
func infinity(at time.Time, from *sqlType) string {
	count, greatest := at.UnixMicro(), int64(math.MaxInt64)
	switch from.base {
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

var isoTimestamp = regexp.MustCompile(`^(\d{4,9})-(\d\d?)-(\d\d?)(?:[ T](\d\d?:\d\d(?::\d\d(?:\.\d{1,9}0*)?)?))?` +
	`(?:Z| UTC| ?([+-])(\d\d)(?::?([0-5]\d))?(?::([0-5]\d))?)?( BC)?$`)

// parseTimestamp refuses other orders of day and month, since the reader's settings need not be the writer's.
func parseTimestamp(text string) (any, error) {
	if text == "infinity" || text == "-infinity" {
		return text, nil
	}
	parts := isoTimestamp.FindStringSubmatch(text)
	if parts == nil {
		return nil, notISO(text)
	}
	number := func(part int) int {
		n, _ := strconv.Atoi(parts[part]) // digits, or else absent
		return n
	}
	year, offset := number(1), 3600*number(6)+60*number(7)+number(8)
	if parts[9] != "" {
		year = 1 - year
	}
	if parts[5] == "-" {
		offset = -offset
	}
	clock, err := parseClock(parts[4])
	at := time.Date(year, time.Month(number(2)), number(3), clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), time.FixedZone("", offset))
	if err != nil && parts[4] != "" || number(1) == 0 || at.Day() != number(3) || int(at.Month()) != number(2) {
		return nil, notISO(text)
	}
	return at, nil
}

// parseClock takes a time of day with or without seconds.
func parseClock(text string) (time.Time, error) {
	if strings.Count(text, ":") == 1 {
		text += ":00"
	}
	return time.Parse(time.TimeOnly, text)
}

func notISO(text string) error {
	return fault.New(fault.BadCast, "%.50q is no ISO 8601 date or timestamp; a PostgreSQL source writes one after SET DateStyle = ISO", text)
}

func (c carrier) carryTime(at time.Time, from, to *sqlType) (any, error) {
	have, want := from.kind, to.kind
	if have < dateKind || have > instantKind {
		have = instantKind
	}
	if want < dateKind || want > instantKind {
		want = have
	}
	switch {
	case have == instantKind || want == instantKind:
		at = at.UTC()
	case have != zonedClockKind: // a reading of the calendar and the clock, in whichever zone its driver has put it
		_, offset := at.Zone()
		at = at.UTC().Add(time.Duration(offset) * time.Second)
	}
	isClock := func(k kind) bool { return k == clockKind || k == zonedClockKind }
	if have != want && (isClock(have) || isClock(want)) {
		return nil, cannotStore("a "+from.sql, to)
	}
	step := to.step
	if want == dateKind && step != 0 {
		step = 24 * time.Hour
	}
	switch rounded := at.Round(step); {
	case rounded.Equal(at):
	case want == dateKind || isClock(want) && rounded.Day() != at.Day():
		return nil, wouldChange(c.spellTime(at, have), to)
	case !c.round:
		return nil, c.wouldRound(c.spellTime(at, have), to)
	default:
		at = rounded
	}
	if to.spelled || isClock(want) || !isCommonEra(at) {
		return c.spellTime(at, want), nil
	}
	return at, nil
}

// isCommonEra reports whether a time is in the years 1 to 9999, which conversion takes.
func isCommonEra(at time.Time) bool {
	seconds := at.Unix()
	return seconds >= raw.MinDay*raw.SecondsPerDay && seconds < (raw.MaxDay+1)*raw.SecondsPerDay
}

func (c carrier) spellTime(at time.Time, as kind) string {
	switch as {
	case clockKind:
		return spellClock(at)
	case zonedClockKind:
		return spellClock(at) + spellOffset(at)
	}
	year, era, clock := at.Year(), "", ""
	if as != dateKind {
		clock = " " + at.Format(clockLayout)
	}
	if as == instantKind {
		clock += "+00"
	}
	switch {
	case year < 1 && c.postgres:
		year, clock = 1-year, clock+" BC"
	case year < 1:
		year, era = 1-year, " (BC)"
	}
	return fmt.Sprintf("%04d-%02d-%02d%s%s", year, at.Month(), at.Day(), era, clock)
}

// spellClock knows the end of the day, which drivers give as the start of a second one: lib/pq in the year 0, others in 1.
func spellClock(at time.Time) string {
	clock := at.Format(clockLayout)
	if at.Year() <= 1 && at.YearDay() == 2 && clock == "00:00:00" {
		return "24:00:00"
	}
	return clock
}

func spellOffset(at time.Time) string { return strings.TrimSuffix(at.Format("-07:00:00"), ":00") }
