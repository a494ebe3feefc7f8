package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// unit is a transaction of the driver's own or, if nested, a savepoint in the
// user's. Nothing is sent before its first statement.
type unit struct {
	session *session
	// ctx only bounds how long Commit and Rollback wait for a silent server.
	ctx    context.Context
	table  *description // nil without a table
	nested bool
	// bare says that the unit is neither a transaction nor a savepoint: see backend.Scope.
	bare bool
	// begun says that BEGIN or SAVEPOINT has run, and open that the gate and the guard have too.
	begun, open bool
	// pending steps go ahead of the next statement.
	pending []step
	// meanwhile is work for the client while the server runs a statement of Exec, or nil.
	meanwhile func()
	gate      gate
	kept      statements
	// feeds says that the statement has DELETING MISSING, and holdsTurn that its lock may be held at session level.
	feeds, holdsTurn bool
	// hadTurnAtOnce says that a nested feed did not have to wait for another.
	hadTurnAtOnce bool
	// broken says that the table's prepared statements must not be used again.
	broken bool
	// overridden holds the user's values of the settings that the unit has changed.
	overridden []setting
	// deferredClean says that the user's transaction has no duplicates of its own pending.
	deferredClean bool
	// plansAge counts the rows written, roughly, since the server last made its plans afresh.
	plansAge int
	// doubt is the error of a statement that may have committed, as when the connection was lost. Commit returns it.
	doubt error
}

func (s *session) Begin(ctx context.Context, scope backend.Scope) (backend.Unit, error) {
	if err := s.survey(ctx); err != nil {
		return nil, err
	}
	if scope.Bare {
		return &unit{session: s, ctx: ctx, bare: true, open: true, kept: s.queries}, nil
	}
	var table *description
	if scope.Table != nil {
		table = s.tables.Get(scope.Name.String())
		if table == nil || table.Shape() != scope.Table.Shape() {
			return nil, fault.ErrStale
		}
	}
	u, err := s.begin(ctx, table)
	if err != nil {
		return nil, err
	}
	u.gate = newGate(table, scope)
	u.feeds = table != nil && scope.Op != nil && scope.Op.Statement.DeletesMissing
	if table != nil && table.checkDeferred != "" && !u.nested {
		// In autocommit, these keys would be checked after each single-row statement.
		u.pending = []step{{sql: table.checkDeferred}}
	}
	if !u.nested && scope.Op != nil && scope.Op.Statement.Rejects {
		u.pending = []step{{sql: "SET CONSTRAINTS ALL IMMEDIATE"}} // at the commit no row could be left out
	}
	return u, nil
}

func (s *session) begin(ctx context.Context, table *description) (*unit, error) {
	switch {
	case s.wire.IsBusy():
		return nil, errors.New("the connection is busy: the rows of an earlier query are still open")
	case s.Lost() != nil:
		return nil, errAborted
	case s.wire.IsClosed():
		return nil, pgconn.ErrConnClosed
	}
	s.unit = &unit{session: s, ctx: ctx, table: table, nested: s.wire.TxStatus() == 'T'}
	if table == nil {
		s.unit.kept = statements{}
	} else {
		s.unit.kept = table.kept
	}
	return s.unit, nil
}

// inspect runs the driver's own queries. In the user's transaction they get a savepoint, so a failure does not abort that.
// No unit may be in progress. If a prepared query is gone, read runs once more.
func (s *session) inspect(ctx context.Context, table *description, read func(*unit) error) error {
	err := s.inspectOnce(ctx, table, read)
	if State(err) == stateNoStatement {
		return s.inspectOnce(ctx, table, read)
	}
	return err
}

func (s *session) inspectOnce(ctx context.Context, table *description, read func(*unit) error) error {
	if err := s.survey(ctx); err != nil {
		return err
	}
	u, err := s.begin(ctx, table)
	if err != nil {
		return err
	}
	u.open = true
	if u.nested {
		u.pending = []step{u.start()}
	}
	err = read(u)
	if undoErr := u.Rollback(); undoErr != nil {
		return errors.Join(err, undoErr)
	}
	return err
}

// start returns the step that begins the unit.
func (u *unit) start() step {
	start := step{sql: "BEGIN", tag: func(pgconn.CommandTag) { u.begun = true }}
	if u.nested {
		start.sql = "SAVEPOINT dbsl_unit"
	}
	return start
}

// restart returns the step that begins the unit again, and undoes what it has done.
func (u *unit) restart() step {
	switch {
	case !u.begun:
		return u.start()
	case u.nested:
		return step{sql: "ROLLBACK TO dbsl_unit"}
	}
	return step{sql: "ROLLBACK AND CHAIN"}
}

// runAfresh runs steps after a restart.
func (u *unit) runAfresh(ctx context.Context, steps ...step) error {
	_, err := u.session.exchange(ctx, slices.Concat([]step{u.restart()}, u.feedLock(), steps)...)
	return err
}

// run runs steps after the pending ones. The first call opens the unit, if possible in the same round trip.
func (u *unit) run(ctx context.Context, steps ...step) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if u.pending != nil {
		steps, u.pending = append(u.pending, steps...), nil
	}
	if !u.open && u.trustsGuard() {
		opening := append([]step{u.start()}, u.guardSteps()...)
		done, err := u.session.exchange(ctx, append(opening, steps...)...)
		u.open = done >= len(opening)
		if u.open || !tripsGuard(err) {
			return u.staleIfSuspect(err)
		}
	}
	return u.openAndRun(ctx, steps...)
}

func (u *unit) openAndRun(ctx context.Context, steps ...step) (err error) {
	if !u.open {
		err = u.openSlowly(ctx)
		if err != nil {
			return u.staleIfSuspect(err)
		}
	}
	if len(steps) > 0 {
		_, err = u.session.exchange(ctx, steps...)
	}
	return u.staleIfSuspect(err)
}

// runLast runs a statement that Commit will follow. Where it can, it leaves
// BEGIN and COMMIT out: the server makes one transaction of an exchange.
func (u *unit) runLast(ctx context.Context, write step) error {
	if u.open || u.nested || len(u.pending) > 0 || !u.trustsGuard() || ctx.Err() != nil {
		return u.run(ctx, write)
	}
	steps := append(u.guardSteps(), write)
	stop := u.session.cancelAtEnd(ctx)
	done, err := u.session.roundTrip(steps)
	stop()
	switch state := State(err); {
	case err == nil:
		return nil
	case done < len(steps)-1 && tripsGuard(err):
		return u.openAndRun(ctx, write)
	case state == "" || done == len(steps) && (fault.LeavesDoubt(state) || state == fault.Cancelled):
		// An error that the server sent before the write's end cannot have come after the commit.
		u.doubt = err
		return nil
	}
	return u.staleIfSuspect(u.session.withCause(ctx, err))
}

// isSuspect reports whether an error may come from a stale prepared statement: it is about a name, a type or the statement.
func isSuspect(state string) bool {
	return state != fault.NoPrivilege && fault.InClass(state, "0A", "26", "3F", "42")
}

// staleIfSuspect has the unit start over after such an error, once.
func (u *unit) staleIfSuspect(err error) error {
	state := State(err)
	if u.table == nil || !isSuspect(state) {
		return err
	}
	u.broken = true
	if u.table.retried && state != stateNoStatement {
		return err
	}
	u.table.retried = true
	return fault.ErrStale
}

func (u *unit) Commit() error {
	if u.table != nil {
		u.table.retried = false
	}
	u.dropPooledStatements()
	switch {
	case !u.begun:
		u.end()
		return u.doubt
	case u.nested:
		return u.release()
	}
	var outcome pgconn.CommandTag
	commit := step{sql: "COMMIT", tag: func(tag pgconn.CommandTag) { outcome = tag }}
	_, err := u.session.finish(u.ctx, append(u.pending, commit)...)
	if outcome.String() == "COMMIT" {
		u.end()
		return nil
	}
	_ = u.Rollback() // err says more
	switch {
	case err == nil:
		return fault.New(fault.Aborted, "the server rolled the transaction back")
	case u.table != nil && u.table.facts.Remote:
		// The other servers commit one after another, so some of them may have.
		return fault.Unknown(err)
	}
	return err
}

// release commits a nested unit.
func (u *unit) release() error {
	u.restore()
	steps := slices.Concat(u.pending, u.gate.leave(), []step{{sql: "RELEASE dbsl_unit"}})
	if _, err := u.session.finish(u.ctx, steps...); err != nil {
		return errors.Join(err, u.Rollback())
	}
	u.end()
	return nil
}

func (u *unit) Rollback() error {
	defer u.end()
	u.dropPooledStatements()
	var steps []step
	switch {
	case u.nested && u.begun:
		steps = []step{{sql: "ROLLBACK TO dbsl_unit"}, {sql: "RELEASE dbsl_unit"}}
	case !u.nested && u.session.wire.TxStatus() != 'I':
		steps = []step{{sql: "ROLLBACK"}}
	}
	steps = slices.Concat(steps, u.gate.leave(), u.leaveTurn())
	if len(steps) > 0 {
		if _, err := u.session.finish(u.ctx, steps...); err != nil {
			_ = u.session.disconnect() // which rolls back and frees the gate just as well
		}
	}
	if u.nested && (u.session.wire.IsClosed() || u.session.wire.TxStatus() != 'T') {
		return fmt.Errorf("%w: its connection or savepoint is gone", fault.ErrTransactionLost)
	}
	return nil
}

// dropPooledStatements has to run before the transaction ends. After that a pooler may switch server connections.
func (u *unit) dropPooledStatements() {
	if u.session.pooled {
		u.session.deallocateAll(u.ctx, u.kept)
	}
}

func (u *unit) end() {
	u.session.unit = nil
	switch {
	case u.table == nil:
		u.session.deallocateAll(u.ctx, u.kept)
	case u.broken:
		u.session.unprepare(u.ctx, u.table)
		u.table.guard.failed = true
	}
}
