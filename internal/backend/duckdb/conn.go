package duckdb

import (
	"context"
	"database/sql/driver"
	"errors"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// conn passes statements through, and notes what the session must know of
// them: DuckDB cannot be asked cheaply whether a transaction is open or aborted.
type conn struct {
	*duckdb.Conn
	session *session

	// failed says that a statement has failed since the transaction was last seen alive.
	failed bool
	// since holds the effects of the statements since the session last caught up.
	since effect
	// exposed says that the user has had the inner connection, and may still use it.
	exposed bool
}

// effect is what a statement may do besides reading and writing rows.
type effect uint8

const (
	transacts effect = 1 << iota // begin or end a transaction
	renames                      // change what a name means on this connection alone
	commits                      // it is a COMMIT
)

func effectOf(query string) (e effect) {
	switch sqltext.ActionOf(query) {
	case sqltext.Queries, sqltext.WritesRows:
	case sqltext.Begins, sqltext.RollsBack:
		e = transacts
	case sqltext.Commits:
		e = transacts | commits
	default:
		return transacts | renames
	}
	if strings.Contains(strings.TrimRight(sqltext.TrimLead(query), "; \t\r\n"), ";") { // perhaps further statements
		e |= transacts | renames
	}
	return e
}

// watch runs one of the user's statements.
func watch[T any](c *conn, e effect, run func() (T, error)) (result T, err error) {
	c.session.giveBack(borrowable...)
	c.since |= e
	if e&commits != 0 && c.aborted() {
		_, err = c.Conn.ExecContext(context.Background(), "ROLLBACK", nil)
		return result, errors.Join(errNotCommitted, err)
	}
	result, err = run()
	if err != nil {
		c.failed = true
	}
	return result, err
}

// DuckDB answers the COMMIT of an aborted transaction with success.
var errNotCommitted = &fault.Error{State: fault.Aborted, Err: errors.Join(
	errors.New("dbsl: nothing was committed, because an earlier statement failed"), fault.ErrTransactionLost)}

// aborted reports whether the engine has aborted the open transaction.
func (c *conn) aborted() bool {
	if c.failed || c.exposed {
		_, err := c.Conn.ExecContext(context.Background(), "SELECT 1", nil)
		c.failed = err != nil
	}
	return c.failed
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	return watch(c, effectOf(query), func() (driver.Result, error) { return c.Conn.ExecContext(ctx, query, args) })
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	return watch(c, effectOf(query), func() (driver.Rows, error) { return c.Conn.QueryContext(ctx, query, args) })
}

func (c *conn) Prepare(query string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), query)
}

func (c *conn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	e := effectOf(query)
	// Preparing runs all but the last of several statements.
	return watch(c, e&^commits, func() (driver.Stmt, error) {
		inner, err := c.Conn.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		return &stmt{inner.(*duckdb.Stmt), c, e}, nil
	})
}

type stmt struct {
	*duckdb.Stmt
	conn   *conn
	effect effect
}

func (s *stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return watch(s.conn, s.effect, func() (driver.Result, error) { return s.Stmt.ExecContext(ctx, args) })
}

func (s *stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return watch(s.conn, s.effect, func() (driver.Rows, error) { return s.Stmt.QueryContext(ctx, args) })
}

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

func (c *conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	return watch(c, 0, func() (driver.Tx, error) {
		inner, err := c.Conn.BeginTx(ctx, options)
		if err != nil {
			return nil, err
		}
		c.session.inTransaction, c.failed = true, false
		return tx{inner, c}, nil
	})
}

type tx struct {
	inner driver.Tx
	conn  *conn
}

func (t tx) Commit() error {
	t.conn.session.inTransaction = false
	return t.inner.Commit()
}

func (t tx) Rollback() error {
	t.conn.session.inTransaction = false
	return t.inner.Rollback()
}

func (c *conn) Close() error {
	c.session.tables.Clear()
	c.session.statements.Clear()
	return c.Conn.Close()
}
