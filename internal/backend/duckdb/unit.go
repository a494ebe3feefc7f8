package duckdb

import (
	"context"
	"errors"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

func (s *session) Begin(ctx context.Context, scope backend.Scope) (backend.Unit, error) {
	if err := s.settle(ctx); err != nil {
		return nil, err
	}
	s.giveBack()
	s.wrote = false
	var unit backend.Unit = borrowedUnit{s}
	if !s.inTransaction {
		leave, err := enqueue(ctx, s.database, scope)
		if err != nil {
			return nil, err
		}
		if err := s.control("BEGIN"); err != nil {
			leave()
			return nil, err
		}
		unit = ownUnit{s, leave}
	}
	if scope.Table == nil {
		return unit, nil
	}
	// The transaction's snapshot now fixes the table: DuckDB refuses a write to one altered since.
	table, err := s.Describe(ctx, scope.Name, true)
	if err == nil && table != scope.Table {
		err = fault.ErrStale
	}
	if err != nil {
		return nil, errors.Join(err, unit.Rollback())
	}
	return unit, nil
}

func (s *session) Transaction(context.Context) backend.Transaction {
	if s.conn.aborted() {
		return backend.Lost
	}
	return backend.Usable
}

// uninterrupted is the context for a short read of the driver's own: an interrupt would abort the user's transaction.
func uninterrupted(ctx context.Context) context.Context { return context.WithoutCancel(ctx) }

// settle learns again what the user's statements may have changed.
func (s *session) settle(ctx context.Context) error {
	if s.conn.failed && s.conn.aborted() {
		return &fault.Error{State: fault.Aborted, Err: fault.ErrTransactionLost}
	}
	if s.conn.since&renames != 0 {
		for _, d := range s.tables {
			d.unwatch()
		}
	}
	if s.conn.since == 0 && !s.conn.exposed {
		return nil
	}
	var ids [2]uint64
	for i := range ids {
		var err error
		if ids[i], err = queryValue[uint64](uninterrupted(ctx), s, "SELECT current_transaction_id()::UBIGINT"); err != nil {
			return err
		}
	}
	s.inTransaction, s.conn.since = ids[0] == ids[1], 0
	return nil
}

// control runs a statement that must not be interrupted.
func (s *session) control(sql string) error {
	wrote := s.wrote
	_, err := s.Exec(context.Background(), sql)
	s.wrote = wrote
	return err
}

// ownUnit is a transaction of the statement's own.
type ownUnit struct {
	session *session
	leave   func()
}

func (ownUnit) Undoable() bool             { return true }
func (ownUnit) Try(run func() error) error { return run() }
func (ownUnit) Nest(func() error) error    { return errors.ErrUnsupported }

func (u ownUnit) Commit() error {
	if u.session.conn.aborted() {
		return errors.Join(errNotCommitted, u.Rollback())
	}
	return u.end("COMMIT")
}

func (u ownUnit) Rollback() error { return u.end("ROLLBACK") }

func (u ownUnit) end(how string) error {
	defer u.leave()
	u.session.conn.failed = false
	return u.session.control(how)
}

// borrowedUnit runs in the user's transaction, where there are no savepoints.
type borrowedUnit struct{ session *session }

func (borrowedUnit) Undoable() bool             { return false }
func (borrowedUnit) Try(run func() error) error { return run() }
func (borrowedUnit) Nest(func() error) error    { return errors.ErrUnsupported }
func (borrowedUnit) Commit() error              { return nil }

func (u borrowedUnit) Rollback() error {
	s := u.session
	if s.wrote {
		// The only way to take the rows back is to abort the whole transaction.
		_ = s.control("SELECT error('an array statement failed')")
	}
	if s.conn.aborted() {
		return fault.ErrTransactionLost
	}
	if s.wrote {
		return errors.New("DuckDB did not abort the transaction")
	}
	return nil
}
