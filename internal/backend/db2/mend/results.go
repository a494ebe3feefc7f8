//go:build db2

package mend

import (
	"cmp"
	"errors"
	"strings"

	"github.com/ibmdb/go_ibm_db"
	"github.com/ibmdb/go_ibm_db/api"
)

// moreResults is a variable because PostgreSQL's ODBC driver never reports a failure this late.
var moreResults = api.SQLMoreResults

// advance moves to the outcome of the next statement in the text, if there is one.
func advance(handle api.SQLHSTMT) (found bool, err error) {
	code := moreResults(handle)
	if code == api.SQL_NO_DATA {
		return false, nil
	}
	if go_ibm_db.IsError(code) {
		err = go_ibm_db.NewError("SQLMoreResults", handle)
		api.SQLCloseCursor(handle) // drops what is pending, so that the handle can run again
		return false, err
	}
	return true, nil
}

// countResults adds up the row counts of the current outcome and all later ones.
func countResults(handle api.SQLHSTMT) (total int64, err error) {
	for found := true; found; {
		var count api.SQLLEN
		code := api.SQLRowCount(handle, &count)
		if go_ibm_db.IsError(code) {
			return 0, go_ibm_db.NewError("SQLRowCount", handle)
		}
		total += int64(count)
		found, err = advance(handle)
	}
	return total, err
}

// skipResults returns the first failure among the later outcomes.
func skipResults(handle api.SQLHSTMT) (err error) {
	for found := true; found; {
		found, err = advance(handle)
	}
	return err
}

func isNoResultSet(err error) bool {
	return err != nil && strings.HasPrefix(err.Error(), "Query executed successfully but did not create a result set")
}

// Rows reads through mended columns, and reports the failure of a later statement in the same text.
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
	if isNoResultSet(err) {
		return cmp.Or(skipResults(*odbcHandle.of(r.odbc)), err)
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
