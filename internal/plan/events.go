package plan

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// events returns what the statement may do to its table.
func (p *planner) events() (events backend.Events) {
	s := p.statement()
	if p.inserts() || s.Merge != nil && len(s.Merge.Inserts) > 0 {
		events |= backend.OnInsert
		reads := slices.ContainsFunc(slices.Concat(s.Values...), func(e sqltext.Expr) bool { return analyse.MayReadTables(p.Dialect, e) })
		if p.Verb != sqltext.Insert || s.AcceptDuplicates || s.HasConflictClause() || reads {
			events |= backend.OnMerge
		}
	}
	if len(p.Set)+len(s.Set) > 0 || s.Or.Has("REPLACE") {
		events |= backend.OnUpdate
	}
	if p.Verb == sqltext.Delete || s.Merge != nil && s.Merge.Deletes {
		events |= backend.OnDelete
	}
	return events
}

// tableObstacle returns the first of the table's obstacles that the statement meets, or "".
func (p *planner) tableObstacle() string {
	events := p.events()
	for _, o := range p.Shape.Obstacles {
		met := o.Events & events
		if o.Columns != nil && !overlap(o.Columns, p.assigned()) {
			met &^= backend.OnUpdate
		}
		waived := o.Waivable && p.statement().AsSet
		if met != 0 && !waived {
			return o.Reason
		}
	}
	return ""
}
