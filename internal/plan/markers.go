package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

func (p *planner) hasOpenInputs() bool {
	return slices.ContainsFunc(p.Inputs, func(in backend.Input) bool { return in.Column == nil })
}

// bindMarkers gives the markers in expressions their types. No value may be rounded on the way there.
func (p *planner) bindMarkers() {
	for i := range p.Markers {
		m := &p.Markers[i]
		if p.Inputs[i].Column != nil || !m.Known {
			continue
		}
		if m.SQLType == "" {
			p.unbound = cmp.Or(p.unbound, fmt.Sprintf("argument %d has no one memory-table type", i+1))
		}
		t := p.fill(i, &m.Column)
		t.Name, t.Exact, t.NotNull = fmt.Sprintf("of argument %d", i+1), true, false
	}
}

func (p *planner) hasDoubtfulMarker() bool {
	for i := range p.Markers {
		if m := &p.Markers[i]; m.Doubtful && p.Inputs[i].Column == &m.Column {
			return true
		}
	}
	return false
}

// reading is what an argument can be at its marker.
type reading uint8

const (
	oneValue reading = iota
	// either is a slice that the inner driver takes as one value, and that could also be a column: a []string for JSON.
	either
	column
)

func (p *planner) reading(argument int) reading {
	a, depth := p.Arguments[argument], 0
	if in := p.Inputs[argument]; in.Column != nil {
		depth = in.Depth
	} else if p.Markers != nil {
		depth = p.Markers[argument].Depth
	}
	switch {
	case a.Assumed:
		return column
	case a.Depth == 0 || p.Lists.TakesList(argument):
		return oneValue
	case depth == backend.AnyDepth, a.Depth > depth && depth > 0 && p.Traits.NestedArrays:
		return either
	case a.Depth > depth:
		return column
	case a.Boxed:
		return either
	}
	return oneValue
}

// columnArguments tells the slices that are columns from those that are one value. Once one
// is surely a column, the inner driver cannot run the statement, and each that may be a column is one.
func (p *planner) columnArguments() ([]bool, error) {
	readings := make([]reading, len(p.Arguments))
	for i := range readings {
		readings[i] = p.reading(i)
	}
	sure := slices.Contains(readings, column)
	columns := make([]bool, len(readings))
	for i, r := range readings {
		columns[i] = sure && r != oneValue
	}
	// Among other elements, a slice makes sense only beside one that picks the rows for each statement.
	alone := !slices.Contains(columns[slices.Index(columns, true)+1:], true)
	for i, isColumn := range columns {
		negated := p.Lists.InNegatedList(i) || alone && p.Lists.AmongNegated(i)
		if isColumn && negated && !p.Arguments[i].Assumed {
			return nil, fault.New(fault.Syntax, "argument %d is a slice in NOT IN (?), which would run once for each element "+
				"and so match the rows of all the others; write NOT IN (SELECT value FROM TABLE(?) AS k)", i+1)
		}
	}
	if argument, found := analyse.MatchesOthers(p.statement(), columns); found && !p.Arguments[argument].Assumed {
		return nil, fault.New(fault.Syntax, "argument %d is a slice in a negated comparison such as id <> ?, which would run once for each element "+
			"and so match the rows of all the others; write NOT IN (SELECT value FROM TABLE(?) AS k), or NOT EXISTS over TABLE(?)", argument+1)
	}
	return columns, nil
}
