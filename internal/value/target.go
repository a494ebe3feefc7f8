// Package value decides whether and how a value enters a column.
//
// Every value ends in a [Target], which appends it to a vector as a single-row statement would store it. A value
// from a query's result or a file passes a [Converter] first, which refuses what the column would change.
package value

import (
	"errors"
	"reflect"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Target is a column to fill from a field of the input.
type Target struct {
	vector.Column
	Rules
	Field int // the field's index
	// AsText makes the column travel as Varchar, for the server to cast.
	AsText bool
	// NotZero refuses a Go type's zero value, for a key that the server would have generated.
	NotZero bool
}

// Rules say how a back end stores a Go value in one column. The zero value
// checks the type's own range and rounds decimals half away from zero.
type Rules struct {
	// NotNull refuses NULL.
	NotNull bool
	// MaxLength, if not 0, limits a Varchar in LengthUnit and a Blob in bytes.
	// As in SQL, blanks past the limit are dropped.
	MaxLength  int
	LengthUnit LengthUnit
	// NoNUL refuses text with a NUL character.
	NoNUL bool
	// Finite refuses NaN and infinities in a float column. The typed loops ignore it, so the back end must check sets.
	Finite bool
	// Min and Max, unless both are 0, narrow an integer type's range.
	Min, Max int64
	// Rounding applies to a Decimal.
	Rounding Rounding
	// WallClock stores a time.Time in a Timestamp by its local reading, not in UTC.
	WallClock bool
	// InUTC reads the calendar and clock of every time.Time in UTC.
	InUTC bool
	// Tick, if not 0, is the step that a Time or Timestamp is cut down to.
	Tick time.Duration
	// BytesAreText lets a []byte stand for the text that it holds.
	BytesAreText bool
	// Policy is Exact for a value that is compared. One that would be rounded or cut then gives ErrNeedsDriver.
	Policy Policy
	// ServerParses lets a column turn to AsText at a string that this
	// package does not read, such as "infinity". Otherwise such a string is an error.
	ServerParses bool
	// Format is set on a Varchar that stands in for a type outside this
	// package. It writes any value but a string as text, or reports that it cannot.
	Format func(value any) (text string, ok bool)
	// Adapter, if set, is asked first about Go types with methods.
	Adapter Adapter
	// FormatterFor, if set beside Format, returns the Formatter for a Go type, or nil if there is none.
	FormatterFor func(reflect.Type) Formatter
}

// Policy is what becomes of a value that its column would round or cut.
type Policy uint8

// The policies.
const (
	// AsDriver stores it as a single-row statement would. It is for a program's own Go values.
	AsDriver Policy = iota
	// Exact refuses it. It is for a query's result and for a file.
	Exact
	// Round rounds it half away from zero, but never to an integer, a date or whole months.
	Round
)

// Adapter converts the Go types whose methods mean something to the inner
// driver, such as an integer with a String method in a text column.
type Adapter interface {
	// Adapts reports whether the values of a Go type go through Adapt.
	Adapts(reflect.Type) bool
	// Adapt returns the value as nil, a number, a bool, a string, []byte or a time.Time.
	Adapt(value any) (any, error)
}

// Adapts reports whether the Adapter converts a Go type.
func (r *Rules) Adapts(t reflect.Type) bool {
	return r.Adapter != nil && t != nil && r.Adapter.Adapts(t)
}

// LengthUnit is what a text column's length counts.
type LengthUnit uint8

// The units of a text length.
const (
	Characters LengthUnit = iota // Unicode code points
	Octets                       // bytes of UTF-8
	UTF16Units                   // two for a character past U+FFFF, else one
)

// Rounding is how a number with too many decimals becomes a Decimal.
type Rounding uint8

const (
	// HalfAway rounds half away from zero, a float by its shortest digits.
	HalfAway Rounding = iota
	// ScaledFloat is HalfAway, but scales a float in floating point first.
	ScaledFloat
	// Truncate drops the extra decimals.
	Truncate
	// WholeFloats is HalfAway, but refuses a float with a fraction, as an integer column does.
	WholeFloats
)

// ErrNeedsDriver marks a value with no certain form in its column's type. Only
// the database driver can tell what a single-row statement would store.
var ErrNeedsDriver = errors.New("no memory-table form")

// ErrUnreadText marks a string that only the server can judge.
var ErrUnreadText = errors.New("unrecognised spelling")

// asRefusal finds a conversion failure that does not know its row yet.
func asRefusal(err error) (*fault.Error, bool) {
	e, ok := errors.AsType[*fault.Error](err)
	return e, ok && e.Row == 0
}

var errNull = fault.New(fault.NullValue, "NULL in a NOT NULL column")

func tooLarge(size int) error {
	return fault.New(fault.TooLarge, "a value of %d bytes is past the limit of %d", size, vector.MaxValueSize)
}

// At adds the column and the row, counted from 0, to a conversion failure.
func (t *Target) At(row int, err error) *fault.Error {
	placed := &fault.Error{Row: row + 1, Column: t.Name, State: fault.BadValue, Err: err}
	if r, ok := asRefusal(err); ok {
		placed.State, placed.Err = r.State, r.Err
	}
	return placed
}

// StandsInAsText reports whether the column travels as text in place of its own type.
func (t *Target) StandsInAsText() bool { return t.AsText || t.Format != nil }

// Wire returns the column as it travels.
func (t *Target) Wire() vector.Column {
	if t.AsText {
		return vector.Column{Name: t.Name, Type: vector.Type{Kind: vector.Varchar}}
	}
	return t.Column
}

// WireColumns returns the columns of the table that the targets make.
func WireColumns(targets []Target) []vector.Column {
	columns := make([]vector.Column, len(targets))
	for i := range targets {
		columns[i] = targets[i].Wire()
	}
	return columns
}

// hasRange reports whether Min and Max apply.
func (r *Rules) hasRange() bool { return r.Min != 0 || r.Max != 0 }

// IntegerRange returns the least and the greatest value of an integer column.
func (t *Target) IntegerRange() (low, high int64) {
	if t.hasRange() {
		return t.Min, t.Max
	}
	low = -1 << (8*t.Type.Width() - 1)
	return low, ^low
}

// Formatter appends the text that Format or Adapter would give for a value of one Go type, only faster.
// It reports false to leave the value to them.
type Formatter func(text []byte, value reflect.Value) ([]byte, bool)

// TakesAllOf reports whether the target stores every value of a type as it is.
func (t *Target) TakesAllOf(from vector.Type) bool {
	limited := t.MaxLength != 0 || t.NoNUL || t.hasRange()
	return from == t.Wire().Type && !limited && t.Tick <= time.Microsecond
}
