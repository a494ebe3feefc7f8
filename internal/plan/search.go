package plan

import (
	"slices"
	"strconv"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Search holds what is needed to find the row at which a set fails, before or after it has run.
type Search struct {
	// Write is set for an insert whose rows affect each other only through Keys.
	Write Writers
	Keys  []sift.Key
	// Computes says that an expression may overflow in its marker's type, though not in the Go value's.
	Computes bool
	Inserts  Inserts
	// Builds holds the keys by which a row may build on what an earlier one has written.
	Builds []sift.Key
	// Adds says that it does so only by adding integers, as in SET n = n - ?.
	Adds bool
}

// Inserts tells which of the rows that match no stored one are inserted, or fail trying.
type Inserts uint8

// The answers.
const (
	InsertsAll       Inserts = iota
	InsertsSurvivors         // those that survive sifting by Search.Keys
	InsertsUnknown           // only the server can tell
)

func (p *planner) search(step Step) Search {
	search := Search{Computes: p.computes()}
	if _, isRowByRow := step.(*RowByRow); isRowByRow {
		return search
	}
	if change, ok := step.(*Change); ok && p.readsStoredRow() {
		search.Builds, search.Adds = []sift.Key{change.Match}, p.onlyAdds()
	}
	if p.Verb != sqltext.Insert {
		return search
	}
	keys := p.probedKeys()
	search.Keys, search.Inserts = keys.compared, p.insertedRows(keys)
	if p.hasConflictClause() {
		search.Builds = keys.compared
	} else if keys.obstacle == "" && len(p.Shape.References) == 0 {
		search.Write = p.writers(p.Op, backend.SkipsNone)
	}
	return search
}

// readsStoredRow reports whether a change depends on more of the stored row than its key.
func (p *planner) readsStoredRow() bool {
	computed := slices.ContainsFunc(p.Set, func(v backend.Value) bool { return v.Input == backend.Computed })
	return computed || len(p.statement().Filter) > 0
}

// onlyAdds reports whether running totals tell all that an UPDATE's rows do to each other.
func (p *planner) onlyAdds() bool {
	assigned := backend.ColumnsOf(p.Set)
	isAssigned := func(t sqltext.Token) bool { return t.IsName() && slices.Contains(assigned, p.find(t.Ident())) }
	readsAssigned := func(filter sqltext.Expr) bool { return slices.ContainsFunc(filter, isAssigned) }
	if p.Verb != sqltext.Update || slices.ContainsFunc(p.statement().Filter, readsAssigned) {
		return false
	}
	computes := func(v backend.Value) bool { return v.Input == backend.Computed && !p.addsInteger(v) }
	return !slices.ContainsFunc(p.Set, computes) && !slices.ContainsFunc(p.Inputs, backend.Input.CastMayFail)
}

// addsInteger reports whether an integer column is set to itself, plus or minus a marker or a literal that is an integer.
func (p *planner) addsInteger(v backend.Value) bool {
	e := v.Expr
	if len(e) != 3 || !e[0].IsName() || p.find(e[0].Ident()) != v.Column || !e[1].Is("+") && !e[1].Is("-") {
		return false
	}
	_, err := strconv.ParseInt(e[2].Text, 10, 64)
	argument, isMarker := e[2:].Marker()
	isInteger := err == nil || isMarker && p.Inputs[argument].Type.Kind.IsInteger()
	return isInteger && p.Shape.Columns[v.Column].Type.Kind.IsInteger()
}

func (p *planner) insertedRows(keys insertKeys) Inserts {
	target, _ := p.statement().UpdatesOnConflict()
	drawn := func(id sqltext.Ident) bool { return p.find(id) < 0 || p.fromSequence(p.find(id)) }
	// If the sequence lags, a drawn key makes a duplicate. That is an error unless it can be forgiven.
	forgivesDrawn := keys.drawn != "" && (len(target) == 0 || slices.ContainsFunc(target, drawn))
	switch {
	case !p.statement().AcceptDuplicates && !p.hasConflictClause():
		return InsertsAll
	case p.statement().Rejects && !p.hasConflictClause() && p.comparesGivenKeys():
		return InsertsSurvivors // a bad row that also draws a stored key is left out either way
	case keys.obstacle != "" || forgivesDrawn || p.changesKey():
		return InsertsUnknown
	}
	return InsertsSurvivors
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
	// Guess tries the row that the back end foresees, after all the rows before it. Replay starts with that too.
	Guess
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
		return Guess
	}
	return Replay
}
