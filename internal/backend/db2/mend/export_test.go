//go:build db2

package mend

import (
	"testing"

	"github.com/ibmdb/go_ibm_db/api"
)

// FailSecondStatement makes the client report the next later statement as failed.
func FailSecondStatement(t *testing.T) {
	t.Cleanup(func() { moreResults = api.SQLMoreResults })
	moreResults = func(handle api.SQLHSTMT) api.SQLRETURN {
		moreResults = api.SQLMoreResults
		return api.SQLSetStmtAttr(handle, -12345, nil, 0) // fails, and leaves a diagnostic record
	}
}

// CheckAfterDiscardedError checks a statement as if describing its first marker had failed once.
func CheckAfterDiscardedError(s *Stmt) error {
	odbc := *stmtODBC.of(s.Stmt)
	*isDescribed.of(&odbc.Parameters[0]) = false
	return checkMarkers(odbc)
}

// WithPromptPrepare is for the tests outside the package.
var WithPromptPrepare = withPromptPrepare
