package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// hasOpenInputs reports whether some marker has no type yet.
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
		t.Name, t.Policy, t.NotNull = fmt.Sprintf("of argument %d", i+1), value.Exact, false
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
	a, marker := p.Arguments[argument], &backend.Column{}
	if in := p.Inputs[argument]; in.Column != nil {
		marker = in.Column
	} else if p.Markers != nil {
		marker = &p.Markers[argument].Column
	}
	depth := marker.Depth
	switch {
	case a.Assumed, a.IsColumn:
		return column
	case a.Depth == 0, p.Lists.TakesList(argument), a.MayBeBytes && marker.Type.Kind == vector.Blob:
		return oneValue
	case depth == backend.AnyDepth, a.Depth > depth && marker.MoreDimensions:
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
	if !sure || p.Arguments[0].Assumed {
		return columns, nil
	}
	return columns, p.refuseExclusions(columns)
}

// refuseExclusions fails if the statement for one element would write the rows that the other elements are meant to spare.
func (p *planner) refuseExclusions(columns []bool) error {
	const cause = "would run once for each element and so match the rows of all the others"
	const remedy = "write NOT IN (SELECT value FROM TABLE(?) AS k)"
	// In NOT IN (?, 7), a slice makes sense only beside another slice that picks the rows for each statement.
	alone := !slices.Contains(columns[slices.Index(columns, true)+1:], true)
	for i, element := range analyse.Elements(p.statement()) {
		if columns[i] && (element.NegatedAlone || alone && element.Negated) {
			return fault.New(fault.Syntax, "argument %d is a slice in NOT IN (?), which %s; %s", i+1, cause, remedy)
		}
	}
	if i, found := analyse.MatchesOthers(p.statement(), columns); found {
		return fault.New(fault.Syntax, "argument %d is a slice in a negated comparison such as id <> ?, which %s; %s, or NOT EXISTS over TABLE(?)", i+1, cause, remedy)
	}
	if analyse.MergesOthers(p.statement(), columns) {
		return fault.New(fault.Syntax, "with a slice, WHEN NOT MATCHED BY SOURCE %s; write USING TABLE(?), or MODIFY … DELETING MISSING", cause)
	}
	return nil
}
