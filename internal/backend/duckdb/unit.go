package duckdb

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/render"
)

func (s *session) Begin(ctx context.Context, scope backend.Scope) (backend.Unit, error) {
	u := &unit{session: s}
	if scope.Bare {
		return u, nil
	}
	err := s.catchUp(ctx)
	if err != nil {
		return nil, err
	}
	s.giveBack(insertionOrder)
	s.wrote = false
	if !s.inTransaction {
		u.leave, err = enqueue(ctx, s.database, scope)
		if err != nil {
			return nil, err
		}
		if err := s.controlTransaction("BEGIN"); err != nil {
			u.leave()
			return nil, err
		}
		s.inUnit = true
	}
	if scope.Table == nil {
		return u, nil
	}
	// The transaction's snapshot now fixes the table: DuckDB refuses a write to one altered since.
	t, err := s.describe(uninterrupted(ctx), scope.Name)
	if err == nil && t.Shape() != scope.Table.Shape() {
		err = fault.ErrStale
	}
	if err != nil {
		return nil, errors.Join(err, u.Rollback())
	}
	return u, nil
}

func (s *session) State(ctx context.Context, _ backend.Age) (backend.State, error) {
	err := s.catchUp(ctx)
	return backend.State{InTransaction: s.inTransaction}, err
}

func (s *session) Lost() error {
	if s.conn.aborted() {
		return errNotCommitted
	}
	return nil
}

// uninterrupted is the context for a short read of the driver's own: an interrupt would abort the user's transaction.
func uninterrupted(ctx context.Context) context.Context { return context.WithoutCancel(ctx) }

// catchUp learns again what the user's statements may have changed.
func (s *session) catchUp(ctx context.Context) error {
	if s.conn.failed && s.conn.aborted() {
		return &fault.Error{State: fault.Aborted, Err: fault.ErrTransactionLost}
	}
	if s.conn.since&renames != 0 {
		for d := range s.tables.Values() {
			d.unwatch()
		}
	}
	if s.conn.since == 0 && !s.conn.exposed {
		return nil
	}
	var ids [2]uint64
	for i := range ids {
		var err error
		ids[i], err = queryValue[uint64](uninterrupted(ctx), s, "SELECT current_transaction_id()::UBIGINT")
		if err != nil {
			return err
		}
	}
	s.inTransaction, s.conn.since = ids[0] == ids[1], 0
	return nil
}

// control runs a statement that must not be interrupted.
func (s *session) control(sql string) error {
	_, err := s.Exec(context.Background(), backend.Command{SQL: sql})
	return err
}

// controlTransaction is control for BEGIN, COMMIT and ROLLBACK, which stay prepared.
func (s *session) controlTransaction(sql string) error {
	_, err := s.execKept(context.Background(), backend.Command{SQL: sql})
	return err
}

// unit is a transaction of the statement's own or, if leave is nil, a part of the user's, where there are no savepoints.
type unit struct {
	*session
	leave func()
}

func (*unit) Nest(run func() error) error { return run() }

func (u *unit) EmptyResult(ctx context.Context, op *backend.Op) (driver.Rows, error) {
	return render.SelectReturning(ctx, u, op)
}

func (u *unit) Commit() error {
	if u.leave == nil {
		return nil
	}
	return u.end("COMMIT")
}

func (u *unit) Rollback() error {
	if u.leave != nil {
		return u.end("ROLLBACK")
	}
	if u.wrote {
		// The only way to take the rows back is to abort the whole transaction.
		_ = u.control("SELECT error('an array statement failed')")
	}
	if u.conn.aborted() {
		return fault.ErrTransactionLost
	}
	if u.wrote {
		return errors.New("DuckDB did not abort the transaction")
	}
	return nil
}

func (u *unit) end(how string) error {
	defer u.leave()
	u.conn.failed, u.inUnit = false, false
	return u.controlTransaction(how)
}
