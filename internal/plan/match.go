package plan

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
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
	found, why := p.Shape.KeyOn(columns)
	if found == nil {
		var names []string
		for _, id := range s.Key {
			names = append(names, id.Text)
		}
		return nil, fault.New(stateNoKey, "KEY (%s) is no unique key of table %s%s", strings.Join(names, ", "), s.Table, why)
	}
	return found, nil
}

// keepsStored reports whether an update leaves a default field's column alone: a stored row must not be numbered anew.
func (p *planner) keepsStored(column int) bool {
	c := &p.Shape.Columns[column]
	return c.Sequence || c.Generates && p.Shape.InKey(column)
}

// isMadeUp reports whether the server makes up a column's value for MODIFY's new rows, and no stored row is matched by it.
func (p *planner) isMadeUp(column int) bool {
	return len(p.Tuples) > 0 && p.Shape.Columns[column].Generates && p.TakesDefault(column) && backend.IndexOf(p.Match, column) < 0
}

// generatesPartOf reports whether a NULL in some input of a key stands for a value that the server makes up.
func (p *planner) generatesPartOf(inputs []int) bool {
	return slices.ContainsFunc(inputs, func(input int) bool { return p.Inputs[input].MayDefault() && p.Inputs[input].Generates })
}
