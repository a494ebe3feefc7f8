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
