package plan

import (
	"cmp"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/convert"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

func (p *planner) insertStep() Step {
	if reason := p.insertObstacle(); reason != "" {
		return &RowByRow{reason}
	}
	write := p.writers(p.Op, backend.SkipsNone)
	hasKeys := len(p.Shape.Keys) > 0
	switch {
	case p.hasConflictClause():
		return p.upsertStep(write)
	case p.statement().AcceptDuplicates && (hasKeys || p.Shape.HiddenKeys != ""):
		return p.acceptStep(write)
	case hasKeys && !p.undoable():
		return p.checkStep(write)
	}
	return &Insert{write}
}

func (p *planner) insertObstacle() string {
	s, tuple := p.statement(), p.Tuples[0]
	switch {
	case len(p.Tuples) > 1:
		return "VALUES has several rows"
	case slices.ContainsFunc(tuple, func(v backend.Value) bool { return analyse.MayReadTables(v.Expr) }):
		return "a value has a subquery or an unknown function, which could see the rows before it"
	case len(s.Or) > 0 && len(p.Inserted()) < len(tuple):
		return "OR REPLACE resets a column to DEFAULT only from a VALUES list"
	case p.mayShareSequence():
		return "a row uses sequences in several places"
	case len(s.Returning) > 0 && p.Shape.Returning != backend.ReturnsInOrder:
		return "only single-row statements return their rows in order"
	}
	return ""
}

// skipper returns the writer that skips duplicates as single rows do, or nil.
func (p *planner) skipper() backend.Writer {
	if writers := p.writers(p.Op, backend.SkipsLikeSingleRows); len(writers) > 0 {
		return writers[0]
	}
	return nil
}

// acceptStep is for ACCEPTING DUPLICATE KEYS.
func (p *planner) acceptStep(write Writers) Step {
	keys, server, draws := p.probedKeys(), p.skipper(), p.sequenceColumn() != ""
	switch obstacle := cmp.Or(keys.obstacle, keys.drawn); {
	case server != nil && obstacle != "":
		return &Skip{server, obstacle}
	case keys.obstacle != "":
		return &RowByRow{keys.obstacle}
	case server == nil && draws && p.Traits.SkippedRowsDraw:
		return &RowByRow{"skipped rows too must draw their sequence values"}
	}
	step := &Sift{Keys: keys.compared, Probes: true, Write: write, Server: server}
	if dropping := p.writers(p.Op, backend.SkipsStored); len(dropping) > 0 {
		// With one key, a row that the writer drops cannot have shadowed another.
		step.Write, step.Probes = dropping, p.ListsSkipped || len(p.Shape.Keys) > 1
	}
	checked := p.Shape.ChecksFirst || p.mayFailOnServer()
	switch {
	case server != nil && (checked || draws):
		step.Duplicates = &Skip{server, "skipped rows too must pass its casts and checks, and draw their sequence values"}
	case checked:
		step.Duplicates = &RowByRow{"skipped rows too must pass the server's casts and checks"}
	}
	return step
}

// mayFailOnServer reports whether a converted value can still turn out to be invalid.
func (p *planner) mayFailOnServer() bool {
	return p.computes() || slices.ContainsFunc(p.Inputs, backend.Input.CastMayFail)
}

// computes reports whether a marker stands in an expression or a comparison.
func (p *planner) computes() bool {
	return slices.ContainsFunc(p.targets, func(t convert.Target) bool { return t.Exact })
}

func (p *planner) checkStep(write Writers) Step {
	keys, server := p.probedKeys(), p.skipper()
	if keys.obstacle != "" && server != nil {
		return &Check{Server: &Skip{server, keys.obstacle}}
	}
	return &Check{Keys: keys.compared, Write: write}
}

func (p *planner) hasConflictClause() bool {
	s := p.statement()
	return len(s.Or)+len(s.Conflict) > 0
}

// upsertStep is for the server's own conflict clause.
func (p *planner) upsertStep(write Writers) Step {
	conflict, inOrder := p.statement().Conflict, write[0].Promise().InOrder
	if len(conflict.Arguments()) > 0 || !analyse.IsRowLocal(conflict) {
		return &RowByRow{"the conflict clause has a marker, a subquery or a function"}
	}
	if p.changesReferencedKey() {
		return &RowByRow{"the conflict clause changes a key that a foreign key may refer to"}
	}
	key, obstacle := p.soleKey()
	if obstacle == "" {
		return &Upsert{Keys: []sift.Key{key}, NullsClash: !inOrder, Write: write}
	}
	if !inOrder {
		return &RowByRow{obstacle}
	}
	// Without the keys, the server refuses a set that repeats one, and the rows then go one by one.
	// But by then the set has drawn its sequence values.
	arbiters := p.arbiters()
	if arbiters.obstacle != "" && p.sequenceColumn() != "" {
		return &RowByRow{arbiters.obstacle}
	}
	return &Upsert{Keys: arbiters.compared, Consecutive: true, Write: write}
}

const changesArbiter = "the conflict clause may change the key"

// soleKey returns the table's one key if rows that differ in it cannot affect each other under the conflict clause.
func (p *planner) soleKey() (key sift.Key, obstacle string) {
	if len(p.Shape.Keys) != 1 || len(p.statement().Returning) > 0 || p.sequenceColumn() != "" {
		return key, "with a conflict clause, the table needs exactly one unique key, no sequence and no RETURNING"
	}
	if p.changesKey() {
		return key, changesArbiter
	}
	key, obstacle = p.clientKey(&p.Shape.Keys[0], p.Tuples[0])
	return key, cmp.Or(p.collated(p.Shape.Keys[0].Columns), obstacle)
}

// arbiters returns the keys on which two rows must not meet in one ON CONFLICT DO UPDATE.
func (p *planner) arbiters() insertKeys {
	target, updates := p.statement().UpdatesOnConflict()
	if !updates {
		return insertKeys{}
	}
	var keys []backend.Key
	for _, key := range p.Shape.Keys {
		if slices.ContainsFunc(target, func(id rewrite.Ident) bool { return !slices.Contains(key.Columns, p.find(id)) }) {
			continue
		}
		if overlap(key.Columns, p.assigned()) {
			return insertKeys{obstacle: changesArbiter}
		}
		keys = append(keys, key)
	}
	return p.insertKeys(keys)
}
