package duckdb

import (
	"context"
	"database/sql/driver"
	"runtime"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// keptStatements bounds the prepared statements that a session keeps.
const keptStatements = 64

func (s *session) noted(err error) error {
	s.conn.failed = s.conn.failed || err != nil
	return err
}

func (s *session) prepare(ctx context.Context, sql string) (*duckdb.Stmt, error) {
	prepared, err := s.conn.Conn.PrepareContext(ctx, sql)
	if err != nil {
		return nil, s.noted(err)
	}
	return prepared.(*duckdb.Stmt), nil
}

// statement is one of the driver's own. Closing it gives it back to the session, if it is kept.
type statement struct {
	session *session
	sql     string
	inner   *duckdb.Stmt
}

// Prepare saves parsing where it can. It keeps only statements that cannot go
// stale: those over memory_table, which DuckDB binds anew each time, BEGIN and COMMIT.
func (s *session) Prepare(ctx context.Context, sql string) (backend.Prepared, error) {
	inner, kept := s.statements[sql]
	delete(s.statements, sql)
	if !kept {
		var err error
		if inner, err = s.prepare(ctx, sql); err != nil {
			return nil, err
		}
	}
	return &statement{s, sql, inner}, nil
}

func (p *statement) Close() error {
	s := p.session
	if _, taken := s.statements[p.sql]; taken || p.sql != "BEGIN" && p.sql != "COMMIT" && !strings.Contains(p.sql, " memory_table(?") {
		return p.inner.Close()
	}
	if len(s.statements) == keptStatements {
		s.forgetStatements()
	}
	s.statements[p.sql] = p.inner
	return nil
}

func (s *session) forgetStatements() {
	for _, inner := range s.statements {
		_ = inner.Close() // it cannot fail
	}
	clear(s.statements)
}

// run binds the arguments. duckdb-go panics on a list element of another Go type than it expects.
func run[T any](ctx context.Context, p *statement, args []any, call func(context.Context, []driver.NamedValue) (T, error)) (result T, err error) {
	defer func() {
		cause := recover()
		if mismatch, ok := cause.(*runtime.TypeAssertionError); ok {
			err = fault.New("22005", "duckdb-go cannot bind the value: %w", mismatch)
		} else if cause != nil {
			panic(cause)
		}
	}()
	named, err := backend.Convert(backend.Positional(args), p.session.conn)
	if err != nil {
		return result, err
	}
	// In arithmetic a narrower type would show.
	if strings.HasPrefix(p.sql, "INSERT") && !strings.ContainsAny(p.sql, "+-*/%<") {
		for i := range named {
			named[i].Value = p.narrowed(i, named[i].Value)
		}
	}
	p.session.wrote = p.session.wrote || !strings.HasPrefix(p.sql, "SELECT")
	if p.session.sendsUsers {
		p.session.conn.since |= effectOf(p.sql)
	}
	result, err = call(ctx, named)
	return result, p.session.noted(err)
}

// narrowed returns a number in its parameter's own type, if that holds it. A
// value of any other type makes DuckDB bind the statement again.
func (p *statement) narrowed(parameter int, value driver.Value) driver.Value {
	t, _ := p.inner.ParamType(parameter + 1) // after an error it is no type below
	n, isInt := value.(int64)
	f, isFloat := value.(float64)
	switch {
	case isInt && t == duckdb.TYPE_SMALLINT && n == int64(int16(n)):
		return int16(n)
	case isInt && t == duckdb.TYPE_INTEGER && n == int64(int32(n)):
		return int32(n)
	case isFloat && t == duckdb.TYPE_FLOAT && f == float64(float32(f)):
		return float32(f)
	}
	return value
}

func (p *statement) Exec(ctx context.Context, args ...any) (int64, error) {
	result, err := run(ctx, p, args, p.inner.ExecContext)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (p *statement) Query(ctx context.Context, args ...any) (driver.Rows, error) {
	return run(ctx, p, args, p.inner.QueryContext)
}

func (s *session) Exec(ctx context.Context, sql string, args ...any) (int64, error) {
	p, err := s.Prepare(ctx, sql)
	if err != nil {
		return 0, err
	}
	defer func() { _ = p.Close() }() // it cannot fail
	return p.Exec(ctx, args...)
}

func (s *session) Query(ctx context.Context, sql string, args ...any) (driver.Rows, error) {
	p, err := s.Prepare(ctx, sql)
	if err != nil {
		return nil, err
	}
	rows, err := p.Query(ctx, args...)
	if err != nil {
		_ = p.Close() // it cannot fail
		return nil, err
	}
	return &statementRows{rows.(typedRows), p}, nil
}

type typedRows interface {
	driver.RowsColumnTypeScanType
	driver.RowsColumnTypeDatabaseTypeName
}

// statementRows closes its statement with it.
type statementRows struct {
	typedRows
	statement backend.Prepared
}

func (r *statementRows) Close() error {
	defer func() { _ = r.statement.Close() }() // it cannot fail
	return r.typedRows.Close()
}

func queryValue[T any](ctx context.Context, s *session, sql string, args ...any) (value T, err error) {
	err = backend.QueryEach(ctx, s, sql, args, func(row []driver.Value) error {
		value, _ = row[0].(T)
		return nil
	})
	return value, err
}
