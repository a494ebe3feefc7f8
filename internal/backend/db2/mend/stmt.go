//go:build db2

package mend

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"github.com/ibmdb/go_ibm_db"
)

// Stmt binds OUT parameters itself, and reports the errors of later statements in its text.
type Stmt struct {
	*go_ibm_db.Stmt
	conn *go_ibm_db.Conn
	text string
	// outputs keeps alive the buffers that the client points to.
	outputs []*output
}

// DescribeMarker returns a marker's type by its number in ODBC, or 0 if the server has not described it.
func (s *Stmt) DescribeMarker(i int) (sqlType, length, scale int) {
	p := &(*stmtODBC.of(s.Stmt)).Parameters[i]
	if !*isDescribed.of(p) {
		return 0, 0, 0
	}
	return int(p.SQLType), int(p.Size), int(p.Decimal)
}

var errNeedsContext = errors.New("use ExecContext or QueryContext")

// Exec exists for [driver.Stmt] only.
func (s *Stmt) Exec([]driver.Value) (driver.Result, error) { return nil, errNeedsContext }

// Query exists for [driver.Stmt] only.
func (s *Stmt) Query([]driver.Value) (driver.Rows, error) { return nil, errNeedsContext }

// ExecContext runs the text up to its first failure. It ignores the context.
func (s *Stmt) ExecContext(_ context.Context, args []driver.NamedValue) (driver.Result, error) {
	odbc, err := s.execute(args)
	if err != nil {
		return nil, err
	}
	affected, err := countResults(*odbcHandle.of(odbc))
	if err != nil {
		return nil, err
	}
	if err := s.assignOutputs(); err != nil {
		return nil, err
	}
	r := &result{affected: affected}
	*resultConn.of(&r.Result) = s.conn
	return r, nil
}

// QueryContext returns [*Rows]. It ignores the context.
func (s *Stmt) QueryContext(_ context.Context, args []driver.NamedValue) (driver.Rows, error) {
	odbc, err := s.execute(args)
	if err != nil {
		return nil, err
	}
	err = bindColumns(odbc)
	if isNoResultSet(err) {
		return nil, s.finishWrite(odbc, err)
	}
	if err != nil {
		return nil, err
	}
	inner := &go_ibm_db.Rows{}
	*rowsODBC.of(inner), *odbcInUse.of(odbc) = odbc, true
	if err := s.assignOutputs(); err != nil {
		_ = inner.Close() // the parameter is what the caller must hear of
		return nil, err
	}
	return &Rows{Rows: inner, odbc: odbc, mayHaveMore: strings.Contains(s.text, ";")}, nil
}

// finishWrite returns noResultSet only if nothing failed, because programs take it for success.
func (s *Stmt) finishWrite(odbc *go_ibm_db.ODBCStmt, noResultSet error) error {
	if err := skipResults(*odbcHandle.of(odbc)); err != nil {
		return err
	}
	if err := s.assignOutputs(); err != nil {
		return err
	}
	return noResultSet
}

// execute runs the text with some arguments, and returns the client's statement.
func (s *Stmt) execute(args []driver.NamedValue) (*go_ibm_db.ODBCStmt, error) {
	odbc, err := s.idle()
	if err != nil {
		return nil, err
	}
	if len(args) != len(odbc.Parameters) {
		return nil, fmt.Errorf("wrong number of arguments %d, %d expected", len(args), len(odbc.Parameters))
	}
	handle := *odbcHandle.of(odbc)
	s.outputs = nil
	for i, arg := range args {
		out, isOut := arg.Value.(sql.Out)
		if !isOut {
			if err := bindInput(handle, i, &odbc.Parameters[i], arg.Value); err != nil {
				return nil, err
			}
			continue
		}
		o, err := newOutput(out, i+1, &odbc.Parameters[i])
		if err != nil {
			return nil, fmt.Errorf("OUT parameter %d: %w", i+1, err)
		}
		s.outputs = append(s.outputs, o)
		if err := o.bind(handle); err != nil {
			return nil, err
		}
	}
	// go_ibm_db keeps the bindings that it finds only if it sees no markers.
	parameters := odbc.Parameters
	defer func() { odbc.Parameters = parameters }()
	odbc.Parameters = nil
	return odbc, odbc.Exec(nil)
}

// idle prepares the text again while earlier rows are open, as go_ibm_db does.
func (s *Stmt) idle() (*go_ibm_db.ODBCStmt, error) {
	odbc := *stmtODBC.of(s.Stmt)
	if odbc == nil {
		return nil, errors.New("the statement is closed")
	}
	if !*odbcInUse.of(odbc) {
		return odbc, nil
	}
	fresh, err := prepare(s.conn, s.text)
	if err != nil {
		return nil, err
	}
	_ = s.Close() // this only leaves the handle to the rows
	s.Stmt = fresh
	return *stmtODBC.of(s.Stmt), nil
}

func (s *Stmt) assignOutputs() error {
	var failures []error
	for _, o := range s.outputs {
		if err := o.assign(); err != nil {
			failures = append(failures, fmt.Errorf("the statement ran, but OUT parameter %d was not assigned: %w", o.number, err))
		}
	}
	return errors.Join(failures...)
}

// result takes LastInsertId from go_ibm_db.
type result struct {
	go_ibm_db.Result
	affected int64
}

func (r *result) RowsAffected() (int64, error) { return r.affected, nil }
