package rowsource

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// PresenceType is the type of a presence column, which is NULL in the rows that lack some other column's cell.
var PresenceType = vector.Type{Kind: vector.SmallInt}

// WithPresence returns the store with presence columns at its end, as [Store.Project] does. absent holds the rows
// that lack each column, or nil. presence holds the number of each column's presence column, or 0 if it needs none.
// Columns that the same rows lack share one.
func (s *Store) WithPresence(absent []Set) (extended *Store, presence []int) {
	extended, presence = s.Project(All(s).Selected(), slices.Clone(s.columns)), make([]int, len(s.columns))
	for column, rows := range absent {
		if rows == nil {
			continue
		}
		if first := slices.IndexFunc(absent, func(other Set) bool { return slices.Equal(other, rows) }); first < column {
			presence[column] = presence[first]
			continue
		}
		presence[column] = len(extended.columns)
		extended.columns = append(extended.columns, vector.Column{Name: "presence", Type: PresenceType})
		for b := range extended.blocks {
			block := &extended.blocks[b]
			block.extents = append(block.extents, extent{absent: rows, nulls: true})
		}
	}
	return extended, presence
}

// readPresence makes v the presence column of so many rows from first on.
func readPresence(v *vector.Vector, absent Set, first, rows int) {
	v.Reset(PresenceType)
	v.Rows, v.Data = rows, append(v.Data, make([]byte, rows*PresenceType.Width())...)
	for start, end := range absent.Runs(first, first+rows) {
		for row := start; row < end; row++ {
			v.SetNull(row - first)
		}
	}
}

// AddNulls adds to a set each row of the view's range whose first column is NULL. It ignores [View.Only].
func (v View) AddNulls(set Set) error {
	first := v.from
	for block, err := range v.Only(nil).In(Order{}).Blocks() {
		if err != nil {
			return err
		}
		for i := range block.Rows() {
			if block.Vectors[0].IsNull(i) {
				set.Add(first + i)
			}
		}
		first += block.Rows()
	}
	return nil
}
