package db2

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// triggerEvents is in the order of the header's bits. The last is that of a trigger for several events.
var triggerEvents = []backend.Events{backend.OnInsert, backend.OnUpdate, backend.OnDelete, backend.OnAnyEvent}

func (r record) hasBeforeTriggers() bool { return r.number("TRIGGERS")>>len(triggerEvents) != 0 }

// addTriggers notes an event and its obstacle for each bit in the header's TRIGGERS.
func (t *table) addTriggers(bits int) {
	for i, event := range triggerEvents {
		if bits>>len(triggerEvents)&(1<<i) != 0 {
			t.shape.Triggers |= event
			t.shape.Obstruct(event, "the table has a BEFORE trigger, which in a set sees none of its rows")
		}
		if bits&(1<<i) != 0 {
			t.shape.Triggers |= event
			t.shape.Obstacles = append(t.shape.Obstacles, backend.AfterTrigger(event))
		}
	}
}

// markTriggered notes the columns that a row of beforeTriggersSQL may set.
func (t *table) markTriggered(trigger record) {
	event := max(0, slices.Index([]string{"I", "U", "D", "M"}, trigger["TRIGEVENT"]))
	body, err := sqltext.Db2.Lex(trigger["TEXT"])
	targets := assignmentTargets(body)
	for i := range t.shape.Columns {
		c := &t.shape.Columns[i]
		isTarget := slices.ContainsFunc(targets, func(id sqltext.Ident) bool { return sqltext.Db2.Same(id, c.Name) })
		if isTarget || err != nil {
			c.Triggered |= triggerEvents[event]
		}
	}
}

// assignmentTargets returns all the names that SQL PL or PL/SQL may assign to, and some that it only compares.
func assignmentTargets(body sqltext.Expr) (names []sqltext.Ident) {
	inList := false // of SET (a, b), of INTO a, b or of a procedure's arguments
	for i, t := range body {
		switch {
		case t.IsAny("INTO", "CALL") || body[i:].StartsWith("SET", "("):
			inList = true
		case t.IsAny("=", "FROM", ";"):
			inList = false
		case t.IsName() && (inList || body.At(i+1).IsAny("=", ":")):
			names = append(names, t.Ident())
		}
	}
	return names
}
