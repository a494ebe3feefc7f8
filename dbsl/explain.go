package dbsl

import (
	"context"
	"database/sql"
	"errors"
)

var errForeignConn = errors.New("dbsl: the connection does not belong to this driver")

// Explain sends explainQuery with its request in the context, which reaches this driver through any wrapper.
// The query is harmless on another driver's connection.
const explainQuery = "VALUES ('dbsl.Explain')"

type execer interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// Explain reports how an array statement would run on a connection with so
// many rows, and writes nothing. It assumes a slice for every marker, and a
// field for every column that the statement lists or the table has.
// The connection is a *sql.Conn, *sql.Tx or *sql.DB, and may be behind a wrapper such as otelsql.
func Explain(ctx context.Context, connection execer, statement string, rows int) (*Report, error) {
	e := &explanation{statement: statement, rows: rows, err: errForeignConn}
	_, err := connection.ExecContext(context.WithValue(ctx, explanationKey{}, e), explainQuery)
	if err != nil {
		return nil, err
	}
	return e.report, e.err
}

type explanationKey struct{}

// explanation is a call of Explain, and then its answer.
type explanation struct {
	statement string
	rows      int

	report *Report
	err    error
}

// explanationIn returns nil outside Explain.
func explanationIn(ctx context.Context) *explanation {
	e, _ := ctx.Value(explanationKey{}).(*explanation)
	return e
}

func (e *explanation) answer(ctx context.Context, c *conn) {
	planned, failed := c.runner.Explain(ctx, e.statement, e.rows)
	e.err = publicError(failed)
	if failed == nil {
		e.report = new(publicReport(&planned))
	}
}
