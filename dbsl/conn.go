package dbsl

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
)

// conn sends array statements to the runner and everything else to the back end.
type conn struct {
	connector     *Connector
	ownsConnector bool
	inner         backend.Conn
	runner        bulk.Runner
	parsed        *parsedStatements
	hooks         []Hook
}

var _ interface {
	backend.Conn
	driver.Pinger
	driver.SessionResetter
	driver.Validator
} = (*conn)(nil)

// Unwrap returns the inner driver's connection, given the argument of
// sql.Conn.Raw, or nil if that is not this driver's. It looks through a
// wrapper that has a Raw method, as otelsql's does.
func Unwrap(driverConn any) driver.Conn {
	switch c := driverConn.(type) {
	case *conn:
		return c.runner.Session.Unwrap()
	case interface{ Raw() driver.Conn }:
		return Unwrap(c.Raw())
	}
	return nil
}

// Runner is for bulk.WithRunner.
func (c *conn) Runner() *bulk.Runner { return &c.runner }

// plain returns the text to pass to the inner driver. In a call without arguments a ? is no marker, and stays as it is.
func plain(s *bulk.Statement, query string, args []driver.NamedValue) string {
	if len(args) == 0 && s.Arguments > 0 {
		return query
	}
	return s.Plain
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	s, err := c.parse(query)
	if err != nil {
		return nil, err
	}
	return dispatch(ctx, c, query, s, args, asExec, func(args []driver.NamedValue) (driver.Result, error) {
		return c.inner.ExecContext(ctx, plain(s, query, args), args)
	})
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	s, err := c.parse(query)
	if err != nil {
		return nil, err
	}
	return dispatch(ctx, c, query, s, args, asQuery, func(args []driver.NamedValue) (driver.Rows, error) {
		return c.inner.QueryContext(ctx, plain(s, query, args), args)
	})
}

// CheckNamedValue accepts every argument. dispatch converts them, once it knows whether the inner driver's rules apply.
func (*conn) CheckNamedValue(*driver.NamedValue) error { return nil }

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

func (c *conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	inner, err := c.inner.BeginTx(ctx, options)
	if err != nil {
		return nil, err
	}
	return tx{inner, c}, nil
}

type tx struct {
	driver.Tx
	conn *conn
}

// Commit rolls back instead if a failed array statement could not undo its writes.
func (t tx) Commit() error {
	if t.conn.runner.Broken {
		return errors.Join(&Error{Err: ErrTransactionLost}, t.Rollback())
	}
	return sqldriver.Commit(t.conn.runner.Session, t.Tx)
}

func (c *conn) Ping(ctx context.Context) error {
	if c.runner.Broken {
		return driver.ErrBadConn
	}
	if pinger, ok := c.inner.(driver.Pinger); ok {
		return pinger.Ping(ctx)
	}
	return nil
}

// ResetSession keeps ALTER SESSION from reaching the pool's next user.
func (c *conn) ResetSession(ctx context.Context) error {
	c.runner.Degree = 0
	if c.runner.Broken {
		return driver.ErrBadConn
	}
	if resetter, ok := c.inner.(driver.SessionResetter); ok {
		return resetter.ResetSession(ctx)
	}
	return nil
}

func (c *conn) IsValid() bool {
	validator, ok := c.inner.(driver.Validator)
	return !c.runner.Broken && (!ok || validator.IsValid())
}

func (c *conn) Close() error {
	if c.ownsConnector {
		return errors.Join(c.inner.Close(), c.connector.Close())
	}
	return c.inner.Close()
}
