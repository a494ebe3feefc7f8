package db2

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// stmt gives the inner statement scalars only: go_ibm_db reads past its buffers
// when it binds arrays, and does not notice when only some of their rows fail.
type stmt struct {
	conn  *conn
	text  string
	inner sqldriver.Stmt
	// mustRenew says that it must be prepared again: it has had OUT parameters, which go_ibm_db assigns on every later run.
	mustRenew bool
	// onlyReads reports whether the text is surely a query without effects.
	onlyReads func() bool
}

// renew prepares the inner statement afresh.
func (s *stmt) renew(ctx context.Context) error {
	if err := s.conn.ready(ctx); err != nil {
		return err
	}
	prepared, err := s.conn.inner.Prepare(s.text)
	err = s.conn.observe(err)
	if err != nil {
		return err
	}
	if s.inner != nil {
		s.discard()
	}
	s.inner, s.mustRenew = prepared.(sqldriver.Stmt), false
	return nil
}

// before readies the statement for one row of a batch, and returns its arguments.
func (s *stmt) before(ctx context.Context, batch *batch, row int) ([]driver.NamedValue, error) {
	args, err := batch.row(row)
	if err != nil {
		return nil, err
	}
	err = s.conn.ready(ctx)
	if err == nil && s.mustRenew {
		err = s.renew(ctx)
	}
	if s.conn.tx != nil && !s.conn.inUnit() && suspendsLogging.MatchString(s.text) {
		s.conn.tx.unlogged = true
	}
	s.mustRenew = s.mustRenew || slices.ContainsFunc(args, func(arg driver.NamedValue) bool { _, isOut := arg.Value.(sql.Out); return isOut })
	return args, err
}

func (s *stmt) NumInput() int { return s.inner.NumInput() }

func (s *stmt) Close() error { return fault.Final(s.conn.observe(s.inner.Close())) }

// discard closes the statement and ignores a failure, which must not hide the statement's own outcome.
func (s *stmt) discard() { _ = s.Close() }

func (s *stmt) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), sqldriver.Positional(args))
}

func (s *stmt) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), sqldriver.Positional(args))
}

func (s *stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	batch, err := newBatch(s.text, args)
	if err != nil {
		return nil, err
	}
	return s.execBatch(ctx, batch)
}

func (s *stmt) execBatch(ctx context.Context, batch *batch) (driver.Result, error) {
	if !batch.hasSlices {
		return s.execRow(ctx, batch, 0)
	}
	u, err := s.conn.beginUnit(ctx)
	if err != nil {
		return nil, err
	}
	total := int64(0)
	for row := range batch.rows {
		one, err := s.execRow(ctx, batch, row)
		if err != nil {
			return nil, u.abandon(fmt.Errorf("row %d: %w", row+1, err))
		}
		affected, _ := one.RowsAffected() // go_ibm_db has the count already
		total += max(affected, 0)
	}
	if err := sqldriver.Commit(s.conn, u); err != nil {
		return nil, err
	}
	return driver.RowsAffected(total), nil
}

func (s *stmt) execRow(ctx context.Context, batch *batch, row int) (driver.Result, error) {
	args, err := s.before(ctx, batch, row)
	if err != nil {
		return nil, err
	}
	inner, err := s.inner.ExecContext(context.Background(), args)
	err = s.conn.observeWrite(err)
	if err != nil {
		return nil, err
	}
	r := &result{Result: inner, conn: s.conn, writes: s.conn.writes}
	if s.conn.connector.readsIdentity.Load() && !s.conn.inUnit() && mentions(s.text, "INSERT") {
		r.capture()
	}
	return r, nil
}

func (s *stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.query(ctx, args)
}

func (s *stmt) query(ctx context.Context, args []driver.NamedValue) (*rows, error) {
	batch, err := newBatch(s.text, args)
	if err != nil {
		return nil, err
	}
	if batch.hasSlices && !s.onlyReads() {
		if _, err := s.execBatch(ctx, batch); err != nil {
			return nil, err
		}
		return nil, errNoResultSet
	}
	r := &rows{ctx: ctx, stmt: s, batch: batch, TypedRows: sqldriver.TypedRows{Rows: new(sqldriver.Returned)}}
	if batch.rows > 0 {
		err = r.open()
	}
	return r, err
}

func (s *stmt) queryRow(ctx context.Context, batch *batch, row int) (driver.Rows, error) {
	args, err := s.before(ctx, batch, row)
	if err != nil {
		return nil, err
	}
	inner, err := s.inner.QueryContext(context.Background(), args)
	return inner, s.observe(err)
}

// observe counts a query as a write unless it surely only reads. Only then may database/sql retry it.
func (s *stmt) observe(err error) error {
	if !s.onlyReads() {
		return s.conn.observeWrite(err)
	}
	return s.conn.observe(err)
}

func onlyReads(statement string) bool {
	return mentions(statement, "SELECT", "VALUES") && !mentions(statement, "INSERT", "UPDATE", "DELETE", "MERGE", "CALL", "BEGIN", "CREATE", "SET")
}

// mentions reports whether one of the keywords stands anywhere in a statement.
func mentions(statement string, keywords ...string) bool {
	return slices.ContainsFunc(keywords, sqltext.Db2.Tokens(statement).Has)
}

// result keeps LastInsertId from answering for another caller's insert. The
// value costs a query, so it is fetched at once only in a program that has asked before.
type result struct {
	driver.Result
	conn     *conn
	writes   uint64
	captured bool
	id       int64
	err      error
}

var errIdentityGone = errors.New("LastInsertId came too late: the connection has run another statement; use a transaction or SELECT … FROM FINAL TABLE")

func (r *result) capture() {
	r.captured, r.err = true, errIdentityGone
	if r.conn.writes == r.writes && !r.conn.broken {
		r.id, r.err = r.Result.LastInsertId()
		r.err = fault.Final(r.conn.observe(r.err))
	}
}

func (r *result) LastInsertId() (int64, error) {
	r.conn.connector.readsIdentity.Store(true)
	if !r.captured {
		r.capture()
	}
	return r.id, r.err
}
