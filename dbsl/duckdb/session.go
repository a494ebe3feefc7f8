package duckdb

import (
	"context"
	"database/sql/driver"
	"strconv"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/engine"
	"github.com/go-dbsl/go-dbsl/memtable"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

var traits = backend.Traits{Dialect: rewrite.DuckDB, RowGroup: engine.RowGroup}

type session struct {
	conn          *conn
	inTransaction bool // the user's
	// wrote says that the current unit has run a statement that writes.
	wrote bool
	// unordered says that preserve_insertion_order is ours to set back.
	unordered  bool
	statements map[string]*duckdb.Stmt
	tables     map[string]*described
}

var _ interface {
	backend.Session
	backend.Skipper
	backend.Guard
	backend.Prober
} = (*session)(nil)

func newSession(inner *duckdb.Conn) *session {
	s := &session{statements: map[string]*duckdb.Stmt{}, tables: map[string]*described{}}
	s.conn = &conn{Conn: inner, session: s}
	return s
}

func (s *session) Conn() backend.Conn      { return s.conn }
func (s *session) Traits() *backend.Traits { return &traits }

func (s *session) Unwrap() driver.Conn {
	s.restoreOrder()
	s.conn.exposed, s.conn.since = true, s.conn.since|renames
	return s.conn.Conn
}

func (s *session) Sketch(_ context.Context, columns []memtable.Column, _ int, options backend.SendOptions) (backend.Piece, error) {
	return backend.Piece{Source: rewrite.DuckDBSource(options.FirstSlot, len(columns), options.Large)}, nil
}

func (s *session) Send(ctx context.Context, rows memtable.View, options backend.SendOptions, run func(backend.Piece) error) (threads int, err error) {
	piece, err := s.Sketch(ctx, rows.Columns(), 0, options)
	if err == nil && options.Degree > 1 {
		err = s.releaseOrder(ctx)
	}
	if err != nil {
		return 0, err
	}
	source := engine.Open(rows, options.Degree)
	defer func() { threads = source.Close() }()
	piece.Args = []any{source.Locator()}
	return 0, run(piece)
}

// releaseOrder lets the engine insert on several threads, for this connection
// only and until restoreOrder.
func (s *session) releaseOrder(ctx context.Context) error {
	if s.unordered {
		return nil
	}
	ordered, err := s.keepsOrder(ctx)
	if err != nil || !ordered {
		return err
	}
	s.unordered = true
	return s.setOrder(ctx, false)
}

// restoreOrder runs before each of the user's statements. It fails only in an
// aborted transaction, and is then tried again before the next one.
func (s *session) restoreOrder() {
	if !s.unordered {
		return
	}
	ctx := context.Background()
	_, err := s.conn.Conn.ExecContext(ctx, "RESET SESSION preserve_insertion_order", nil)
	ordered := false
	if err == nil {
		ordered, err = s.keepsOrder(ctx)
	}
	if err == nil && !ordered { // the user had set it for the session
		err = s.setOrder(ctx, true)
	}
	s.unordered = err != nil
}

func (s *session) keepsOrder(ctx context.Context) (bool, error) {
	return queryValue[bool](ctx, s, "SELECT current_setting('preserve_insertion_order')")
}

func (s *session) setOrder(ctx context.Context, ordered bool) error {
	_, err := s.conn.Conn.ExecContext(ctx, "SET SESSION preserve_insertion_order = "+strconv.FormatBool(ordered), nil)
	return s.noted(err)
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
