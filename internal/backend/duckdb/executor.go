package duckdb

import (
	"context"
	"database/sql/driver"
	"errors"
	"reflect"
	"slices"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/engine"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
)

// keptStatements bounds the prepared statements that a session keeps.
const keptStatements = 64

// noted records a failure, after which the transaction may be aborted.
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

func closeStatement(inner *duckdb.Stmt) { _ = inner.Close() } // it cannot fail

// locator is the argument that stands for rows.
type locator []byte

// statement is one of the driver's own.
type statement struct {
	backend.Command
	session *session
	inner   *duckdb.Stmt
	// kept says that it cannot go stale, so that closing it gives it back to the session.
	kept bool
	used bool
}

func (s *session) Prepare(ctx context.Context, command backend.Command) (backend.Prepared, error) {
	return s.open(ctx, command)
}

// open reuses a statement over a locator, to save parsing it. DuckDB binds that anew for each run, so it cannot go stale.
func (s *session) open(ctx context.Context, command backend.Command) (p *statement, err error) {
	p = &statement{Command: command, session: s}
	p.inner, p.kept = s.statements.Take(command.SQL)
	if !p.kept {
		p.kept = slices.ContainsFunc(command.Args, func(arg any) bool { return reflect.TypeOf(arg) == reflect.TypeFor[locator]() })
		p.inner, err = s.prepare(ctx, command.SQL)
	}
	return p, err
}

func (p *statement) Close() error {
	if p.kept {
		p.session.statements.Put(p.SQL, p.inner)
		return nil
	}
	return p.inner.Close()
}

// run prepares the statement again if duckdb-go refuses a list: a used statement expects the element types of its earlier run.
func run[T any](ctx context.Context, p *statement, args []any, call func(*duckdb.Stmt, context.Context, []driver.NamedValue) (T, error)) (result T, err error) {
	result, err = bindAndRun(ctx, p, args, call)
	if cannotBind(err) && p.used {
		var fresh *duckdb.Stmt
		fresh, err = p.session.prepare(ctx, p.SQL)
		if err == nil {
			closeStatement(p.inner)
			p.inner = fresh
			result, err = bindAndRun(ctx, p, args, call)
		}
	}
	p.used = true
	return result, err
}

func bindAndRun[T any](ctx context.Context, p *statement, args []any, call func(*duckdb.Stmt, context.Context, []driver.NamedValue) (T, error)) (result T, err error) {
	named, err := sqldriver.Convert(sqldriver.Positional(args), p.session.conn)
	if err != nil {
		return result, err
	}
	for i := range named {
		if err := p.checkKeys(i, named[i].Value); err != nil {
			return result, err
		}
		if blob, ok := named[i].Value.(locator); ok {
			named[i].Value = []byte(blob)
		} else if p.Stores {
			named[i].Value = p.narrowed(i, named[i].Value)
		}
	}
	p.session.wrote = p.session.wrote || p.Effect != backend.Reads
	if p.Effect == backend.Users {
		p.session.conn.since |= effectOf(p.SQL)
	}
	result, err = call(p.inner, ctx, named)
	return result, p.session.noted(err)
}

// checkKeys refuses a map's key that duckdb-go would drop silently. It binds a map itself for a marker in an expression.
func (p *statement) checkKeys(parameter int, value driver.Value) error {
	dropped, err := engine.DroppedKeys(p.inner, parameter, value)
	if len(dropped) > 0 {
		return fault.New(fault.BadCast, "the key %.50q is no field of its STRUCT; here a key must have exactly the field's name", dropped[0])
	}
	return err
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
	result, err := run(ctx, p, args, (*duckdb.Stmt).ExecContext)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (p *statement) Query(ctx context.Context, args ...any) (driver.Rows, error) {
	return run(ctx, p, args, (*duckdb.Stmt).QueryContext)
}

func (s *session) Exec(ctx context.Context, command backend.Command) (int64, error) {
	if command.Numbers != nil {
		return render.ExecNumbers(ctx, s, command)
	}
	p, err := s.open(ctx, command)
	if err != nil {
		return 0, err
	}
	defer func() { _ = p.Close() }() // it cannot fail
	return p.Exec(ctx, command.Args...)
}

// execKept is Exec for a statement that stays prepared.
func (s *session) execKept(ctx context.Context, command backend.Command) (int64, error) {
	p, err := s.open(ctx, command)
	if err != nil {
		return 0, err
	}
	p.kept = true
	affected, err := p.Exec(ctx, command.Args...)
	return affected, errors.Join(err, p.Close())
}

func (s *session) Query(ctx context.Context, command backend.Command) (driver.Rows, error) {
	p, err := s.open(ctx, command)
	if err != nil {
		return nil, err
	}
	rows, err := p.Query(ctx, command.Args...)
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
	err = s.each(ctx, sql, args, func(row []driver.Value) error {
		value, _ = row[0].(T)
		return nil
	})
	return value, err
}

// each reads the rows of a query.
func (s *session) each(ctx context.Context, sql string, args []any, visit func([]driver.Value) error) error {
	return render.QueryEach(ctx, s, backend.Command{SQL: sql, Args: args}, visit)
}

// readCatalog returns the rows of a query that stays prepared, as preparing it takes longest.
func (s *session) readCatalog(ctx context.Context, sql string, args []any) (all catalogRows, err error) {
	p, err := s.open(ctx, backend.Command{SQL: sql})
	if err != nil {
		return nil, err
	}
	p.kept = true
	rows, err := p.Query(ctx, args...)
	if err == nil {
		err = sqldriver.EachRow(rows, func(row []driver.Value) error {
			all = append(all, slices.Clone(row))
			return nil
		})
	}
	return all, errors.Join(err, p.Close())
}
