package plan

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sift"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Search holds what is needed to find the row at which a set fails, before or after it has run.
type Search struct {
	// Keys holds the keys by which rows meet the same stored row, as far as the client can compare them.
	Keys       []sift.Key
	Duplicates Duplicates
	// Independent is set for an insert whose rows affect each other only through Keys. It writes rows that are no duplicates.
	Independent *Insert
	// Computes says that an expression may overflow in its marker's type, though not in the Go value's.
	Computes bool
}

// Duplicates tells what becomes of an insert's duplicates.
type Duplicates uint8

// The answers.
const (
	DuplicatesFail    Duplicates = iota
	DuplicatesKnown              // they are forgiven, and Search.Keys tell which rows they are
	DuplicatesUnknown            // they are forgiven, and only the server can tell
)

func (p *planner) search(step Step) Search {
	search := Search{Computes: p.computes()}
	switch step := step.(type) {
	case *RowByRow, *Overwrite:
	case *Change:
		search.Keys = []sift.Key{step.Match}
	default:
		keys := p.probedKeys()
		search.Keys, search.Duplicates = keys.compared, p.duplicates(keys)
		if !p.statement().HasConflictClause() && keys.obstacle == "" && len(p.Shape.References) == 0 {
			search.Independent = &Insert{p.writers(p.Op, backend.SkipsNone)}
		}
	}
	return search
}

func (p *planner) duplicates(keys insertKeys) Duplicates {
	target, _ := p.statement().UpdatesOnConflict()
	mayBeSequenced := func(id sqltext.Ident) bool { return p.find(id) < 0 || p.FromSequence(p.find(id)) }
	// A sequence that is behind the stored values makes duplicates, which the client cannot foresee.
	forgivesSequence := keys.sequenceKeyReason != "" && (len(target) == 0 || slices.ContainsFunc(target, mayBeSequenced))
	switch {
	case !p.statement().AcceptDuplicates && !p.statement().HasConflictClause():
		return DuplicatesFail
	case p.statement().Rejects && !p.statement().HasConflictClause() && p.comparesGivenKeys():
		return DuplicatesKnown // a bad row is left out whether or not its sequence value is taken
	case keys.obstacle != "" || forgivesSequence || p.changesKey():
		return DuplicatesUnknown
	}
	return DuplicatesKnown
}
