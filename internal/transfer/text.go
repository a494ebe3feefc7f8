package transfer

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// A server's cast of text would round a number, drop a time's offset, and guess the order of day
// and month. So text for such a column is read here, and then carried as the value that it spells.

var changedByCast = []kind{integerKind, decimalKind, realKind, doubleKind, dateKind, clockKind, timestampKind, instantKind}

// changedByPostgres adds those that only its casts change, by the column's fields or by the locale.
var changedByPostgres = append([]kind{intervalKind, moneyKind, zonedClockKind}, changedByCast...)

// needsReading reports whether a source's text is for such a column, or for one with such members.
func (c carrier) needsReading(from, to *sqlType) bool {
	switch {
	case from.kind != textKind && from.kind != unknownKind && from.kind != zonedClockKind:
		return false
	case !to.isNested():
		return slices.Contains(changedByPostgres, to.kind)
	case c.postgres:
		return slices.ContainsFunc(changedByPostgres, to.holds)
	}
	return from.kind == textKind && slices.ContainsFunc(changedByCast, to.holds)
}

func (c carrier) carryText(text string, from, to *sqlType) (any, error) {
	text = strings.TrimSpace(text)
	switch to.kind {
	case realKind, doubleKind:
		if from.kind == unknownKind && to.spelled && to.printsAs(text) {
			return text, nil
		}
		return c.carryNumeral(text, to)
	case integerKind, decimalKind:
		return c.carryNumeral(text, to)
	case moneyKind:
		return c.carryMoneyText(text, from, to)
	case clockKind:
		return c.carryClockText(text, to)
	case zonedClockKind:
		return c.carryZonedClockText(text, to)
	case dateKind, timestampKind, instantKind:
		return c.carryTimestampText(text, to)
	case intervalKind:
		return c.carryIntervalText(text, from, to)
	}
	if c.postgres {
		return c.carryLiteral(text, from, to)
	}
	return nil, fault.New(fault.BadCast, "text cannot be checked for %s; cast it in the query", to.sql)
}

var numeral = regexp.MustCompile(`^(?:\+|(-))?((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)$`)

func (c carrier) carryNumeral(text string, to *sqlType) (any, error) {
	if text != "" && allDigits(text) {
		return c.carryNumber(Decimal{text}, to)
	}
	if parts := numeral.FindStringSubmatch(text); parts != nil {
		return c.carryNumber(Decimal{parts[1] + "0" + strings.TrimLeft(parts[2], "0")}, to)
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || !math.IsNaN(f) && !math.IsInf(f, 0) {
		return nil, fault.New(fault.BadCast, "%.50q is no number as SQL writes one", text)
	}
	return c.carryNumber(f, to)
}

func (c carrier) carryClockText(text string, to *sqlType) (any, error) {
	if text == "24:00" || text == "24:00:00" {
		return "24:00:00", nil
	}
	at, err := parseClock(text)
	if err != nil || len(strings.TrimRight(text, "0")) > len(clockLayout) {
		return nil, fault.New(fault.BadCast, "%.50q is no ISO 8601 time without an offset", text)
	}
	return c.carryTime(at, to, to)
}

// secondsFraction matches a time's decimals, without zeros at their end.
var secondsFraction = regexp.MustCompile(`:\d\d\.(\d*[1-9])`)

// carryZonedClockText leaves the spelling and any rounding to the server.
func (c carrier) carryZonedClockText(text string, to *sqlType) (any, error) {
	fraction := secondsFraction.FindStringSubmatch(text)
	if fraction != nil && !c.round && float64(time.Second)/math.Pow10(len(fraction[1])) < float64(to.step) {
		return nil, c.wouldRound(text, to)
	}
	return text, nil
}

func (c carrier) carryTimestampText(text string, to *sqlType) (any, error) {
	if len(text) == len("20060102") && allDigits(text) {
		text = text[:4] + "-" + text[4:6] + "-" + text[6:]
	}
	value, err := parseTimestamp(text)
	at, ok := value.(time.Time)
	if !ok {
		return value, err
	}
	if _, offset := at.Zone(); offset != 0 && to.kind != instantKind {
		return nil, wouldChange(text, to)
	}
	return c.carryTime(at, textType, to)
}
