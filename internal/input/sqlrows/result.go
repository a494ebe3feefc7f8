// Package sqlrows reads a query's result, from any database, as the rows of a statement.
package sqlrows

import (
	"bytes"
	"cmp"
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
	"github.com/go-dbsl/go-dbsl/internal/sqltype"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// Result is a *sql.Rows as the input of a statement.
type Result struct {
	Input *input.Input
	// Watch, if set, sees each row as the source gives it. An error ends the reading.
	Watch func(row []any) error
	// Count is told of the rows as they are read.
	Count func(rows int)
	// Converter may be given another policy, a remedy and the source's MoneyScale before StoreIn.
	Converter value.Converter

	rows         *sql.Rows
	columns      []*sql.ColumnType
	types        []*sqltype.Type
	destinations []destination
	// inspect asks about a column under the statement's context. Its first error ends the reading before it starts.
	inspect    func(*backend.Column) (*sqltype.Type, error)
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
	if hasStarted(rows) {
		return nil, cmp.Or(rows.Err(), errStarted)
	}
	r := &Result{Count: func(int) {}, rows: rows, columns: columns, destinations: make([]destination, len(columns))}
	r.Converter.Policy = value.Exact
	r.inspect = func(c *backend.Column) (*sqltype.Type, error) { return c.FullType(ctx) }
	r.Input = input.StreamInput(labels, func(row []any, yield func() bool) error { return r.stream(ctx, row, yield) })
	for i, column := range columns {
		r.types = append(r.types, sqltype.OfResult(column.DatabaseTypeName()))
		r.Input.Declare(i, declare(r.types[i], column))
	}
	return r, nil
}

var errStarted = errors.New("the *sql.Rows is on a row already, which would be lost; pass it before any call of Next")

// hasStarted reports whether Next has been called. Scan can fail on a row too, so only the answer of unused rows counts.
func hasStarted(rows *sql.Rows) bool {
	return fmt.Sprint(rows.Scan()) != fmt.Sprint(new(sql.Rows).Scan())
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
	session := r.checkSession(ctx)
	if chunks := r.newChunker(); chunks != nil && r.Watch == nil && r.Input.TakesChunks() {
		if !r.yieldChunks(ctx, chunks, session) {
			return nil
		}
	} else {
		more, err := r.yieldRows(row, yield, session)
		if !more {
			return err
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

// yieldRows reads until the result has no further row. It reports false if it stops before that.
func (r *Result) yieldRows(row []any, yield func() bool, session *sessionCheck) (more bool, err error) {
	targets := make([]any, len(row))
	for i := range row {
		targets[i] = r.scanTarget(i, &row[i])
	}
	for r.rows.Next() {
		if err := r.rows.Scan(targets...); err != nil {
			return false, fmt.Errorf("reading the query: %w", err)
		}
		session.see(row)
		r.Count(1)
		if r.Watch != nil {
			err = r.Watch(row)
		}
		if err != nil || !yield() {
			return false, err
		}
	}
	return true, nil
}

// scanTarget returns what Scan gets for a column, whose value is to arrive in *cell.
func (r *Result) scanTarget(column int, cell *any) any {
	t := r.types[column]
	if !mayLoseInDuckDBGo(t) {
		return cell
	}
	if driverRows := duckDBRows(r.rows); driverRows.IsValid() {
		return &vectorScanner{rows: driverRows, column: column, sqlType: t, cell: cell}
	}
	switch {
	case t.Kind == sqltype.JSON && r.columns[column].ScanType() == reflect.TypeFor[any]():
		return &undecodedScanner{cell: cell, givesText: t.Base == "JSONB" || isLibPQ(r.rows)}
	case t.Kind.IsNested() && t.Holds(sqltype.Text):
		return &nestedScanner{cell}
	}
	return cell
}

// undecodedScanner is for JSON from a driver that may decode it, and so round its numbers and make NULL of its null.
type undecodedScanner struct {
	cell *any
	// givesText says that the driver is known not to.
	givesText bool
}

func (s *undecodedScanner) Scan(given any) error {
	text, isText := given.([]byte)
	switch {
	case isText:
		*s.cell, s.givesText = value.Document(text), true
	case given != nil:
		*s.cell = value.Lost("the source's driver has decoded this JSON")
	case s.givesText:
		*s.cell = nil
	default:
		*s.cell = value.Lost("the source's driver may give JSON's null as NULL")
	}
	return nil
}

// nestedScanner is for a type whose text members may be JSON under another name, which duckdb-go has decoded.
type nestedScanner struct{ cell *any }

func (s *nestedScanner) Scan(given any) error {
	switch v := given.(type) {
	case nil, string:
		*s.cell = given
	case []byte:
		*s.cell = bytes.Clone(v)
	default:
		*s.cell = value.Lost("the source's driver does not tell this value's text from JSON that it has decoded")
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
