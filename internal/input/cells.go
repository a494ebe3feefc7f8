package input

import (
	"reflect"
	"time"
	"unsafe"

	"github.com/go-dbsl/go-dbsl/internal/value"
)

// This file holds all of the package's unsafe code. It reads the caller's
// slices and structs in place, at offsets that reflection worked out once.

// cells are n Go values of one type, stride bytes apart. A repeated value has stride 0.
type cells struct {
	base   unsafe.Pointer
	stride uintptr
	n      int
}

func cellsOf(slice reflect.Value) *cells {
	return &cells{slice.UnsafePointer(), slice.Type().Elem().Size(), slice.Len()}
}

func (c cells) address(i int) unsafe.Pointer { return unsafe.Add(c.base, uintptr(i)*c.stride) }

func cell[T any](c cells, i int) T { return *(*T)(c.address(i)) }

// field returns n of the cells, from the given one, narrowed to the field at an offset.
func (c cells) field(from, n int, offset uintptr) cells {
	return cells{unsafe.Add(c.address(from), offset), c.stride, n}
}

// memory returns the bytes of cells that lie side by side.
func (c cells) memory() []byte { return unsafe.Slice((*byte)(c.base), uintptr(c.n)*c.stride) }

// hop is one step on the way from a row to a field, at which the field may turn out to be NULL.
// It adds offset, and then makes the test that is set. If none is, the field is always NULL.
type hop struct {
	offset uintptr
	// pointee is the element type of a pointer to follow.
	pointee reflect.Type
	// flag is the offset of a sql.Null's Valid flag.
	flag uintptr
	// unlessZero is the type of a value whose zero counts as NULL.
	unlessZero reflect.Type
}

func isZeroAt(t reflect.Type, p unsafe.Pointer) bool {
	switch t {
	case nil:
		return true
	case value.TimeType:
		return (*time.Time)(p).IsZero()
	}
	return reflect.NewAt(t, p).Elem().IsZero()
}

// locate returns the address of a row's field, or nil for NULL.
func (f *Field) locate(row int) unsafe.Pointer {
	if f.listed != nil {
		row = int((*f.listed)[row])
	}
	if p := f.follow(f.rows.address(row)); p != nil {
		return p
	}
	return f.filler.address
}

// filler is what a field gives in place of NULL: a value of its leaf's type at an address, or else a boxed one.
type filler struct {
	address unsafe.Pointer
	boxed   any
}

// within returns the address of the field, of type T, in a copied row, or nil for NULL.
func within[T any](f *Field, rows cells) *T { return (*T)(f.follow(rows.base)) }

// repoint copies what a pointer in a copied row points to into a slice, and makes it point at that copy.
func (f *Field) repoint(rows cells, copies reflect.Value, i int) {
	if pointer := within[unsafe.Pointer](f, rows); pointer != nil && *pointer != nil {
		copied := copies.Index(i)
		copied.Set(reflect.NewAt(f.leaf, *pointer).Elem())
		*pointer = unsafe.Pointer(copied.UnsafeAddr())
	}
}

func (f *Field) follow(p unsafe.Pointer) unsafe.Pointer {
	for _, h := range f.hops {
		p = unsafe.Add(p, h.offset)
		switch {
		case h.pointee != nil:
			p = *(*unsafe.Pointer)(p)
		case h.flag != 0 && !*(*bool)(unsafe.Add(p, h.flag)), h.flag == 0 && isZeroAt(h.unlessZero, p):
			p = nil
		}
		if p == nil {
			return nil
		}
	}
	return unsafe.Add(p, f.offset)
}

// gather copies a field of the rows from first on into values, marking NULLs.
func gather[T any](f *Field, first int, values []T, nulls []bool) cells {
	var zero T
	gathered := cells{unsafe.Pointer(unsafe.SliceData(values)), unsafe.Sizeof(zero), len(values)}
	if len(f.hops) == 0 { // in so tight a loop, the processor fetches many rows from memory at once
		rows := f.rows.field(0, 0, f.offset)
		for i, row := range (*f.listed)[first:][:len(values)] {
			values[i] = cell[T](rows, int(row))
		}
		return gathered
	}
	for i := range values {
		p := f.locate(first + i)
		nulls[i] = p == nil
		if p == nil {
			values[i] = zero
		} else {
			values[i] = *(*T)(p)
		}
	}
	return gathered
}

// reflected returns a row's field in place, or the zero Value for NULL.
func (f *Field) reflected(row int) reflect.Value { return reflect.NewAt(f.leaf, f.locate(row)).Elem() }

// value boxes a row's field.
func (f *Field) value(row int) any {
	p := f.locate(row)
	var boxed any
	switch {
	case p == nil && f.filler.boxed == nil:
		return nil
	case p == nil:
		boxed = f.filler.boxed
	case f.encode != nil:
		boxed = orFailing(f.encode(reflect.NewAt(f.encoded, p).Elem().Interface()))
	case f.leaf == anyType:
		boxed = *(*any)(p)
	case f.byAddress:
		boxed = reflect.NewAt(f.leaf, p).Interface()
	default:
		boxed = reflect.NewAt(f.leaf, p).Elem().Interface()
	}
	return f.translated(boxed)
}

func (f *Field) translated(boxed any) any {
	if f.translate != nil && boxed != nil {
		return orFailing(f.translate(boxed))
	}
	return boxed
}

func (c cells) isNilPointer(i int) bool { return cell[unsafe.Pointer](c, i) == nil }

// prefetch reads n wide rows front to back, which the processor does far faster
// than it serves the first pass over one field of each. The sum only keeps the reads from being optimised away.
//
//go:noinline
//go:norace
func (f *Field) prefetch(from, n int) (sum byte) {
	const cacheLine = 64
	c := f.rows
	if c == nil || c.stride <= cacheLine || c.stride > 32*cacheLine {
		return 0
	}
	if f.listed == nil {
		for memory, i := c.field(from, n, 0).memory(), 0; i < len(memory); i += cacheLine {
			sum += memory[i]
		}
		return sum
	}
	for _, row := range (*f.listed)[from:][:n] {
		memory := c.field(int(row), 1, 0).memory()
		for i := 0; i < len(memory); i += cacheLine {
			sum += memory[i]
		}
		sum += memory[len(memory)-1]
	}
	return sum
}

// prefetchStrings is prefetch for strings that lie scattered. A loop that copies them would wait for each in turn.
//
//go:noinline
//go:norace
func (c cells) prefetchStrings() (sum byte) {
	for i := range c.n {
		if s := cell[string](c, i); s != "" {
			sum += s[0] + s[len(s)-1]
		}
	}
	return sum
}
