package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// This file binds FROM TABLE: it pairs the rows' fields with columns, and finds the key by which they match stored rows.

// bindFields matches the fields of FROM TABLE's argument with the table's columns.
func (p *planner) bindFields() error {
	s := p.statement()
	var key []int // by which rows match
	if s.Verb != sqltext.Insert {
		var err error
		p.key, err = p.matchKey()
		if err != nil {
			return err
		}
		key, p.MatchNulls = p.key.Columns, p.key.Nulls
	}
	wanted, err := p.columnsNamed(s.Columns)
	if err != nil {
		return err
	}
	if s.Verb == sqltext.Delete {
		wanted = key
	}
	columns, err := p.fieldColumns(wanted)
	if err != nil {
		return err
	}
	ignoresOthers := s.Columns != nil || s.Verb == sqltext.Delete
	var tuple []backend.Value
	for field, column := range columns {
		if ignoresOthers && !slices.Contains(wanted, column) {
			continue
		}
		c, matches, label := &p.Shape.Columns[column], slices.Contains(key, column), p.label(field)
		if label.InsertOnly && !matches && !p.inserts() {
			continue
		}
		if c.Generated && !matches {
			return &fault.Error{Column: c.Name, State: fault.GeneratedColumn, Err: fmt.Errorf("column %s is generated and takes no value", c.Name)}
		}
		v := backend.Value{Column: column, Input: p.addInput(field)}
		generatedKey := c.Generates && p.Shape.InKey(column) || c.ShowsGeneratedKey
		p.fill(v.Input, c).NotZero = generatedKey && p.mayBeUnset(field)
		defaults := label.Default
		if matches && !c.HasDefault() && !c.Generates {
			defaults = false // the default is NULL, so the key matches as any NULL does
		}
		if defaults && matches && c.HiddenDefault && !c.Generates {
			return &fault.Error{Column: c.Name, State: fault.NotSupported, Err: fmt.Errorf("column %s: %w", c.Name, errHiddenKeyDefault)}
		}
		p.Inputs[v.Input].Defaults, p.Inputs[v.Input].Stamp = defaults, label.Stamp
		p.Inputs[v.Input].Steady = defaults && matches && analyse.IsSteadyDefault(p.Dialect, c.Default)
		p.targets[v.Input].NotNull = c.NotNull && !defaults
		tuple = append(tuple, v)
		if matches {
			p.Match = append(p.Match, v)
		} else if key != nil && !label.InsertOnly && (!defaults || !p.keepsStored(column)) {
			p.Set = append(p.Set, v)
		}
		if label.Presence != 0 {
			p.bindPresence(v, label.Presence)
		}
	}
	if p.inserts() {
		p.Tuples = [][]backend.Value{tuple}
	}
	return p.checkSupplied(key, columns)
}

// label returns a field's options. Explain has no fields, and assumes plain ones.
func (p *planner) label(field int) input.Label {
	if p.Fields == nil {
		return input.Label{}
	}
	return p.Fields[field]
}

// inserts reports whether a statement with FROM TABLE may insert its rows.
func (p *planner) inserts() bool { return p.Verb == sqltext.Insert || p.Verb == sqltext.Modify }

func (p *planner) checkSupplied(key, fieldColumns []int) error {
	kind := "primary key"
	if p.statement().Key != nil {
		kind = "key"
	}
	for _, column := range key {
		name := p.Shape.Columns[column].Name
		if !slices.Contains(fieldColumns, column) {
			return fault.New(fault.NoColumn, "no field holds the %s's column %s", kind, name)
		}
		if inputOf(p.Match, column) == backend.Computed {
			return fault.New(fault.NoColumn, "the column list lacks the %s's column %s, by which rows are matched", kind, name)
		}
	}
	if len(p.Inputs) == 0 {
		return fault.New(fault.NoColumn, "no field matches a listed column of %s", p.statement().Table)
	}
	return nil
}

// mayBeUnset reports whether a zero in an inserted field could be one that nobody has filled in.
func (p *planner) mayBeUnset(field int) bool {
	s := p.statement()
	if s.Columns != nil || !p.inserts() || s.Overriding.Has("USER") {
		return false
	}
	return p.Fields != nil && !p.Scalars && !p.Fields[field].Optional && !p.Fields[field].Default
}

// fieldColumns returns the column of each field.
func (p *planner) fieldColumns(wanted []int) ([]int, error) {
	if p.Fields == nil {
		return slices.DeleteFunc(slices.Clone(wanted), func(c int) bool { return p.Shape.Columns[c].Generated }), nil
	}
	if p.Scalars && len(wanted) == 1 {
		return wanted, nil
	}
	table := fmt.Sprint("table ", p.statement().Table)
	if p.statement().Columns != nil || p.Verb == sqltext.Delete {
		return input.MatchListed(p.Fields, p.Shape.Names(), wanted, table)
	}
	return input.MatchColumns(p.Fields, p.Shape.Names(), table)
}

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
