package bulk

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// Under REJECT LIMIT, a job leaves out the rows that it knows to be bad, and attempts number the remaining rows
// without gaps. With savepoints an attempt finds further bad rows as it writes. Without, it fails and the job starts over.

var errTooManyRejected = errors.New("that is one rejected row too many")

// acceptingDuplicates returns a statement under REJECT LIMIT with ACCEPTING DUPLICATE KEYS added, or nil. That
// clause finds duplicates without a failure or a search, and the attempt then rejects those that it would skip.
func acceptingDuplicates(s *sqltext.Statement, traits *backend.Traits) *sqltext.Statement {
	mayAccept := s.Verb == sqltext.Insert && s.Table != nil || s.FromTable && s.Verb != sqltext.Delete
	mayAccept = mayAccept && !s.HasConflictClause() && len(s.Values) <= 1
	if !s.Rejects || s.AcceptDuplicates || !mayAccept || traits.UnenforcedKeys {
		return nil
	}
	accepting := *s
	accepting.AcceptDuplicates = true
	return &accepting
}

// encodeOrReject has conversion go on past bad values under REJECT LIMIT, except in a key that DELETING MISSING needs.
func (j *job) encodeOrReject(ctx context.Context) (input.Rows, []value.Target, error) {
	if !j.Rejects {
		return j.encode(ctx)
	}
	var needed []int
	for _, in := range j.matchInputs() {
		if j.DeletesMissing {
			needed = append(needed, j.plan.Targets[in].Field)
		}
	}
	refusals := j.input.Tolerate(j.RejectLimit, needed)
	rows, targets, err := j.encode(ctx)
	if err == nil || errors.Is(err, input.ErrTooManyRefusals) {
		err = j.reject(refusals.Rows()...)
	}
	return rows, targets, err
}

// reject leaves rows, which have their input's numbers, out of all further attempts.
func (j *job) reject(rows ...*fault.Error) error {
	j.rejected = byRow(slices.Concat(j.rejected, rows))
	j.omitted = make(rowsource.Omitted, len(j.rejected))
	for i, e := range j.rejected {
		j.omitted[i] = e.Row - 1
	}
	if len(j.rejected) > j.RejectLimit {
		return errTooManyRejected
	}
	return nil
}

func byRow(rows []*fault.Error) []*fault.Error {
	slices.SortFunc(rows, func(a, b *fault.Error) int { return cmp.Compare(a.Row, b.Row) })
	return rows
}

// inInput returns an attempt's error with the row's number in the input.
func (j *job) inInput(e *fault.Error) *fault.Error {
	placed := *e
	if e.Row > 0 && !errors.Is(e, errDeleting) {
		placed.Row = j.omitted.Original(e.Row-1) + 1
	}
	return &placed
}

// allRejected returns the job's rejected rows with those of its last attempt, which may be nil, up to the first past the limit.
func (j *job) allRejected(a *attempt) []*fault.Error {
	rows := slices.Clone(j.rejected)
	current := a != nil && len(a.values.omitted) == len(j.omitted)
	for i := 0; current && i < len(a.out.Rejected); i++ {
		rows = append(rows, j.inInput(a.out.Rejected[i]))
	}
	return byRow(rows)[:min(len(rows)-1, j.RejectLimit)+1]
}

// pastLimit returns the error of the row that was one too many.
func (j *job) pastLimit(rejected []*fault.Error, ending error) *fault.Error {
	last := *rejected[len(rejected)-1]
	last.Err = fmt.Errorf("%w; at REJECT LIMIT %d, %w", last.Err, j.RejectLimit, ending)
	return &last
}

// rejectFailed leaves out the rows that a failure names.
func (j *job) rejectFailed(failed *failure) error {
	rows := failed.foreseen()
	if rows == nil {
		rows = foreseen{failed.Error}
	}
	for i, e := range rows {
		rows[i] = j.inInput(e)
		inKey := func(input int) bool { return j.plan.Op.Inputs[input].Name == e.Column }
		if j.DeletesMissing && fault.IsDataException(e.State) && slices.ContainsFunc(j.matchInputs(), inKey) {
			return rows[i] // without its key, the row's stored one would be missing
		}
	}
	return j.reject(rows...)
}

// writeRejecting writes the rows a range at a time, and rejects those that the search finds.
// Ranges grow with the run of good rows, so that a bad one wastes a part of that run at most.
func (a *attempt) writeRejecting(ctx context.Context) error {
	const firstRange = 2048
	rows := a.values.len()
	goodSince, least, share := 0, firstRange, 1
	// The rows before singlyTo belong to a cycle of references that has failed as a whole.
	singlyTo, retried := 0, -1
	for from := 0; from < rows; {
		to := a.values.outsideCycle(from, min(from+max(least, (from-goodSince)/share), rows))
		if from < singlyTo {
			to = from + 1
		}
		s := search{from: from, to: to, suspect: to} // a suspect just past the rows has them all tried at once
		bad, err := s.run(ctx, a)
		from = s.from
		switch {
		case err != nil:
			return err
		case bad == nil:
		case s.to-from > 1:
			singlyTo = s.to
		case a.plan.Policy.Merges && bad.State == fault.DuplicateKey && retried != from:
			singlyTo, retried = max(singlyTo, from+1), from // another writer may have stored the key since the row found no match
		default:
			a.out.Reject(from, bad)
			from++
			least, share = min(max(1, (from-goodSince)/4), firstRange), 4
			goodSince = from
		}
		if err := a.withinLimit(); err != nil {
			return err
		}
	}
	return nil
}

// withinLimit fails once the attempt has rejected more rows than it may.
func (a *attempt) withinLimit() error {
	if a.plan.Statement.Rejects && len(a.values.omitted)+len(a.out.Rejected) > a.plan.Statement.RejectLimit {
		return errTooManyRejected
	}
	return nil
}

// confirmRejections sends a dummy statement if the client may have rejected every row by itself. It judged
// them by a cached description, and a back end may check that only with the unit's first statement.
func (a *attempt) confirmRejections(ctx context.Context) error {
	if a.out.Affected > 0 || len(a.values.omitted)+len(a.out.Rejected) == 0 {
		return nil
	}
	return render.QueryEach(ctx, a.unit, backend.Command{SQL: "VALUES (1)"}, func([]driver.Value) error { return nil })
}

func (a *attempt) rejectsDuplicates() bool { return a.out.Duplicate != nil }

// duplicateCause is the cause of a rejection for a key, with the column if only one can be meant.
func duplicateCause(p *plan.Plan) *fault.Error {
	s, table := p.Statement, p.Op.Shape
	e := fault.New(fault.DuplicateKey, "%w: table %s or an earlier row has this row's key", fault.ErrDuplicateKey, s.Table)
	if table != nil && len(table.Keys) == 1 && len(table.Keys[0].Columns) == 1 && s.Rejects {
		e.Column = table.Columns[table.Keys[0].Columns[0]].Name
	}
	return e
}
