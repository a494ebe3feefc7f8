package integration

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

var background = context.Background()

// runner is a *sql.DB, *sql.Conn or *sql.Tx.
type runner interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// outcome is all that a caller learns from one Exec.
type outcome struct {
	dbsl.Report
	t         tester
	mode      mode
	statement string
	affected  int64
	err       error
}

// exec runs a statement through the driver.
func (f *fixture) exec(statement string, args ...any) *outcome {
	return f.execOn(background, f.db, statement, args...)
}

func (f *fixture) execOn(ctx context.Context, on runner, statement string, args ...any) *outcome {
	ctx, o := f.observe(ctx, statement)
	o.affected, o.err = rowsAffected(on.ExecContext(ctx, statement, args...))
	return o
}

func (o *outcome) failf(format string, args ...any) {
	o.t.Helper()
	o.t.Fatalf("%s: %s", o.title(), fmt.Sprintf(format, args...))
}

// title names the statement and the way that it went.
func (o *outcome) title() string {
	return fmt.Sprintf("%.200s [%s; %s; %s]", o.statement, o.mode, o.Route, o.RouteReason)
}

// affects checks that the statement succeeded with this RowsAffected.
func (o *outcome) affects(rows int) *outcome {
	o.t.Helper()
	if o.err != nil {
		o.failf("unexpected error: %v", o.err)
	}
	if o.affected != int64(rows) {
		o.failf("RowsAffected is %d, want %d", o.affected, rows)
	}
	return o
}

// writes is affects for an array statement, whose report must agree.
func (o *outcome) writes(rows int) *outcome {
	o.t.Helper()
	if o.affects(rows).RowsWritten != int64(rows) {
		o.failf("the report has %d rows written, want %d", o.RowsWritten, rows)
	}
	return o
}

// skips checks the report's skipped rows, counted from 1, and its sy-subrc.
func (o *outcome) skips(rows ...int) *outcome {
	o.t.Helper()
	if !o.mode.unreported {
		wantSameRows(o.t, o.title()+": skipped", mapped(o.Skipped, spell), mapped(rows, spell))
	}
	if want := 4 * min(len(rows), 1); o.Subrc != want {
		o.failf("sy-subrc is %d, want %d", o.Subrc, want)
	}
	return o
}

func spell(n int) string { return fmt.Sprint(n) }

// inBulk checks that the statement did not run row by row.
func (o *outcome) inBulk() *outcome {
	o.t.Helper()
	if o.Route == "" || o.Route == dbsl.RouteRowByRow {
		o.failf("want a set-based route")
	}
	return o
}

// rowByRow checks that the statement ran row by row, and that the report says why.
func (o *outcome) rowByRow() *outcome {
	o.t.Helper()
	if o.Route != dbsl.RouteRowByRow || o.RouteReason == "" {
		o.failf("want the row-by-row route and a reason")
	}
	return o
}

// fails checks for an error that mentions each of the words, in any case.
func (o *outcome) fails(words ...string) *outcome {
	o.t.Helper()
	if o.err == nil {
		o.failf("succeeded with %d rows, want an error", o.affected)
	}
	if o.RowsWritten != 0 {
		o.failf("the report has %d rows written after %v", o.RowsWritten, o.err)
	}
	for _, word := range words {
		if !containsFold(o.err.Error(), word) {
			o.failf("the error does not mention %q: %.500v", word, o.err)
		}
	}
	return o
}

// failsAt checks for an error that names a row and, unless it is empty, a column.
func (o *outcome) failsAt(row int, column string) *outcome {
	o.t.Helper()
	detail := o.fails().detail()
	if detail.Row != row || column != "" && !strings.EqualFold(detail.Column, column) {
		o.failf("the error has row %d, column %q, want row %d, column %q: %v", detail.Row, detail.Column, row, column, o.err)
	}
	if column != "" {
		return o.fails(fmt.Sprintf("row %d, column %s: ", row, column))
	}
	return o.fails(fmt.Sprintf("row %d", row))
}

// withState checks that the error has one of the SQLSTATEs.
func (o *outcome) withState(states ...string) *outcome {
	o.t.Helper()
	state := o.detail().SQLState
	if !slices.Contains(states, state) {
		o.failf("SQLSTATE is %q, want one of %q: %v", state, states, o.err)
	}
	if errors.Is(o.err, dbsl.ErrDuplicateKey) != (state == "23505") {
		o.failf("SQLSTATE %s disagrees with ErrDuplicateKey: %v", state, o.err)
	}
	return o
}

// duplicateAt checks for a duplicate-key error that names a row.
func (o *outcome) duplicateAt(row int) *outcome {
	o.t.Helper()
	return o.failsAt(row, "").withState("23505")
}

// failsWith checks that the error wraps another.
func (o *outcome) failsWith(cause error) *outcome {
	o.t.Helper()
	if !errors.Is(o.fails().err, cause) {
		o.failf("the error is %v, want %v", o.err, cause)
	}
	return o
}

func (o *outcome) detail() *dbsl.Error {
	o.t.Helper()
	detail, ok := errors.AsType[*dbsl.Error](o.err)
	if !ok {
		o.failf("the error is a %T, want a *dbsl.Error: %v", o.err, o.err)
	}
	return detail
}

func containsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}
