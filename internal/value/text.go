package value

import (
	"encoding/json"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
)

// A server's cast of text would round a number, drop a time's offset, guess the order of day and
// month, and read money by its locale. So text for such a column is read here, and written anew.

var changedByCast = []sqltype.Kind{
	sqltype.Integer, sqltype.Decimal, sqltype.Real, sqltype.Double, sqltype.Money, sqltype.Interval,
	sqltype.Time, sqltype.TimeTZ, sqltype.Date, sqltype.Timestamp, sqltype.TimestampTZ,
}

// needsReading reports whether a source's text is for such a column, or for one with such members.
func (c Converter) needsReading(from, to *sqltype.Type) bool {
	switch from.Kind {
	case sqltype.Text:
	case sqltype.Other, sqltype.TimeTZ: // PostgreSQL's own text, whose arrays are no lists of DuckDB's
		if to.Kind.IsNested() && c.Syntax != Braces {
			return false
		}
	default:
		return false
	}
	return to.Holds(changedByCast...)
}

// takesAsText reports whether a column reads a source's text just as its writer meant it.
func (c Converter) takesAsText(text string, from, to *sqltype.Type) bool {
	switch {
	case c.needsReading(from, to):
		return false
	case from.Kind == sqltype.Text:
		return to.Kind != sqltype.Blob
	case from.Kind != sqltype.List && from.Kind != sqltype.Other:
		return false
	case to.Kind == sqltype.Text || to.Kind == sqltype.Other:
		return true
	case to.Kind != sqltype.List || c.Syntax != Braces:
		return from.Kind == sqltype.Other && to.Kind >= sqltype.Composite
	}
	_, rest := cutBounds(text)
	element := from.Member(0)
	isPlain := element.Kind == sqltype.Other || element.Kind == sqltype.JSON || element.Kind == sqltype.Text && element.Base != "BPCHAR"
	return strings.HasPrefix(rest, "{") && isPlain && !c.needsReading(element, to)
}

// sharedEscapes removes the two escapes that JSON and DuckDB's literals read alike.
var sharedEscapes = strings.NewReplacer(`\\`, "", `\"`, "")

// checkEscapes refuses JSON with another escape, such as \n, of which DuckDB's cast to a list, a struct or a map keeps only the letter.
func (c Converter) checkEscapes(value any, to *sqltype.Type) error {
	readsJSON := to.Kind == sqltype.List && to.Member(0).Kind == sqltype.JSON
	if c.Syntax != Brackets || to.Members == nil || readsJSON {
		return nil
	}
	text, _ := TextOf(value)
	if strings.Contains(sharedEscapes.Replace(text), `\`) && json.Valid([]byte(text)) {
		return fault.New(fault.BadCast, "%.50q has JSON's escapes, which a cast of text to %s would change", text, to.Name)
	}
	return nil
}

// ConvertText takes a value as SQL writes it, and returns the text to send.
func (c Converter) ConvertText(text string, to *sqltype.Type) (string, error) {
	if !c.needsReading(textType, to) {
		return text, nil
	}
	return c.convertText(text, textType, to)
}

func (c Converter) convertText(text string, from, to *sqltype.Type) (string, error) {
	text = strings.TrimSpace(text)
	switch to.Kind {
	case sqltype.Integer, sqltype.Decimal, sqltype.Real, sqltype.Double:
		return c.convertNumberText(text, from, to)
	case sqltype.Money:
		return c.convertMoneyText(text, from, to)
	case sqltype.Interval:
		return c.convertIntervalText(text, from, to)
	case sqltype.TimeTZ:
		return c.checkZonedTime(text, to)
	case sqltype.Time, sqltype.Date, sqltype.Timestamp, sqltype.TimestampTZ:
		return c.convertTimeText(text, to)
	}
	return c.convertLiteral(text, from, to)
}

func (c Converter) convertNumberText(text string, from, to *sqltype.Type) (string, error) {
	n, isNumeral := ParseNumeral(text)
	switch {
	case !isNumeral:
		f, err := strconv.ParseFloat(text, 64)
		if err != nil || !math.IsNaN(f) && !math.IsInf(f, 0) {
			return "", fault.New(fault.BadCast, "%.50q is no number as SQL writes one", text)
		}
		return formatFloat(f, 64), nil
	case !to.Kind.IsFloat():
		return c.convertNumeral(n, to)
	case from.Kind == sqltype.Other && n.printsAsFloat(floatBits(to), n.Digits()-1):
		return text, nil // PostgreSQL has printed this float, not always with the fewest digits: 1e23 has sixteen
	}
	_, err := c.convertToFloat(Decimal{text}, to)
	return text, err
}

// secondsFraction matches a time's decimals, without zeros at their end.
var secondsFraction = regexp.MustCompile(`:\d\d\.(\d*[1-9])`)

// checkZonedTime leaves the zone, which may be a name, and any rounding to the server.
func (c Converter) checkZonedTime(text string, to *sqltype.Type) (string, error) {
	fraction := secondsFraction.FindStringSubmatch(text)
	if fraction != nil && c.Policy != Round && float64(time.Second)/math.Pow10(len(fraction[1])) < float64(to.Step) {
		return "", c.wouldRound(text, "is finer", to)
	}
	return text, nil
}

func (c Converter) convertTimeText(text string, to *sqltype.Type) (string, error) {
	if to.Kind.HasDate() && IsEndless(text) {
		return strings.TrimPrefix(strings.ToLower(text), "+"), nil
	}
	read := c.ReadTime
	if read == nil {
		read = readISO
	}
	m, err := read(text, to)
	if err == nil {
		m, err = c.FitTime(m, to)
	}
	return c.Syntax.FormatTime(m), err
}

func readISO(text string, _ *sqltype.Type) (DateTime, error) {
	m, ok := ParseDateTime(text)
	if !ok {
		return m, notISO(text)
	}
	return m, nil
}
