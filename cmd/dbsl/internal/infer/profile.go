package infer

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/source"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// family is a group of column types that --create chooses among.
type family uint8

const (
	familyUnknown family = iota // no value yet
	familyBoolean
	familyNumber
	familyTime
	familyDate // with or without a time of day
	familyInstant
	familyJSON
	familyText
)

// profile sums up every value of a column that is to be created.
type profile struct {
	family family
	// whole and scale are the most digits before and after the point.
	whole, scale int
	// Some number has an exponent; is past BIGINT; would lose digits as a float.
	exponent, pastBigInt, pastFloat bool
	// Some whole number has points between its digits, as an IP address does;
	// has spaces, as a phone number does; has a decimal comma, as neither does.
	dotted, spaced, decimalComma bool
	hasClock                     bool
	// notFinite is some NaN or infinity, which leaves the family to the other values.
	notFinite string
	// freelySpelt says that some value is more than a plain integer, and so may equal another.
	freelySpelt bool
	// longest is the most bytes in a value.
	longest int
	// room, if set, is the bytes that Db2's column gets for text or binary values.
	room int
	// declared is the type that all files give the column, unless undeclared says that some give none or another.
	declared   string
	undeclared bool
	// kept is the type that a copy gives the column, where declared does not say enough.
	kept string
	// unsized says that a query's type of number does not tell its digits.
	unsized bool
	// misfit is the value that has made text of a column which began with another type.
	misfit string
	// reading tells how a comma or a point was read, by the least obvious example, whose rank it is.
	reading string
	rank    int
}

// int64Digits is the most digits that always fit an int64.
const int64Digits = 18

func (p *profile) observe(f *source.Field, v *vector.Vector, first int) {
	if p.family == familyJSON && f.JSON == 0 && !sqltype.Parse(f.Declared).Kind.IsNested() {
		p.checkJSON(v)
	}
	texts := ""
	if p.family < familyJSON {
		texts = string(v.Data)
	}
	for i := range v.Rows {
		from, to := v.Offset(i), v.Offset(i+1)
		p.longest = max(p.longest, to-from)
		if p.family >= familyJSON || from == to {
			continue
		}
		p.freelySpelt = p.freelySpelt || !spelling.IsPlainInteger(texts[from:to])
		f.Spelling.Row = first + i
		switch found := p.classify(strings.TrimSpace(texts[from:to]), f); {
		case p.family == familyUnknown:
			p.family = found
		case found != familyUnknown && found != p.family:
			p.family, p.misfit = familyText, texts[from:to]
		}
	}
}

// checkJSON makes text of a column that has objects or arrays in one file, if another has a value that is no JSON.
func (p *profile) checkJSON(v *vector.Vector) {
	for i := 0; i < v.Rows && p.family == familyJSON; i++ {
		if !v.IsNull(i) && !json.Valid(v.Bytes(i)) {
			p.family, p.misfit = familyText, string(v.Bytes(i))
		}
	}
}

// timeRange is more likely meant than an offset.
var timeRange = regexp.MustCompile(` \d\d?:\d\d ?-\d\d(:\d\d)?$`)

// classify takes no number or boolean from a field with JSON strings. It takes dates, which JSON cannot write otherwise.
func (p *profile) classify(text string, f *source.Field) family {
	sp, quoted := &f.Spelling, f.JSON&source.JSONString != 0
	switch {
	case text == "":
		return familyUnknown
	case !quoted && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false")):
		return familyBoolean
	case len(text) <= len("-infinity") && !value.IsDigits(text[len(text)-1:]) && spelling.NotFinite.MatchString(text):
		if p.notFinite == "" || value.IsEndless(p.notFinite) {
			p.notFinite = text
		}
		return familyUnknown
	case len(text) >= len("2006-01-02") && text[4] == '-' && text[7] == '-': // no number, and it is slow to learn that
	default:
		if n, err := sp.ReadNumber(text); err == nil || sp.Postpones() {
			if quoted || err == nil && !p.measure(n, text) {
				return familyText
			}
			return familyNumber
		}
	}
	m, err := sp.ReadDateTime(text)
	switch {
	case err != nil && (sp.Postpones() || spelling.IsZeroDate(text)):
		return max(p.family, familyDate) // or familyInstant
	case err != nil || m.Year() < 1 || m.Year() > 9999 || m.Nanosecond()%1000 != 0 || m.Finer:
		return familyText
	case !m.HasDate && (m.HasZone || strings.Count(text, ":") < 2): // 1:30 may be minutes, or a score
		return familyText
	case m.HasZone && len(text) <= len("25.04.2026, 09:00-12:30") && timeRange.MatchString(text):
		return familyText
	case !m.HasDate:
		return familyTime
	case m.HasZone:
		return familyInstant
	}
	if !m.HasClock && p.rank == 0 && strings.ContainsAny(text, ".,") {
		p.rank, p.reading = 1, fmt.Sprintf("%q was read as the date %s", text, m.Format("2006-01-02"))
	}
	p.hasClock = p.hasClock || m.HasClock
	return familyDate
}

// fitNotFinite makes text of a column whose type would not hold its NaN or infinity. On Db2 none does.
func (p *profile) fitNotFinite(d sqltext.Dialect) {
	isFloat := p.family == familyNumber && !p.pastFloat && (p.exponent || p.whole <= spelling.FloatDigits)
	isDate := (p.family == familyDate || p.family == familyInstant) && value.IsEndless(p.notFinite)
	if p.notFinite != "" && p.family < familyJSON && (d == sqltext.Db2 || !isFloat && !isDate) {
		p.family, p.misfit = familyText, p.notFinite
	}
}

var separatorNames = map[rune]string{'.': "point", ',': "comma"}

// measure takes a number in, unless it is more likely a code: 007, +4930123 or 12E3. Db2 writes +007.50 and +007. for amounts.
func (p *profile) measure(n spelling.Number, text string) bool {
	isSignedDecimal := n.Mark != 0 && (text[0] == '+' || text[0] == '-')
	isCode := len(n.Whole) > 1 && n.Whole[0] == '0' || n.Fraction == "" && (text[0] == '+' || n.WrittenExponent != "" && value.IsDigits(n.WrittenExponent))
	if isCode && !isSignedDecimal {
		return false
	}
	short := n.Shortest()
	p.whole, p.scale = max(p.whole, len(short.Whole)), max(p.scale, len(short.Fraction))
	if n.WrittenExponent == "" {
		p.scale = max(p.scale, len(n.Fraction))
	}
	p.exponent = p.exponent || n.WrittenExponent != ""
	p.pastFloat = p.pastFloat || (len(text) > spelling.FloatDigits || n.WrittenExponent != "") && !n.SurvivesAsDouble()
	if len(short.Whole) > int64Digits {
		_, err := strconv.ParseInt(short.String(), 10, 64)
		p.pastBigInt = p.pastBigInt || err != nil
	}
	p.dotted = p.dotted || n.Grouping == '.'
	p.spaced = p.spaced || n.Grouping == ' ' && n.Fraction == ""
	p.decimalComma = p.decimalComma || n.Mark == ','
	n.Whole = short.Whole
	switch {
	case p.rank < 2 && (n.Grouping == '.' || n.Grouping == ','):
		p.rank, p.reading = 2, fmt.Sprintf("a %s separates thousands: %q was read as %s", separatorNames[n.Grouping], text, n)
	case p.rank < 1 && n.Mark != 0:
		p.rank, p.reading = 1, fmt.Sprintf("a %s separates decimals: %q was read as %s", separatorNames[n.Mark], text, n)
	case p.reading == "" && text[len(text)-1] == '-':
		p.reading = fmt.Sprintf("%q was read as %s", text, n)
	}
	return true
}
