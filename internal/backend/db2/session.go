package db2

import (
	"context"
	"database/sql/driver"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

var traits = &backend.Traits{Dialect: rewrite.Db2, ServerDegree: true, Savepoints: true, NoResultSet: errNoResultSet, Natural: adaptNatural, Typing: typing, Thresholds: backend.DefaultThresholds}

type session struct {
	backend.Direct
	*connector
	traits backend.Traits
	conn   *conn
	tables map[string]*backend.Table // by the name as written
}

var (
	_ backend.Ignorer = (*session)(nil)
	_ backend.Prober  = (*session)(nil)
)

func newSession(owner *connector, inner driver.Conn) *session {
	c := &conn{connector: owner, inner: inner, lastUsed: time.Now()}
	return &session{traits: *traits, Direct: backend.Direct{Inner: c}, connector: owner, conn: c, tables: map[string]*backend.Table{}}
}

func (s *session) Conn() backend.Conn      { return s.conn }
func (s *session) Unwrap() driver.Conn     { return s.conn.inner }
func (s *session) Traits() *backend.Traits { return &s.traits }

var (
	firstQuoted   = regexp.MustCompile(`"([^"]*)"`)
	columnNumbers = regexp.MustCompile(`^TBSPACEID=(-?\d+), TABLEID=(-?\d+), COLNO=(\d+)$`)
)

// Diagnose names the column of a refused NULL, which Db2 gives by name or by its numbers in the catalog.
func (s *session) Diagnose(err error) (state, column string) {
	state = stateOf(err)
	quoted := firstQuoted.FindStringSubmatch(err.Error())
	if state != fault.NullValue || quoted == nil {
		return state, ""
	}
	numbers := columnNumbers.FindStringSubmatch(quoted[1])
	if numbers == nil {
		return state, quoted[1][strings.LastIndexByte(quoted[1], '.')+1:]
	}
	i, _ := strconv.Atoi(numbers[3]) // too large a number matches no column
	for _, table := range s.tables {
		if h := private(table).header; h["TBSPACEID"] == numbers[1] && h["TABLEID"] == numbers[2] && i < len(table.Columns) {
			return state, table.Columns[i].Name
		}
	}
	return state, ""
}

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

func (s *session) Transaction(context.Context) backend.Transaction {
	if s.conn.tx != nil && s.conn.tx.lost != nil {
		return backend.Lost
	}
	return backend.Usable
}
