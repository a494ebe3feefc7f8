package sqlrows

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// PostgreSQL writes some values as its session's settings say. Where such text is read here, it is right or
// refused. But text that is stored as it is cannot be checked, and nothing shows that a float has been cut.
// For those the source's session is asked, once its rows are read and before any is written.

// settings is a set of those in usualSettings.
type settings uint8

const (
	floatDigits settings = 1 << iota
	dateStyle
	intervalStyle
	byteaOutput
)

// usualSettings holds each with a test of its value, and one that passes.
var usualSettings = []struct {
	settings
	name, test, passing string
}{
	{floatDigits, "extra_float_digits", "::integer > 0", "3"},
	{dateStyle, "DateStyle", "LIKE 'ISO%'", "ISO"},
	{intervalStyle, "IntervalStyle", "= 'postgres'", "postgres"},
	{byteaOutput, "bytea_output", "= 'hex'", "hex"},
}

var (
	geometricTypes = strings.Fields("POINT LINE LSEG BOX PATH POLYGON CIRCLE")
	timeRanges     = strings.Fields("DATERANGE TSRANGE DATEMULTIRANGE TSMULTIRANGE TSTZRANGE TSTZMULTIRANGE")
	// steadyTypes have no kind here, and are written in one way only.
	steadyTypes = strings.Fields("INT4RANGE INT8RANGE NUMRANGE INT4MULTIRANGE INT8MULTIRANGE NUMMULTIRANGE INET CIDR MACADDR BIT VARBIT OID TID XML")
)

var writtenBy = map[sqltype.Kind]settings{
	sqltype.Real: floatDigits, sqltype.Double: floatDigits, sqltype.Date: dateStyle, sqltype.Timestamp: dateStyle, sqltype.TimestampTZ: dateStyle,
	sqltype.Interval: intervalStyle, sqltype.Blob: byteaOutput,
}

// reliance is what the values of one of a result's columns take on trust.
type reliance struct {
	column int
	settings
	// byValue says that the type may be any of the user's, so that only a value shows whether it has members.
	byValue bool
}

// relianceOf is for a result that may be PostgreSQL's. Call it from whileOpen.
func (r *Result) relianceOf(column int) reliance {
	from, to, on := r.types[column], r.destinations[column].to, reliance{column: column}
	element := from.Element()
	isKept := value.TakesAnyText(to.Element())
	switch {
	case element.Kind != sqltype.Other && from.Kind == sqltype.List:
		on.settings, isKept = writtenBy[element.Kind], to.Kind == sqltype.Text || to.Kind == sqltype.Other
	case element.Kind != sqltype.Other:
		if writtenBy[from.Kind] == floatDigits && arrivesAsText(r.rows, column) {
			on.settings = floatDigits
		}
	case element.IsAmong(geometricTypes...):
		on.settings = floatDigits
	case element.IsAmong(timeRanges...):
		on.settings = dateStyle
	case !element.IsAmong(steadyTypes...):
		on.settings, on.byValue = floatDigits|dateStyle|intervalStyle|byteaOutput, true
	}
	if !isKept {
		on.settings &= floatDigits
	}
	return on
}

// postgresName matches the names of types that only PostgreSQL's drivers give.
var postgresName = regexp.MustCompile(`^(_|\d+$|RECORD$|[A-Z]+RANGE$)`)

// mayBePostgres also knows a column behind a wrapper that hides its driver.
func (r *Result) mayBePostgres(column int) bool {
	name := r.columns[column].DatabaseTypeName()
	return postgresName.MatchString(name) || slices.Contains(geometricTypes, name) || pgxRows(r.rows).IsValid() || isLibPQ(r.rows)
}

// sessionCheck finds out whether a source's session has written its values as they have been taken.
type sessionCheck struct {
	// waiting holds the columns that have had no such value yet.
	waiting []reliance

	mutex sync.Mutex
	// met holds the others, and verdict is what the session has said about them.
	met     []reliance
	verdict error
}

func (r *Result) checkSession(ctx context.Context) *sessionCheck {
	check := &sessionCheck{}
	whileOpen(r.rows, func() {
		for column, d := range r.destinations {
			if d.to == nil || !r.mayBePostgres(column) {
				continue
			}
			if on := r.relianceOf(column); on.settings != 0 {
				check.waiting = append(check.waiting, on)
			}
		}
		if check.waiting != nil {
			beforeRelease(r.rows, func(conn driver.Conn) { check.ask(ctx, conn, r) })
		}
	})
	return check
}

var errSessionUnknown = errors.New("the source's session cannot be asked how it has written its values; cast them to text in the query")

func (s *sessionCheck) see(row []any) {
	for i := len(s.waiting) - 1; i >= 0; i-- {
		on := s.waiting[i]
		if row[on.column] == nil || on.byValue && !mayHaveMembers(row[on.column]) {
			continue
		}
		s.waiting = slices.Delete(s.waiting, i, i+1)
		s.mutex.Lock()
		s.met, s.verdict = append(s.met, on), errSessionUnknown
		s.mutex.Unlock()
	}
}

// mayHaveMembers tells an array, a range or a composite with some number in it from an enum's label.
func mayHaveMembers(given any) bool {
	text, _ := value.TextOf(given)
	return text != "" && strings.Contains("([{", text[:1]) && strings.ContainsAny(text, "0123456789")
}

func (s *sessionCheck) ask(ctx context.Context, conn driver.Conn, r *Result) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.met == nil {
		return
	}
	isUsual, err := readSettings(ctx, conn)
	if err != nil {
		s.verdict = fmt.Errorf("%w: %w", errSessionUnknown, err)
		return
	}
	s.verdict = nil
	for _, on := range s.met {
		for i, usual := range usualSettings {
			if on.settings&usual.settings != 0 && isUsual[i] != true {
				s.verdict = fault.New(fault.BadCast, "the source's setting of %s may have changed the values of its column %s; run SET %[1]s = %[3]s before the query",
					usual.name, r.columns[on.column].Name(), usual.passing)
			}
		}
	}
}

// readSettings returns a bool for each of usualSettings.
func readSettings(ctx context.Context, conn driver.Conn) ([]driver.Value, error) {
	queryer, canQuery := conn.(driver.QueryerContext)
	if !canQuery {
		return nil, errors.ErrUnsupported
	}
	var tests []string
	for _, usual := range usualSettings {
		tests = append(tests, "pg_catalog.current_setting('"+usual.name+"') "+usual.test)
	}
	rows, err := queryer.QueryContext(ctx, "SELECT "+strings.Join(tests, ", "), nil)
	if err != nil {
		return nil, err
	}
	row := make([]driver.Value, len(tests))
	err = rows.Next(row)
	return row, errors.Join(err, rows.Close())
}

// result is for when the rows are closed.
func (s *sessionCheck) result() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.verdict
}
