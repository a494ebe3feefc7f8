package plan

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// A row with an absent cell has the outcome of a statement that does not list its column.
// The cell holds NULL, and a further input, its presence, tells it from a NULL that was given.

var presenceColumn = backend.Column{Column: vector.Column{Name: "presence", Type: rowsource.PresenceType}, SQLType: "SMALLINT"}

// bindPresence lets a value's cell be absent. field is the one that is NULL then.
func (p *planner) bindPresence(v backend.Value, field int) {
	if backend.IndexOf(p.Match, v.Column) >= 0 { // rows match by what they give, so an absent key is a NULL
		return
	}
	column := p.withKnownDefault(p.Inputs[v.Input].Column)
	column.HiddenDefault = column.HiddenDefault || p.noticesListing(v.Column)
	if p.Verb == sqltext.Insert && !column.HasDefault() {
		return
	}
	presence := slices.IndexFunc(p.targets, func(t value.Target) bool { return t.Field == field })
	if presence < 0 {
		presence = p.addInput(field)
		p.fill(presence, &presenceColumn)
	}
	in := &p.Inputs[v.Input]
	in.Column, in.Presence, in.Unassigned = column, presence, p.noticesAssignment(v.Column)
	p.targets[v.Input].NotNull = false
}

// withKnownDefault returns the column with an expression for a hidden default, if this statement can use one.
func (p *planner) withKnownDefault(column *backend.Column) *backend.Column {
	known := *column
	if column.TypeDefault != "" {
		known.HiddenDefault = false
		if column.TypeDefault != "NULL" {
			known.Default, known.Generates = column.TypeDefault, column.Generates || analyse.Generates(p.Dialect, column.TypeDefault)
		}
	}
	if column.Counter != nil && p.statement().Overriding.Has("SYSTEM") {
		known.HiddenDefault = false
	}
	return &known
}

// noticesListing reports whether inserting a column's default may differ from leaving the column out. A shared
// sequence would be drawn from in another order, and a role may be allowed to update a column but not to insert it.
func (p *planner) noticesListing(column int) bool {
	return p.sharesSequence(column) || p.Verb == sqltext.Modify && p.Shape.Columns[column].Restricted
}

// noticesAssignment reports whether setting a column to its own value may differ from leaving it alone, as it does to a trigger.
func (p *planner) noticesAssignment(column int) bool {
	c := &p.Shape.Columns[column]
	switch {
	case p.Shape.Triggers&backend.OnUpdate != 0, p.Shape.RowLock != "", p.Shape.HiddenKeys != "":
		return true
	case p.statement().AcceptDuplicates && p.Shape.InKey(column): // the query for a duplicate takes only given values
		return true
	}
	return c.Restricted || c.HiddenDefault && c.TypeDefault == ""
}

// presencesOf returns the presence of each of the columns that an update assigns, or 0 for one that is always given.
func (p *planner) presencesOf(columns []int) (presences []int) {
	for _, v := range p.Set {
		if v.Input != backend.Computed && slices.Contains(columns, v.Column) {
			presences = append(presences, p.Inputs[v.Input].Presence)
		}
	}
	return presences
}

// givesPartOf reports whether a row may assign some of the columns and keep others.
func (p *planner) givesPartOf(columns []int) bool {
	return len(slices.Compact(p.presencesOf(columns))) > 1
}

// presencesHiding returns the presences of the cells without which the client cannot tell a row's value of a key.
func (p *planner) presencesHiding(key *backend.Key) []int {
	takesFixedDefault := func(v backend.Value) bool {
		in := p.Inputs[v.Input]
		return slices.Contains(key.Columns, v.Column) && in.MayDefault() && !in.Generates
	}
	if !p.givesPartOf(key.Columns) && !slices.ContainsFunc(p.Set, takesFixedDefault) {
		return nil
	}
	return slices.DeleteFunc(p.presencesOf(key.Columns), func(presence int) bool { return presence == 0 })
}

// mayInsertOnlyDefaults reports whether a row could leave a set-based insert without any column.
func (p *planner) mayInsertOnlyDefaults() bool {
	isListed := func(v backend.Value) bool { return !p.Inputs[v.Input].MayBeLeftOut() }
	return p.statement().FromTable && p.inserts() && !slices.ContainsFunc(p.Tuples[0], isListed)
}
