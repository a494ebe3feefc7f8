//go:build db2

package mend

import (
	"errors"
	"regexp"
	"strings"

	"github.com/ibmdb/go_ibm_db"
	"github.com/ibmdb/go_ibm_db/api"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// By default IBM's client compiles a statement only when its markers are described, and go_ibm_db discards
// that call's errors. A lock timeout there would roll the transaction back unnoticed.

var setsDeferredPrepare = regexp.MustCompile(`(?i)(^|;)\s*DeferredPrepare\s*=`)

// withPromptPrepare has SQLPrepare compile, and so report such an error, unless the connection string says otherwise.
func withPromptPrepare(dsn string) string {
	if setsDeferredPrepare.MatchString(dsn) {
		return dsn
	}
	return strings.TrimRight(dsn, "; ") + ";DeferredPrepare=0"
}

func prepare(conn *go_ibm_db.Conn, query string) (*go_ibm_db.Stmt, error) {
	prepared, err := conn.Prepare(query)
	if err != nil {
		return nil, err
	}
	stmt := prepared.(*go_ibm_db.Stmt)
	if err := checkMarkers(*stmtODBC.of(stmt)); err != nil {
		_ = stmt.Close() // the failure to prepare is what the caller must hear of
		return nil, err
	}
	return stmt, nil
}

var errDiscarded = fault.New(fault.Conflict, "preparing the statement failed with an error that go_ibm_db discards, probably a lock timeout or a deadlock")

// checkMarkers asks again about a marker that go_ibm_db has failed to describe. If that now works, the
// discarded error was probably a lock timeout. If it fails, only an error that ends the transaction counts.
func checkMarkers(odbc *go_ibm_db.ODBCStmt) error {
	handle := *odbcHandle.of(odbc)
	for i, p := range odbc.Parameters {
		if *isDescribed.of(&p) {
			continue
		}
		var nullable api.SQLSMALLINT
		code := api.SQLDescribeParam(handle, api.SQLUSMALLINT(i+1), &p.SQLType, &p.Size, &p.Decimal, &nullable)
		if !go_ibm_db.IsError(code) {
			return errDiscarded
		}
		err := go_ibm_db.NewError("SQLDescribeParam", handle)
		if e, ok := errors.AsType[*go_ibm_db.Error](err); ok && (len(e.Diag) == 0 || !strings.HasPrefix(e.Diag[0].State, "40")) {
			return nil // running the statement meets the same error, or needs no description
		}
		return err
	}
	return nil
}
