package render

import (
	"context"
	"database/sql/driver"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// numbered is a command whose slots have become markers. slots holds the slot behind each marker.
type numbered struct {
	backend.Command
	slots []int
}

func number(d sqltext.Dialect, effect backend.Effect, sql string) numbered {
	text, slots := sqltext.Number(d, sql)
	return numbered{backend.Command{SQL: text, Effect: effect}, slots}
}

// With returns the command with its arguments, given a value for each slot.
func (n numbered) With(values []any) backend.Command {
	n.Args = make([]any, len(n.slots))
	for i, slot := range n.slots {
		n.Args[i] = values[slot]
	}
	return n.Command
}

// Bind returns the command for SQL with slots, given a value for each.
func Bind(d sqltext.Dialect, effect backend.Effect, sql string, values []any) backend.Command {
	return number(d, effect, sql).With(values)
}

// QueryEach runs a query and calls visit with each row.
func QueryEach(ctx context.Context, e backend.Executor, query backend.Command, visit func([]driver.Value) error) error {
	rows, err := e.Query(ctx, query)
	if err != nil {
		return err
	}
	return sqldriver.EachRow(rows, visit)
}

// EachNumber runs a query with slots, and calls visit with the number in each row's last column.
func EachNumber(ctx context.Context, e backend.Executor, d sqltext.Dialect, sql string, values []any, visit func(int)) error {
	query := Bind(d, backend.Reads, sql, values)
	query.Numbers = visit
	_, err := e.Exec(ctx, query)
	return err
}

// ExecNumbers is Exec for a command with Numbers, done through Query.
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
