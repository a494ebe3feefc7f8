package harness

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

// Background is the context of statements that no test cancels.
var Background = context.Background()

// Runner is a *sql.DB, *sql.Conn or *sql.Tx.
type Runner interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Outcome is all that a caller learns from one Exec.
type Outcome struct {
	dbsl.Report
	T         Tester
	Mode      Mode
	Statement string
	Affected  int64
	Err       error
}

// Exec runs a statement through the driver.
func (f *Fixture) Exec(statement string, args ...any) *Outcome {
	return f.ExecOn(Background, f.DB, statement, args...)
}

// ExecOn is Exec with a context, on any pool, connection or transaction.
func (f *Fixture) ExecOn(ctx context.Context, on Runner, statement string, args ...any) *Outcome {
	ctx, o := f.Observe(ctx, statement)
	o.Affected, o.Err = RowsAffected(on.ExecContext(ctx, f.Hinted(statement), args...))
	return o
}

// Failf ends the test with a message that names the statement and its route.
func (o *Outcome) Failf(format string, args ...any) {
	o.T.Helper()
	o.T.Fatalf("%s: %s", o.title(), fmt.Sprintf(format, args...))
}

// title names the statement and the way that it went.
func (o *Outcome) title() string {
	return fmt.Sprintf("%.200s [%s; %s; %s]", o.Statement, o.Mode, o.Route, o.RouteReason)
}

// Affects checks that the statement succeeded with this RowsAffected.
func (o *Outcome) Affects(rows int) *Outcome {
	o.T.Helper()
	if o.Err != nil {
		o.Failf("unexpected error: %v", o.Err)
	}
	if o.Affected != int64(rows) {
		o.Failf("RowsAffected is %d, want %d", o.Affected, rows)
	}
	return o
}

// Writes is Affects for an array statement, whose report must agree.
func (o *Outcome) Writes(rows int) *Outcome {
	o.T.Helper()
	if o.Affects(rows).RowsWritten != int64(rows) {
		o.Failf("the report has %d rows written, want %d", o.RowsWritten, rows)
	}
	return o
}

// Skips checks the report's skipped rows, counted from 1, and its sy-subrc.
func (o *Outcome) Skips(rows ...int) *Outcome {
	o.T.Helper()
	if !o.Mode.Unreported {
		WantSameRows(o.T, o.title()+": skipped", Mapped(o.Skipped, Spell), Mapped(rows, Spell))
	}
	if want := 4 * min(len(rows), 1); o.Subrc != want {
		o.Failf("sy-subrc is %d, want %d", o.Subrc, want)
	}
	return o
}

// Spell returns a number as a row shows it.
func Spell(n int) string { return fmt.Sprint(n) }

// InBulk checks that the statement did not run row by row.
func (o *Outcome) InBulk() *Outcome {
	o.T.Helper()
	if o.Route == "" || o.Route == dbsl.RouteRowByRow {
		o.Failf("want a set-based route")
	}
	return o
}

// RowByRow checks that the statement ran row by row, and that the report says why.
func (o *Outcome) RowByRow() *Outcome {
	o.T.Helper()
	if o.Route != dbsl.RouteRowByRow || o.RouteReason == "" {
		o.Failf("want the row-by-row route and a reason")
	}
	return o
}

// Fails checks for an error that mentions each of the words, in any case.
func (o *Outcome) Fails(words ...string) *Outcome {
	o.T.Helper()
	if o.Err == nil {
		o.Failf("succeeded with %d rows, want an error", o.Affected)
	}
	if o.RowsWritten != 0 {
		o.Failf("the report has %d rows written after %v", o.RowsWritten, o.Err)
	}
	for _, word := range words {
		if !ContainsFold(o.Err.Error(), word) {
			o.Failf("the error does not mention %q: %.500v", word, o.Err)
		}
	}
	return o
}

// FailsAt checks for an error that names a row and, unless it is empty, a column.
func (o *Outcome) FailsAt(row int, column string) *Outcome {
	o.T.Helper()
	detail := o.Fails().detail()
	if detail.Row != row || column != "" && !strings.EqualFold(detail.Column, column) {
		o.Failf("the error has row %d, column %q, want row %d, column %q: %v", detail.Row, detail.Column, row, column, o.Err)
	}
	if column != "" {
		return o.Fails(fmt.Sprintf("row %d, column %s: ", row, column))
	}
	return o.Fails(fmt.Sprintf("row %d", row))
}

// WithState checks that the error has one of the SQLSTATEs.
func (o *Outcome) WithState(states ...string) *Outcome {
	o.T.Helper()
	state := o.detail().SQLState
	if !slices.Contains(states, state) {
		o.Failf("SQLSTATE is %q, want one of %q: %v", state, states, o.Err)
	}
	if errors.Is(o.Err, dbsl.ErrDuplicateKey) != (state == "23505") {
		o.Failf("SQLSTATE %s disagrees with ErrDuplicateKey: %v", state, o.Err)
	}
	return o
}

// DuplicateAt checks for a duplicate-key error that names a row.
func (o *Outcome) DuplicateAt(row int) *Outcome {
	o.T.Helper()
	return o.FailsAt(row, "").WithState("23505")
}

// FailsWith checks that the error wraps another.
func (o *Outcome) FailsWith(cause error) *Outcome {
	o.T.Helper()
	if !errors.Is(o.Fails().Err, cause) {
		o.Failf("the error is %v, want %v", o.Err, cause)
	}
	return o
}

func (o *Outcome) detail() *dbsl.Error {
	o.T.Helper()
	detail, ok := errors.AsType[*dbsl.Error](o.Err)
	if !ok {
		o.Failf("the error is a %T, want a *dbsl.Error: %v", o.Err, o.Err)
	}
	return detail
}

// ContainsFold is strings.Contains in any case.
func ContainsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}
