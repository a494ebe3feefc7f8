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
	// Final is any failure that another attempt would meet again.
	Final Class = iota
	// Fatal says that the context has ended, or that the user's transaction or the connection is lost.
	Fatal
	// Foreseen names rows that were found to be bad under REJECT LIMIT without writing them.
	Foreseen
	// Located is the last word of a search for the row at fault.
	Located
	// Blocked says that DELETING MISSING was refused because of rows that refer to the missing ones.
	Blocked
	// Unrestored says that the direct path could not put back what it had set aside, through no fault of a row.
	Unrestored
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

// IsConflict reports whether another writer has got in the way, so that the row at hand is not at fault.
func (c Class) IsConflict() bool { return c == Serialization || c == Locking }

// Classify returns the class of a SQLSTATE. To change what follows one, give it another class here.
func Classify(state string) Class {
	switch {
	case state == fault.Conflict:
		return Serialization
	case fault.IsConflict(state):
		return Locking
	case state == fault.DuplicateKey:
		return Duplicate
	case fault.IsDataError(state) && fault.BlamesRow(state): // which a sequence that has run out does not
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
	// Deferred says that the rows were converted as they were written, so a refused value may be the cause.
	Deferred bool
	// Overwrote says that the step was an Overwrite. Where that conflicts with an unseen row, single rows meet a duplicate.
	Overwrote bool
	// Rows counts the statement's rows.
	Rows int
}

// History is what the earlier attempts have shown.
type History struct {
	// Attempts starts anew whenever REJECT LIMIT starts over, and Earlier counts the attempts before that.
	Attempts, Earlier int
	// Contended says that one met another writer, and Races counts those that lost a race for a key.
	Contended bool
	Races     int
	// ClashedRow is the row that the last could not insert.
	ClashedRow int
	// RowByRow, if set, is why no more sets are tried.
	RowByRow string
	// NotDirect, if set, is why the direct path is not tried again.
	NotDirect string
	// UpsertRefused says that an Overwrite has failed where single rows may not.
	UpsertRefused bool
	// Searched says that there has been a search for the row at fault.
	Searched bool
	// DeletesLast says that DELETING MISSING now follows the writes.
	DeletesLast bool
}

// Policy is what the retries need to know of a plan.
type Policy struct {
	// Array says that there is a plan, and Sets that it is set-based.
	Array, Sets bool
	// Accepts, Modifies and Merges say that a duplicate may be the work of another writer.
	Accepts, Modifies, Merges bool
	// OneKey says that rows clash only on the key that matches them, and HiddenKeys that they can on one that no probe finds.
	OneKey, HiddenKeys bool
	// Secured says that row-level security can make an UPDATE or a DELETE look like the loser of a race.
	Secured bool
	// Draws says that each attempt of a MERGE uses up sequence values.
	Draws bool
	// Fragile says that any failure on the server aborts the user's transaction, so that no search may run.
	Fragile bool
	// MayDeleteLast says that DELETING MISSING may follow the writes, which can move rows to another parent.
	MayDeleteLast bool
	// Restarts says that without savepoints REJECT LIMIT leaves rows out by starting over.
	Restarts bool
	// PrechecksSingles says that single rows can then be prechecked in turn, which needs no restart. RejectLimit is the statement's.
	PrechecksSingles bool
	RejectLimit      int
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
		policy.OneKey, policy.HiddenKeys = len(p.Shape.Keys) == 1, keys.obstacle != "" || keys.sequenceKeyReason != ""
	}
	policy.Secured = policy.Sets && p.statement().FromTable && p.Shape != nil && p.countShowsPolicies()
	policy.Merges = insertsByMerge(p.statement())
	if policy.Merges && policy.Sets {
		policy.OneKey, policy.Draws = !slices.ContainsFunc(p.Shape.Keys, p.mergeMayRepeat), p.draws()
	}
	policy.Fragile, policy.RejectLimit = !p.undoable(), p.statement().RejectLimit
	// With a second foreign key to the table itself, ON DELETE SET NULL could change a row that has just been written.
	policy.MayDeleteLast = p.statement().DeletesMissing && p.Traits.Savepoints && len(p.Shape.References) == 1
	policy.Restarts = p.statement().Rejects && !p.Traits.Savepoints
	policy.PrechecksSingles = policy.Restarts && p.knowsEachRowsEffect(step)
	return policy
}

// knowsEachRowsEffect reports whether the Op tells which rows a single-row statement writes, and with what.
func (p *planner) knowsEachRowsEffect(step Step) bool {
	if p.Shape == nil || p.hasOpenInputs() || p.unbound+p.Unconverted != "" {
		return false
	}
	_, matches := step.(*Change)
	return matches || p.statement().FromTable || p.Verb == sqltext.Insert
}

// mergeMayRepeat reports whether a row that ON does not match can be a duplicate on a key, with no other writer to blame.
func (p *planner) mergeMayRepeat(key backend.Key) bool {
	holdsMatch := key.Opaque == "" && containsAll(key.Columns, backend.ColumnsOf(p.Match))
	return !holdsMatch && !slices.ContainsFunc(key.Columns, p.mergeDraws)
}

// Action is what follows a failure.
type Action uint8

// The actions.
const (
	Fail       Action = iota
	Retry             // at once, by the route that the new history gives
	Pause             // and then retry
	Replan            // for the table as it is now, and then retry
	DeleteLast        // retry with DELETING MISSING after the writes
	Reject            // leave the failure's rows out, and retry unless they are too many
	Convert           // all the rows; retry if that changes the plan, and otherwise ask again
	Locate            // the row at fault, and ask again
)

// Next decides what follows a failure. Nothing else does.
func (p Policy) Next(h History, f Failure) (Action, History) {
	switch {
	case f.Class == Fatal:
		return Fail, h
	case f.Class == Foreseen:
		return p.rejectForeseen(h, f)
	case f.Class == Data && p.Restarts && p.triesSets(h) && !p.Fragile && !h.Searched:
		h.Searched = true // even if the row is known: the search's precheck finds the other bad rows
		return Locate, h
	case f.Class == Data && p.PrechecksSingles && !p.triesSets(h) && !p.PrechecksEachRow(h):
		return Retry, h.startOver() // the precheck names this row's column too, which the server's error may not
	}
	action, h := p.retry(h, f)
	if action == Fail && p.Restarts && f.Class != Final && f.Class != Blocked && f.Row > 0 && fault.BlamesRow(f.State) {
		return Reject, h.startOver()
	}
	return action, h
}

// PrechecksEachRow reports whether the next attempt checks a single row before it writes it.
// In autocommit the first attempt hopes for no bad row.
func (p Policy) PrechecksEachRow(h History) bool {
	return p.PrechecksSingles && (p.Fragile || h.Earlier > 0)
}

func (p Policy) triesSets(h History) bool { return p.Sets && h.RowByRow == "" }

// retry is Next as it would be without REJECT LIMIT.
func (p Policy) retry(h History, f Failure) (Action, History) {
	sets := p.triesSets(h)
	raced := f.Class == Miscount || f.Class == Duplicate && (p.Accepts || p.Modifies || p.Merges)
	switch {
	case h.Attempts >= MaxAttempts:
		return Fail, h
	case f.Class == Unrestored:
		h.NotDirect = "putting the foreign keys and indexes back failed with SQLSTATE " + f.State
		return Retry, h
	case f.Deferred && f.Class != Stale:
		return Convert, h
	case f.Class == Blocked && p.MayDeleteLast && !h.DeletesLast:
		h.DeletesLast = true
		return DeleteLast, h
	case f.Class == Final || f.Class == Located || f.Class == Blocked:
		return Fail, h
	case f.Class == Stale && p.Array:
		return Replan, h
	case f.Spent:
		return Fail, h
	case sets && p.searchesMerge(h, f):
		h.Searched, h.Contended = true, true // so that the search meets no race itself
		return Locate, h
	case f.FixedSnapshot && (raced || f.Class == Serialization):
		// The same snapshot meets the same conflict. Only single rows can skip, or name, a duplicate that they cannot see.
		if sets && f.Row == 0 && (raced || p.Accepts || f.Overwrote) {
			return h.goRowByRow("another writer has stored a key since the transaction's snapshot")
		}
		return Fail, h
	case f.Class.IsConflict():
		if h.Attempts == MaxAttempts-1 {
			h.RowByRow = "conflicts with other writers persisted"
		}
		return h.contend()
	case raced && f.Row > 0:
		return p.recheck(h, f)
	case raced && sets && p.Secured:
		return h.goRowByRow("row-level security protects or hides a row that the statement meets")
	case raced && (sets || !h.Contended || p.Merges && h.Races < maxRaces):
		h.Races++
		if h.Races > maxRaces || h.Races > 1 && p.HiddenKeys {
			h.RowByRow = "the set-based statement kept meeting keys that the probe had not seen"
		}
		return h.contend()
	case !sets || f.Row > 0:
		return Fail, h
	case f.Class != Statement && p.Fragile:
		return Fail, h
	case f.Class != Statement && !h.Searched:
		h.Searched = true
		return Locate, h
	case f.Class != Statement && f.AtCommit:
		return Fail, h
	case f.Overwrote:
		h.UpsertRefused = true
		return Retry, h
	}
	return h.goRowByRow("the set-based statement failed with SQLSTATE " + f.State)
}

// searchesMerge reports whether it is time to look for the row of a MERGE's duplicate. No probe tells a real
// one from a race, so further attempts come first, unless each would use up sequence values.
func (p Policy) searchesMerge(h History, f Failure) bool {
	mayBeReal := p.Merges && !p.OneKey && f.Class == Duplicate && f.Row == 0 && !h.Searched && !p.Fragile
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

// rejectForeseen ends the restarts once they have taken about as long as single rows would.
func (p Policy) rejectForeseen(h History, f Failure) (Action, History) {
	const fewest, singlesPerAttempt, rowsPerSingle = 8, 8, 1000
	h = h.startOver()
	costly := h.Earlier >= fewest && h.Earlier*(singlesPerAttempt+f.Rows/rowsPerSingle) > f.Rows
	// Single rows find one too many only after they have written some.
	risksTransaction := p.Fragile && f.Rows > p.RejectLimit
	if costly && p.PrechecksSingles && !risksTransaction {
		h.RowByRow = "each rejected row has brought another to light"
	}
	return Reject, h
}

// startOver forgets what holds only for the rows that the attempts so far have had.
func (h History) startOver() History {
	return History{Earlier: h.Earlier + h.Attempts, Contended: h.Contended, RowByRow: h.RowByRow}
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
