package rowsource

import (
	"iter"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/progress"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// RowNumber stands in [View.Select] for a BigInt column of the source's row numbers, from 0.
const RowNumber = -1

// rowMark stands for the column that [View.Marked] adds.
const rowMark = -2

// View is some of a source's rows and columns. Making one copies no data.
type View struct {
	source   Source
	columns  []int
	from, to int
	only     Set // nil for every row
	marks    Set
	order    Order
	meter    *progress.Meter
}

// All returns every row and column of a source.
func All(source Source) View {
	columns := make([]int, len(source.Columns()))
	for i := range columns {
		columns[i] = i
	}
	return View{source: source, columns: columns, to: source.Len()}
}

// Select returns the view's rows with these columns of the source.
func (v View) Select(columns ...int) View { v.columns = columns; return v }

// Numbered returns the view with [RowNumber] as a further, last column.
func (v View) Numbered() View { return v.Select(append(slices.Clone(v.columns), RowNumber)...) }

// Marked returns the view with a further, last column, which is true for the rows in a set.
func (v View) Marked(rows Set) View {
	v.marks = rows
	return v.Select(append(slices.Clone(v.columns), rowMark)...)
}

// Range returns the view's rows among the source's rows [from, to).
func (v View) Range(from, to int) View {
	v.from = max(v.from, from)
	v.to = max(v.from, min(v.to, to))
	return v
}

// Cut returns the view's rows before one of the source's, and the rest.
func (v View) Cut(row int) (before, rest View) { return v.Range(0, row), v.Range(row, v.to) }

// Only returns the rows of the view's range that are in the set, which replaces any earlier one.
func (v View) Only(rows Set) View { v.only = rows; return v }

// Among returns the view's rows that are in a set too.
func (v View) Among(rows Set) View {
	if v.only == nil {
		return v.Only(rows)
	}
	both := make(Set, min(len(rows), len(v.only)))
	for i := v.from >> 6; i < min(len(both), (v.to+63)>>6); i++ {
		both[i] = rows[i] & v.only[i]
	}
	return v.Only(both)
}

// Except returns the view's rows that are not in a set.
func (v View) Except(rows Set) View {
	others := v.NewSet().Complement()
	for i := range min(len(others), len(rows)) {
		others[i] &^= rows[i]
	}
	return v.Among(others)
}

// NewSet returns an empty set with room for any row within the view's Bounds.
func (v View) NewSet() Set { return NewSet(v.to) }

// AddTo puts the view's rows in a set, and returns that.
func (v View) AddTo(set Set) Set {
	for start, end := range v.Runs() {
		set.AddRange(start, end)
	}
	return set
}

// Metered returns a view whose readers count their rows as sent, on a meter that may be nil.
func (v View) Metered(meter *progress.Meter) View { v.meter = meter; return v }

// Selected returns the source's number of each of the view's columns.
func (v View) Selected() []int { return v.columns }

// Bounds returns the range of the source's rows that the view lies in.
func (v View) Bounds() (from, to int) { return v.from, v.to }

// Columns returns the view's columns.
func (v View) Columns() []vector.Column {
	columns := make([]vector.Column, len(v.columns))
	for i, c := range v.columns {
		switch c {
		case RowNumber:
			columns[i] = vector.Column{Name: "row", Type: vector.Type{Kind: vector.BigInt}}
		case rowMark:
			columns[i] = vector.Column{Name: "marked", Type: vector.Type{Kind: vector.Boolean}}
		default:
			columns[i] = v.source.Columns()[c]
		}
	}
	return columns
}

// Runs yields the view's rows as stretches [start, end) of the source's.
func (v View) Runs() iter.Seq2[int, int] {
	if v.only != nil {
		return v.only.Runs(v.from, v.to)
	}
	return func(yield func(int, int) bool) { _ = v.from < v.to && yield(v.from, v.to) }
}

// Numbers yields the source's number of each of the view's rows.
func (v View) Numbers() iter.Seq[int] {
	return func(yield func(int) bool) {
		for row := v.from; row < v.to; row++ {
			if v.Has(row) && !yield(row) {
				return
			}
		}
	}
}

// Has reports whether the view holds a row, which must be within its Bounds.
func (v View) Has(row int) bool { return v.only == nil || v.only.Has(row) }

// Len returns the number of rows in the view.
func (v View) Len() int {
	if v.only == nil {
		return max(v.to-v.from, 0)
	}
	rows := 0
	for start, end := range v.Runs() {
		rows += end - start
	}
	return rows
}

// Skip returns the view without its first n rows. Its Bounds start at the next of its rows, if there is one.
func (v View) Skip(n int) View {
	for start, end := range v.Runs() {
		if n < end-start {
			return v.Range(start+n, v.to)
		}
		n -= end - start
	}
	return v.Range(v.to, v.to)
}

// Split cuts the view into consecutive views of the given number of rows; the last may be shorter.
func (v View) Split(rows int) (parts []View) {
	from, held := v.from, 0
	for start, end := range v.Runs() {
		for held+end-start >= rows {
			start += rows - held
			parts = append(parts, v.Range(from, start))
			from, held = start, 0
		}
		held += end - start
	}
	if held > 0 {
		parts = append(parts, v.Range(from, v.to))
	}
	return parts
}

// Blocks yields the view's rows. A block is read-only and valid until
// the next one; none is empty.
func (v View) Blocks() iter.Seq2[*vector.Block, error] {
	return func(yield func(*vector.Block, error) bool) {
		r := v.Reader()
		defer r.Close()
		for {
			block, err := r.Next()
			atEnd := block == nil && err == nil
			if atEnd || !yield(block, err) || err != nil {
				return
			}
		}
	}
}

// Rows yields the rows in order, each as one reused slice of what
// [vector.Vector.Value] returns. An error is the last thing yielded.
func (v View) Rows() iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		values := make([]any, len(v.columns))
		for block, err := range v.Blocks() {
			if err != nil {
				yield(nil, err)
				return
			}
			for row := range block.Rows() {
				for i := range values {
					values[i] = block.Vectors[i].Value(row)
				}
				if !yield(values, nil) {
					return
				}
			}
		}
	}
}
