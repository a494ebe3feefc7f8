package input

import (
	"cmp"
	"reflect"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// refusingZeros stops a converter at the first zero value.
func refusingZeros(convert converter, from value.GoKind) converter {
	return func(dst *vector.Vector, first, n, room int) (int, error) {
		start := dst.Rows
		done, err := convert(dst, first, n, room)
		for i := range done {
			if value.IsZero(dst, start+i, from) {
				return i, value.ErrZeroKey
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
			f = f.past(hop{}) // always NULL, so always filled
		}
		in.Fields[i] = f.filledWith(f.fill(now))
	}
}

// filledWith has the field give a value in place of NULL. It keeps to the field's own
// type if that holds the value, since conversion is then much faster.
func (f Field) filledWith(given any) Field {
	v := reflect.ValueOf(given)
	kind := value.KindOf(v.Type())
	sameKind := kind == f.kind || kind == value.GoInt && f.kind == value.GoUint
	if sameKind && (kind == value.GoTime || v.Convert(f.leaf).Convert(v.Type()).Equal(v)) {
		held := reflect.New(f.leaf)
		held.Elem().Set(v.Convert(f.leaf))
		f.filler.address = held.UnsafePointer()
	} else {
		f.kind, f.filler.boxed = value.GoDynamic, given
	}
	return f
}

// orFailing returns a value, or one that conversion refuses with the error.
func orFailing(given any, err error) any {
	if err != nil {
		return value.Failing{Err: err}
	}
	return given
}
