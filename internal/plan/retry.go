package plan

import (
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// MaxAttempts bounds the restarts of one statement.
const MaxAttempts = 12

// maxRaces is how often a set may meet a key that its probe had not seen.
const maxRaces = 3

// Class is the kind of a failure.
type Class uint8

// The classes.
const (
	// Final is any failure that another attempt would meet again, or after which none may start.
	Final Class = iota
	// Stale says that the table no longer matches its description.
	Stale
	// Serialization and Locking are conflicts with another writer: over a row's version, or a deadlock.
	Serialization
	Locking
	Duplicate
	// Miscount says that a statement affected other rows than the probe foretold.
	Miscount
	// Data blames the values of some row.
	Data
	// Statement blames the SQL, so a single-row statement might not meet it.
	Statement
)

// Classify returns the class of a SQLSTATE.
func Classify(state string) Class {
	switch {
	case state == fault.Conflict:
		return Serialization
	case fault.IsConflict(state):
		return Locking
	case state == fault.DuplicateKey:
		return Duplicate
	case fault.IsDataError(state):
		return Data
	case fault.BlamesStatement(state):
		return Statement
	}
	return Final
}

// Failure is the end of an attempt that certainly wrote nothing.
type Failure struct {
	Class Class
	State string
	// Row is the row at fault, from 1, or 0. Inserting says that its single-row INSERT failed.
	Row       int
	Inserting bool
	AtCommit  bool
	// FixedSnapshot says that the next attempt would see the same rows.
	FixedSnapshot bool
	// Spent says that the rows came from an iterator and are gone.
	Spent bool
}

// History is what the earlier attempts have shown.
type History struct {
	Attempts int
	// Contended says that one met another writer, and Races counts those that lost a race for a key.
	Contended bool
	Races     int
	// ClashedRow is the row that the last could not insert.
	ClashedRow int
	// RowByRow, if set, is why no more sets are tried.
	RowByRow string
	// Searched says that a search for the row at fault has found none.
	Searched bool
}

// Policy is what the retries need to know of a plan.
type Policy struct {
	// Array says that there is a plan, and Sets that it is set-based.
	Array, Sets bool
	// Accepts, Modifies and Merges say that a duplicate may be the work of another writer.
	Accepts, Modifies, Merges bool
	// OneKey says that rows clash only on the key that matches them, and HiddenKeys that they can on one that no probe finds.
	OneKey, HiddenKeys bool
	// Draws says that each attempt of a MERGE uses up sequence values.
	Draws bool
}

// JoinPolicy is for a statement that reads TABLE(?).
func JoinPolicy(s *sqltext.Statement) Policy { return Policy{Merges: insertsByMerge(s)} }

// insertsByMerge also knows a MERGE of no known shape.
func insertsByMerge(s *sqltext.Statement) bool {
	return s.Tokens.Has("MERGE") && s.Tokens.Has("MATCHED") && s.Tokens.Has("INSERT")
}

func (p *planner) policy(step Step) Policy {
	_, isRowByRow := step.(*RowByRow)
	policy := Policy{Array: true, Sets: !isRowByRow, Accepts: p.statement().AcceptDuplicates, Modifies: p.Verb == sqltext.Modify}
	if policy.Modifies {
		keys := p.probedKeys()
		policy.OneKey, policy.HiddenKeys = len(p.Shape.Keys) == 1, keys.obstacle != "" || keys.drawn != ""
	}
	policy.Merges = insertsByMerge(p.statement())
	if policy.Merges && policy.Sets {
		policy.OneKey, policy.Draws = !slices.ContainsFunc(p.Shape.Keys, p.mergeMayRepeat), p.sequenceColumn() != ""
	}
	return policy
}

// mergeMayRepeat reports whether a row that ON does not match can be a duplicate on a key, with no other writer to blame.
func (p *planner) mergeMayRepeat(key backend.Key) bool {
	outside := func(v backend.Value) bool { return !slices.Contains(key.Columns, v.Column) }
	return !slices.ContainsFunc(key.Columns, p.mergeDraws) && (key.Opaque != "" || slices.ContainsFunc(p.Match, outside))
}

// Action is what follows a failure.
type Action uint8

// The actions.
const (
	Fail   Action = iota
	Retry         // at once, by the route that the new history gives
	Pause         // and then retry
	Replan        // for the table as it is now, and then retry
	Locate        // the row at fault, and fail; if there is none, ask again
)

// Next decides what follows a failure.
func (p Policy) Next(h History, f Failure) (Action, History) {
	sets := p.Sets && h.RowByRow == ""
	searchesMerge := sets && p.searchesMerge(h, f)
	raced := f.Class == Miscount || f.Class == Duplicate && (p.Accepts || p.Modifies || p.Merges)
	switch {
	case f.Class == Final || h.Attempts >= MaxAttempts:
		return Fail, h
	case f.Class == Stale && p.Array:
		return Replan, h
	case f.Spent:
		return Fail, h
	case searchesMerge:
		h.Searched, h.Contended = true, true // so that the search meets no race itself
		return Locate, h
	case f.FixedSnapshot && (raced || f.Class == Serialization):
		// The same snapshot meets the same conflict. Only single rows can skip, or name, a duplicate that they cannot see.
		if sets && f.Row == 0 && (raced || p.Accepts) {
			return h.goRowByRow("another writer has stored a key since the transaction's snapshot")
		}
		return Fail, h
	case f.Class == Serialization || f.Class == Locking:
		if h.Attempts == MaxAttempts-1 {
			h.RowByRow = "conflicts with other writers persisted"
		}
		return h.contend()
	case raced && f.Row > 0:
		return p.recheck(h, f)
	case raced && (sets || !h.Contended || p.Merges && h.Races < maxRaces):
		h.Races++
		if h.Races > maxRaces || h.Races > 1 && p.HiddenKeys {
			h.RowByRow = "the set-based statement kept meeting keys that the probe had not seen"
		}
		return h.contend()
	case !sets || f.Row > 0:
		return Fail, h
	case f.Class != Statement && !h.Searched:
		h.Searched = true
		return Locate, h
	case f.Class != Statement && f.AtCommit:
		return Fail, h
	}
	return h.goRowByRow("the set-based statement failed with SQLSTATE " + f.State)
}

// searchesMerge reports whether it is time to look for the row of a MERGE's duplicate. No probe tells a real
// one from a race, so further attempts come first, unless each would use up sequence values.
func (p Policy) searchesMerge(h History, f Failure) bool {
	mayBeReal := p.Merges && !p.OneKey && f.Class == Duplicate && f.Row == 0 && !h.Searched
	return mayBeReal && (p.Draws || f.FixedSnapshot || h.Races == maxRaces)
}

// recheck is for a single row's duplicate. Another writer may have stored the key
// between the row's UPDATE and its INSERT. If the same row fails again, the duplicate is real.
func (p Policy) recheck(h History, f Failure) (Action, History) {
	if !f.Inserting && !p.Merges || f.Row == h.ClashedRow {
		return Fail, h
	}
	h.Contended = h.Contended || h.ClashedRow > 0 || p.OneKey
	h.ClashedRow = f.Row
	return Retry, h
}

func (h History) goRowByRow(reason string) (Action, History) {
	h.RowByRow = reason
	return Retry, h
}

// contend needs no pause the first time: the back end then queues the statement behind the others.
func (h History) contend() (Action, History) {
	if h.Contended {
		return Pause, h
	}
	h.Contended = true
	return Retry, h
}
