package db2

import (
	"context"
	"database/sql/driver"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

var traits = &backend.Traits{Dialect: rewrite.Db2, ServerDegree: true, NoResultSet: errNoResultSet, Natural: adaptNatural}

type session struct {
	backend.Direct
	*connector
	conn   *conn
	tables map[string]*backend.Table // by the name as written
}

var (
	_ backend.Ignorer = (*session)(nil)
	_ backend.Prober  = (*session)(nil)
)

func newSession(owner *connector, inner driver.Conn) *session {
	c := &conn{connector: owner, inner: inner, lastUsed: time.Now()}
	return &session{Direct: backend.Direct{Inner: c}, connector: owner, conn: c, tables: map[string]*backend.Table{}}
}

func (s *session) Conn() backend.Conn      { return s.conn }
func (s *session) Unwrap() driver.Conn     { return s.conn.inner }
func (s *session) Traits() *backend.Traits { return traits }

// Markers has no answer, because go_ibm_db keeps its parameter descriptions to itself.
func (s *session) Markers(context.Context, string) ([]backend.Marker, error) { return nil, nil }

// Diagnose names no column: Db2's messages give table space and column numbers.
func (s *session) Diagnose(err error) (state, column string) { return stateOf(err), "" }

func (s *session) Begin(ctx context.Context, scope backend.Scope) (backend.Unit, error) {
	u, err := s.conn.beginUnit(ctx)
	if err != nil {
		return nil, err
	}
	if scope.Table == nil {
		return u, nil
	}
	// In the user's transaction the lock would outlast the statement.
	if scope.Contended && u.savepoint == "" && scope.Table.Unprobed == "" {
		err = s.conn.run(ctx, "LOCK TABLE "+scope.Table.SQL+" IN EXCLUSIVE MODE")
	}
	if err == nil {
		err = s.hold(ctx, scope.Name, scope.Table)
	}
	if err != nil {
		return nil, u.abandon(err)
	}
	return u, nil
}
