package dbsl

import (
	"errors"
	"fmt"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// checkBatchable refuses a statement that has no outcome for each row by itself.
// The pool's dialect is not known yet, so the first that reads the statement decides.
func checkBatchable(statement string) error {
	refusal := errors.New("a batcher needs an INSERT, MODIFY, UPDATE or DELETE … FROM TABLE ?")
	for _, dialect := range []sqltext.Dialect{sqltext.Postgres, sqltext.DuckDB, sqltext.Db2} {
		parsed, err := dialect.Parse(statement)
		switch {
		case err != nil:
			refusal = err
		case parsed.DeletesMissing:
			return &Error{SQLState: fault.Syntax, Err: errors.New("in a batcher, DELETING MISSING would delete the rows of every other batch")}
		case parsed.FromTable:
			return nil
		}
	}
	return &Error{SQLState: fault.Syntax, Err: refusal}
}

// rowOutcomes reads each row's outcome from the report of a statement that has committed.
func rowOutcomes(report *Report, rows int) []rowOutcome {
	outcomes := make([]rowOutcome, rows)
	for i := range outcomes {
		outcomes[i].written = rows > 1 || report.Subrc == 0
	}
	for _, row := range report.Skipped {
		outcomes[row-1].written = false
	}
	for _, rejected := range report.Rejected {
		own := *rejected
		own.Row = 1
		outcomes[rejected.Row-1] = rowOutcome{err: &own}
	}
	return outcomes
}

// partsAfter cuts a batch that wrote nothing into the parts to send in its place. It returns nil if the error is final.
//
// Only a lone row's error is final: in a batch, a row can fail on an earlier one that then is never written.
// The rows after a bad one are halved too, so that many bad rows do not each cost a try of all the rest.
func partsAfter[E any](err error, rows []E) [][]E {
	failure, fromStatement := errors.AsType[*Error](err)
	switch {
	case !fromStatement || len(rows) == 1: // no connection was to be had, or the row has been tried alone
		return nil
	case failure.Row < 1 || failure.Row > len(rows):
		return halves(rows)
	}
	bad := failure.Row - 1
	return append([][]E{rows[:bad], rows[bad : bad+1]}, halves(rows[bad+1:])...)
}

func halves[E any](rows []E) [][]E { return [][]E{rows[:len(rows)/2], rows[len(rows)/2:]} }

// crashError stands for a panic or, if cause is nil, for runtime.Goexit. If the report is
// still empty, the statement was rolled back. Otherwise it may have been committed.
func crashError(cause any, report *Report) error {
	err := fmt.Errorf("the statement panicked: %v", cause)
	if cause == nil {
		err = errors.New("the statement's goroutine was ended")
	}
	if report.Rows > 0 {
		return publicError(fault.Unknown(err))
	}
	return &Error{Err: err}
}
