package bulk

import (
	"bytes"
	"database/sql/driver"
	"io"
	"reflect"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// returnedRows holds what a write returned. The rows wait in memory, because
// none may be shown before the whole write has succeeded.
type returnedRows struct {
	columns []returnedColumn
	values  []driver.Value // row after row
}

type returnedColumn struct {
	name, typeName                         string
	scanType                               reflect.Type
	length, precision, scale               int64
	hasLength, hasScale, nullable, hasNull bool
}

// collect counts the rows, keeps them for a query, and closes them. It drops
// the last extra columns after showing each row to seen, which may be nil.
func (x *execution) collect(rows driver.Rows, extra int, seen func([]driver.Value)) (count int64, err error) {
	keep := x.Query && x.Statement.Yields()
	if keep && x.returned.columns == nil {
		x.returned.describe(rows, extra)
	}
	err = backend.EachRow(rows, func(row []driver.Value) error {
		if count++; seen != nil {
			seen(row)
		}
		for i := 0; keep && i < len(row)-extra; i++ {
			value := row[i]
			if b, ok := value.([]byte); ok {
				value = bytes.Clone(b) // the driver reuses it
			}
			x.returned.values = append(x.returned.values, value)
		}
		return nil
	})
	return count, err
}

// describeReturned finds RETURNING's columns where no statement ran to show them.
func (x *execution) describeReturned() error {
	s := x.Statement
	if !x.Query || x.returned.columns != nil || len(s.Returning) == 0 {
		return nil
	}
	var rows driver.Rows
	var err error
	if describer, ok := x.Session.(backend.ResultDescriber); ok {
		sql := sqltext.WithSlots(s.Tokens)
		if s.FromTable {
			sql = x.dialect.Insert(x.insertSQL(x.plan.tuples[0], slot, ""))
		}
		sql, _ = sqltext.Number(x.dialect, sql)
		rows, err = describer.EmptyResult(x.ctx, sql)
	} else if len(s.Returning.Arguments()) > 0 || x.plan.table == nil || s.Merge != nil && s.Returning.Has("MERGE_ACTION") {
		return nil
	} else {
		target := x.target()
		rows, err = x.Session.Query(x.ctx, "SELECT "+sqltext.WithSlots(s.Returning)+" FROM "+target.Table+" "+target.Alias+" WHERE 1 = 0")
	}
	if err == nil {
		_, err = x.collect(rows, 0, nil)
	}
	return err
}

func (r *returnedRows) describe(rows driver.Rows, extra int) {
	names := rows.Columns()
	r.columns = make([]returnedColumn, len(names)-extra)
	for i := range r.columns {
		c := &r.columns[i]
		c.name, c.scanType = names[i], reflect.TypeFor[any]()
		if typed, ok := rows.(driver.RowsColumnTypeDatabaseTypeName); ok {
			c.typeName = typed.ColumnTypeDatabaseTypeName(i)
		}
		if typed, ok := rows.(driver.RowsColumnTypeScanType); ok {
			c.scanType = typed.ColumnTypeScanType(i)
		}
		if typed, ok := rows.(driver.RowsColumnTypeLength); ok {
			c.length, c.hasLength = typed.ColumnTypeLength(i)
		}
		if typed, ok := rows.(driver.RowsColumnTypePrecisionScale); ok {
			c.precision, c.scale, c.hasScale = typed.ColumnTypePrecisionScale(i)
		}
		if typed, ok := rows.(driver.RowsColumnTypeNullable); ok {
			c.nullable, c.hasNull = typed.ColumnTypeNullable(i)
		}
	}
}

func (r *returnedRows) Columns() []string {
	names := make([]string, len(r.columns))
	for i, c := range r.columns {
		names[i] = c.name
	}
	return names
}

func (r *returnedRows) Next(row []driver.Value) error {
	if len(r.values) == 0 {
		return io.EOF
	}
	r.values = r.values[copy(row, r.values[:len(r.columns)]):]
	return nil
}

func (r *returnedRows) Close() error { r.values = nil; return nil }

func (r *returnedRows) ColumnTypeDatabaseTypeName(i int) string { return r.columns[i].typeName }

func (r *returnedRows) ColumnTypeScanType(i int) reflect.Type { return r.columns[i].scanType }

func (r *returnedRows) ColumnTypeLength(i int) (int64, bool) {
	return r.columns[i].length, r.columns[i].hasLength
}

func (r *returnedRows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	return r.columns[i].precision, r.columns[i].scale, r.columns[i].hasScale
}

func (r *returnedRows) ColumnTypeNullable(i int) (nullable, ok bool) {
	return r.columns[i].nullable, r.columns[i].hasNull
}

// NoRows returns the result of a query that has no columns.
func NoRows() driver.Rows { return &returnedRows{} }
