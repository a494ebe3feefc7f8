package dbsl

import (
	"context"
	"database/sql/driver"
	"errors"
	"slices"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// conn sends array statements to the runner and everything else to the back end.
type conn struct {
	connector     *Connector
	ownsConnector bool
	inner         backend.Conn
	runner        bulk.Runner
	parsed        map[string]*rewrite.Statement
}

var _ interface {
	backend.Conn
	driver.Pinger
	driver.SessionResetter
	driver.Validator
} = (*conn)(nil)

// Unwrap returns the inner driver's connection, given the argument of
// sql.Conn.Raw, or nil if that is not this driver's.
func Unwrap(driverConn any) driver.Conn {
	if c, ok := driverConn.(*conn); ok {
		return c.runner.Session.Unwrap()
	}
	return nil
}

// Session is for backend.WithSession.
func (c *conn) Session() backend.Session { return c.runner.Session }

// Bounds on the statements that a connection remembers.
const (
	parsedStatements = 256
	parsedLength     = 8 << 10
)

func (c *conn) parse(query string) (*rewrite.Statement, error) {
	if s, ok := c.parsed[query]; ok {
		return s, nil
	}
	s, err := c.runner.Session.Traits().Dialect.Parse(query)
	if err != nil {
		return nil, &Error{SQLState: fault.Syntax, Err: err}
	}
	if c.parsed == nil || len(c.parsed) == parsedStatements {
		c.parsed = map[string]*rewrite.Statement{}
	}
	if len(query) <= parsedLength {
		c.parsed[query] = s
	}
	return s, nil
}

// run takes a call if it is an array statement; otherwise its outcome and error are nil.
func (c *conn) run(ctx context.Context, s *rewrite.Statement, args []driver.NamedValue, call bulk.Call) (*bulk.Outcome, error) {
	if s.Verb == rewrite.AlterSession {
		c.runner.Degree = s.Degree
		return &bulk.Outcome{Rows: bulk.NoRows()}, nil
	}
	report, _ := ctx.Value(reportKey{}).(*Report)
	call.Statement, call.Args, call.ListSkipped = s, make([]any, len(args)), report != nil
	for i, arg := range args {
		call.Args[i] = arg.Value
	}
	start := time.Now()
	outcome, err := c.runner.Run(ctx, call)
	if outcome == nil {
		return nil, nil
	}
	if report != nil {
		*report = outcome.Report
	}
	if c.connector.logger != nil {
		c.connector.log(ctx, &outcome.Report, time.Since(start), err)
	}
	return outcome, err
}

// dispatch runs a call as an array statement, or converts its arguments and passes it on.
func dispatch[T any](ctx context.Context, c *conn, s *rewrite.Statement, args []driver.NamedValue, way way[T], pass func([]driver.NamedValue) (T, error)) (T, error) {
	var none T
	if c.runner.Broken {
		return none, driver.ErrBadConn
	}
	convertAndPass := func(args []driver.NamedValue) (T, error) {
		args, err := backend.Convert(args, c.inner)
		if err != nil {
			return none, err
		}
		return pass(args)
	}
	if !bulk.MayConcern(s, args) {
		return convertAndPass(args)
	}
	outcome, err := c.run(ctx, s, args, bulk.Call{Query: way.query})
	if outcome == nil {
		result, refusal := convertAndPass(slices.Clone(args))
		if refusal == nil {
			return result, nil
		}
		if outcome, err = c.run(ctx, s, args, bulk.Call{Query: way.query, Refused: true}); outcome == nil {
			return none, refusal
		}
	}
	if err != nil {
		return none, err
	}
	return way.result(outcome), nil
}

// way is Exec or Query.
type way[T any] struct {
	query  bool
	result func(*bulk.Outcome) T
}

var (
	asExec  = way[driver.Result]{false, func(o *bulk.Outcome) driver.Result { return driver.RowsAffected(o.Report.RowsWritten) }}
	asQuery = way[driver.Rows]{true, func(o *bulk.Outcome) driver.Rows { return o.Rows }}
)

// plain returns the text to pass through. Without arguments, a ? is no marker.
func plain(s *rewrite.Statement, query string, args []driver.NamedValue) string {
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
	return dispatch(ctx, c, s, args, asExec, func(args []driver.NamedValue) (driver.Result, error) {
		return c.inner.ExecContext(ctx, plain(s, query, args), args)
	})
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	s, err := c.parse(query)
	if err != nil {
		return nil, err
	}
	return dispatch(ctx, c, s, args, asQuery, func(args []driver.NamedValue) (driver.Rows, error) {
		return c.inner.QueryContext(ctx, plain(s, query, args), args)
	})
}

// CheckNamedValue lets everything by: only the statement shows whose rules an argument follows.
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

// Commit refuses where an array statement could not take its rows back.
func (t tx) Commit() error {
	if t.conn.runner.Broken {
		return errors.Join(&Error{Err: ErrTransactionLost}, t.Rollback())
	}
	return t.Tx.Commit()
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
	if c.runner.Degree = 0; c.runner.Broken {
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
