package db2

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/bulk"
)

// SQLSTATEs that this package tests for or gives to its own errors.
const (
	stateDisconnected = "08003"
	stateOutOfRange   = "22003"
	stateBadDate      = "22008"
	stateNull         = "23502"
	stateUnknownEnd   = "08007"
	stateNoPrivilege  = "42501"
	stateSyntax       = "42601"
	stateTooComplex   = "54001"
)

// errNoResultSet has go_ibm_db's text, which programs that write through Query match.
var errNoResultSet = errors.New("Query executed successfully but did not create a result set") //nolint:staticcheck // capitalised there

// diagnostic matches the start of go_ibm_db's "APIName: {State} Message".
var diagnostic = regexp.MustCompile(`^SQL[\w ]+: \{(\w{5})\}`)

// stateOf returns an error's SQLSTATE, or "".
func stateOf(err error) string {
	if own, ok := errors.AsType[*backend.StateError](err); ok {
		return own.State
	}
	for ; err != nil; err = errors.Unwrap(err) {
		if match := diagnostic.FindStringSubmatch(err.Error()); match != nil {
			return match[1]
		}
	}
	return ""
}

func inClass(state string, classes ...string) bool {
	return slices.ContainsFunc(classes, func(class string) bool { return strings.HasPrefix(state, class) })
}

// endsConnection reports whether a connection is useless after an error.
// 40003 is a broken link, and 55032 a server that has stopped or forced the client off.
func endsConnection(err error) bool {
	return errors.Is(err, driver.ErrBadConn) || inClass(stateOf(err), "08", "40003", "55032")
}

// endsTransaction reports whether the server has rolled the transaction back,
// as it does for a deadlock or a lock timeout (SQLCODE -911).
func endsTransaction(err error) bool { return endsConnection(err) || inClass(stateOf(err), "40") }

// final returns an error on which database/sql will not run the statement again.
func final(err error) error {
	if errors.Is(err, driver.ErrBadConn) {
		return &backend.StateError{State: stateDisconnected, Err: errors.New("the connection to Db2 was lost")}
	}
	return err
}

// unknownOutcome describes a failure after which a write may have been committed.
func unknownOutcome(err error) error {
	return &backend.StateError{State: stateUnknownEnd, Err: fmt.Errorf("%w: %w", bulk.ErrOutcomeUnknown, final(err))}
}
