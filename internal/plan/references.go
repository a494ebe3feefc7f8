package plan

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// References is how a statement keeps to the table's foreign keys to itself.
type References struct {
	// Links tell which rows refer to each other so that they need separate statements.
	Links []sift.Link
	// Unseen holds the foreign keys whose parents the client cannot recognise among
	// the rows. A row whose parent is not stored yet goes by itself.
	Unseen []Match
	// Reinserts says that FROM TABLE assigns a column whose change the server runs as a delete and an insert.
	// A row that does change one goes by itself, unless each foreign key is among the Edges and shows it to be a leaf.
	Reinserts bool
	Edges     []Edge
}

// Edge is a foreign key to columns that no row changes. Up finds a row's parent, and Down its children.
type Edge struct{ Up, Down Match }

// Match pairs inputs with the columns of the table that they are compared with.
type Match struct{ Inputs, Columns []int }

// Hierarchy is what it takes to write parents before their children. Without a hint that allows that, it is empty.
type Hierarchy struct {
	Parents []Parent
	// Keys holds the unique keys. Rows that share one keep their order.
	Keys []sift.Key
}

// Parent is a foreign key to the table itself, with the inputs that fill the columns which it refers to.
type Parent struct {
	Match
	ParentInputs []int
	// MayBeStored says that a query should ask which parents are stored already.
	// Their children need not wait for a later row that only updates such a parent.
	MayBeStored bool
}

func (p *planner) hierarchy() (h Hierarchy) {
	if !p.statement().ParentsFirst || len(p.Tuples) != 1 || p.hasOpenInputs() || p.unbound != "" {
		return h
	}
	supplied := func(columns []int) (inputs []int) {
		for _, c := range columns {
			inputs = append(inputs, inputOf(p.Tuples[0], c))
		}
		return inputs
	}
	// DuckDB cannot give a stored row another parent once it has children, so there they wait for its update too.
	updatesComeFirst := p.Shape.ChecksReferencesEarly && p.events()&backend.OnUpdate != 0
	mayBeStored := p.events()&backend.OnMerge != 0 && !updatesComeFirst
	for _, r := range p.Shape.References {
		compared := p.withoutComputedScope(r)
		child, parent := supplied(compared.Columns), supplied(compared.Parent)
		if len(child) == 0 || slices.Contains(slices.Concat(child, parent), backend.Computed) {
			continue
		}
		readable := p.Shape.HiddenKeys == "" && !slices.ContainsFunc(child, func(input int) bool { return p.Inputs[input].CastMayFail() })
		whole := len(child) == len(r.Columns)
		h.Parents = append(h.Parents, Parent{Match{child, compared.Parent}, parent, readable && whole && mayBeStored})
	}
	for _, key := range p.Shape.Keys {
		inputs := slices.DeleteFunc(supplied(key.Columns), func(input int) bool { return input == backend.Computed })
		if len(inputs) > 0 && len(inputs) <= sift.MaxKeyColumns {
			h.Keys = append(h.Keys, sift.Key{Columns: inputs, Nulls: key.Nulls})
		}
	}
	return h
}

// withoutComputedScope leaves out a column that is on both sides of a reference and that no input
// fills, as the tenant of (tenant, boss) REFERENCES (tenant, id) under VALUES (7, ?, ?).
func (p *planner) withoutComputedScope(r backend.Reference) (rest backend.Reference) {
	for i, c := range r.Columns {
		if c != r.Parent[i] || inputOf(p.Tuples[0], c) != backend.Computed {
			rest.Columns, rest.Parent = append(rest.Columns, c), append(rest.Parent, r.Parent[i])
		}
	}
	return rest
}

// references returns how rows can refer to each other, or an obstacle if the client cannot tell what some row refers to.
func (p *planner) references() (found References, obstacle string) {
	s, reinserts := p.statement(), func(c int) bool { return p.Shape.Columns[c].Reinserts }
	found.Reinserts = p.Shape.ChecksReferencesEarly && (slices.ContainsFunc(p.assigned(), reinserts) || s.Or.Has("REPLACE"))
	if found.Reinserts && (!s.FromTable || p.Verb == sqltext.Insert) {
		return found, "the table refers to itself, and the statement assigns a key, an indexed column or a list"
	}
	// A server that checks at the end of a statement takes its rows in any order, and the hint accepts that.
	anyOrder := s.ParentsFirst && !p.Shape.ChecksReferencesEarly
	if p.events()&backend.OnInsert == 0 || anyOrder {
		return found, ""
	}
	for _, r := range p.Shape.References {
		if len(p.Tuples) != 1 || p.assignsOtherThanInserted(r.Columns) || p.assignsPartOf(r.Columns) {
			return found, "the statement computes a foreign key to the table itself"
		}
		child, parent := p.inputsOf(r.Columns), p.inputsOf(r.Parent)
		switch {
		case p.insertsNull(r):
		case child == nil:
			return found, "the server computes a foreign key to the table itself"
		case parent != nil && slices.EqualFunc(child, parent, p.equalAsSent):
			found.Links = append(found.Links, sift.Link{Earlier: child, Later: parent})
			if p.Shape.ChecksReferencesEarly {
				found.Links = append(found.Links, sift.Link{Earlier: parent, Later: child})
			}
			if found.Reinserts && !overlap(r.Parent, p.assigned()) {
				found.Edges = append(found.Edges, Edge{Up: Match{child, r.Parent}, Down: Match{parent, r.Columns}})
			}
		case p.Shape.HiddenKeys != "":
			return found, p.Shape.HiddenKeys
		default:
			found.Unseen = append(found.Unseen, Match{child, r.Parent})
		}
	}
	return found, ""
}

// inputsOf returns the input that each column is inserted from, or nil if some column has none.
func (p *planner) inputsOf(columns []int) (inputs []int) {
	for _, c := range columns {
		input := inputOf(p.Tuples[0], c)
		if input == backend.Computed || p.isTriggered(c) || p.Inputs[input].MayDefault() {
			return nil
		}
		inputs = append(inputs, input)
	}
	return inputs
}

func (p *planner) insertsNull(r backend.Reference) bool {
	return slices.ContainsFunc(r.Columns, func(c int) bool {
		i := backend.IndexOf(p.Tuples[0], c)
		isNull := i < 0 && !r.HasDefault || i >= 0 && p.Tuples[0][i].Expr.IsNull()
		return isNull && !p.isTriggered(c)
	})
}

// assignsOtherThanInserted reports whether a conflict clause gives one of the columns anything but its excluded value.
func (p *planner) assignsOtherThanInserted(columns []int) bool {
	for _, a := range p.statement().Set {
		column := p.find(a.Column)
		if column < 0 || slices.Contains(columns, column) && !p.TakesExcluded(a) {
			return true
		}
	}
	return false
}

// assignsPartOf reports whether an update sets some of the columns, and leaves others that may differ from the input's.
func (p *planner) assignsPartOf(columns []int) bool {
	target, _ := p.statement().UpdatesOnConflict()
	known := slices.Concat(p.assigned(), backend.ColumnsOf(p.Match), p.Shape.FindAll(p.Dialect, target))
	return overlap(p.assigned(), columns) && !containsAll(known, columns) || p.givesPartOf(columns)
}

// equalAsSent reports whether the values of two inputs are equal on the server only if they are in the memory table.
func (p *planner) equalAsSent(first, second int) bool {
	a, b := p.Inputs[first], p.Inputs[second]
	if slices.Contains([]bool{a.AsText, b.AsText, a.Inexact, b.Inexact, a.Padded, b.Padded, a.Collated, b.Collated}, true) {
		return false
	}
	return a.Type.Kind.IsInteger() && b.Type.Kind.IsInteger() || a.Type == b.Type && !a.Type.Kind.IsFloat()
}
