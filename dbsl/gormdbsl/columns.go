package gormdbsl

import (
	"database/sql"
	"database/sql/driver"
	"reflect"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/value"
)

// markersOf returns a marker for each column, with all its values, or nil if GORM would write any of them as SQL.
func markersOf(values clause.Values) []any {
	markers := make([]any, len(values.Columns))
	for c := range markers {
		var column input.SureColumn
		for i := 0; column == nil && i < len(readers); i++ {
			column = readers[i](values.Values, c)
		}
		if column == nil {
			return nil
		}
		markers[c] = marker{column}
	}
	return markers
}

// readers each return a column of some rows, or nil. The driver converts a typed one several times as fast as a boxed one.
var readers = []func(rows [][]any, c int) input.SureColumn{
	typed[string], typed[int], typed[int64], typed[uint], typed[float64], typed[bool], typed[time.Time], boxed,
}

func typed[T any](rows [][]any, c int) input.SureColumn {
	var column input.Column[T]
	for _, row := range rows {
		cell, ok := row[c].(T)
		if !ok {
			return nil
		}
		column = append(slices.Grow(column, len(rows)-len(column)), cell)
	}
	return column
}

func boxed(rows [][]any, c int) input.SureColumn {
	column, hasDefaults := make([]any, len(rows)), false
	for r, row := range rows {
		bound, ok := boundValue(row[c])
		if !ok && !isDefault(row[c]) {
			return nil
		}
		column[r], hasDefaults = bound, hasDefaults || !ok
	}
	switch {
	case !hasDefaults:
		return input.Column[any](column)
	case slices.ContainsFunc(rows, func(row []any) bool { return !isDefault(row[c]) && isNull(row[c]) }):
		return nil
	}
	return input.ColumnWithDefaults(column)
}

// boundValue returns what gorm.Statement.AddVar binds for a cell, or false if that writes SQL.
func boundValue(cell any) (any, bool) {
	switch cell := cell.(type) {
	case []byte:
	case gorm.DeletedAt:
		if !cell.Valid {
			return nil, true
		}
	case sql.NamedArg, clause.Column, clause.Table, gorm.Valuer, clause.Expression, *gorm.DB:
		return nil, false
	case driver.Valuer:
	default:
		if list := reflect.ValueOf(cell); list.Kind() == reflect.Slice || list.Kind() == reflect.Array {
			if list.Len() == 0 {
				return nil, true
			}
			return cell, list.Type().Elem() == reflect.TypeFor[byte]()
		}
	}
	return cell, true
}

func isDefault(cell any) bool {
	expression, ok := cell.(clause.Expr)
	return ok && expression.SQL == "DEFAULT"
}

func isNull(cell any) bool {
	bound, _ := boundValue(cell)
	plain, err := value.Plain(bound)
	return err == nil && plain == nil
}
