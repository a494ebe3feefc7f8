package dbsl

import (
	"context"
	"database/sql/driver"

	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
)

// stmt is a prepared statement. Each call's arguments decide whether it is an array statement.
type stmt struct {
	conn      *conn
	query     string
	statement *bulk.Statement
	inner     sqldriver.Stmt // nil if no server knows the statement
}

var _ sqldriver.Stmt = (*stmt)(nil)

func (c *conn) Prepare(query string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), query)
}

func (c *conn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	statement, err := c.parse(query)
	if err != nil {
		return nil, err
	}
	s := &stmt{conn: c, query: query, statement: statement}
	if !statement.Extended() {
		inner, err := c.inner.PrepareContext(ctx, statement.Plain)
		if err != nil {
			return nil, err
		}
		s.inner = inner.(sqldriver.Stmt)
	}
	return s, nil
}

func (s *stmt) NumInput() int {
	if s.inner == nil {
		return s.statement.CallArguments()
	}
	return s.inner.NumInput()
}

func (s *stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return dispatch(ctx, s.conn, s.query, s.statement, args, asExec, func(args []driver.NamedValue) (driver.Result, error) {
		return s.inner.ExecContext(ctx, args)
	})
}

func (s *stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return dispatch(ctx, s.conn, s.query, s.statement, args, asQuery, func(args []driver.NamedValue) (driver.Rows, error) {
		return s.inner.QueryContext(ctx, args)
	})
}

func (s *stmt) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), sqldriver.Positional(args))
}

func (s *stmt) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), sqldriver.Positional(args))
}

func (s *stmt) Close() error {
	if s.inner == nil {
		return nil
	}
	return s.inner.Close()
}
