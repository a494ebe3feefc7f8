package backend

import (
	"cmp"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Result gathers what the writers of one unit did.
type Result struct {
	// Affected leaves out the rows that DELETING MISSING has Deleted.
	Affected, Deleted int64
	// Matched counts those among them that FROM TABLE has found by key, and Unchanged the ones that ONLY CHANGED has left alone.
	Matched, Unchanged int64
	// Unreported says that nobody will see a report, so that Matched need not be counted.
	Unreported bool
	// Skips counts the rows skipped. If ListsSkipped is set, Skipped holds their numbers, from 1.
	Skips        int
	ListsSkipped bool
	Skipped      []int
	// Rejected holds the rows left out under REJECT LIMIT. If Duplicate is set, a duplicate is rejected with that cause, and not skipped.
	Rejected  []*fault.Error
	Duplicate *fault.Error
	// Returned takes the rows of a statement that yields some. Otherwise it is nil.
	Returned *sqldriver.Returned
	// Dropped holds, for INTO ?, the rows, from 0, that a conflict clause or a trigger has left out.
	Dropped []int
	// InsertFailed says that the failure is that of a single-row INSERT.
	InsertFailed bool
	// StoppedAt, if set, is the row, from 1, at which the server seems to have
	// failed. Those before it have then passed every check but the unique keys.
	StoppedAt int
	// Committed says that a writer may have committed already, as Batch.Last allows.
	Committed bool

	// Route and Reason are set if the rows did not go as a memory table.
	Route, Reason string
	// InsertSQL, ChangeSQL and DeleteSQL are the first statement of each kind. The last is for DELETING MISSING.
	InsertSQL, ChangeSQL, DeleteSQL string
	// Threads is the most threads that read rows at once, or 0 if that cannot be seen.
	Threads int
}

// Mark returns a function that takes back all that is recorded from now on.
func (r *Result) Mark() (undo func()) {
	result := *r
	if r.Returned == nil {
		return func() { *r = result }
	}
	returned := *r.Returned
	return func() { *r, *r.Returned = result, returned }
}

// Reject records a row, counted from 0, that is left out for a cause.
func (r *Result) Reject(row int, cause *fault.Error) {
	r.Rejected = append(r.Rejected, cause.InRow(row))
}

// Skip records a duplicate, counted from 0.
func (r *Result) Skip(row int) {
	if r.Duplicate != nil {
		r.Reject(row, r.Duplicate)
	} else {
		r.Miss(row)
	}
}

// Miss records a row that is skipped because it matches none.
func (r *Result) Miss(row int) {
	r.Skips++
	if r.ListsSkipped {
		r.Skipped = append(r.Skipped, row+1)
	}
}

// SkipAllBut records as duplicates the rows of a range that are not in a set.
func (r *Result) SkipAllBut(rows rowsource.View, kept rowsource.Set) {
	from, to := rows.Bounds()
	for row := from; row < to; row++ {
		if !kept.Has(row) {
			r.Skip(row)
		}
	}
}

// NoteSQL records a statement, unless one of its kind has been.
func (r *Result) NoteSQL(verb sqltext.Verb, sql string) {
	if verb == sqltext.Insert {
		r.InsertSQL = cmp.Or(r.InsertSQL, sql)
	} else {
		r.ChangeSQL = cmp.Or(r.ChangeSQL, sql)
	}
}

// NoteRoute records a route and its reason, as far as they are set.
func (r *Result) NoteRoute(route, reason string) {
	r.Route, r.Reason = cmp.Or(route, r.Route), cmp.Or(reason, r.Reason)
}
