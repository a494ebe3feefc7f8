package db2

import (
	"context"
	"database/sql/driver"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
)

// executor runs the driver's own SQL on a connection, as database/sql would.
type executor struct{ conn *conn }

func (e executor) Exec(ctx context.Context, command backend.Command) (int64, error) {
	if command.Numbers != nil {
		return render.ExecNumbers(ctx, e, command)
	}
	p, err := e.Prepare(ctx, command)
	if err != nil {
		return 0, err
	}
	defer func() { _ = p.Close() }() // a broken connection shows in the next call
	return p.Exec(ctx, command.Args...)
}

func (e executor) Query(ctx context.Context, command backend.Command) (driver.Rows, error) {
	named, err := sqldriver.Convert(sqldriver.Positional(command.Args), e.conn)
	if err != nil {
		return nil, err
	}
	return e.conn.QueryContext(ctx, command.SQL, named)
}

func (e executor) Prepare(ctx context.Context, command backend.Command) (backend.Prepared, error) {
	s, err := e.conn.prepare(ctx, command.SQL)
	if err != nil {
		return nil, err
	}
	return prepared{s}, nil
}

type prepared struct{ *stmt }

func (p prepared) Exec(ctx context.Context, args ...any) (int64, error) {
	named, err := sqldriver.Convert(sqldriver.Positional(args), p.conn)
	if err != nil {
		return 0, err
	}
	result, err := p.ExecContext(ctx, named)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (p prepared) Query(ctx context.Context, args ...any) (driver.Rows, error) {
	named, err := sqldriver.Convert(sqldriver.Positional(args), p.conn)
	if err != nil {
		return nil, err
	}
	return p.QueryContext(ctx, named)
}
