package sift

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Rule is how the values that one key's rows have in a column come to one.
type Rule uint8

// The rules. Greatest, Least, First and Last pass over a NULL.
const (
	// Sum is NULL from the first NULL on, and SumWithoutNulls cannot take one.
	Sum Rule = iota
	SumWithoutNulls
	// Count counts the rows, whatever their values.
	Count
	Greatest
	Least
	First
	Last
)

// Running is a rule for one column. Its value at a row takes in the earlier rows with that key.
type Running struct {
	Rule   Rule
	Column int
	// LaterWinsTie is for Greatest and Least.
	LaterWinsTie bool
}

// Type returns the type of the running value, given the column's.
func (r Running) Type(of vector.Type) vector.Type {
	switch {
	case r.Rule > Count:
		return of
	case r.Rule != Count && of.Kind == vector.Decimal:
		return vector.Type{Kind: vector.Decimal, Precision: SumDigits, Scale: of.Scale}
	}
	return vector.Type{Kind: vector.BigInt}
}

// SumDigits is the precision of a sum, which stays below sumLimit.
const SumDigits, sumLimit = 18, 1e18

// Folding says how the rows with one key add up to a single row.
type Folding struct {
	// Guard, if set, is a version: only a row that becomes its running value takes effect.
	Guard *Running
	// Assigned is the column whose value such a row stores as its version. It must equal the Guard's.
	Assigned int
	Running  []Running
}

// FirstMisfit returns the first row that cannot be folded, or else the end of the view's bounds.
func (f *Folding) FirstMisfit(rows rowsource.View) (int, error) {
	_, end := rows.Bounds()
	var err error
	// scan moves the end back to the first row that fails a test.
	scan := func(fits func(block *vector.Block, i int) bool, columns ...int) {
		for block, readErr := range rows.Range(0, end).Select(columns...).Numbered().Blocks() {
			err = cmp.Or(err, readErr)
			for i := 0; err == nil && i < block.Rows(); i++ {
				if !fits(block, i) {
					end = int(block.Vectors[len(columns)].Int(i))
					return
				}
			}
		}
	}
	for _, r := range f.Running {
		if r.Rule >= Count {
			continue
		}
		var bound int64
		scan(func(block *vector.Block, i int) bool {
			term := read(&block.Vectors[0], i)
			bound += max(term.low, -term.low)
			isSmall := term.high == term.low>>63 && term.low > -sumLimit && term.low < sumLimit
			return isSmall && bound < sumLimit && (term.set || r.Rule == Sum)
		}, r.Column)
	}
	if f.Guard != nil && f.Guard.Column != f.Assigned {
		scan(func(block *vector.Block, i int) bool {
			compared, assigned := read(&block.Vectors[0], i), read(&block.Vectors[1], i)
			return compared.set == assigned.set && compared.compare(&assigned) == 0
		}, f.Guard.Column, f.Assigned)
	}
	return end, err
}

// Folded is a copy of some rows, with a further column for each running value.
type Folded struct {
	*rowsource.Store
	// Effective holds those that pass the guard. Last holds each key's last of these, which stands for them all.
	Effective, Last rowsource.Set
}

// Fold works out the running values. The view must have all of its source's columns, and no misfit. Only the
// candidates can take effect. Any other row gets the values that it would have led to, and passes none on.
func (f *Folding) Fold(rows rowsource.View, groups *Groups, candidates rowsource.Set, options rowsource.Options) (folded Folded, err error) {
	columns := rows.Columns()
	given := len(columns)
	for _, r := range f.Running {
		columns = append(columns, vector.Column{Name: "running", Type: r.Type(columns[r.Column].Type)})
	}
	folded.Store, err = rowsource.NewStore(columns, options)
	if err != nil {
		return folded, err
	}
	folded.Effective, folded.Last = rowsource.NewSet(rows.Len()), rowsource.NewSet(rows.Len())
	_, to := rows.Bounds()
	out, keys := vector.NewBlock(columns), make([]*keyState, to-groups.from)
	for block, err := range rows.Numbered().Blocks() {
		if err != nil {
			return folded, cmp.Or(err, folded.Close())
		}
		running := &vector.Block{Vectors: out.Vectors[given:]}
		running.Reset()
		for i := range block.Rows() {
			row := int(block.Vectors[given].Int(i))
			leader := groups.Leader(row) - groups.from
			key := keys[leader]
			if key == nil {
				key = &keyState{values: make([]cell, len(f.Running))}
				keys[leader] = key
			}
			isEffective := candidates.Has(row) && f.advances(key, block, i)
			for n, r := range f.Running {
				value := r.after(key.values[n], read(&block.Vectors[r.Column], i), key.rows)
				value.appendTo(&running.Vectors[n])
				if isEffective {
					key.values[n].keep(value)
				}
			}
			if isEffective {
				key.rows, key.last = key.rows+1, folded.Len()+i
				folded.Effective.Add(key.last)
			}
		}
		copy(out.Vectors, block.Vectors[:given])
		if err := folded.Put(folded.Len(), out); err != nil {
			return folded, cmp.Or(err, folded.Close())
		}
	}
	for _, key := range keys {
		if key != nil && key.rows > 0 {
			folded.Last.Add(key.last)
		}
	}
	return folded, nil
}

// keyState is what the rows so far have made of one key.
type keyState struct {
	version cell
	values  []cell
	// rows counts those that have taken effect, and last is the latest of them.
	rows, last int
}

// advances makes a row's version its key's, and reports whether the guard allows that.
func (f *Folding) advances(key *keyState, block *vector.Block, row int) bool {
	if f.Guard == nil {
		return true
	}
	version := read(&block.Vectors[f.Guard.Column], row)
	if key.version.set && !f.Guard.replaces(&key.version, &version) {
		return false
	}
	key.version.keep(version)
	return true
}

// after returns the running value after a further row, given that of so many earlier ones.
func (r Running) after(old, next cell, earlier int) cell {
	switch {
	case r.Rule == Count:
		return cell{set: true, low: int64(earlier + 1), isSum: true}
	case r.Rule < Count:
		return cell{set: next.set && (old.set || earlier == 0), low: old.low + next.low, isSum: true}
	case !old.set || r.replaces(&old, &next):
		return next
	}
	return old
}

// replaces reports whether a value takes the place of one that is not NULL.
func (r Running) replaces(old, next *cell) bool {
	if !next.set || r.Rule >= First {
		return next.set && r.Rule == Last
	}
	order := next.compare(old)
	return order == 0 && r.LaterWinsTie || order > 0 && r.Rule == Greatest || order < 0 && r.Rule == Least
}

// cell is one value. It is NULL unless set.
type cell struct {
	set bool
	// high and low are the halves of a number or a time. They order a float too.
	high, low int64
	// bytes is the stored form, which a sum lacks. isText says that it decides the order.
	bytes         []byte
	isText, isSum bool
}

func read(v *vector.Vector, row int) cell {
	if v.IsNull(row) {
		return cell{}
	}
	c := cell{set: true, bytes: v.Bytes(row)}
	switch width := v.Type.Width(); {
	case width == 0:
		c.isText = true
	case width == 16:
		c.low, c.high = int64(binary.LittleEndian.Uint64(c.bytes)), int64(binary.LittleEndian.Uint64(c.bytes[8:]))
	case v.Type.Kind.IsFloat():
		c.high = floatOrder(v.Float(row))
	default:
		c.low = v.Int(row)
		c.high = c.low >> 63
	}
	return c
}

// floatOrder sorts as the servers do: the zeros are equal, and NaN is the greatest.
func floatOrder(f float64) int64 {
	size := int64(math.Float64bits(math.Abs(f)))
	switch {
	case math.IsNaN(f):
		return math.MaxInt64
	case f < 0:
		return -size
	}
	return size
}

func (c *cell) compare(other *cell) int {
	if c.isText {
		return bytes.Compare(c.bytes, other.bytes)
	}
	return cmp.Or(cmp.Compare(c.high, other.high), cmp.Compare(uint64(c.low), uint64(other.low)))
}

// keep copies a value out of its block.
func (c *cell) keep(value cell) {
	value.bytes = append(c.bytes[:0], value.bytes...)
	*c = value
}

func (c *cell) appendTo(v *vector.Vector) {
	switch {
	case !c.set:
		v.AppendNull()
	case c.isSum:
		v.AppendInt(c.low)
	default:
		v.AppendBytes(c.bytes)
	}
}
