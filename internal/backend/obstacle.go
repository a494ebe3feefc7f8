package backend

import "slices"

// Events is a set of things that a statement does to a table.
type Events uint8

// The events.
const (
	OnInsert Events = 1 << iota
	// OnMerge comes with OnInsert where the statement also skips, changes or reads stored rows.
	OnMerge
	OnUpdate
	OnDelete

	OnAnyEvent = OnInsert | OnMerge | OnUpdate | OnDelete
)

// Obstacle is why one statement over many rows could end otherwise than a statement per row.
type Obstacle struct {
	Events Events
	Reason string
	// Columns, if set, limits OnUpdate to statements that assign one of them.
	Columns []int
	// Waivable says that the hint AS_SET accepts the difference.
	Waivable bool
}

// Reference is a foreign key from a table to itself.
type Reference struct {
	Columns, Parent []int
	// HasDefault says that one of Columns is not NULL where an insert leaves it out.
	HasDefault bool
}

// Constraint is a CHECK or a foreign key.
type Constraint struct {
	Columns []int
	// Broken is the condition under which a row fails it, or "" if no query can tell.
	// The row has those columns, and the table's name.
	Broken string
	// ChecksFirst says that an upsert's proposed row must pass it even if a stored one is updated.
	ChecksFirst bool
}

// Obstruct notes an obstacle to these events.
func (t *Shape) Obstruct(events Events, reason string) {
	t.Obstacles = append(t.Obstacles, Obstacle{Events: events, Reason: reason})
}

// AfterTrigger is the obstacle of a trigger that a set would fire only once, or only after all its rows.
func AfterTrigger(events Events) Obstacle {
	const reason = "the table has an AFTER or statement trigger, which a set would fire at another time; the hint AS_SET accepts that"
	return Obstacle{Events: events, Reason: reason, Waivable: true}
}

// DeletesMaySpread reports whether deleting some rows may remove others of the table, through foreign keys, a trigger or a rule.
func (t *Shape) DeletesMaySpread() bool {
	return slices.ContainsFunc(t.Obstacles, func(o Obstacle) bool { return o.Events&OnDelete != 0 })
}
