package sqldriver

import (
	"bytes"
	"cmp"
	"database/sql/driver"
	"fmt"
	"io"
	"reflect"
	"slices"
)

// Returned holds what a write returned, as driver.Rows. The rows wait in memory,
// because none may be shown before the whole write has succeeded.
type Returned struct {
	// Keep says that somebody will read the rows. Otherwise they are only counted.
	Keep bool

	columns []returnedColumn
	values  []driver.Value // row after row
	// numbers holds the input row of each, where they do not come in order.
	numbers []int
	// current is the row that has been handed out last.
	current []driver.Value
}

type returnedColumn struct {
	name, typeName                         string
	scanType                               reflect.Type
	length, precision, scale               int64
	hasLength, hasScale, nullable, hasNull bool
	decode                                 Decoder
}

// Described reports whether a statement has shown the columns.
func (r *Returned) Described() bool { return r.columns != nil }

// Len counts the rows.
func (r *Returned) Len() int { return len(r.values) / max(len(r.columns), 1) }

// Row returns a row without consuming it.
func (r *Returned) Row(i int) []driver.Value {
	return slices.Clip(r.values[i*len(r.columns):][:len(r.columns)])
}

// Number notes the input row of the next row that has none. r may be nil.
func (r *Returned) Number(row int) {
	if r != nil && r.Keep {
		r.numbers = append(r.numbers, row)
	}
}

// Renumber gives the rows, in the order of their present numbers, others to be sorted by.
func (r *Returned) Renumber(numbers []int) {
	r.Sort()
	r.numbers = numbers
}

// Sort puts rows that have numbers in their order.
func (r *Returned) Sort() {
	width := len(r.columns)
	if slices.IsSorted(r.numbers) || len(r.numbers)*width != len(r.values) {
		return
	}
	order := make([]int, len(r.numbers))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(r.numbers[a]-r.numbers[b], a-b) })
	sorted := make([]driver.Value, 0, len(r.values))
	for _, i := range order {
		sorted = append(sorted, r.values[i*width:][:width]...)
	}
	r.values, r.numbers = sorted, nil
}

// Collect runs a query, and counts and keeps its rows. If numbers is set, their last column is a row number for it.
func (r *Returned) Collect(query func() (driver.Rows, error), numbers func(row int)) (count int64, err error) {
	rows, err := query()
	if rows == nil || err != nil {
		return 0, err
	}
	extra := 0
	if numbers != nil {
		extra = 1
	}
	if r.Keep && r.columns == nil {
		r.describe(TypedRows{rows}, extra)
	}
	err = EachRow(rows, func(row []driver.Value) error {
		count++
		for _, value := range row[:len(r.columns)] {
			if b, ok := value.([]byte); ok {
				value = bytes.Clone(b) // the driver reuses it
			}
			r.values = append(r.values, value)
		}
		if numbers == nil {
			return nil
		}
		number, ok := row[len(row)-1].(int64)
		if !ok {
			return fmt.Errorf("the server returned %v for a row number", row[len(row)-1])
		}
		numbers(int(number))
		return nil
	})
	return count, err
}

// AddSeries adds a row for each number from first to last, to a result whose one column is an integer.
func (r *Returned) AddSeries(first, last int64) {
	if !r.Keep {
		return
	}
	r.values = slices.Grow(r.values, int(last-first+1))
	for i := range last - first + 1 {
		r.values = append(r.values, first+i)
	}
}

func (r *Returned) describe(rows TypedRows, extra int) {
	names := rows.Columns()
	r.columns = make([]returnedColumn, len(names)-extra)
	for i := range r.columns {
		c := &r.columns[i]
		c.name, c.typeName, c.scanType = names[i], rows.ColumnTypeDatabaseTypeName(i), rows.ColumnTypeScanType(i)
		c.length, c.hasLength = rows.ColumnTypeLength(i)
		c.precision, c.scale, c.hasScale = rows.ColumnTypePrecisionScale(i)
		c.nullable, c.hasNull = rows.ColumnTypeNullable(i)
		if decoding, ok := rows.Rows.(DecodingRows); ok {
			c.decode = decoding.Decoder(i)
		}
	}
}

// DecoderFor returns what stores a column's values in a Go type, or nil if that is left to database/sql's rules.
func (r *Returned) DecoderFor(column int, goType reflect.Type) Decoder {
	if r.columns[column].decode == nil || IsConvertible(goType) {
		return nil
	}
	return r.columns[column].decode
}

// Columns implements database/sql/driver's interface.
func (r *Returned) Columns() []string {
	names := make([]string, len(r.columns))
	for i, c := range r.columns {
		names[i] = c.name
	}
	return names
}

// Next implements database/sql/driver's interface.
func (r *Returned) Next(row []driver.Value) error {
	err := r.NextRow()
	copy(row, r.current)
	return err
}

// NextRow is what database/sql calls in place of Next from Go 1.27 on.
func (r *Returned) NextRow() error {
	if len(r.values) == 0 {
		return io.EOF
	}
	r.current, r.values = r.Row(0), r.values[len(r.columns):]
	return nil
}

// Close implements database/sql/driver's interface.
func (r *Returned) Close() error {
	r.current, r.values = nil, nil
	return nil
}

// ColumnTypeDatabaseTypeName implements database/sql/driver's interface.
func (r *Returned) ColumnTypeDatabaseTypeName(i int) string { return r.columns[i].typeName }

// ColumnTypeScanType implements database/sql/driver's interface.
func (r *Returned) ColumnTypeScanType(i int) reflect.Type { return r.columns[i].scanType }

// ColumnTypeLength implements database/sql/driver's interface.
func (r *Returned) ColumnTypeLength(i int) (int64, bool) {
	return r.columns[i].length, r.columns[i].hasLength
}

// ColumnTypePrecisionScale implements database/sql/driver's interface.
func (r *Returned) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	return r.columns[i].precision, r.columns[i].scale, r.columns[i].hasScale
}

// ColumnTypeNullable implements database/sql/driver's interface.
func (r *Returned) ColumnTypeNullable(i int) (nullable, ok bool) {
	return r.columns[i].nullable, r.columns[i].hasNull
}
