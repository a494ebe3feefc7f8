//go:build go1.27

package postgres

import "database/sql/driver"

// From Go 1.27 on, database/sql calls these in place of Next. It only ever sees rows from std, which has them.

func (r *rows) NextRow() error {
	return r.withCause(r.Rows.(driver.RowsColumnScanner).NextRow())
}

func (r *rows) ScanColumn(scan driver.ScanContext, column int, dest any) error {
	return r.Rows.(driver.RowsColumnScanner).ScanColumn(scan, column, dest)
}
