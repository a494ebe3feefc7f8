package plan

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/analyse"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// leavesTraces reports whether an insert uses a sequence or fires a trigger. A rollback may not undo those, and they show the rows' order.
func (p *planner) leavesTraces() bool {
	return p.draws() || p.Shape.Triggers&p.events() != 0
}

// costliestKey returns the inputs of the key that gains most from sorted rows, or nil.
func (p *planner) costliestKey() (best []int) {
	for _, key := range p.Shape.Keys {
		inputs := p.inputsOf(key.Columns)
		if inputs != nil && (best == nil || p.indexCost(inputs) > p.indexCost(best)) {
			best = inputs
		}
	}
	return best
}

// orderShows reports whether anyone could tell that the rows were inserted in another order than the input's.
func (p *planner) orderShows(step Step) bool {
	if upsert, ok := step.(*Upsert); ok && upsert.Consecutive || len(p.Tuples) == 0 {
		return true
	}
	if p.leavesTraces() || len(p.Shape.References) > 0 || p.Shape.HiddenKeys != "" || len(p.statement().Returning) > 0 {
		return true
	}
	for c, column := range p.Shape.Columns {
		if column.FollowsOrder && p.TakesDefault(c) {
			return true
		}
	}
	return analyse.FollowsOrder(p.Dialect, p.statement().Conflict) ||
		slices.ContainsFunc(p.Tuples[0], func(v backend.Value) bool { return analyse.FollowsOrder(p.Dialect, v.Expr) })
}

// indexCost estimates the bytes of a key. The larger its index, the more it gains from sorted rows.
func (p *planner) indexCost(inputs []int) (cost int) {
	for _, input := range inputs {
		if t := p.Inputs[input].Type; t.Kind == vector.Varchar || t.Kind == vector.Blob {
			cost += 32
		} else {
			cost += t.Width()
		}
	}
	return cost
}

// Deferral says whether a caller's slices may be converted while they are written.
type Deferral uint8

// The answers.
const (
	// ConvertsFirst is for a write that cannot be taken back without trace, or that reads its rows often.
	ConvertsFirst Deferral = iota
	// ReadsKeysFirst and ReadsOnce allow it. Under the first, the keys are converted once more beforehand.
	ReadsKeysFirst
	ReadsOnce
)

func (p *planner) deferral(step Step) Deferral {
	_, inserts := step.(*Insert)
	_, sifts := step.(*Sift)
	switch {
	case !inserts && !sifts || !p.Traits.Streams || !p.undoable() || p.leavesTraces() || p.statement().Rejects || p.PatternInputs() != nil:
		return ConvertsFirst
	case len(p.hierarchy().Parents) > 0:
		return ConvertsFirst
	case sifts || len(p.Shape.References) > 0 || p.statement().Direct && p.direct(step).Obstacle == "":
		return ReadsKeysFirst
	}
	return ReadsOnce
}
