package db2

import (
	"cmp"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

const (
	// stateBadDate is the SQLSTATE of a date outside the calendar.
	stateBadDate = "22008"
	// StateLockTimeout is borrowed from PostgreSQL. Db2 reports a lock timeout as a deadlock, which would be retried.
	StateLockTimeout = "55P03"
)

// errNoResultSet has go_ibm_db's text, which programs that write through Query match.
var errNoResultSet = errors.New("Query executed successfully but did not create a result set") //nolint:staticcheck // capitalised there

// diagnostic matches the start of go_ibm_db's "APIName: {State} Message".
var diagnostic = regexp.MustCompile(`^SQL[\w ]+: \{(\w{5})\}`)

// lockTimeout matches reason 68 of the errors that also report a deadlock. The words around the number may be translated.
var lockTimeout = regexp.MustCompile(`SQL091[13]N\D*68\b`)

// State returns an error's SQLSTATE, or "". It reads the text, since go_ibm_db's error type needs IBM's client.
func State(err error) (state string) {
	if own, ok := errors.AsType[*fault.Error](err); ok {
		return own.State
	}
	for ; err != nil; err = errors.Unwrap(err) {
		if match := diagnostic.FindStringSubmatch(err.Error()); match != nil {
			return match[1]
		}
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			for _, part := range joined.Unwrap() {
				state = cmp.Or(state, State(part))
			}
		}
	}
	return state
}

// endsConnection reports whether a connection is useless after an error.
// 40003 is a broken link, and 55032 a server that has stopped or forced the client off.
func endsConnection(err error) bool {
	return errors.Is(err, driver.ErrBadConn) || fault.InClass(State(err), "08", "40003", "55032")
}

// endsTransaction reports whether the server has rolled the transaction back,
// as it does for a deadlock or a lock timeout (SQLCODE -911).
func endsTransaction(err error) bool { return endsConnection(err) || fault.InClass(State(err), "40") }

// isMissingTable accepts both the server's SQLSTATE and the one that its client turns it into.
func isMissingTable(err error) bool { return fault.InClass(State(err), fault.NoObject, "42S02") }

// withLogHint adds the remedy to the error for a full log.
func withLogHint(err error) error {
	if !strings.Contains(err.Error(), "SQL0964") {
		return err
	}
	return fmt.Errorf("%w (all the rows are one transaction: write fewer at a time, or raise LOGSECOND or LOGFILSIZ)", err)
}
