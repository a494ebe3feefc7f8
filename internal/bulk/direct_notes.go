package bulk

import (
	"cmp"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// DirectReport is the part of a report on the hint APPEND.
type DirectReport struct{ SetAside, Locks, LeftInPlace []string }

// directNotes gathers what the direct path did. A statement can have several inserts, as under REJECT LIMIT.
type directNotes struct {
	parts []partNote
	locks []string
	// obstacle is why an insert has left all in place.
	obstacle string
}

// partNote says how a part was set aside for some insert, or else why it stayed.
type partNote struct{ name, how, whyNot string }

func (n *directNotes) leaveAll(reason string) {
	if n.obstacle == "" || n.obstacle == tooFewRows {
		n.obstacle = reason
	}
}

func (n *directNotes) note(path *backend.DirectPath, choice *plan.Choice) {
	const foreignKey, index = "foreign key ", "index "
	if len(path.ForeignKeys)+len(path.Indexes) == 0 {
		n.leaveAll("the table has no foreign key and no index")
	}
	if choice.Drops() {
		n.lock(path.Locks.Table + " on " + path.Table)
	}
	for _, key := range choice.Parents {
		how, lock := "dropped and added again", path.Locks.Table+" on "+key.Parent
		if choice.Skips {
			how, lock = "checked once for each parent", path.Locks.Row+" on rows of "+key.Parent
		}
		n.add(partNote{name: foreignKey + key.Name, how: how})
		if key.Values != nil || !choice.Skips {
			n.lock(lock)
		}
	}
	for _, key := range choice.StayingKeys {
		n.add(partNote{name: foreignKey + key.Name, whyNot: key.Stays})
	}
	for _, rebuild := range choice.Rebuilds {
		n.add(partNote{name: index + rebuild.Name, how: "dropped and built again"})
	}
	for _, staying := range choice.StayingIndexes {
		n.add(partNote{name: index + staying.Name, whyNot: staying.Stays})
	}
}

func (n *directNotes) lock(lock string) {
	if !slices.Contains(n.locks, lock) {
		n.locks = append(n.locks, lock)
	}
}

func (n *directNotes) add(note partNote) {
	i := slices.IndexFunc(n.parts, func(other partNote) bool { return other.name == note.name })
	if i < 0 {
		n.parts = append(n.parts, note)
		return
	}
	n.parts[i].how = cmp.Or(n.parts[i].how, note.how)
}

// report is empty for a statement without the hint.
func (n *directNotes) report(s *sqltext.Statement, route plan.Route) DirectReport {
	report := DirectReport{Locks: n.locks}
	for _, part := range n.parts {
		if part.how != "" {
			report.SetAside = append(report.SetAside, part.name+": "+part.how)
		} else {
			report.LeftInPlace = append(report.LeftInPlace, part.name+": "+part.whyNot)
		}
	}
	if s.Direct && len(n.parts) == 0 {
		report.LeftInPlace = []string{"everything: " + cmp.Or(route.NotDirect, n.obstacle, tooFewRows)}
	}
	return report
}
