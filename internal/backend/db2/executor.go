package db2

import (
	"context"
	"database/sql/driver"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/render"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
)

// committed returns a command's SQL. A query gets WITH CS: under the session's isolation UR it would
// read uncommitted rows, and a row might be skipped for a key that is rolled back afterwards.
func committed(command backend.Command) string {
	if command.Effect == backend.Reads && strings.HasPrefix(command.SQL, "SELECT ") {
		return command.SQL + string(cursorStability)
	}
	return command.SQL
}

// execOnce is Exec without a second try in smaller pieces.
func (u sessionUnit) execOnce(ctx context.Context, command backend.Command) (int64, error) {
	if command.Numbers != nil {
		return render.ExecNumbers(ctx, u, command)
	}
	p, err := u.Prepare(ctx, command)
	if err != nil {
		return 0, err
	}
	defer func() { _ = p.Close() }() // a broken connection shows in the next call
	affected, err := p.Exec(ctx, command.Args...)
	return affected, u.explainRefusal(ctx, command.Args, err)
}

func (u sessionUnit) Query(ctx context.Context, command backend.Command) (driver.Rows, error) {
	result, err := u.conn.query(ctx, committed(command), command.Args...)
	return result, u.explainRefusal(ctx, command.Args, err)
}

// query runs a query of the driver's own, and converts its arguments as database/sql would.
func (c *conn) query(ctx context.Context, query string, args ...any) (driver.Rows, error) {
	named, err := sqldriver.Convert(sqldriver.Positional(args), c)
	if err != nil {
		return nil, err
	}
	return c.QueryContext(ctx, query, named)
}

func (u sessionUnit) Prepare(ctx context.Context, command backend.Command) (backend.Prepared, error) {
	s, err := u.conn.prepare(ctx, committed(command))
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
