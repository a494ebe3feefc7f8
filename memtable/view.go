package memtable

import (
	"iter"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
)

// View is the rows that a table had when the view was made.
type View struct{ rows rowsource.View }

// View returns all of the table, for reading it by blocks. It copies no data.
func (t *Table) View() View { return View{rowsource.All(&t.store)} }

// Blocks yields the rows in order. A block is read-only and valid until the
// next one; none is empty. An error is the last thing yielded.
func (v View) Blocks() iter.Seq2[*Block, error] { return v.rows.Blocks() }

// Rows yields the rows in order, each as a new slice of what
// [vector.Vector.Value] returns. An error is the last thing yielded.
func (t *Table) Rows() iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		for block, err := range t.View().Blocks() {
			if err != nil {
				yield(nil, err)
				return
			}
			for row := range block.Rows() {
				values := make([]any, len(block.Vectors))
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
