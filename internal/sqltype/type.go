// Package sqltype describes the type of a column, a result or a file's field in one way for all databases.
package sqltype

import (
	"math"
	"slices"
	"strings"
	"time"
)

// Kind is what a type's values mean, however they travel to the server.
type Kind uint8

// The kinds.
const (
	Other   Kind = iota // only the server knows the values, as of inet or a user's own type
	Untyped             // stands for a column where there is none, and takes any value
	Text
	Blob
	Boolean
	Integer
	Decimal
	Real
	Double
	Money
	UUID
	JSON
	Interval

	Time
	TimeTZ
	Date
	Timestamp
	TimestampTZ

	List // also an array of fixed length
	Struct
	Map
	Union // also VARIANT
	// PostgreSQL's names do not show these three, so only its catalog can give them.
	Composite
	Range
	Multirange
)

// IsExact reports whether the values are integers or decimals.
func (k Kind) IsExact() bool { return k == Integer || k == Decimal }

// IsFloat reports whether they are floats.
func (k Kind) IsFloat() bool { return k == Real || k == Double }

// IsDateTime reports whether they have a date, a time of day or both.
func (k Kind) IsDateTime() bool { return k >= Time && k <= TimestampTZ }

// HasDate reports whether they are dates or timestamps.
func (k Kind) HasDate() bool { return k >= Date && k <= TimestampTZ }

// HasZone reports whether they are times or timestamps with a time zone.
func (k Kind) HasZone() bool { return k == TimeTZ || k == TimestampTZ }

// IsNested reports whether they hold other values.
func (k Kind) IsNested() bool { return k >= List }

// Type is a type with all those that it is made of. It is read-only. The zero Type is unknown, and has no limits.
type Type struct {
	// Name is the whole name. A scalar's Base is that in upper case and without parameters.
	Name, Base string
	Kind       Kind

	// Precision, unless 0, is a decimal's digits. If HasScale is set, a number keeps Scale decimals.
	Precision, Scale int
	HasScale         bool
	// Bits is the size of an integer, or 0 if it has any length.
	Bits     int
	Unsigned bool
	// Step, unless 0, is the finest time that a date, a time or an interval keeps.
	Step time.Duration
	// Months, unless 0, says that an interval keeps only multiples of so many months: 12 for INTERVAL YEAR.
	Months int
	// Mark and Symbol are the decimal mark and the currency by which a session reads money.
	Mark, Symbol string

	// Members holds the type of a list's elements, of a struct's or a composite's fields, of a map's
	// key and value, of a range's bounds, or a multirange's range. Names are those of a struct's fields.
	Members []*Type
	Names   []string
}

// Day is the Step of a date.
const Day = 24 * time.Hour

var unknown Type

// Member returns one of the Members, or an unknown type if there are not so many.
func (t *Type) Member(i int) *Type {
	if i < 0 || i >= len(t.Members) {
		return &unknown
	}
	return t.Members[i]
}

// Field returns the place of a struct's field, whose name may be in any case, or -1.
func (t *Type) Field(name string) int {
	return slices.IndexFunc(t.Names, func(other string) bool { return strings.EqualFold(name, other) })
}

// Element returns the type of a list's elements at any depth, or else the type itself.
func (t *Type) Element() *Type {
	for t.Kind == List {
		t = t.Member(0)
	}
	return t
}

// Depth is how many lists lie around the Element: 2 for INTEGER[][].
func (t *Type) Depth() int {
	if t.Kind != List {
		return 0
	}
	return 1 + t.Member(0).Depth()
}

// Holds reports whether the type, or one inside it, is of one of these kinds.
func (t *Type) Holds(kinds ...Kind) bool {
	return slices.Contains(kinds, t.Kind) || slices.ContainsFunc(t.Members, func(member *Type) bool { return member.Holds(kinds...) })
}

// Edited returns a copy in which edit has been applied to the type and to all those inside it.
func (t *Type) Edited(edit func(*Type)) *Type {
	edited := *t
	edited.Members = nil
	for _, member := range t.Members {
		edited.Members = append(edited.Members, member.Edited(edit))
	}
	edit(&edited)
	return &edited
}

// MayBeText reports whether a blank may be a value, as far as the name tells. An address is known to need more.
func (t *Type) MayBeText() bool {
	return t.Kind == Text || t.Kind == Other && !t.IsAmong("INET", "CIDR", "MACADDR")
}

// IsAmong reports whether the Base is one of these.
func (t *Type) IsAmong(bases ...string) bool { return slices.Contains(bases, t.Base) }

// Includes reports whether both types are exact numbers of a fixed size, and t has each value of the other.
func (t *Type) Includes(other *Type) bool {
	least, most := t.bounds()
	otherLeast, otherMost := other.bounds()
	return otherMost > 0 && other.Scale <= t.Scale && otherLeast >= least && otherMost <= most
}

// bounds returns about the range of an exact number, or zeros if it has none.
func (t *Type) bounds() (least, most float64) {
	switch {
	case t.Bits > 0 && t.Unsigned:
		return 0, math.Ldexp(1, t.Bits)
	case t.Bits > 0:
		most = math.Ldexp(1, t.Bits-1)
	case t.Kind == Decimal && t.HasScale:
		most = math.Pow10(t.Precision - t.Scale)
	}
	return -most, most
}
