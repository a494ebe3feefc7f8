package bulk

import (
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// Error is the failure of an array statement.
type Error struct {
	// Row is the input row at fault, from 1, or 0.
	Row int
	// Column is the column at fault, or "".
	Column string
	// SQLState is the five-character code, or "".
	SQLState string
	// Err is the cause, such as the inner driver's error.
	Err error
}

func (e *Error) Error() string {
	switch {
	case e.Row > 0 && e.Column != "":
		return fmt.Sprintf("dbsl: row %d, column %s: %v", e.Row, e.Column, e.Err)
	case e.Row > 0:
		return fmt.Sprintf("dbsl: row %d: %v", e.Row, e.Err)
	case e.Column != "":
		return fmt.Sprintf("dbsl: column %s: %v", e.Column, e.Err)
	}
	return fmt.Sprintf("dbsl: %v", e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Is makes errors.Is find ErrDuplicateKey and ErrOutcomeUnknown.
func (e *Error) Is(target error) bool {
	return target == fault.ErrDuplicateKey && e.SQLState == fault.DuplicateKey ||
		target == fault.ErrOutcomeUnknown && e.SQLState == fault.OutcomeUnknown
}

// explain turns any failure into an *Error.
func (x *execution) explain(err error) *Error {
	// An iterator's own error may wrap one of ours, so the outermost counts.
	switch e := err.(type) {
	case *Error:
		return e
	case *fault.Error:
		return &Error{e.Row, e.Column, e.State, e.Err}
	}
	if e, ok := errors.AsType[*fault.Error](err); ok && e.Row > 0 {
		return x.explain(e)
	} else if ok {
		return &Error{SQLState: e.State, Err: err}
	}
	state, column := x.Session.Diagnose(err)
	return &Error{Column: column, SQLState: state, Err: err}
}

// inRow places a failure in an input row, counted from 0.
func (x *execution) inRow(row int, err error) *Error {
	e := x.explain(err)
	if e.Row == 0 {
		e.Row = row + 1
	}
	return e
}

// withoutRetry keeps database/sql from running the statement again on another connection.
func withoutRetry(e *Error) *Error {
	if errors.Is(e, driver.ErrBadConn) {
		e.Err = fmt.Errorf("nothing was written: %w", fault.Final(e.Err))
	}
	return e
}

func stateError(state, format string, args ...any) *Error {
	return &Error{SQLState: state, Err: fmt.Errorf(format, args...)}
}

// errMiscount says that a statement affected other rows than the probe foretold.
var errMiscount = errors.New("the table changed between reading its keys and writing to it")
