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
	return &conn{Conn: opened, lacking: strings.Fields(lacks), logging: logging{temporaries: map[string]bool{}}}, nil
}

type conn struct {
	driver.Conn
	lacking []string
	// uncommitted says that the session's isolation is UR.
	uncommitted bool
	logging
}

func (c *conn) lacks(l Lack) bool { return slices.Contains(c.lacking, string(l)) }

var savepointStatement = regexp.MustCompile(`(?i)^(ROLLBACK TO |RELEASE )?SAVEPOINT `)

func (c *conn) Prepare(query string) (driver.Stmt, error) {
	if err := c.checkStatement(query); err != nil {
		return nil, c.after(query, err)
	}
	c.uncommitted = c.uncommitted || query == "SET CURRENT ISOLATION UR"
	respelt := respell(query, c.lacks)
	prepared, err := c.Conn.Prepare(respelt)
	if err != nil {
		return nil, c.after(query, err)
	}
	return stmt{prepared.(*mend.Stmt), c, query, respelt}, nil
}

// runUnprepared is for what the ODBC driver must not wrap in a savepoint of its own, by
// which it undoes failed statements: it would release ours with it. Only a query goes unprepared.
func (c *conn) runUnprepared(query string) error {
	result, err := c.Conn.(mend.Conn).Query("SELECT 1; "+query, nil)
	if err != nil {
		return err
	}
	return result.Close()
}

type stmt struct {
	*mend.Stmt
	conn           *conn
	query, respelt string
}

func (s stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	if savepointStatement.MatchString(s.query) {
		return driver.RowsAffected(0), s.conn.after(s.query, s.conn.runUnprepared(s.respelt))
	}
	if err := s.conn.checkArguments(args); err != nil {
		return nil, err
	}
	result, err := s.Stmt.ExecContext(ctx, shortestFloats(args))
	return result, s.conn.after(s.query, err)
}

func (s stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	if err := s.conn.checkArguments(args); err != nil {
		return nil, err
	}
	result, err := s.Stmt.QueryContext(ctx, shortestFloats(args))
	if err != nil {
		return nil, s.conn.after(s.query, err)
	}
	return rows{result.(*mend.Rows), s.conn}, nil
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

type rows struct {
	*mend.Rows
	conn *conn
}

func (r rows) Next(dest []driver.Value) error {
	err := r.Rows.Next(dest)
	for i := 0; err == nil && i < len(dest) && r.conn.lacks(UTF8Client); i++ {
		if text, ok := dest[i].([]byte); ok {
			dest[i] = inLatin1(text)
		}
	}
	return err
}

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
	"55P03": "40001",
}

// db2Messages starts the messages that the back end reads.
var db2Messages = map[string]string{"40P01": `SQL0911N Reason code "2". `, "55P03": `SQL0911N Reason code "68". `}

func restate(err error) error {
	if e, ok := errors.AsType[*go_ibm_db.Error](err); ok && len(e.Diag) > 0 && db2States[e.Diag[0].State] != "" {
		e.Diag[0].Message = db2Messages[e.Diag[0].State] + e.Diag[0].Message
		e.Diag[0].State = db2States[e.Diag[0].State]
	}
	return err
}
