// Package postgres is the back end for PostgreSQL, on pgx.
package postgres

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/cache"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// Open is the back end's backend.Opener.
func Open(config *cli_ini.Config) (backend.Connector, error) {
	parsed, err := pgx.ParseConfig(config.DSN)
	if err != nil {
		return nil, errors.New(err.Error()) // the driver redacts the text, but pgx's error also has the URL in a field
	}
	return connector(stdlib.GetConnector(*parsed).Connect), nil
}

// connector is a function, so that printing it cannot show the password.
type connector func(context.Context) (driver.Conn, error)

func (connect connector) Connect(ctx context.Context) (backend.Session, error) {
	conn, err := connect(ctx)
	if err != nil {
		// The socket's deadline can fire just before the context's own.
		if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) && !errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("%w (%w)", context.DeadlineExceeded, err)
		}
		return nil, err
	}
	inner := conn.(*stdlib.Conn)
	mode := inner.Conn().Config().DefaultQueryExecMode
	s := &session{
		pooled:       mode != pgx.QueryExecModeCacheStatement,
		untyped:      mode == pgx.QueryExecModeExec || mode == pgx.QueryExecModeSimpleProtocol,
		namePrefix:   "dbsl_" + rand.Text() + "_",
		traits:       traits,
		inner:        inner,
		wire:         inner.Conn().PgConn(),
		builtinTypes: map[uint32]typeFacts{},
	}
	s.traits.Typing.InUTC, s.traits.RefusesSlices = s.untyped, !s.untyped
	s.tables = cache.Map[*description]{Limit: maxTables, Release: func(d *description) { s.unprepare(context.Background(), d) }}
	return s, nil
}

func (connector) Close() error { return nil }

type session struct {
	traits backend.Traits
	inner  *stdlib.Conn
	wire   *pgconn.PgConn
	// unit is the unit in progress, or nil. The writers that need more than backend.Unit find it here.
	unit *unit
	// tables holds descriptions by the name that statements use.
	tables       cache.Map[*description]
	builtinTypes map[uint32]typeFacts
	// pooled says that pgx is in a mode for poolers, where the next transaction
	// may get another server connection. Nothing may then outlast a transaction.
	pooled bool
	// untyped says that in this mode pgx encodes a value without knowing its column.
	untyped bool
	// namePrefix and the count of statements prepared name the next. The prefix is
	// random, because behind a pooler other clients prepare on the same connection.
	namePrefix string
	prepared   int
	// rowsSent counts the rows of every pipelined MODIFY.
	rowsSent int64
}

var _ backend.Prober = (*session)(nil)

var traits = backend.Traits{
	Dialect: rewrite.Postgres, Savepoints: true, SkippedRowsDraw: true, ShortRows: true, NestedArrays: true,
	Typing: backend.Typing{WallClock: true, JSON: "jsonb", Brackets: "{}"}, Thresholds: backend.DefaultThresholds,
}

func (s *session) Conn() backend.Conn      { return s.inner }
func (s *session) Unwrap() driver.Conn     { return s.inner }
func (s *session) Traits() *backend.Traits { return &s.traits }

func (s *session) Diagnose(err error) (state, column string) {
	if reported, ok := errors.AsType[*pgconn.PgError](err); ok {
		if reported.Code == stateExclusion && s.isTemporalKey(reported.SchemaName, reported.ConstraintName) {
			return fault.DuplicateKey, ""
		}
		return reported.Code, reported.ColumnName
	}
	return "", ""
}

// isTemporalKey reports whether an index is that of a key WITHOUT OVERLAPS, whose duplicates the server calls exclusions.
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

// Lost leaves a unit's failed statement to that unit, which may be about to roll back to a savepoint.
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
	stateBadText     = "22P02"
	stateExclusion   = "23P01"
	stateNoStatement = "26000"
	stateNoSchema    = "3F000"
	stateNotReady    = "55000"
	stateLockTimeout = "55P03"
)

// serverState returns the SQLSTATE that the server sent, or "".
func serverState(err error) string {
	if reported, ok := errors.AsType[*pgconn.PgError](err); ok {
		return reported.Code
	}
	return ""
}
