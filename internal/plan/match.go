package plan

import (
	"errors"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

const stateNoKey = "42P10"

var errHiddenKeyDefault = errors.New("rows cannot be matched by a default that is not the column's own; give the column one, or take the option default off the field")

// matchKey returns the key by which the rows of FROM TABLE find stored ones.
func (p *planner) matchKey() (*backend.Key, error) {
	s := p.statement()
	if s.Key == nil {
		if primary := p.Shape.PrimaryKey(); primary != nil {
			return primary, nil
		}
		return nil, fault.New(stateNoKey, "table %s has no primary key to match rows by; name a unique key with KEY (columns)", s.Table)
	}
	columns, err := p.columnsNamed(s.Key)
	if err != nil {
		return nil, err
	}
	var found *backend.Key
	why := ""
	for i := range p.Shape.Keys {
		key := &p.Shape.Keys[i]
		switch {
		case key.Opaque != "" && !key.Primary:
			if overlap(key.Columns, columns) { // its columns include those of its condition
				why += "; " + key.Name + " does not count, as " + key.Opaque
			}
		case !sameColumns(key.Columns, columns):
		case found == nil || found.Nulls == backend.NullsDistinct: // of two, the stricter one decides
			found = key
		}
	}
	if found == nil {
		return nil, fault.New(stateNoKey, "KEY (%s) is no unique key of table %s%s", identList(s.Key), s.Table, why)
	}
	return found, nil
}

func sameColumns(a, b []int) bool {
	return slices.Equal(slices.Compact(slices.Sorted(slices.Values(a))), slices.Sorted(slices.Values(b)))
}

func identList(ids []sqltext.Ident) (list string) {
	for i, id := range ids {
		if i > 0 {
			list += ", "
		}
		list += id.Text
	}
	return list
}

// keepsStored reports whether an update leaves a default field's column alone: a stored row must not be numbered anew.
func (p *planner) keepsStored(column int) bool {
	c := &p.Shape.Columns[column]
	return c.Sequence || c.Generates && p.Shape.InKey(column)
}

// takesDefault reports whether an inserted row may get a column's default.
func (p *planner) takesDefault(column int) bool {
	i := indexOf(p.Tuples[0], column)
	if i < 0 {
		return true
	}
	v := p.Tuples[0][i]
	return v.Expr.IsDefault() || v.Input != backend.Computed && p.Inputs[v.Input].MayDefault()
}

// isMadeUp reports whether the server makes up a column's value for MODIFY's new rows, and no stored row is matched by it.
func (p *planner) isMadeUp(column int) bool {
	return len(p.Tuples) > 0 && p.Shape.Columns[column].Generates && p.takesDefault(column) && indexOf(p.Match, column) < 0
}

// generatesPartOf reports whether a NULL in some input of a key stands for a value that the server makes up.
func (p *planner) generatesPartOf(inputs []int) bool {
	return slices.ContainsFunc(inputs, func(input int) bool { return p.Inputs[input].MayDefault() && p.Inputs[input].Generates })
}
