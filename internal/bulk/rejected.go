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
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// Under REJECT LIMIT, a job leaves out the rows that it knows to be bad, and its attempts see the others closed
// up. An attempt finds more by trial (trial.go). Without savepoints it cannot, and names them for the next.

var errTooManyRejected = errors.New("that is one rejected row too many")

// foreseen ends an attempt, before its first write, with rows for the next one to leave out.
type foreseen []*fault.Error

func (f foreseen) Error() string { return f[0].Error() }

// sievingDuplicates returns the statement that finds an insert's duplicates as sets, to reject in place of skipping them, or nil.
func sievingDuplicates(s *sqltext.Statement, traits *backend.Traits) *sqltext.Statement {
	mayAccept := s.Verb == sqltext.Insert && s.Table != nil || s.FromTable && s.Verb != sqltext.Delete
	mayAccept = mayAccept && len(s.Or)+len(s.Conflict) == 0 && len(s.Values) <= 1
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

// rejectForeseen readies the next attempt after one that has named bad rows.
func (j *job) rejectForeseen(rows foreseen) error {
	for i, e := range rows {
		rows[i] = j.inInput(e)
		inKey := func(input int) bool { return j.plan.Op.Inputs[input].Name == e.Column }
		if j.DeletesMissing && fault.IsDataException(e.State) && slices.ContainsFunc(j.matchInputs(), inKey) {
			return rows[i]
		}
	}
	j.startOver()
	// Single rows find one too many only after they have written some.
	if j.restartsCostMore() && j.plan.VetsRows && (j.plan.Undoable || j.input.Len() <= j.RejectLimit) {
		j.history.RowByRow = "each rejected row has brought another to light"
	}
	return j.reject(rows...)
}

func (j *job) mustRestartToReject() bool { return j.Rejects && !j.plan.Traits.Savepoints }

// rejectOrFail takes the error that would end the statement, if any. It returns nil if that is a row's, which the next attempt leaves out.
func (j *job) rejectOrFail(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	e := j.inInput(j.diagnose(err))
	intact := ctx.Err() == nil && !j.Broken && !errors.Is(e, fault.ErrTransactionLost) && j.Session.Lost() == nil
	if !j.mustRestartToReject() || e.Row == 0 || !fault.BlamesRow(e.State) || !intact {
		return e
	}
	j.startOver()
	return j.reject(e)
}

// startOver forgets the attempts so far, which had other rows.
func (j *job) startOver() {
	j.earlierAttempts += j.history.Attempts
	j.wary = true
	j.history.Attempts, j.history.Races, j.history.ClashedRow, j.history.Searched = 0, 0, 0, false
}

// restartsCostMore reports whether the attempts so far have taken about as long as single rows would.
func (j *job) restartsCostMore() bool {
	const fewest, singlesPerAttempt, rowsPerSingle = 8, 8, 1000
	rows := j.input.Len()
	return j.earlierAttempts >= fewest && j.earlierAttempts*(singlesPerAttempt+rows/rowsPerSingle) > rows
}

// withinLimit fails once the attempt has rejected more rows than it may.
func (a *attempt) withinLimit() error {
	if a.plan.Statement.Rejects && len(a.values.omitted)+len(a.out.Rejected) > a.plan.Statement.RejectLimit {
		return errTooManyRejected
	}
	return nil
}

// confirmRejections sends a statement where the client may have rejected every row by itself. It judged
// them by a cached description, which a back end may check only with the unit's first statement.
func (a *attempt) confirmRejections(ctx context.Context) error {
	if a.out.Affected > 0 || len(a.values.omitted)+len(a.out.Rejected) == 0 {
		return nil
	}
	return render.QueryEach(ctx, a.unit, backend.Command{SQL: "VALUES (1)"}, func([]driver.Value) error { return nil })
}

// duplicatesWithinLimit counts an insert's duplicates beforehand, where one too many would cost the transaction.
func (a *attempt) duplicatesWithinLimit(ctx context.Context, rows rowsource.View) error {
	room := a.plan.Statement.RejectLimit - len(a.values.omitted)
	if a.plan.Undoable || !a.rejectsDuplicates() || a.plan.Op.Verb != sqltext.Insert || rows.Len() <= room {
		return nil
	}
	written, err := a.survivors(ctx, rows, a.plan.Search.Keys)
	if err != nil || rows.Len()-rows.Only(written).Len() <= room {
		return err
	}
	a.out.SkipAllBut(rows, written)
	return errTooManyRejected
}

func (a *attempt) rejectsDuplicates() bool { return a.out.Duplicate != nil }

// duplicateCause is the cause of a rejection for a key, with the column if only one can be meant.
func duplicateCause(s *sqltext.Statement, table *backend.Shape) *fault.Error {
	e := fault.New(fault.DuplicateKey, "%w: table %s or an earlier row has this row's key", fault.ErrDuplicateKey, s.Table)
	if table != nil && len(table.Keys) == 1 && len(table.Keys[0].Columns) == 1 && s.Rejects {
		e.Column = table.Columns[table.Keys[0].Columns[0]].Name
	}
	return e
}
