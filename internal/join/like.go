package join

import (
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// likeColumns returns, as a table, the columns that a LIKE names.
func likeColumns(occurrence rewrite.TableArgument, tables *catalog) (*backend.Shape, error) {
	columns, err := tables.columns(occurrence.Like)
	all := &backend.Shape{Columns: columns}
	if err != nil || occurrence.Columns == nil {
		return all, err
	}
	listed := &backend.Shape{}
	for _, id := range occurrence.Columns {
		i := all.Find(tables.traits.Dialect, id)
		if i < 0 {
			return nil, fault.New(fault.NoColumn, "table %s has no column %s", occurrence.Like, rewrite.Name{id})
		}
		listed.Columns = append(listed.Columns, columns[i])
	}
	return listed, nil
}

// takeTypes gives each field the column of its name.
func (t *argument) takeTypes(like *backend.Shape, name rewrite.Name) error {
	matched := false
	for i := range t.fields {
		column, err := t.input.Fields[i].Match(like.Names())
		if err != nil {
			return err
		}
		if len(t.fields) == 1 && len(like.Columns) == 1 {
			column = 0
		}
		if column >= 0 {
			t.fields[i].column, t.fields[i].like, matched = &like.Columns[column], true, true
		}
	}
	if !matched {
		return fault.New(fault.NoColumn, "no field matches a column of %s; for single values write TABLE(? LIKE %[1]s(column))", name)
	}
	return nil
}
