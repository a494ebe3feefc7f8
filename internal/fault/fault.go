// Package fault holds the one error type of the driver's insides, and what its SQLSTATEs mean.
package fault

import (
	"database/sql/driver"
	"errors"
	"fmt"
)

var (
	// ErrStale says that a table no longer matches its description.
	ErrStale = errors.New("the table was altered during the statement")
	// ErrTransactionLost says that the user's transaction has been aborted.
	ErrTransactionLost = errors.New("the transaction has been aborted and must be rolled back")
	// ErrOutcomeUnknown matches a write that may or may not have been committed.
	ErrOutcomeUnknown = errors.New("the outcome of the write is unknown")
	// ErrDuplicateKey matches the violation of a unique key.
	ErrDuplicateKey = errors.New("duplicate key")
)

// Error is a failure with as much as is known of its place and its class.
type Error struct {
	// Row is the input row at fault, from 1, or 0.
	Row int
	// Column is the column at fault and State the SQLSTATE. Either may be "".
	Column, State string
	// Err is the cause.
	Err error
}

// New returns an error with a SQLSTATE and a cause made by [fmt.Errorf].
func New(state, format string, args ...any) *Error {
	return &Error{State: state, Err: fmt.Errorf(format, args...)}
}

// Error returns "row 3, column qty: cause" or, without a row, the cause alone.
func (e *Error) Error() string {
	switch {
	case e.Row == 0:
		return e.Err.Error()
	case e.Column == "":
		return fmt.Sprintf("row %d: %v", e.Row, e.Err)
	}
	return fmt.Sprintf("row %d, column %s: %v", e.Row, e.Column, e.Err)
}

// InRow returns a copy that names a row, given from 0.
func (e *Error) InRow(row int) *Error {
	placed := *e
	placed.Row = row + 1
	return &placed
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// StateOf returns the SQLSTATE of the outermost *Error in err, or "".
func StateOf(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.State
	}
	return ""
}

// Unknown describes a failure after which a write may have been committed. It
// hides the cause from errors.Is: neither a retry by database/sql nor a caller
// who reads a context error as "not written" is safe.
func Unknown(cause error) *Error {
	if errors.Is(cause, ErrOutcomeUnknown) { // a lower layer has said so already
		return &Error{State: OutcomeUnknown, Err: cause}
	}
	return New(OutcomeUnknown, "%w; check the table before running it again: %v", ErrOutcomeUnknown, cause)
}

// Final hides driver.ErrBadConn, on which database/sql would run the statement
// again. Any other error, and nil, is returned as it is.
func Final(err error) error {
	if errors.Is(err, driver.ErrBadConn) {
		return New(Disconnected, "the connection was lost: %v", err)
	}
	return err
}
