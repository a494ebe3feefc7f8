package convert

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

var errZeroKey = fault.New(fault.GeneratedColumn, `the field is zero, and the table generates this key. `+
	`To have it generated, insert with a column list that leaves it out, or tag the field db:"-" or db:",default". `+
	`To store the zero, name the column in a column list`)

// zeroTexts are the zero values of Go types that spell themselves, as uuid.UUID does.
var zeroTexts = []string{"", "0", "00000000-0000-0000-0000-000000000000"}

// isZero reports whether row i is what the zero value of a Go type converts to.
func isZero(v *vector.Vector, i int, from goKind) bool {
	if v.IsNull(i) {
		return false
	}
	if from == goString {
		return v.Type.Width() == 0 && len(v.Bytes(i)) == 0
	}
	switch value := v.Bytes(i); v.Type.Kind {
	case vector.Date:
		return v.Int(i) == raw.MinDay
	case vector.Timestamp, vector.TimestampTZ:
		return v.Int(i) == raw.MinMicros
	case vector.Varchar:
		return slices.Contains(zeroTexts, asString(value))
	default:
		return len(bytes.TrimLeft(value, "\x00")) == 0
	}
}

// refusingZeros stops a converter at the first zero value.
func refusingZeros(convert converter, from goKind) converter {
	return func(dst *vector.Vector, first, n, room int) (int, error) {
		start := dst.Rows
		done, err := convert(dst, first, n, room)
		for i := range done {
			if isZero(dst, start+i, from) {
				return i, errZeroKey
			}
		}
		return done, err
	}
}

// NullZeros has the fields with the tag option default read as NULL where they are zero.
func (in *Input) NullZeros() {
	for i, f := range in.Fields {
		if f.Default {
			in.Fields[i] = f.nullIfZero()
		}
	}
}

func (f Field) nullIfZero() Field {
	if f.Optional {
		return f
	}
	return f.past(hop{unlessZero: cmp.Or(f.encoded, f.leaf)})
}

// fillZeros has the fields with a [Tag]'s Fill give that in place of a zero. All get the same time.
func (in *Input) fillZeros() {
	var now time.Time
	for i, f := range in.Fields {
		if f.fill == nil {
			continue
		}
		if now.IsZero() {
			now = time.Now().Truncate(time.Microsecond) // so that no server rounds it up
		}
		f = f.nullIfZero()
		if f.Stamp {
			f = f.past(hop{})
		}
		in.Fields[i] = f.filledWith(f.fill(now))
	}
}

// filledWith keeps to the field's own type if that holds the value, since conversion is then much faster.
func (f Field) filledWith(value any) Field {
	v := reflect.ValueOf(value)
	kind := kindOf(v.Type())
	sameKind := kind == f.kind || kind == goInt && f.kind == goUint
	if sameKind && (kind == goTime || v.Convert(f.leaf).Convert(v.Type()).Equal(v)) {
		held := reflect.New(f.leaf)
		held.Elem().Set(v.Convert(f.leaf))
		f.filler.address = held.UnsafePointer()
	} else {
		f.kind, f.filler.boxed = goDynamic, value
	}
	return f
}

// orFailing returns a value, or one that conversion refuses with the error.
func orFailing(value any, err error) any {
	if err != nil {
		return failing{err}
	}
	return value
}
