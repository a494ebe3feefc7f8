// Package postgres is the back end for PostgreSQL, on pgx.
package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql/driver"
	"errors"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/cache"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// sessionKey is where a connection's custom data holds its session.
const sessionKey = "github.com/go-dbsl/go-dbsl session"

// sessionOf returns the one session of a pgx connection. It lasts as long as the connection
// and its prepared statements do, however often the user's pool lends that.
func sessionOf(conn *pgx.Conn) *session {
	wire := conn.PgConn()
	if s, ok := wire.CustomData()[sessionKey].(*session); ok {
		return s
	}
	config := conn.Config()
	mode := config.DefaultQueryExecMode
	s := &session{
		pooled:       mode != pgx.QueryExecModeCacheStatement,
		untyped:      mode == pgx.QueryExecModeExec || mode == pgx.QueryExecModeSimpleProtocol,
		namePrefix:   "dbsl_" + rand.Text() + "_",
		traits:       traits,
		conn:         conn,
		wire:         wire,
		tracer:       tracerOf(conn, config.Tracer),
		kept:         cache.Map[any]{Limit: maxConnectors},
		builtinTypes: map[uint32]typeFacts{},
		queries:      statements{},
	}
	s.traits.Typing.InUTC, s.traits.RefusesSlices = s.untyped, !s.untyped
	s.tables = cache.Map[*description]{Limit: maxTables, Release: func(d *description) { s.unprepare(context.Background(), d) }}
	wire.CustomData()[sessionKey] = s
	return s
}

// maxConnectors bounds the connectors that share a connection and each keep their plans on it.
const maxConnectors = 8

// session is the backend.Session of one connection.
type session struct {
	traits backend.Traits
	conn   *pgx.Conn
	wire   *pgconn.PgConn
	// std is pgx's latest database/sql wrapper of conn, or nil if that has only been used through Borrow.
	std    *stdlib.Conn
	tracer backend.Tracer
	kept   cache.Map[any]
	// encoding guards the connection's type map while rows are converted.
	encoding sync.Mutex
	// unit is the unit in progress, or nil. The writers that need more than backend.Unit find it here.
	unit *unit
	// tables holds descriptions by the name that statements use.
	tables       cache.Map[*description]
	builtinTypes map[uint32]typeFacts
	// queries holds the statements of bare units.
	queries statements
	// behindPooler says that a pooler has been found, and askedForPID that one has been looked for.
	behindPooler, askedForPID bool
	// pooled says that there is a pooler, or that pgx is in a mode for poolers. The next transaction
	// may then get another server connection, so nothing may outlast a transaction.
	pooled bool
	// lockless says that the server has refused the role its advisory locks.
	lockless bool
	// misreading is read at the start of each unit.
	misreading misreading
	// untyped says that pgx is in a mode where it encodes a value without knowing its column's type.
	untyped bool
	// A prepared statement's name is namePrefix and a count. The prefix is
	// random, because behind a pooler other clients prepare on the same connection.
	namePrefix string
	prepared   int
	// rowsSent counts the rows of every pipelined MODIFY.
	rowsSent int64
}

var _ interface {
	backend.Lasting
	backend.Traced
} = (*session)(nil)

var traits = backend.Traits{
	Dialect: sqltext.Postgres, Savepoints: true, Streams: true, JoinsByIndex: true, SkippedRowsDraw: true, ShortRows: true,
	RowLock:    rowLock,
	Typing:     backend.Typing{WallClock: true, JSON: "jsonb", Syntax: value.Braces},
	Thresholds: backend.Thresholds{Set: 32, Stream: 256, Sift: 2001, Overwrite: 10_000, Sort: 256, Fold: 4, Direct: directCosts},
}

func (s *session) Conn() backend.Conn      { return s.std }
func (s *session) Unwrap() driver.Conn     { return s.std }
func (s *session) Kept() *cache.Map[any]   { return &s.kept }
func (s *session) Tracer() backend.Tracer  { return s.tracer }
func (s *session) Traits() *backend.Traits { return &s.traits }

// survey learns what a unit has to know about the connection.
func (s *session) survey(ctx context.Context) error {
	s.misreading = misreadingOf(s.wire)
	return s.findPooler(ctx)
}

func (s *session) Diagnose(err error) (state, column string) {
	if reported, ok := errors.AsType[*pgconn.PgError](err); ok {
		if reported.Code == stateExclusion && s.isTemporalKey(reported.SchemaName, reported.ConstraintName) {
			return fault.DuplicateKey, ""
		}
		return reported.Code, cmp.Or(reported.ColumnName, s.constrainedColumn(reported))
	}
	return "", ""
}

// constrainedColumn names the one column of a CHECK or a foreign key that the current unit's own table has failed, or returns "".
func (s *session) constrainedColumn(reported *pgconn.PgError) string {
	if s.unit == nil || s.unit.table == nil {
		return ""
	}
	facts := s.unit.table.facts
	if len(facts.Tree) == 1 && (reported.SchemaName != facts.Schema || reported.TableName != facts.Name) {
		return ""
	}
	if columns := facts.Constraints[reported.ConstraintName].Columns; len(columns) == 1 {
		return columns[0]
	}
	return ""
}

// isTemporalKey reports whether an index is that of a key WITHOUT OVERLAPS.
// The server reports a duplicate there as the violation of an exclusion constraint.
func (s *session) isTemporalKey(schema, index string) bool {
	for d := range s.tables.Values() {
		if slices.Contains(d.facts.TemporalKeys, [2]string{schema, index}) {
			return true
		}
	}
	return false
}

// errAborted is also pgx's own error for the commit of such a transaction.
var errAborted = fault.New(fault.Aborted, "%w: %w", fault.ErrTransactionLost, pgx.ErrTxCommitRollback)

// Lost reports nothing during a unit, which may yet save the transaction by rolling back to a savepoint.
func (s *session) Lost() error {
	status := s.wire.TxStatus()
	if s.unit == nil && (status == 'E' || status == 'T' && s.wire.IsClosed()) {
		return errAborted
	}
	return nil
}

func (s *session) State(ctx context.Context, age backend.Age) (state backend.State, err error) {
	state.InTransaction = s.wire.TxStatus() != 'I'
	if age == backend.Current && state.InTransaction {
		_, err = s.finish(ctx, step{sql: "SELECT 1 WHERE NOT " + seesCommits, row: func([][]byte) { state.FixedSnapshot = true }})
	}
	return state, err
}

// seesCommits is true unless the transaction reads from one snapshot throughout.
const seesCommits = "current_setting('transaction_isolation') IN ('read committed', 'read uncommitted')"

// The SQLSTATEs that this package acts on or gives, beyond those of package fault.
const (
	stateBadParameter = "22023"
	stateBadText      = "22P02"
	stateNoCharacter  = "22P05"
	stateExclusion    = "23P01"
	stateNoStatement  = "26000"
	stateNoSchema     = "3F000"
	stateNotReady     = "55000"
	stateLockTimeout  = "55P03"
)

// State returns the SQLSTATE that the server sent, or "".
func State(err error) string {
	if reported, ok := errors.AsType[*pgconn.PgError](err); ok {
		return reported.Code
	}
	return ""
}
