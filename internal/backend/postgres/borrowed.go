package postgres

import (
	"context"
	"database/sql/driver"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/go-dbsl/go-dbsl/internal/backend"
)

// Borrow returns the back end on one connection that stays the user's. Connect needs a
// context from WithExec, and gives a session that serves for ExecContext alone.
func Borrow(conn *pgx.Conn) backend.Connector { return lender{conn} }

// ExecFunc is the Exec method of pgx's transactions and connections.
type ExecFunc func(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)

type execKey struct{}

// WithExec says where the statements that pass through a borrowed connection go.
func WithExec(ctx context.Context, exec ExecFunc) context.Context {
	return context.WithValue(ctx, execKey{}, exec)
}

type lender struct{ conn *pgx.Conn }

func (l lender) Connect(ctx context.Context) (backend.Session, error) {
	return borrowedSession{sessionOf(l.conn), ctx.Value(execKey{}).(ExecFunc)}, nil
}

func (lender) Close() error { return nil }

type borrowedSession struct {
	*session
	exec ExecFunc
}

func (s borrowedSession) Conn() backend.Conn { return borrowedConn{exec: s.exec} }

// borrowedConn has only what ExecContext needs: the rest of the interface is for database/sql, which never sees it.
type borrowedConn struct {
	backend.Conn
	exec ExecFunc
}

func (borrowedConn) CheckNamedValue(*driver.NamedValue) error { return nil }

func (c borrowedConn) ExecContext(ctx context.Context, sql string, args []driver.NamedValue) (driver.Result, error) {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.Value
	}
	tag, err := c.exec(ctx, sql, values...)
	return driver.RowsAffected(tag.RowsAffected()), err
}
