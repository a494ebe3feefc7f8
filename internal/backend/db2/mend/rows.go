//go:build db2

package mend

import (
	"errors"

	"github.com/ibmdb/go_ibm_db"
)

// Rows reads through mended columns, and does not close over a later statement's failure.
type Rows struct {
	*go_ibm_db.Rows
	odbc *go_ibm_db.ODBCStmt
	// mayHaveMore is set while later statements of the text may be unreported.
	mayHaveMore bool
}

// NextResultSet moves to the next statement's or cursor's rows.
func (r *Rows) NextResultSet() error {
	err := r.Rows.NextResultSet()
	if err == nil {
		mendColumns(r.odbc)
		return nil
	}
	r.mayHaveMore = false
	if !isNoResultSet(err) {
		return err
	}
	if failure := skipResults(*odbcHandle.of(r.odbc)); failure != nil {
		return failure
	}
	return err
}

// Close returns the first failure among the statements that were not read.
func (r *Rows) Close() error {
	if !r.mayHaveMore {
		return r.Rows.Close()
	}
	r.mayHaveMore = false
	failure := skipResults(*odbcHandle.of(r.odbc))
	err := r.Rows.Close()
	if failure != nil || isNoCursor(err) {
		return failure
	}
	return err
}

// isNoCursor recognises the complaint about closing a cursor after the last result.
func isNoCursor(err error) bool {
	e, ok := errors.AsType[*go_ibm_db.Error](err)
	return ok && len(e.Diag) > 0 && e.Diag[0].State == "24000"
}
