package load

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// converter turns the text of one field into its column's type. The driver
// checks what is left: lengths, narrower ranges and NOT NULL.
type converter struct {
	*settings
	column   *backend.Column
	spelling *spelling
	dialect  rewrite.Dialect
	// inside is the type of a column that holds other values, and money how the server reads that type.
	inside *valueType
	money  currency
	// target stores values, once they are free of the file's locale.
	target convert.Target
	// put appends a value that is not blank. It is nil where the text is the value.
	put func(dst *vector.Vector, text string) error
	// low and high bound the plain integers that need no closer look.
	low, high int64
	// assumedUTC is set once a time without an offset has been taken as UTC.
	assumedUTC bool
}

func (t *table) newConverter(ctx context.Context, f *field, s *settings) (c *converter, err error) {
	c = &converter{settings: s, column: f.column, spelling: &f.spelling, dialect: t.dialect, low: 1}
	c.target = convert.Target{Column: f.column.Column, Rules: convert.Rules{Exact: !s.Round}}
	c.inside, err = t.typeInside(ctx, f.column)
	if err != nil {
		return nil, err
	}
	switch kind, class := f.column.Type.Kind, f.column.Class; {
	case kind.IsInteger():
		c.put, c.low = c.putInteger, -1<<(8*f.column.Type.Width()-1)
		c.high = ^c.low
	case kind.IsFloat():
		c.put, c.low, c.high = c.putNumber, -1<<24, 1<<24
	case kind == vector.Boolean:
		c.put, c.low, c.high = c.putBoolean, 0, 1
	case kind == vector.Decimal:
		c.put = c.putNumber
	case kind == vector.UUID:
		c.put = c.putUUID
	case kind == vector.Blob:
		c.put = putBlob
	case kind != vector.Varchar:
		c.put = c.timePutter(kind, time.Microsecond)

	// The rest travel as text, whose cast on the server would round, drop an offset or refuse a local spelling.
	case class == backend.ClassNested || c.inside != nil:
		c.put = c.putNested
	case class == backend.ClassInteger:
		c.put = c.putInteger
	case class == backend.ClassNumber:
		c.put = c.putNumber
	case class == backend.ClassMoney:
		c.put = c.putMoney
		c.money, err = t.readCurrency(ctx)
	case timeClasses[class].kind != 0:
		c.put = c.timePutter(timeClasses[class].kind, timeClasses[class].tick)
	case class != backend.ClassText: // so that a blank field is NULL even in quotes
		c.put = func(dst *vector.Vector, text string) error { dst.AppendString(text); return nil }
	}
	return c, err
}

// convert appends src, whose first row has the given number, to dst. After an
// error, c.spelling.row is the row at fault.
func (c *converter) convert(dst, src *vector.Vector, first int) error {
	if c.put == nil {
		dst.AppendRange(src, 0, src.Rows)
		return c.checkTrailingSpaces(src, first)
	}
	isFloat, isBlob, start := dst.Type.Kind.IsFloat(), dst.Type.Kind == vector.Blob, 0
	for i := range src.Rows {
		end := src.Offset(i + 1)
		text := src.Data[start:end]
		start = end
		if n, decimals, ok := plainNumber(text); ok && n >= c.low && n <= c.high {
			if decimals == 0 && !isFloat {
				dst.AppendInt(n)
				continue
			}
			if c.putPlain(dst, n, decimals) {
				continue
			}
		}
		if !isBlob {
			text = bytes.TrimSpace(text)
		}
		if len(text) == 0 && (!isBlob || src.IsNull(i)) {
			dst.AppendNull()
			continue
		}
		c.spelling.row = first + i
		if err := c.put(dst, string(text)); err != nil {
			if !c.spelling.postpones() {
				return err
			}
			dst.AppendNull()
		}
	}
	return nil
}

// checkTrailingSpaces refuses spaces past a text column's length, which the server would drop without a word.
func (c *converter) checkTrailingSpaces(src *vector.Vector, first int) error {
	most := c.column.MaxLength
	for i := 0; most > 0 && !c.column.Padded && i < src.Rows; i++ {
		text := src.Bytes(i)
		if len(text) > most && text[len(text)-1] == ' ' && c.column.TextLength(string(text)) > most {
			c.spelling.row = first + i
			return fmt.Errorf("%.50q is too long with the spaces at its end: the column holds %d", text, most)
		}
	}
	return nil
}

// putPlain appends n / 10^decimals, unless that needs a closer look.
func (c *converter) putPlain(dst *vector.Vector, n int64, decimals int) bool {
	const exactDecimals = 10 // up to here n and the divisor are exact floats, so the quotient is rounded once
	if decimals > exactDecimals {
		return false
	}
	if decimals > 0 {
		if mark, _ := c.spelling.mark.choose(decimalPoint, 0, 0, ""); mark == 0 {
			return false
		}
	}
	switch divisor := math.Pow10(decimals); {
	case dst.Type.Kind.IsFloat():
		dst.AppendFloat(float64(n) / divisor)
	case n%int64(divisor) == 0:
		dst.AppendInt(n / int64(divisor))
	default:
		return false
	}
	return true
}

func (c *converter) outOfRange(text string) error {
	return fmt.Errorf("%.50q is out of range for %s", text, c.column.Type)
}

// wholeNumber returns plain digits for spellings such as 1.00, 1e3 and true.
func (c *converter) wholeNumber(text string) (string, error) {
	n, err := c.spelling.readNumber(text)
	switch {
	case err != nil && strings.EqualFold(text, "true"):
		return "1", nil
	case err != nil && strings.EqualFold(text, "false"):
		return "0", nil
	case err != nil:
		return "", err
	}
	digits, whole := n.integer()
	if !whole {
		return "", fmt.Errorf("%.50q is not a whole number", text)
	}
	return digits, nil
}

func (c *converter) putInteger(dst *vector.Vector, text string) error {
	digits, err := c.wholeNumber(text)
	if err != nil {
		return err
	}
	return c.storeNumeral(dst, digits, text)
}

func (c *converter) putNumber(dst *vector.Vector, text string) error {
	switch f, ok := notFinite(text); {
	case ok && dst.Type.Kind.IsFloat():
		dst.AppendFloat(f)
		return nil
	case ok && dst.Type.Kind == vector.Varchar:
		return c.storeNumeral(dst, text, text)
	}
	n, err := c.spelling.readNumber(text)
	if err == nil && c.column.RoundsToScale != nil {
		err = c.checkScale(n, *c.column.RoundsToScale, text)
	}
	if err != nil {
		return err
	}
	return c.storeNumeral(dst, n.String(), text)
}

// storeNumeral appends a number as SQL writes it. An error quotes the file's text.
func (c *converter) storeNumeral(dst *vector.Vector, numeral, text string) error {
	switch err := c.target.StoreText(dst, numeral); {
	case err == nil:
		return nil
	case errors.Is(err, convert.ErrNeedsDriver):
		return fmt.Errorf("%.50q has more decimals than %s keeps: give --round to round it", text, dst.Type)
	}
	return c.outOfRange(text)
}

// notFinite reads NaN and the infinities.
func notFinite(text string) (float64, bool) {
	if last := text[len(text)-1]; last <= '9' {
		return 0, false
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil && (math.IsNaN(f) || math.IsInf(f, 0))
}

func (c *converter) checkScale(n number, scale int, text string) error {
	_, rest := n.scaled(scale)
	if rest != "" && !c.Round {
		return fmt.Errorf("%.50q has more digits than the column keeps: give --round to round it", text)
	}
	return nil
}

var truthValues = map[string]int64{
	"true": 1, "t": 1, "yes": 1, "y": 1, "on": 1, "1": 1,
	"false": 0, "f": 0, "no": 0, "n": 0, "off": 0, "0": 0,
}

func (c *converter) putBoolean(dst *vector.Vector, text string) error {
	value, ok := truthValues[strings.ToLower(text)]
	if !ok {
		digits, _ := c.wholeNumber(text) // what is no number is no key of the map
		value, ok = truthValues[digits]
		if !ok {
			return fmt.Errorf("%.50q is not true or false, yes or no, 1 or 0%s", text, nullAdvice(text))
		}
	}
	dst.AppendInt(value)
	return nil
}

// putUUID also takes one in braces or after urn:uuid:.
func (c *converter) putUUID(dst *vector.Vector, text string) error {
	const prefix = "urn:uuid:"
	id := text
	if id[0] == '{' && id[len(id)-1] == '}' {
		id = id[1 : len(id)-1]
	} else if len(id) > len(prefix) && strings.EqualFold(id[:len(prefix)], prefix) {
		id = id[len(prefix):]
	}
	if err := c.target.StoreText(dst, id); err != nil {
		return fmt.Errorf("%.50q is not a UUID%s", text, nullAdvice(text))
	}
	return nil
}

// putBlob takes \x and hexadecimal digits, as the command prints bytes, or else the text's own bytes.
func putBlob(dst *vector.Vector, text string) error {
	digits, isHex := strings.CutPrefix(text, `\x`)
	if !isHex {
		dst.AppendString(text)
		return nil
	}
	value, err := hex.DecodeString(strings.ReplaceAll(digits, `\x`, ""))
	if err != nil {
		return fmt.Errorf(`%.50q starts with \x, but pairs of hexadecimal digits do not follow`, text)
	}
	dst.AppendBytes(value)
	return nil
}

// readTime returns, in UTC, the time to store in a column of a kind that keeps steps of tick.
func (c *converter) readTime(text string, kind vector.Kind, tick time.Duration) (time.Time, error) {
	m, err := c.spelling.readDateTime(text)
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
	case kind == vector.Date && at.UnixMicro()%raw.MicrosPerDay != 0:
		return at, fmt.Errorf("%.50q has a time of day, which a DATE column cannot keep", text)
	case at.Nanosecond()%int(tick) != 0:
		return at, fmt.Errorf("%.50q is finer than the column's steps of %s: give --round to round it", text, tick)
	}
	return at, nil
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
}

func (c *converter) timePutter(kind vector.Kind, finest time.Duration) func(*vector.Vector, string) error {
	tick := max(finest, c.column.Tick, c.column.RoundsTo)
	return func(dst *vector.Vector, text string) error {
		at, err := c.readTime(text, kind, tick)
		switch {
		case err != nil:
			return err
		case dst.Type.Kind == vector.Varchar:
			return c.target.StoreText(dst, at.Format(timeLayouts[kind]))
		}
		return c.target.StoreTime(dst, at)
	}
}

// currency is how PostgreSQL reads money under the session's lc_monetary.
type currency struct {
	scale int
	mark  string
}

var markInZero = regexp.MustCompile(`0(\D+)0`)

func (t *table) readCurrency(ctx context.Context) (money currency, err error) {
	var zero string
	err = t.to().QueryRowContext(ctx, "SELECT pg_catalog.scale(0::money::numeric), 0::money::text").Scan(&money.scale, &zero)
	if err != nil {
		return money, fmt.Errorf("asking how the server writes money: %w", err)
	}
	found := markInZero.FindStringSubmatch(zero)
	if found != nil {
		money.mark = found[1]
	}
	return money, nil
}

// putMoney writes the locale's own decimal mark, since the server would skip another as a thousands separator.
func (c *converter) putMoney(dst *vector.Vector, text string) error {
	n, err := c.spelling.readNumber(text)
	if err != nil {
		return err
	}
	if err := c.checkScale(n, c.money.scale, text); err != nil {
		return err
	}
	amount, _ := new(big.Rat).SetString(n.String()) // readNumber has checked it
	dst.AppendString(strings.Replace(amount.FloatString(c.money.scale), ".", c.money.mark, 1))
	return nil
}
