package rowsource

import (
	"errors"

	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// projection is some columns of a store that belongs to someone else.
type projection struct {
	Store
	picked  []int
	columns []vector.Column
}

// Project returns the picked columns of a store, under the names in columns,
// without copying them. The result is read-only, and closing it leaves the store open.
func Project(store Store, picked []int, columns []vector.Column) Store {
	return &projection{store, picked, columns}
}

func (p *projection) Columns() []vector.Column { return p.columns }
func (p *projection) HasNulls(column int) bool { return p.Store.HasNulls(p.picked[column]) }
func (p *projection) Close() error             { return nil }

func (p *projection) Cursor(columns []int) Cursor {
	picked := make([]int, len(columns))
	for i, column := range columns {
		picked[i] = p.picked[column]
	}
	return p.Store.Cursor(picked)
}

func (p *projection) Put(int, *vector.Block) error {
	return errors.New("the memory table shares another's rows")
}
