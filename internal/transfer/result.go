// Package transfer reads a query's result from any database, and carries each
// value over to a column of another unchanged, or refuses it.
package transfer

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
)

// Result is a *sql.Rows as the input of a statement.
type Result struct {
	Input *input.Input
	// Watch, if set, sees each row as the source gives it. An error ends the reading.
	Watch func(row []any) error
	// Round, if set before StoreIn, has a value rounded to its column's decimals or step, and not refused.
	Round bool
	// RoundRemedy, if set, is what such a refusal advises.
	RoundRemedy string
	// MoneyScale, if set before StoreIn, is the decimals of the source's money.
	MoneyScale *int

	rows    *sql.Rows
	columns []*sql.ColumnType
	types   []*sqlType
	aims    []aim
	// inspect asks about a column under the statement's context. Its first error ends the reading before it starts.
	inspect    func(*backend.Column) (backend.Inspection, error)
	inspectErr error
}

// Open reads the result's columns, and none of its rows.
func Open(ctx context.Context, rows *sql.Rows) (*Result, error) {
	if rows == nil {
		return nil, errors.New("the *sql.Rows is nil")
	}
	columns, err := columnsOf(ctx, rows)
	if err != nil {
		return nil, err
	}
	labels, err := labelsOf(columns)
	if err != nil {
		return nil, err
	}
	ignored := slices.Repeat([]any{new(any)}, len(columns))
	if rows.Scan(ignored...) == nil {
		return nil, errors.New("the *sql.Rows is on a row already, which would be lost; pass it before any call of Next")
	}
	r := &Result{rows: rows, columns: columns, aims: make([]aim, len(columns))}
	r.inspect = func(c *backend.Column) (backend.Inspection, error) { return Inspect(ctx, c) }
	r.Input = input.StreamInput(labels, func(row []any, yield func() bool) error { return r.stream(ctx, row, yield) })
	for i, column := range columns {
		r.types = append(r.types, resultType(column.DatabaseTypeName()))
		r.Input.Declare(i, declare(r.types[i], column))
	}
	return r, nil
}

// A result's columns are in memory, but database/sql gives them only under its connection's lock.
// The wait for that is counted in steps, so that a pause of the whole process does not end it.
const (
	lockWaitStep  = 50 * time.Millisecond
	lockWaitSteps = 40
)

var errSameConnection = errors.New("the *sql.Rows belongs to the connection or transaction that this statement holds, " +
	"so it cannot be read; query on another connection, or use INSERT … SELECT")

func columnsOf(ctx context.Context, rows *sql.Rows) ([]*sql.ColumnType, error) {
	var columns []*sql.ColumnType
	done := make(chan error, 1)
	go func() {
		var err error
		columns, err = rows.ColumnTypes()
		done <- err
	}()
	for range lockWaitSteps {
		select {
		case err := <-done:
			if err != nil {
				return nil, fault.Final(fmt.Errorf("the *sql.Rows cannot be read: %w", err))
			}
			return columns, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lockWaitStep):
		}
	}
	return nil, errSameConnection
}

func labelsOf(columns []*sql.ColumnType) ([]input.Label, error) {
	if len(columns) == 0 {
		return nil, fault.New(fault.NoColumn, "the query has no columns")
	}
	labels := make([]input.Label, len(columns))
	for i, column := range columns {
		labels[i] = input.Label{Name: column.Name(), Tagged: true}
		if column.Name() == "" || column.Name() == "?column?" {
			return nil, fault.New(fault.NoColumn, "the query's column %d has no name; give it one with AS", i+1)
		}
		if first := slices.Index(labels, labels[i]); first < i {
			return nil, fault.New(fault.DuplicateColumn, "the query's columns %d and %d are both named %s; rename one with AS", first+1, i+1, column.Name())
		}
	}
	return labels, nil
}

func (r *Result) stream(ctx context.Context, row []any, yield func() bool) error {
	if r.inspectErr != nil {
		return r.inspectErr
	}
	// Closed rows look empty, as the same ones would at a second marker.
	if _, err := r.rows.Columns(); err != nil {
		return fmt.Errorf("the *sql.Rows is read once: %w", err)
	}
	targets := make([]any, len(row))
	for i := range row {
		targets[i] = r.scanTarget(i, &row[i])
	}
	session := r.checkSession(ctx)
	for r.rows.Next() {
		if err := r.rows.Scan(targets...); err != nil {
			return fmt.Errorf("reading the query: %w", err)
		}
		session.see(row)
		if r.Watch != nil {
			if err := r.Watch(row); err != nil {
				return err
			}
		}
		if !yield() {
			return nil
		}
	}
	if err := r.rows.Err(); err != nil {
		return fmt.Errorf("reading the query: %w", err)
	}
	if !reachedEnd(r.rows) {
		return errors.New("the *sql.Rows was closed before its last row was read; keep it open until the statement returns")
	}
	// Err is not asked again: go_ibm_db fails to close a cursor that has no further set.
	if r.rows.NextResultSet() {
		return errors.New("the query has a further result set, which would be lost")
	}
	return session.result()
}

// scanTarget returns what Scan gets for a column, whose value is to arrive in *value.
func (r *Result) scanTarget(column int, value *any) any {
	t := r.types[column]
	if !t.mayLoseInDuckDBGo() {
		return value
	}
	if driverRows := duckDBRows(r.rows); driverRows.IsValid() {
		return &vectorScanner{rows: driverRows, column: column, sqlType: t, value: value}
	}
	switch {
	case t.kind == jsonKind && r.columns[column].ScanType() == reflect.TypeFor[any]():
		return &undecodedScanner{value: value, givesText: t.base == "JSONB" || isLibPQ(r.rows)}
	case t.isNested() && t.holds(textKind):
		return &nestedScanner{value}
	}
	return value
}

// undecodedScanner is for JSON from a driver that may decode it, and so round its numbers and make NULL of its null.
type undecodedScanner struct {
	value *any
	// givesText says that the driver is known not to.
	givesText bool
}

func (s *undecodedScanner) Scan(value any) error {
	text, isText := value.([]byte)
	switch {
	case isText:
		*s.value, s.givesText = document(text), true
	case value != nil:
		*s.value = lost{"the source's driver has decoded this JSON"}
	case s.givesText:
		*s.value = nil
	default:
		*s.value = lost{"the source's driver may give JSON's null as NULL"}
	}
	return nil
}

// nestedScanner is for a type whose text members may be JSON under another name, which duckdb-go has decoded.
type nestedScanner struct{ value *any }

func (s *nestedScanner) Scan(value any) error {
	switch v := value.(type) {
	case nil, string:
		*s.value = value
	case []byte:
		*s.value = bytes.Clone(v)
	default:
		*s.value = lost{"the source's driver does not tell this value's text from JSON that it has decoded"}
	}
	return nil
}

// A result that is still being read, or whose connection is locked, closes only later.
const closeWait, closeWaitIfCancelled = time.Second, 100 * time.Millisecond

// CloseAll closes each *sql.Rows among a statement's arguments.
func CloseAll(ctx context.Context, args []any) {
	for _, arg := range args {
		if rows, ok := arg.(*sql.Rows); ok && rows != nil {
			closeSoon(ctx, rows)
		}
	}
}

func closeSoon(ctx context.Context, rows *sql.Rows) {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		_ = rows.Close() // every row has been read, or the statement has failed
	}()
	wait := closeWait
	if ctx.Err() != nil {
		wait = closeWaitIfCancelled
	}
	select {
	case <-closed:
	case <-time.After(wait):
	}
}
