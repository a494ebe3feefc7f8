package value

import (
	"bytes"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// ErrZeroKey refuses a zero for a key that the table would have generated.
var ErrZeroKey = fault.New(fault.GeneratedColumn, `the field is zero, and the table generates this key. `+
	`To have it generated, insert with a column list that leaves it out, or tag the field db:"-" or db:",default". `+
	`To store the zero, name the column in a column list`)

// zeroTexts are the zero values of Go types that give their own text, as uuid.UUID does.
var zeroTexts = []string{"", "0", "00000000-0000-0000-0000-000000000000"}

// IsZero reports whether row i is what the zero value of a Go type converts to.
func IsZero(v *vector.Vector, i int, from GoKind) bool {
	if v.IsNull(i) {
		return false
	}
	if from == GoString {
		return v.Type.Width() == 0 && len(v.Bytes(i)) == 0
	}
	switch value := v.Bytes(i); v.Type.Kind {
	case vector.Date:
		return v.Int(i) == raw.MinDay
	case vector.Timestamp, vector.TimestampTZ:
		return v.Int(i) == raw.MinMicros
	case vector.Varchar:
		return slices.Contains(zeroTexts, raw.AsString(value))
	default:
		return len(bytes.TrimLeft(value, "\x00")) == 0
	}
}
