package duckdb

import (
	"context"
	"database/sql/driver"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/engine"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

var traits = backend.Traits{Dialect: rewrite.DuckDB, RowGroup: engine.RowGroup, SkippedRowsDraw: true, Typing: typing, Thresholds: backend.DefaultThresholds}

type session struct {
	traits        backend.Traits
	conn          *conn
	inTransaction bool // the user's
	// wrote says that the current unit has run a statement that writes.
	wrote bool
	// sendsUsers says that the statement under way is the user's own, with a TABLE(?).
	sendsUsers bool
	// database tells the session's database from the process's others.
	database string
	// borrowed holds the user's values of the settings that the session has changed.
	borrowed   map[string]string
	statements map[string]*duckdb.Stmt
	tables     map[string]*described
}

var _ interface {
	backend.Session
	backend.Skipper
	backend.Guard
	backend.Prober
} = (*session)(nil)

func newSession(inner *duckdb.Conn, database string) *session {
	s := &session{traits: traits, database: database, borrowed: map[string]string{}, statements: map[string]*duckdb.Stmt{}, tables: map[string]*described{}}
	s.conn = &conn{Conn: inner, session: s}
	return s
}

func (s *session) Conn() backend.Conn      { return s.conn }
func (s *session) Traits() *backend.Traits { return &s.traits }

func (s *session) Unwrap() driver.Conn {
	s.giveBack()
	s.conn.exposed, s.conn.since = true, s.conn.since|renames
	return s.conn.Conn
}

func (s *session) Sketch(_ context.Context, columns []vector.Column, _ int, options backend.SendOptions) (backend.Piece, error) {
	return backend.Piece{Source: functionSource(len(columns), options)}, nil
}

func (s *session) Send(ctx context.Context, rows rowsource.View, options backend.SendOptions, run func(backend.Piece) error) (threads int, err error) {
	piece, err := s.Sketch(ctx, rows.Columns(), 0, options)
	if err == nil && options.Degree > 1 {
		err = s.borrow(ctx, insertionOrder, "false")
	}
	if n := rows.Len(); err == nil && len(options.Key) == 1 && n > defaultFilterKeys && n <= indexScanKeys {
		err = s.borrow(ctx, filterKeys, strconv.Itoa(indexScanKeys))
	}
	if err != nil {
		return 0, err
	}
	defer s.giveBack()
	s.sendsUsers = options.Whole
	defer func() { s.sendsUsers = false }()
	source := engine.Open(rows, options.Degree)
	defer func() { threads = source.Close() }()
	piece.Args = []any{source.Locator()}
	return 0, run(piece)
}

func (s *session) Probe(ctx context.Context) ([]backend.Finding, error) {
	version, err := queryValue[string](ctx, s, "SELECT version()")
	if err != nil {
		return nil, err
	}
	threads, err := queryValue[string](ctx, s, "SELECT current_setting('threads')::VARCHAR")
	if err != nil {
		return nil, err
	}
	return []backend.Finding{
		{Subject: "server", Result: "DuckDB " + version + ", embedded"},
		{Subject: "parallel insert", Result: "on up to " + threads + " threads"},
		{Subject: "savepoints", Result: "none: a statement that fails on the server aborts its transaction"},
	}, nil
}

// functionSource calls the embedded engine's memory_table function on the BLOB in the first slot.
func functionSource(columns int, options backend.SendOptions) sqltext.Source {
	hint, names := "", sqltext.SourceColumns(columns)
	if options.Large {
		hint = ", hint := '" + sqltext.Cardinality + "'"
	}
	return sqltext.Source{From: "memory_table(" + sqltext.Slot(options.FirstSlot) + hint + ") AS DB6_MEMORY_TABLE (" + strings.Join(names, ", ") + ")", Columns: names}
}
