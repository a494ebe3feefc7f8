package db2

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"

	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
)

// rows watches for a fetch that ends the transaction or the connection. A query
// with slices has the result sets of each row of arguments, one after another.
type rows struct {
	sqldriver.TypedRows
	ctx      context.Context
	stmt     *stmt
	ownsStmt bool
	batch    *batch
	opened   int // rows of the batch
}

var _ driver.RowsNextResultSet = (*rows)(nil)

func (r *rows) open() error {
	inner, err := r.stmt.queryRow(r.ctx, r.batch, r.opened)
	if err == nil {
		r.Rows, r.opened = inner, r.opened+1
	}
	return err
}

func (r *rows) Next(dest []driver.Value) error { return r.observe(r.Rows.Next(dest)) }

func (r *rows) observe(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return r.stmt.observe(err)
}

// HasNextResultSet is always true, as in go_ibm_db, which cannot look ahead.
func (r *rows) HasNextResultSet() bool { return true }

func (r *rows) NextResultSet() error {
	if sets, ok := r.Rows.(driver.RowsNextResultSet); ok {
		if err := r.observe(sets.NextResultSet()); !errors.Is(err, io.EOF) {
			return err
		}
	}
	if r.opened == r.batch.rows {
		return io.EOF
	}
	_ = r.closeInner() // the cursor is gone after its last result set, and the client may say so
	return r.open()
}

func (r *rows) closeInner() error {
	inner := r.Rows
	r.Rows = new(sqldriver.Returned) // no rows
	return r.observe(inner.Close())
}

func (r *rows) Close() error {
	if r.ownsStmt {
		// go_ibm_db then frees the handle with the rows, whether or not a cursor is still open.
		r.stmt.discard()
		r.ownsStmt = false
	}
	return r.closeInner()
}
