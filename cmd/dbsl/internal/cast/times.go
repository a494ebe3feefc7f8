package cast

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// timeToStore returns, in UTC, what a column of a kind that keeps steps of tick stores for a time.
func (c *Converter) timeToStore(m spelling.DateTime, kind vector.Kind, tick time.Duration, zone *time.Location) (at time.Time, err error) {
	if kind == vector.TimestampTZ {
		at, err = m.Instant(zone)
		c.AssumedUTC = c.AssumedUTC || !m.HasZone && zone == nil
	} else {
		at, err = m.WallClock(zone)
	}
	if kind != vector.Date && c.Round {
		at = at.Round(tick)
	}
	switch micros := at.UnixMicro(); {
	case err != nil:
	case m.HasDate == (kind == vector.Time):
		err = fmt.Errorf("is no value for a %s column", kind)
	case micros < raw.MinMicros || micros > raw.MaxMicros || kind == vector.Time && micros >= raw.MicrosPerDay:
		err = fmt.Errorf("is out of range for %s", kind)
	case kind == vector.Date && (micros%raw.MicrosPerDay != 0 || m.EndsDay || m.Finer):
		err = errors.New("has a time of day, which a DATE column cannot keep")
	case at.Nanosecond()%int(tick) != 0, m.Finer && !c.Round:
		err = fmt.Errorf("is finer than the column's steps of %s: give --round to round it", tick)
	}
	return at, err
}

// timeClasses holds the kind and the finest step of the times that travel as text.
var timeClasses = map[backend.Class]valueType{
	backend.ClassDate:          {kind: vector.Date, tick: time.Microsecond},
	backend.ClassTime:          {kind: vector.Time, tick: time.Microsecond},
	backend.ClassTimestamp:     {kind: vector.Timestamp, tick: time.Microsecond},
	backend.ClassNanoTime:      {kind: vector.Time, tick: time.Nanosecond},
	backend.ClassNanoTimestamp: {kind: vector.Timestamp, tick: time.Nanosecond},
}

var timeLayouts = map[vector.Kind]string{
	vector.Date: time.DateOnly, vector.Time: time.TimeOnly + ".999999999", vector.Timestamp: time.DateTime + ".999999999",
	vector.TimestampTZ: time.DateTime + ".999999-07",
}

func (c *Converter) timePutter(kind vector.Kind, finest time.Duration) func(*vector.Vector, string) error {
	tick := max(finest, c.Column.Tick, c.Column.RoundsTo)
	return func(dst *vector.Vector, text string) error {
		switch {
		case kind == vector.Time && !strings.Contains(text, ":"):
			text = strings.TrimSpace(spelling.WithColons(text))
		case kind != vector.Time && spelling.IsZeroDate(text):
			dst.AppendNull()
			return nil
		case kind != vector.Time && spelling.IsEndless(text):
			return c.putSpecial(dst, strings.TrimPrefix(strings.ToLower(text), "+"))
		}
		m, err := c.Spelling.ReadDateTime(text)
		if err != nil && kind != vector.Time && (yearBC.MatchString(text) || c.Declared != "" && longYear.MatchString(text)) {
			return c.putFarYear(dst, text, kind, tick)
		} else if err != nil {
			return err
		}
		if m.EndsDay && !m.HasZone && (kind == vector.Time && !m.HasDate || kind == vector.Timestamp && m.HasDate) {
			// No vector holds it, and Db2 keeps it apart from the next midnight.
			return c.putSpecial(dst, strings.Replace(m.Add(-time.Second).Format(timeLayouts[kind]), "23:59:59", "24:00:00", 1))
		}
		at, err := c.timeToStore(m, kind, tick, c.Zone)
		switch {
		case err != nil:
			return fmt.Errorf("%.50q %w", text, err)
		case dst.Type.Kind == vector.Varchar:
			dst.AppendString(at.Format(timeLayouts[kind]))
			return nil
		}
		return c.target.PutTime(dst, at)
	}
}

var (
	// yearBC matches a date as DuckDB and PostgreSQL write it then.
	yearBC = regexp.MustCompile(`^\d{4}-\d\d-\d\d( \(BC\).*|.* BC)$`)
	// longYear is for Parquet. In text it is more likely a slip.
	longYear   = regexp.MustCompile(`^[1-9]\d{4,6}-\d\d-\d\d`)
	eraRemover = strings.NewReplacer(" (BC)", "", " BC", "")
)

// putFarYear checks all but the year, which no vector holds and the server has to judge.
func (c *Converter) putFarYear(dst *vector.Vector, text string, kind vector.Kind, tick time.Duration) error {
	const leapYear = "2000"
	year, rest, _ := strings.Cut(eraRemover.Replace(text), "-")
	m, err := c.Spelling.ReadDateTime(leapYear + "-" + rest)
	if err != nil {
		return fmt.Errorf("%.50q is not a valid date or time", text)
	}
	if c.Zone != nil && m.HasZone != (kind == vector.TimestampTZ) {
		return fmt.Errorf("%.50q is out of the range that --time-zone covers", text)
	}
	if _, err := c.timeToStore(m, kind, tick, nil); err != nil {
		return fmt.Errorf("%.50q %w", text, err)
	}
	date, clock := year+m.Format("-01-02"), ""
	switch kind {
	case vector.TimestampTZ:
		clock = m.Format(" " + timeLayouts[vector.Time] + "-07:00:00")
	case vector.Timestamp:
		clock = m.Format(" " + timeLayouts[vector.Time])
	}
	switch {
	case !strings.Contains(text, "BC"):
		return c.putSpecial(dst, date+clock)
	case c.Dialect == sqltext.DuckDB:
		return c.putSpecial(dst, date+" (BC)"+clock)
	}
	return c.putSpecial(dst, date+clock+" BC")
}

// putInterval refuses what the servers would take for seconds, though pandas writes milliseconds and Arrow smaller units.
func (c *Converter) putInterval(dst *vector.Vector, text string) error {
	if strings.Trim(text, "+-.0123456789") == "" && strings.Trim(text, "+-.0") != "" && !strings.Contains(text[1:], "-") {
		return fmt.Errorf("%.50q has no unit: write it as in '90 seconds', or load it into a column of numbers", text)
	}
	return c.putByRule(dst, text)
}
