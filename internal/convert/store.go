package convert

import (
	"time"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// StoreText appends the value that a text spells to a vector of the target's
// type. It appends nothing if it returns an error.
func (t *Target) StoreText(dst *vector.Vector, text string) error { return t.putText(dst, text) }

// StoreTime is [Target.StoreText] for a date, a time of day or a timestamp.
func (t *Target) StoreTime(dst *vector.Vector, at time.Time) error { return t.putTime(dst, at) }

// StoreValue is [Target.StoreText] for a value of any Go type.
func (t *Target) StoreValue(dst *vector.Vector, value any) error { return t.putAny(dst, value) }

// TextLength returns the length of a text in the unit of MaxLength.
func (r *Rules) TextLength(text string) int { return r.LengthUnit.count(text) }
