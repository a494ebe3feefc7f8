package sqlrows

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"strings"
	"testing"
)

// threeRows is a driver whose one result has three rows. Like go_ibm_db, it may claim a further set that is not there.
type threeRows struct {
	read       int
	claimsMore bool
}

func (r *threeRows) Connect(context.Context) (driver.Conn, error) { return r, nil }
func (*threeRows) Driver() driver.Driver                          { return nil }
func (*threeRows) Prepare(string) (driver.Stmt, error)            { return nil, errors.ErrUnsupported }

func (*threeRows) Begin() (driver.Tx, error) { return nil, errors.ErrUnsupported }
func (*threeRows) Close() error              { return nil }
func (*threeRows) Columns() []string         { return []string{"id"} }
func (r *threeRows) HasNextResultSet() bool  { return r.claimsMore }
func (*threeRows) NextResultSet() error      { return io.EOF }

func (r *threeRows) QueryContext(context.Context, string, []driver.NamedValue) (driver.Rows, error) {
	return r, nil
}

func (r *threeRows) Next(row []driver.Value) error {
	if r.read == 3 {
		return io.EOF
	}
	r.read++
	row[0] = int64(r.read)
	return nil
}

func TestRowsThatAreClosedEarlyAreAnError(t *testing.T) {
	const never = 0
	for _, claimsMore := range []bool{false, true} {
		for _, closeAfter := range []int64{never, 1, 3} {
			db := sql.OpenDB(&threeRows{claimsMore: claimsMore})
			defer db.Close()
			rows, err := db.Query("")
			if err != nil {
				t.Fatal(err)
			}
			result, err := Open(t.Context(), rows)
			if err != nil {
				t.Fatal(err)
			}
			result.Watch = func(row []any) error {
				if row[0] == closeAfter {
					return rows.Close()
				}
				return nil
			}
			err = result.Input.Each(t.Context(), 0, 0, func(int, []any) error { return nil })
			isRefused := err != nil && strings.Contains(err.Error(), "closed before its last row")
			if closeAfter == never && err != nil || closeAfter != never && !isRefused {
				t.Errorf("closed after row %d: %v", closeAfter, err)
			}
		}
	}
}

// After a Scan into RawBytes, a second one fails although the rows are on a row.
func TestRowsThatHaveStartedAreRefused(t *testing.T) {
	for _, dest := range []any{new(int), new(sql.RawBytes)} {
		db := sql.OpenDB(&threeRows{})
		defer db.Close()
		rows, err := db.Query("")
		if err != nil || !rows.Next() || rows.Scan(dest) != nil {
			t.Fatal("the first row cannot be read:", err)
		}
		defer rows.Close()
		if _, err := Open(t.Context(), rows); err == nil || !strings.Contains(err.Error(), "on a row already") {
			t.Errorf("after a Scan into a %T: %v", dest, err)
		}
	}
}
