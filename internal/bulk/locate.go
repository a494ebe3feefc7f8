package bulk

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/plan"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// locator finds the row at which a set-based statement has failed, in units that it rolls back.
// It draws no more sequence values than the rows do once.
type locator struct {
	*job
	search
	route plan.Route
	cause *fault.Error
	// stoppedAt is the failed attempt's Result.StoppedAt.
	stoppedAt int
	// independent says that a row fails or passes without the rows before it.
	independent bool
	// duplicate, if set, is the answer unless the search finds an earlier row.
	duplicate *fault.Error
	// foreseenCause is the cause in its row, if the client's own check has found that.
	foreseenCause *fault.Error
}

// errNoSearch saves the sequence values for single rows, where a search might use them up in vain.
var errNoSearch = errors.New("only single rows can tell")

// locate returns the failure with its row or, if only single-row statements can tell that, as it is.
func (j *job) locate(ctx context.Context, a *attempt, failed *failure) *failure {
	l := &locator{job: j, route: a.route, cause: failed.Error, stoppedAt: a.out.StoppedAt}
	if l.route.IsRowByRow() { // the attempt had fallen back on single rows
		l.route.Step = j.plan.Step
	}
	found := l.find(ctx)
	switch {
	case found == nil && l.draws() && !fault.IsDataException(failed.State) && !j.plan.Policy.Merges: // a MERGE may have lost a race
		return &failure{failed.Error, located} // it came from a drawn value, and another attempt would draw others
	case found == nil:
		return failed
	case found.stage == forfeited || ctx.Err() != nil || found.foreseen() != nil:
		return found
	case found.Row == 0 || plan.Classify(found.State).IsConflict():
		return failed
	case l.mayLackDrawnParent(found.State):
		return &failure{cmp.Or(l.foreseenCause, l.cause), located}
	}
	return &failure{found.Error, located}
}

// mayLackDrawnParent reports whether a row may have failed only in the search, which gave its parent another id.
func (l *locator) mayLackDrawnParent(state string) bool {
	return l.draws() && len(l.plan.References.Unseen) > 0 && state == fault.ForeignKey && l.cause.State != fault.ForeignKey
}

func (l *locator) draws() bool { return l.plan.Draws != "" }

func (l *locator) causeIsDuplicate() bool { return l.cause.State == fault.DuplicateKey }

// find returns nil if no row fails.
func (l *locator) find(ctx context.Context) *failure {
	for begin := l.start; ; begin = l.replay {
		a := l.newAttempt()
		a.route = l.route
		found := l.dryRun(ctx, l.scope(), func(u backend.Unit) error {
			err := a.enter(ctx, u)
			if err == nil {
				err = begin(ctx, a)
			}
			if err != nil {
				return err
			}
			bad, err := l.run(ctx, a)
			bad = cmp.Or(bad, l.duplicate)
			if err == nil && bad != nil {
				return bad
			}
			return err
		})
		if found == nil || found.stage == forfeited || !errors.Is(found.Err, errReplay) {
			return found
		}
		if l.draws() && !l.independent { // a replay would draw again
			return nil
		}
	}
}

// mostAlone bounds the doubtful rows that a search tries singly, and so the time that it adds for them.
const mostAlone = 2000

// start sets the search up, with a first suspect if there is one.
func (l *locator) start(ctx context.Context, a *attempt) error {
	rows, savepoints := a.values.all(), l.plan.Traits.Savepoints
	keyed := rows
	if l.stoppedAt > 0 && !l.causeIsDuplicate() { // that row has failed before its keys were looked at
		keyed = rows.Range(0, l.stoppedAt-1)
	}
	found, err := a.foresee(ctx, keyed)
	if found.Bad != nil && found.Bad[0].State == l.cause.State {
		l.foreseenCause = l.cause.InRow(found.Bad[0].Row - 1)
	}
	l.ignoresHints = l.draws()
	l.narrow(rows.Len(), l.stoppedAt)
	switch {
	case err != nil:
		return err
	case l.plan.Policy.Restarts && found.Bad != nil:
		return foreseen(found.Bad)
	case l.cause.Row > 0:
		return l.cause
	case l.draws() && l.plan.Search.Computes && fault.IsDataException(l.cause.State):
		return errNoSearch
	case l.gainsByIndependence(found.Bad):
		return l.startIndependent(ctx, a, found.Bad)
	case l.draws() && savepoints:
		return nil
	case l.draws() && found.Bad == nil:
		return errNoSearch
	case l.draws() && rows.Among(found.Doubtful).Len() <= mostAlone:
		l.alone = found.Doubtful
	}
	if !savepoints { // each failure costs a replay, so make so many parts that their statements cost about as much
		const fewest, most, rowsPerStatement = 8, 128, 16384
		l.parts = min(max(rows.Len()/rowsPerStatement, fewest), most)
		l.narrow(rows.Len(), 0)
	}
	if found.Bad != nil {
		l.suspect = found.Bad[0].Row - 1
	}
	return nil
}

// gainsByIndependence reports whether the rows can be tried without those before them, and that saves writes or sequence values.
func (l *locator) gainsByIndependence(bad []*fault.Error) bool {
	switch {
	case l.plan.Search.Independent == nil:
		return false
	case l.plan.Traits.Savepoints:
		return l.stoppedAt > 0 || l.draws() && l.causeIsDuplicate()
	}
	return l.draws() || bad == nil // a foreseen row needs no replay anyway
}

// startIndependent is for an insert whose rows meet only in keys that the client can compare. No good row is written twice.
func (l *locator) startIndependent(ctx context.Context, a *attempt, bad []*fault.Error) (err error) {
	l.independent, l.route.Step = true, l.plan.Search.Independent
	a.route = l.route
	switch {
	case l.causeIsDuplicate() && l.draws() && bad == nil: // the key is a drawn one
		l.from = l.to
	case l.causeIsDuplicate() && l.draws():
		l.from = bad[0].Row - 1
	case l.stoppedAt > 0:
		l.from, l.to = l.stoppedAt-1, l.stoppedAt
	case l.AcceptDuplicates:
		l.only, err = a.survivors(ctx, a.values.all(), l.plan.Search.Keys)
	}
	if bad != nil && bad[0].State == fault.DuplicateKey {
		l.duplicate, l.to = bad[0], min(l.to, bad[0].Row-1)
		if l.causeIsDuplicate() {
			l.duplicate = l.cause.InRow(bad[0].Row - 1)
		}
	}
	return err
}

// replay writes the good rows again, in a unit that follows a failed one.
func (l *locator) replay(ctx context.Context, a *attempt) error {
	if l.independent || l.from == 0 {
		return nil
	}
	return a.apply(ctx, a.values.all().Range(0, l.from))
}

// blameColumn finds the column of a value that the server could not cast. A failure here only leaves it unnamed.
func (j *job) blameColumn(ctx context.Context, e *fault.Error) {
	if e.Row == 0 || e.Column != "" || !fault.IsDataException(e.State) {
		return
	}
	op := j.plan.Op
	if op == nil || len(op.Tuples) > 1 || j.input.Spent() && j.rows == nil {
		return
	}
	rows := j.values
	rows.omitted = nil // the error has its row's number among all
	_ = rows.each(ctx, e.Row-1, e.Row, func(row int, inputs []any) error {
		if err := rows.bind(row, inputs, &vector.Vector{}); err != nil {
			return err
		}
		for i, in := range op.Inputs {
			if _, isText := inputs[i].(string); !isText || in.Column == nil || in.Name == "" {
				continue
			}
			cast := render.Bind(op.Dialect, backend.Reads, "VALUES ("+in.Typed(sqltext.Slot(i))+")", inputs)
			failed := j.dryRun(ctx, j.scope(), func(u backend.Unit) error {
				return render.QueryEach(ctx, u, cast, func([]driver.Value) error { return nil })
			})
			if failed == nil {
				continue
			}
			if fault.IsDataException(failed.State) {
				e.Column = in.Name
			}
			break
		}
		return nil
	})
}
