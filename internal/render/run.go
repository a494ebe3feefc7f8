package render

import (
	"context"
	"database/sql/driver"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// Bind numbers the slots in sql and puts the arguments in the markers' order.
func Bind(d sqltext.Dialect, effect backend.Effect, sql string, args []any) backend.Command {
	text, order := sqltext.Number(d, sql)
	bound := make([]any, len(order))
	for i, slot := range order {
		bound[i] = args[slot]
	}
	return backend.Command{SQL: text, Args: bound, Effect: effect}
}

// QueryEach runs a query and calls visit with each row.
func QueryEach(ctx context.Context, e backend.Executor, query backend.Command, visit func([]driver.Value) error) error {
	rows, err := e.Query(ctx, query)
	if err != nil {
		return err
	}
	return sqldriver.EachRow(rows, visit)
}

// ExecNumbers is Exec for a command with Numbers, on a back end that has no quicker way than Query.
func ExecNumbers(ctx context.Context, e backend.Executor, command backend.Command) (int64, error) {
	return new(sqldriver.Returned).Collect(func() (driver.Rows, error) { return e.Query(ctx, command) }, command.Numbers)
}

// Run runs a command for its count or, if the statement yields rows, for those.
func Run(ctx context.Context, e backend.Executor, command backend.Command, out *backend.Result) (err error) {
	var affected int64
	if out.Returned == nil || command.Silent {
		affected, err = e.Exec(ctx, command)
	} else {
		affected, err = out.Returned.Collect(func() (driver.Rows, error) { return e.Query(ctx, command) }, command.Numbers)
	}
	out.Committed = command.Last
	out.Affected += affected
	return err
}
