package postgres

import (
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

type triggerFacts struct {
	// Type is pg_trigger.tgtype.
	Type     int
	Volatile bool
	// Body is set for PL/pgSQL, and Symbol for a compiled function.
	Body, Symbol string
	// Arguments is in bytea's escape format.
	Arguments string
	// Calls says that its WHEN calls a function that a user wrote.
	Calls bool
	// Columns holds those of UPDATE OF.
	Columns []string
}

// The bits of a trigger's type.
const (
	triggerPerRow = 1 << iota
	triggerBefore
	triggerOnInsert
	triggerOnDelete
	triggerOnUpdate
)

func (t *triggerFacts) isBeforeRow() bool {
	return t.Type&triggerPerRow != 0 && t.Type&triggerBefore != 0
}

func (f *tableFacts) hasBeforeRowTrigger() bool {
	return slices.ContainsFunc(f.Triggers, func(t triggerFacts) bool { return t.isBeforeRow() })
}

func (t *triggerFacts) events() (events backend.Events) {
	for bit, event := range map[int]backend.Events{triggerOnInsert: backend.OnInsert, triggerOnDelete: backend.OnDelete, triggerOnUpdate: backend.OnUpdate} {
		if t.Type&bit != 0 {
			events |= event
		}
	}
	return events
}

// columnSetters are the server's own trigger functions that only fill the column in their first argument.
var columnSetters = []string{"moddatetime", "tsvector_update_trigger_byid", "tsvector_update_trigger_bycolumn"}

// rowLocal reports whether the trigger reads and changes only its own row.
func (t *triggerFacts) rowLocal() (analyse.Trigger, bool) {
	switch {
	case t.Calls:
		return analyse.Trigger{}, false
	case slices.Contains(columnSetters, t.Symbol):
		column, _, _ := strings.Cut(t.Arguments, `\000`)
		return analyse.Trigger{Assigns: []sqltext.Ident{{Text: column, Quoted: true}}}, !strings.Contains(column, `\`)
	}
	return analyse.RowLocalTrigger(t.Body)
}

// addTrigger notes what a trigger rules out. It needs the shape's columns.
func (d *description) addTrigger(t *triggerFacts) {
	obstacle := backend.AfterTrigger(t.events())
	if t.isBeforeRow() {
		obstacle = d.addBeforeTrigger(t)
	}
	d.shape.Checked = true
	d.shape.Triggers |= t.events()
	if obstacle.Events == 0 {
		return
	}
	// An update that moves a row to another partition is also a delete and an insert.
	if len(d.facts.Tree) > 1 && obstacle.Events != backend.OnUpdate {
		moving := obstacle
		moving.Events, moving.Columns = backend.OnUpdate, d.indexes(d.facts.PartitionedBy)
		d.shape.Obstacles = append(d.shape.Obstacles, moving)
	}
	obstacle.Columns = d.indexes(t.Columns)
	if slices.ContainsFunc(obstacle.Columns, func(c int) bool { return d.shape.Columns[c].Generated }) {
		obstacle.Columns = nil // it changes with any column that it is computed from
	}
	d.shape.Obstacles = append(d.shape.Obstacles, obstacle)
}

// addBeforeTrigger notes what a BEFORE row trigger changes. Its obstacle has no events if the trigger rules nothing out.
func (d *description) addBeforeTrigger(t *triggerFacts) backend.Obstacle {
	events := t.events()
	d.shape.ChecksFirst = true
	body, local := t.rowLocal()
	sets := events &^ backend.OnDelete
	if sets != 0 && len(d.facts.Tree) > 1 { // an update may insert its row into another partition
		sets |= backend.OnUpdate
	}
	for _, id := range body.Assigns {
		column := d.shape.Find(sqltext.Postgres, id)
		local = local && column >= 0
		if local {
			d.shape.Columns[column].Triggered |= sets
		}
	}
	if local {
		events &= dropping(body)
	}
	if events&backend.OnUpdate != 0 {
		d.shape.RowLock = rowLock
	}
	obstacle := backend.Obstacle{Events: events, Reason: "the table has a BEFORE trigger that may see other rows, or drop its own"}
	if events&backend.OnInsert == 0 {
		return obstacle
	}
	// In a plain insert, also by COPY, a volatile function sees the rows before its own. But
	// some constraints are checked only after the last row, when the function may have changed what they check.
	checksLate := d.facts.ForeignKeys || d.facts.Exclusion || slices.ContainsFunc(d.facts.Keys, func(k keyFacts) bool { return k.Deferrable })
	if local || t.Volatile && !t.Calls && !checksLate {
		obstacle.Events ^= backend.OnInsert | backend.OnMerge
	}
	d.shape.DropsRows = true
	return obstacle
}

// dropping returns the events in which a trigger may return NULL. An insert has no OLD, and a delete no NEW.
func dropping(t analyse.Trigger) (events backend.Events) {
	nullIn := map[string]backend.Events{"NULL": backend.OnAnyEvent, "OLD": backend.OnInsert, "NEW": backend.OnDelete}
	for _, row := range t.Returns {
		events |= nullIn[row]
	}
	return events
}
