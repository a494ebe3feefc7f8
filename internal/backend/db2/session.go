package db2

import (
	"context"
	"database/sql/driver"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/cache"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

var traits = &backend.Traits{
	Dialect: sqltext.Db2, ServerDegree: true, UnenforcedKeys: true, Savepoints: true, NoResultSet: errNoResultSet, StateInText: true,
	Typing: backend.Typing{WallClock: true, Digits: maxPrecision, Natural: adaptNatural}, Thresholds: backend.Thresholds{Set: 32},
}

type session struct {
	*connector
	conn   *conn
	traits backend.Traits
	tables cache.Map[*table] // by the name as written
}

func newSession(owner *connector, inner driver.Conn) *session {
	c := &conn{connector: owner, inner: inner, lastUsed: time.Now()}
	return &session{conn: c, connector: owner, traits: *traits, tables: cache.Map[*table]{Limit: maxCachedTables}}
}

func (s *session) Conn() backend.Conn      { return s.conn }
func (s *session) Unwrap() driver.Conn     { return s.conn.inner }
func (s *session) Traits() *backend.Traits { return &s.traits }

var (
	firstQuoted   = regexp.MustCompile(`"([^"]*)"`)
	columnNumbers = regexp.MustCompile(`^TBSPACEID=(-?\d+), TABLEID=(-?\d+), COLNO=(\d+)$`)
)

// Diagnose names the column of a refused NULL, which Db2 gives by name or by its numbers in the catalog.
// It also tells a lock timeout from a deadlock.
func (s *session) Diagnose(err error) (state, column string) {
	state = State(err)
	if fault.IsConflict(state) && lockTimeout.MatchString(err.Error()) {
		return StateLockTimeout, ""
	}
	quoted := firstQuoted.FindStringSubmatch(err.Error())
	if state != fault.NullValue || quoted == nil {
		return state, ""
	}
	numbers := columnNumbers.FindStringSubmatch(quoted[1])
	if numbers == nil {
		return state, quoted[1][strings.LastIndexByte(quoted[1], '.')+1:]
	}
	i, _ := strconv.Atoi(numbers[3]) // too large a number matches no column
	for t := range s.tables.Values() {
		if t.header["TBSPACEID"] == numbers[1] && t.header["TABLEID"] == numbers[2] && i < len(t.shape.Columns) {
			return state, t.shape.Columns[i].Name
		}
	}
	return state, ""
}

func (s *session) Lost() error { return s.conn.Lost() }

func (s *session) State(context.Context, backend.Age) (backend.State, error) {
	return backend.State{InTransaction: s.conn.tx != nil}, nil
}

// sessionUnit is a unit with the session's ways to run statements in it. A bare one has no unit.
type sessionUnit struct {
	*session
	*unit
}

func (s *session) Begin(ctx context.Context, scope backend.Scope) (backend.Unit, error) {
	if scope.Bare {
		return sessionUnit{session: s}, nil
	}
	u, err := s.conn.beginUnit(ctx)
	if err != nil {
		return nil, err
	}
	if scope.Table == nil {
		return sessionUnit{s, u}, nil
	}
	t, err := s.hold(ctx, scope)
	u.writes = s.conn.writes // a lock leaves nothing to undo
	if err != nil {
		return nil, u.abandon(err)
	}
	if t.unlogged {
		u.unloggedTable = t.shape.SQL
	}
	return sessionUnit{s, u}, nil
}

func (u sessionUnit) EmptyResult(ctx context.Context, op *backend.Op) (driver.Rows, error) {
	return render.SelectReturning(ctx, u, op)
}

func (s *session) Singles(op *backend.Op) backend.Writer {
	return render.NewSingles(op, s, render.Skipper{})
}
