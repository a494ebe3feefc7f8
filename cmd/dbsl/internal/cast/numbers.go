package cast

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

func (c *Converter) putInteger(dst *vector.Vector, text string) error {
	unused := 64 - 8*dst.Type.Width()
	if spelling.IsDigits(text) { // for which strconv is quicker
		if n, err := strconv.Atoi(text); err == nil && unused < 64 && n<<unused>>unused == n {
			dst.AppendInt(int64(n))
			return nil
		}
	}
	digits, err := c.Spelling.ReadWholeNumber(text)
	if err != nil {
		return err
	}
	return c.storeNumeral(dst, digits, text)
}

func (c *Converter) putNumber(dst *vector.Vector, text string) error {
	if text[len(text)-1]-'0' > 9 && spelling.NotFinite.MatchString(text) {
		return c.putNotFinite(dst, spelling.NotFinite.FindStringSubmatch(text))
	}
	n, err := c.Spelling.ReadNumber(text)
	if err == nil && c.Column.RoundsToScale != nil {
		err = c.checkScale(n, *c.Column.RoundsToScale, text)
	}
	if err != nil {
		return err
	}
	return c.storeNumeral(dst, n.String(), text)
}

func (c *Converter) putNotFinite(dst *vector.Vector, match []string) error {
	value, word, sign := math.Inf(1), match[1]+"Infinity", 1.0
	if match[2] != "" {
		value, word = math.NaN(), "NaN"
	}
	if match[1] == "-" {
		sign = -1
	}
	switch {
	case dst.Type.Kind.IsFloat():
		dst.AppendFloat(math.Copysign(value, sign))
		return nil
	case c.Column.Type.Kind == vector.Decimal && (c.Dialect != sqltext.Postgres || word != "NaN"):
		return spelling.NotANumber(match[0])
	}
	return c.putSpecial(dst, word)
}

// storeNumeral appends a number as SQL writes it. An error quotes the file's text.
func (c *Converter) storeNumeral(dst *vector.Vector, numeral, text string) error {
	typed := dst
	if c.asText {
		typed = &vector.Vector{Type: c.Column.Type}
	}
	switch err := c.target.PutText(typed, numeral); {
	case errors.Is(err, value.ErrNeedsDriver):
		return fmt.Errorf("%.50q has more decimals than %s keeps: give --round to round it", text, c.Column.Type)
	case err != nil:
		return fmt.Errorf("%.50q is out of range for %s", text, c.Column.Type)
	case c.asText:
		dst.AppendBytes(typed.FormatText(nil, 0))
	}
	return nil
}

func (c *Converter) checkScale(n spelling.Number, scale int, text string) error {
	if n.Scaled(scale).Fraction != "" && !c.Round {
		return fmt.Errorf("%.50q has more digits than the column keeps: give --round to round it", text)
	}
	return nil
}

// putMoney reads the symbol of the session's currency too.
func (c *Converter) putMoney(dst *vector.Vector, text string) error {
	n, err := c.Spelling.ReadNumber(strings.TrimSpace(strings.Replace(text, c.money.Symbol, "", 1)))
	if err != nil {
		return err
	}
	return c.putByRule(dst, n.String())
}

func (c *Converter) putByRule(dst *vector.Vector, text string) error {
	text, err := c.rule.Apply(text)
	dst.AppendString(text)
	return err
}
