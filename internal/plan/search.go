package plan

import (
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// Search holds what is needed to find the row at which a set failed.
type Search struct {
	// Write is set for an insert whose rows affect each other only through Keys.
	Write Writers
	Keys  []sift.Key
	// Computes says that an expression may overflow in its marker's type, though not in the Go value's.
	Computes bool
}

func (p *planner) search(step Step) Search {
	search := Search{Computes: p.computes()}
	if _, isRowByRow := step.(*RowByRow); isRowByRow || p.Verb != rewrite.Insert || p.hasConflictClause() {
		return search
	}
	if keys := p.probedKeys(); keys.obstacle == "" {
		search.Write, search.Keys = p.writers(p.Op, backend.SkipsNone), keys.compared
	}
	return search
}

// Method is a way to search. None draws more sequence values than the rows do once.
type Method uint8

// The methods.
const (
	// NoSearch leaves it to single rows.
	NoSearch Method = iota
	// ByKeys sifts the rows, and writes nothing.
	ByKeys
	// Nested bisects in one unit, where each half that succeeds stays.
	Nested
	// Apart bisects the rows that survive sifting, each half in a unit of its own.
	Apart
	// Replay tries ever smaller pieces, each time after all the rows before them.
	Replay
)

// Method returns the way to find the row that a SQLSTATE blames.
func (p *Plan) Method(state string) Method {
	duplicate, independent, draws := state == fault.DuplicateKey, p.Search.Write != nil, p.Draws != ""
	switch {
	case draws && p.Search.Computes && fault.IsDataException(state):
		return NoSearch
	case draws && duplicate && independent:
		return ByKeys
	case p.Traits.Savepoints:
		return Nested
	case independent && !duplicate:
		return Apart
	case draws:
		return NoSearch
	}
	return Replay
}
