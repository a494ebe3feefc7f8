package duckdb

import (
	"context"
	"database/sql/driver"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/cache"
	"github.com/go-dbsl/go-dbsl/internal/engine"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

var traits = backend.Traits{
	Dialect: sqltext.DuckDB, RowGroup: engine.RowGroup, SkippedRowsDraw: true, EvaluatesEveryAction: true, Streams: true,
	DropsRepeatedKeys: true,
	Thresholds:        backend.Thresholds{Set: 8, Sort: 2048, Fold: 4}, // a single row costs the engine nearly what a set does
	Typing:            backend.Typing{ByValue: true, Digits: vector.MaxPrecision, JSON: "JSON", Syntax: value.Brackets},
}

type session struct {
	traits        backend.Traits
	conn          *conn
	inTransaction bool // the user's
	// inUnit says that a transaction of the driver's own is open.
	inUnit bool
	// wrote says that the current unit has run a statement that writes.
	wrote bool
	// database tells the session's database from the process's others.
	database string
	// borrowed holds the user's values of the settings that the session has changed.
	borrowed   map[string]string
	statements cache.Map[*duckdb.Stmt]
	tables     cache.Map[*watched]
}

func newSession(inner *duckdb.Conn, database string) *session {
	s := &session{traits: traits, database: database, borrowed: map[string]string{}}
	s.statements = cache.Map[*duckdb.Stmt]{Limit: keptStatements, Release: closeStatement}
	s.tables = cache.Map[*watched]{Limit: keptTables, Release: (*watched).unwatch}
	s.conn = &conn{Conn: inner, session: s}
	return s
}

func (s *session) Conn() backend.Conn      { return s.conn }
func (s *session) Traits() *backend.Traits { return &s.traits }

func (s *session) Unwrap() driver.Conn {
	s.giveBack(borrowable...)
	s.conn.exposed, s.conn.since = true, s.conn.since|renames
	return s.conn.Conn
}

func (s *session) Preview(_ context.Context, columns []vector.Column, _ int, delivery backend.Delivery) (backend.Piece, error) {
	return backend.Piece{Source: functionSource(len(columns), delivery)}, nil
}

// Pieces gives one piece, whose argument is a locator.
func (s *session) Pieces(ctx context.Context, rows rowsource.View, delivery backend.Delivery, out *backend.Result, use func(backend.Piece) error) (err error) {
	defer s.giveBack(insertionOrder)
	if delivery.Degree > 1 {
		err = s.borrow(ctx, insertionOrder, "false")
	}
	if err == nil && len(delivery.Key) == 1 {
		err = s.steerJoin(ctx, rows.Len(), delivery.KeyValues)
	}
	if err != nil {
		return err
	}
	source := engine.Open(rows, delivery.Degree)
	defer func() { out.Threads = max(out.Threads, source.Close()) }()
	return use(backend.Piece{Source: functionSource(len(rows.Columns()), delivery), Args: []any{locator(source.Locator())}})
}

func (s *session) Survey(ctx context.Context) ([]backend.Finding, error) {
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
func functionSource(columns int, delivery backend.Delivery) sqltext.Source {
	hint, names := "", sqltext.SourceColumns(columns)
	if delivery.Large {
		hint = ", hint := '" + sqltext.Cardinality + "'"
	}
	return sqltext.Source{From: "memory_table(" + sqltext.Slot(delivery.FirstSlot) + hint + ") AS DB6_MEMORY_TABLE (" + strings.Join(names, ", ") + ")", Columns: names}
}

func (s *session) Singles(op *backend.Op) backend.Writer {
	return render.NewSingles(op, s, render.Skipper{})
}
