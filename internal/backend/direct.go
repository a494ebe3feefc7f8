package backend

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Direct is an Executor that uses a connection as database/sql would.
type Direct struct{ Inner Conn }

// Exec runs a statement and returns the rows that it affected.
func (d Direct) Exec(ctx context.Context, sql string, args ...any) (int64, error) {
	named, err := Convert(Positional(args), d.Inner)
	if err != nil {
		return 0, err
	}
	return affected(d.Inner.ExecContext(ctx, sql, named))
}

// Query runs a statement that returns rows.
func (d Direct) Query(ctx context.Context, sql string, args ...any) (driver.Rows, error) {
	named, err := Convert(Positional(args), d.Inner)
	if err != nil {
		return nil, err
	}
	return d.Inner.QueryContext(ctx, sql, named)
}

// Prepare prepares a statement.
func (d Direct) Prepare(ctx context.Context, sql string) (Prepared, error) {
	stmt, err := d.Inner.PrepareContext(ctx, sql)
	if err != nil {
		return nil, err
	}
	return prepared{stmt.(Stmt), d.Inner}, nil
}

// Stmt is what a Conn prepares.
type Stmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

type prepared struct {
	Stmt
	checker driver.NamedValueChecker
}

func (p prepared) Exec(ctx context.Context, args ...any) (int64, error) {
	named, err := Convert(Positional(args), p.checker)
	if err != nil {
		return 0, err
	}
	return affected(p.ExecContext(ctx, named))
}

func (p prepared) Query(ctx context.Context, args ...any) (driver.Rows, error) {
	named, err := Convert(Positional(args), p.checker)
	if err != nil {
		return nil, err
	}
	return p.QueryContext(ctx, named)
}

func affected(result driver.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Positional numbers arguments from 1.
func Positional[T any](args []T) []driver.NamedValue {
	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	return named
}

// Convert does to arguments, in place, what database/sql does before it calls a driver.
func Convert(args []driver.NamedValue, checker driver.NamedValueChecker) ([]driver.NamedValue, error) {
	kept := 0
	for i := range args {
		arg := &args[kept]
		*arg = args[i]
		arg.Ordinal = kept + 1
		err := checker.CheckNamedValue(arg)
		if errors.Is(err, driver.ErrSkip) {
			arg.Value, err = driver.DefaultParameterConverter.ConvertValue(arg.Value)
		}
		if err == nil {
			kept++
		} else if !errors.Is(err, driver.ErrRemoveArgument) {
			return nil, fmt.Errorf("sql: converting argument $%d type: %w", i+1, err)
		}
	}
	return args[:kept], nil
}

// EachRow calls visit with each row, in a slice that it reuses, and closes the rows.
func EachRow(rows driver.Rows, visit func([]driver.Value) error) (err error) {
	defer func() {
		if closeErr := rows.Close(); err == nil {
			err = closeErr
		}
	}()
	row := make([]driver.Value, len(rows.Columns()))
	for err == nil {
		if err = rows.Next(row); err == nil {
			err = visit(row)
		} else if errors.Is(err, io.EOF) && errors.Unwrap(err) == nil {
			return nil
		}
	}
	return err
}

// QueryEach runs a query and calls visit with each row.
func QueryEach(ctx context.Context, e Executor, sql string, args []any, visit func([]driver.Value) error) error {
	rows, err := e.Query(ctx, sql, args...)
	if err != nil {
		return err
	}
	return EachRow(rows, visit)
}

// Bind numbers the slots in sql and puts the arguments in the markers' order.
func Bind(s Session, sql string, args []any) (string, []any) {
	text, order := sqltext.Number(s.Traits().Dialect, sql)
	bound := make([]any, len(order))
	for i, slot := range order {
		bound[i] = args[slot]
	}
	return text, bound
}
