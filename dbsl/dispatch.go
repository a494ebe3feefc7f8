package dbsl

import (
	"context"
	"database/sql/driver"
	"slices"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// method is Exec or Query.
type method[T any] struct {
	query  bool
	result func(*bulk.Outcome) T
}

var (
	asExec  = method[driver.Result]{result: func(o *bulk.Outcome) driver.Result { return driver.RowsAffected(o.Report.RowsWritten) }}
	asQuery = method[driver.Rows]{query: true, result: func(o *bulk.Outcome) driver.Rows { return o.Rows }}
)

// dispatch runs a call as an array statement, or converts its arguments and passes it on.
func dispatch[T any](
	ctx context.Context, c *conn, s *bulk.Statement, args []driver.NamedValue, m method[T], pass func([]driver.NamedValue) (T, error),
) (result T, err error) {
	passThrough := func(args []driver.NamedValue) (result T, err error) {
		args, err = backend.Convert(args, c.inner)
		if err != nil {
			return result, err
		}
		return pass(args)
	}
	switch {
	case c.runner.Broken:
		return result, driver.ErrBadConn
	case !s.MayBeArray(args):
		return passThrough(args)
	case s.Verb == rewrite.AlterSession:
		c.runner.Degree = s.Degree
		return m.result(&bulk.Outcome{Rows: &backend.Returned{}}), nil
	}

	report, _ := ctx.Value(reportKey{}).(*Report)
	call := bulk.Call{Statement: s, Args: make([]any, len(args)), Query: m.query, ListsSkipped: report != nil}
	for i, arg := range args {
		call.Args[i] = arg.Value
	}
	start := time.Now()
	outcome := c.runner.Run(ctx, call)
	if outcome == nil {
		result, err = passThrough(slices.Clone(args))
		if err != nil {
			outcome = c.runner.Reconsider(ctx, call)
		}
		if outcome == nil {
			return result, err
		}
	}

	err = publicError(outcome.Err)
	if report != nil {
		*report = Report(outcome.Report)
	}
	if c.connector.logger != nil {
		c.connector.log(ctx, &outcome.Report, time.Since(start), err)
	}
	if err == nil && m.query && s.Writes() && !s.Yields() {
		err = c.runner.Session.Traits().NoResultSet
	}
	if err != nil {
		var none T
		return none, err
	}
	return m.result(outcome), nil
}
