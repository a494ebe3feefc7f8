package load

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/convert"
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
	// put appends a value that is not blank. It is nil where the text is the value.
	put func(dst *vector.Vector, text string) error
	// low and high bound the plain integers that need no closer look.
	low, high int64
	// assumedUTC is set once a time without an offset has been taken as UTC.
	assumedUTC bool
}

func (l *loader) newConverter(ctx context.Context, table *backend.Shape, f *field) (c *converter, err error) {
	c = &converter{settings: l.settings, column: f.column, spelling: &f.spelling, dialect: l.dialect, low: 1}
	c.inside, err = l.typeInside(ctx, table, f.column)
	if err == nil && f.column.SQLType == "money" {
		c.money, err = l.readCurrency(ctx)
	}
	switch t := f.column.Type; t.Kind {
	case vector.SmallInt, vector.Integer, vector.BigInt:
		c.put, c.low = c.putInteger, -1<<(8*t.Width()-1)
		c.high = ^c.low
	case vector.Real, vector.Double:
		c.put, c.low, c.high = c.putFloat, -1<<24, 1<<24
	case vector.Decimal:
		c.put = c.putDecimal
	case vector.Boolean:
		c.put, c.low, c.high = c.putBoolean, 0, 1
	case vector.Date, vector.Time, vector.Timestamp, vector.TimestampTZ:
		c.put = c.putMoment
	case vector.UUID:
		c.put = putUUID
	case vector.Blob:
		c.put = putBlob
	case vector.Varchar:
		c.put = c.standIn()
	}
	return c, err
}

// standIn returns the conversion for a type that travels as text, where the
// server's cast would round, drop an offset or refuse a local spelling.
func (c *converter) standIn() func(*vector.Vector, string) error {
	base, _, _ := strings.Cut(strings.ToUpper(c.column.SQLType), "(")
	if c.inside != nil || c.column.Depth > 0 || isNested(c.column.SQLType) {
		return c.putNested
	}
	switch base {
	case "UBIGINT", "HUGEINT", "UHUGEINT", "BIGNUM", "VARINT":
		return c.putIntegerText
	case "NUMERIC", "DECIMAL", "DECFLOAT":
		return c.putNumberText
	case "MONEY":
		return c.putMoney
	case "TIMESTAMP", "TIMESTAMP WITHOUT TIME ZONE", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS":
		return c.momentText(vector.Timestamp, time.DateTime+fractionLayout)
	case "TIME WITHOUT TIME ZONE", "TIME_NS":
		return c.momentText(vector.Time, time.TimeOnly+fractionLayout)
	case "DATE":
		return c.momentText(vector.Date, time.DateOnly)
	case "INTERVAL", "TIME WITH TIME ZONE", "JSON", "JSONB", "INET", "CIDR", "MACADDR":
		// These are no text, so a blank field is NULL even in quotes.
		return func(dst *vector.Vector, text string) error { dst.AppendString(text); return nil }
	}
	return nil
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
		if len(text) > most && text[len(text)-1] == ' ' && textLength(text, c.column.LengthUnit) > most {
			c.spelling.row = first + i
			return fmt.Errorf("%.50q is too long with the spaces at its end: the column holds %d", text, most)
		}
	}
	return nil
}

func textLength(text []byte, unit convert.LengthUnit) int {
	switch unit {
	case convert.Octets:
		return len(text)
	case convert.UTF16Units:
		return len(utf16.Encode(bytes.Runes(text)))
	}
	return utf8.RuneCount(text)
}

// putPlain appends n / 10^decimals, unless that needs a closer look.
func (c *converter) putPlain(dst *vector.Vector, n int64, decimals int) bool {
	const exactDecimals = 10 // up to here n and the divisor are exact floats, so the quotient is rounded once
	if decimals > exactDecimals {
		return false
	}
	if decimals > 0 {
		if mark, _ := c.spelling.mark.choose(decimalPoint, false, 0, ""); mark == 0 {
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
	n, err := strconv.ParseInt(digits, 10, 8*dst.Type.Width())
	if err != nil {
		return c.outOfRange(text)
	}
	dst.AppendInt(n)
	return nil
}

func (c *converter) putIntegerText(dst *vector.Vector, text string) error {
	digits, err := c.wholeNumber(text)
	if err == nil {
		dst.AppendString(digits)
	}
	return err
}

// notFinite reads NaN and the infinities.
func notFinite(text string) (float64, bool) {
	if last := text[len(text)-1]; last <= '9' {
		return 0, false
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil && (math.IsNaN(f) || math.IsInf(f, 0))
}

func (c *converter) putFloat(dst *vector.Vector, text string) error {
	f, ok := notFinite(text)
	if !ok {
		n, err := c.spelling.readNumber(text)
		if err != nil {
			return err
		}
		f, err = strconv.ParseFloat(n.String(), 8*dst.Type.Width())
		if err != nil || f == 0 && strings.Trim(n.whole+n.fraction, "0") != "" {
			return c.outOfRange(text)
		}
	}
	dst.AppendFloat(f)
	return nil
}

func (c *converter) putNumberText(dst *vector.Vector, text string) error {
	if _, ok := notFinite(text); !ok {
		n, err := c.spelling.readNumber(text)
		if err != nil {
			return err
		}
		if c.column.RoundsToScale != nil {
			err = c.checkScale(n, *c.column.RoundsToScale, text)
		}
		if err != nil {
			return err
		}
		text = n.String()
	}
	dst.AppendString(text)
	return nil
}

func (c *converter) checkScale(n number, scale int, text string) error {
	_, rest := n.scaled(scale)
	if rest != "" && !c.Round {
		return fmt.Errorf("%.50q has more digits than the column keeps: give --round to round it", text)
	}
	return nil
}

func (c *converter) putDecimal(dst *vector.Vector, text string) error {
	n, err := c.spelling.readNumber(text)
	if err != nil {
		return err
	}
	digits, rest := n.scaled(int(dst.Type.Scale))
	if rest != "" && !c.Round {
		return fmt.Errorf("%.50q has more decimals than %s keeps: give --round to round it", text, dst.Type)
	} else if rest != "" {
		digits = n.rounded(int(dst.Type.Scale))
	}
	if len(digits) > int(dst.Type.Precision) {
		return c.outOfRange(text)
	}
	appendScaled(dst, digits, n.negative)
	return nil
}

func plusOne(digits string) string {
	kept := strings.TrimRight(digits, "9")
	zeros := strings.Repeat("0", len(digits)-len(kept))
	if kept == "" {
		return "1" + zeros
	}
	return kept[:len(kept)-1] + string(rune(kept[len(kept)-1]+1)) + zeros
}

// appendScaled appends a decimal's digits in two's complement.
func appendScaled(dst *vector.Vector, digits string, negative bool) {
	var low, high uint64
	if len(digits) <= int64Digits {
		low, _ = strconv.ParseUint("0"+digits, 10, 64)
	} else {
		var magnitude [16]byte
		wide, _ := new(big.Int).SetString(digits, 10)
		wide.FillBytes(magnitude[:])
		high, low = binary.BigEndian.Uint64(magnitude[:]), binary.BigEndian.Uint64(magnitude[8:])
	}
	if negative {
		low, high = -low, ^high
		if low == 0 {
			high++
		}
	}
	var stored [16]byte
	binary.LittleEndian.PutUint64(stored[:], low)
	binary.LittleEndian.PutUint64(stored[8:], high)
	dst.AppendBytes(stored[:dst.Type.Width()])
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

func putUUID(dst *vector.Vector, text string) error {
	if err := uuid.Validate(text); err != nil {
		return fmt.Errorf("%.50q is not a UUID%s", text, nullAdvice(text))
	}
	id := uuid.MustParse(text)
	dst.AppendBytes(id[:])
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
