//go:build db2

package standin

import (
	"context"
	"database/sql/driver"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ibmdb/go_ibm_db"

	"github.com/go-dbsl/go-dbsl/internal/backend/db2/mend"
)

// Driver is the mended go_ibm_db. For a stand-in's connection string it respells each statement first.
type Driver struct{}

// Open opens a connection.
func (Driver) Open(dsn string) (driver.Conn, error) {
	inner, err := mend.Driver()
	if err != nil {
		return nil, err
	}
	dsn, lacks, isStandIn := strings.Cut(dsn, keyword)
	opened, err := inner.Open(dsn)
	if err != nil || !isStandIn {
		return opened, err
	}
	return conn{opened, lacks}, nil
}

type conn struct {
	driver.Conn
	lacks string
}

var savepointStatement = regexp.MustCompile(`(?i)^(ROLLBACK TO |RELEASE )?SAVEPOINT `)

func (c conn) Prepare(query string) (driver.Stmt, error) {
	query = respell(query, func(l Lack) bool { return strings.Contains(c.lacks, string(l)) })
	prepared, err := c.Conn.Prepare(query)
	if err != nil {
		return nil, restate(err)
	}
	return stmt{prepared.(*mend.Stmt), c.Conn.(mend.Conn), query}, nil
}

type stmt struct {
	*mend.Stmt
	conn  mend.Conn
	query string
}

func (s stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	if !savepointStatement.MatchString(s.query) {
		result, err := s.Stmt.ExecContext(ctx, shortestFloats(args))
		return result, restate(err)
	}
	// The ODBC driver undoes failed statements by a savepoint of its own, and
	// releases others with it unless they come unprepared. Only a query does that.
	result, err := s.conn.Query("SELECT 1; "+s.query, nil)
	if err != nil {
		return nil, restate(err)
	}
	return driver.RowsAffected(0), result.Close()
}

func (s stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	result, err := s.Stmt.QueryContext(ctx, shortestFloats(args))
	if err != nil {
		return nil, restate(err)
	}
	return rows{result.(*mend.Rows)}, nil
}

// shortestFloats keeps the ODBC driver from sending 1.19 as 1.1899999999999999.
func shortestFloats(args []driver.NamedValue) []driver.NamedValue {
	args = slices.Clone(args)
	for i, arg := range args {
		if f, ok := arg.Value.(float64); ok {
			args[i].Value = strconv.FormatFloat(f, 'f', -1, 64)
		}
	}
	return args
}

type rows struct{ *mend.Rows }

func (r rows) Columns() []string {
	names := r.Rows.Columns()
	for i := range names {
		names[i] = swapCase(names[i])
	}
	return names
}

// db2States holds the SQLSTATEs that Db2 and PostgreSQL spell differently.
var db2States = map[string]string{
	"42P01": "42704", "3F000": "42704", "42883": "42884", "40P01": "40001", "57P01": "55032", "22P02": "22018", "23514": "23513",
}

func restate(err error) error {
	if e, ok := errors.AsType[*go_ibm_db.Error](err); ok && len(e.Diag) > 0 && db2States[e.Diag[0].State] != "" {
		e.Diag[0].State = db2States[e.Diag[0].State]
	}
	return err
}
