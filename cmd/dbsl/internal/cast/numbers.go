package cast

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

func (c *Converter) putInteger(dst *vector.Vector, text string) error {
	unused := 64 - 8*dst.Type.Width()
	if dst.Type.Kind.IsInteger() && value.IsDigits(text) { // for which strconv is quicker
		if n, err := strconv.Atoi(text); err == nil && n<<unused>>unused == n {
			dst.AppendInt(int64(n))
			return nil
		}
	}
	n, err := c.Spelling.ReadInteger(text)
	if err != nil {
		return err
	}
	return c.putNumeral(dst, n, text)
}

func (c *Converter) putNumber(dst *vector.Vector, text string) error {
	if text[len(text)-1]-'0' > 9 && spelling.NotFinite.MatchString(text) {
		return c.putNotFinite(dst, spelling.NotFinite.FindStringSubmatch(text))
	}
	n, err := c.Spelling.ReadNumber(text)
	if err != nil {
		return err
	}
	return c.putNumeral(dst, n.Numeral, text)
}

func (c *Converter) putNotFinite(dst *vector.Vector, match []string) error {
	f, word, sign := math.Inf(1), match[1]+"Infinity", 1.0
	if match[2] != "" {
		f, word = math.NaN(), "NaN"
	}
	if match[1] == "-" {
		sign = -1
	}
	switch {
	case dst.Type.Kind.IsFloat():
		dst.AppendFloat(math.Copysign(f, sign))
		return nil
	case c.Column.Type.Kind == vector.Decimal && (c.Syntax != value.Braces || word != "NaN"): // only PostgreSQL has it
		return spelling.NotANumber(match[0])
	}
	return c.putSpecial(dst, word)
}

// putNumeral quotes the file's text in an error.
func (c *Converter) putNumeral(dst *vector.Vector, n value.Numeral, text string) error {
	if err := c.rules.CheckNumeral(n, text, c.to); err != nil {
		return err
	}
	if c.Column.Type.Kind == vector.Varchar {
		dst.AppendString(n.String())
		return nil
	}
	typed := dst
	if c.asText {
		typed = &vector.Vector{Type: c.Column.Type}
	}
	if c.target.PutNumeral(typed, n) != nil {
		return fmt.Errorf("%.50q is out of range for %s", text, c.Column.Type)
	}
	if c.asText {
		dst.AppendBytes(typed.FormatText(nil, 0))
	}
	return nil
}

// putMoney reads the symbol of the session's currency too.
func (c *Converter) putMoney(dst *vector.Vector, text string) error {
	n, err := c.Spelling.ReadNumber(strings.TrimSpace(strings.Replace(text, c.to.Symbol, "", 1)))
	if err != nil {
		return err
	}
	return c.putText(dst, n.String())
}
