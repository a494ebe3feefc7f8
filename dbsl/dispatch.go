package dbsl

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/bulk"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// method holds what differs between Exec and Query.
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
	ctx context.Context, c *conn, query string, s *bulk.Statement, args []driver.NamedValue,
	m method[T], pass func([]driver.NamedValue) (T, error),
) (result T, err error) {
	passThrough := func(args []driver.NamedValue) (result T, err error) {
		args, err = sqldriver.Convert(args, c.inner)
		if err != nil {
			return result, err
		}
		return pass(args)
	}
	switch {
	case c.runner.Broken:
		return result, driver.ErrBadConn
	case len(args) == 0 && strings.Contains(query, explainQuery) && explanationIn(ctx) != nil:
		explanationIn(ctx).answer(ctx, c)
		return m.result(&bulk.Outcome{Rows: &sqldriver.Returned{}}), nil
	case !c.runner.MayBeArray(s, args):
		return passThrough(args)
	case s.Verb == sqltext.AlterSession:
		c.runner.Degree = s.Degree
		return m.result(&bulk.Outcome{Rows: &sqldriver.Returned{}}), nil
	}

	wanted, _ := ctx.Value(reportKey{}).(reportRequest)
	call := bulk.Call{Statement: s, Args: make([]any, len(args)), Query: m.query, ListsSkipped: wanted.listsSkipped}
	call.Unreported = wanted.report == nil && len(c.hooks) == 0
	for i, arg := range args {
		call.Args[i] = arg.Value
	}
	hooks := hookRun{conn: c, statement: query}
	defer hooks.end(Report{}, errPanicked)
	if len(c.hooks) > 0 && !c.runner.PassesThrough(ctx, call) {
		ctx = hooks.start(ctx)
	}
	ctx, watch := watchProgress(ctx)
	defer watch.stop()
	outcome := c.runner.Run(ctx, call)
	if outcome == nil { // by the table's cached description, each slice is one value
		result, err = passThrough(slices.Clone(args))
		if err != nil { // that description may be out of date
			outcome = c.runner.Reconsider(ctx, call)
		}
		if outcome == nil {
			hooks.end(Report{}, err)
			return result, err
		}
	}

	err = publicError(outcome.Err)
	report := publicReport(&outcome.Report)
	if wanted.report != nil {
		*wanted.report = report
	}
	if err == nil {
		watch.finish(&report)
	}
	hooks.start(ctx) // in case PassesThrough was wrong, because the table had changed
	hooks.end(report, err)
	if err == nil && m.query && s.Writes() && !s.Yields() {
		err = c.runner.Session.Traits().NoResultSet
	}
	if err != nil {
		var none T
		return none, err
	}
	return m.result(outcome), nil
}
