package load

import (
	"fmt"
	"time"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// readTime returns, in UTC, the time to store in a column of a kind that keeps steps of tick.
func (c *converter) readTime(text string, kind vector.Kind, tick time.Duration) (time.Time, error) {
	m, err := c.spelling.readMoment(text)
	if err != nil {
		return time.Time{}, err
	}
	var at time.Time
	if kind == vector.TimestampTZ {
		at, err = m.instant(c.zone)
		c.assumedUTC = c.assumedUTC || !m.hasZone && c.zone == nil
	} else {
		at, err = m.wallClock(c.zone)
	}
	at = at.UTC()
	if kind != vector.Date && c.Round {
		at = at.Round(tick)
	}
	switch {
	case err != nil:
		return at, fmt.Errorf("%.50q %w", text, err)
	case m.hasDate == (kind == vector.Time):
		return at, fmt.Errorf("%.50q is no value for a %s column", text, kind)
	case at.Year() < 1 || at.Year() > 9999 || kind == vector.Time && at.Day() != 1:
		return at, c.outOfRange(text)
	case kind == vector.Date && at.UnixMicro()%day.Microseconds() != 0:
		return at, fmt.Errorf("%.50q has a time of day, which a DATE column cannot keep", text)
	case at.Nanosecond()%int(tick) != 0:
		return at, fmt.Errorf("%.50q is finer than the column's steps of %s: give --round to round it", text, tick)
	}
	return at, nil
}

const day = 24 * time.Hour

func (c *converter) putMoment(dst *vector.Vector, text string) error {
	at, err := c.readTime(text, dst.Type.Kind, max(c.column.Tick, c.column.RoundsTo, time.Microsecond))
	switch {
	case err != nil:
		return err
	case dst.Type.Kind == vector.Date:
		dst.AppendInt(at.UnixMicro() / day.Microseconds())
	default:
		dst.AppendInt(at.UnixMicro())
	}
	return nil
}

const fractionLayout = ".999999999"

var standInTicks = map[string]time.Duration{
	"TIMESTAMP_S": time.Second, "TIMESTAMP_MS": time.Millisecond,
	"timestamp without time zone": time.Microsecond, "time without time zone": time.Microsecond,
}

func (c *converter) momentText(kind vector.Kind, layout string) func(*vector.Vector, string) error {
	tick := max(standInTicks[c.column.SQLType], c.column.RoundsTo, time.Nanosecond)
	return func(dst *vector.Vector, text string) error {
		at, err := c.readTime(text, kind, tick)
		if err == nil {
			dst.AppendString(at.Format(layout))
		}
		return err
	}
}
