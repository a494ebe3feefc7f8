package cast

import (
	"fmt"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

func (c *Converter) putTime(dst *vector.Vector, text string) error {
	kind := c.to.Kind
	switch {
	case kind == sqltype.Time && !strings.Contains(text, ":"):
		text = strings.TrimSpace(spelling.WithColons(text))
	case kind != sqltype.Time && spelling.IsZeroDate(text):
		dst.AppendNull()
		return nil
	case kind != sqltype.Time && value.IsEndless(text):
		return c.putSpecial(dst, strings.TrimPrefix(strings.ToLower(text), "+"))
	}
	m, isFar, err := c.readTime(text)
	if err != nil {
		return err
	}
	c.AssumedUTC = c.AssumedUTC || kind.HasZone() && !m.HasZone && c.Zone == nil
	m, err = spelling.InZone(m, c.Zone, kind)
	if err != nil {
		return fmt.Errorf("%.50q %w", text, err)
	}
	m, err = c.rules.FitTime(m, c.to)
	switch {
	case err != nil:
		return err
	case !isFar && !m.EndsDay && !m.IsInRange():
		return fmt.Errorf("%.50q is out of range for %s", text, c.to.Name)
	case isFar || m.EndsDay || dst.Type.Kind == vector.Varchar: // no vector holds the first two
		return c.putSpecial(dst, c.Syntax.FormatTime(m))
	}
	return c.target.PutTime(dst, m.Time)
}

// readTime also takes a year BC and, from Parquet, one after 9999. In text that is more likely a slip.
func (c *Converter) readTime(text string) (m value.DateTime, isFar bool, err error) {
	m, err = c.Spelling.ReadDateTime(text)
	if err == nil {
		return m, false, nil
	}
	far, isISO := value.ParseDateTime(text)
	switch {
	case !isISO || far.IsInRange() || far.Year() > 0 && c.Declared == "":
		return m, false, err
	case c.Zone != nil && far.HasZone != c.to.Kind.HasZone():
		return m, false, fmt.Errorf("%.50q is out of the range that --time-zone covers", text)
	}
	return far, true, nil
}

// putInterval refuses what the servers would take for seconds, though pandas writes milliseconds and Arrow smaller units.
func (c *Converter) putInterval(dst *vector.Vector, text string) error {
	if strings.Trim(text, "+-.0123456789") == "" && strings.Trim(text, "+-.0") != "" && !strings.Contains(text[1:], "-") {
		return fmt.Errorf("%.50q has no unit: write it as in '90 seconds', or load it into a column of numbers", text)
	}
	return c.putText(dst, text)
}
