package db2

import (
	"database/sql/driver"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/input"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// batch is a statement's arguments in the order of its markers. With slices
// among them it has a row for each element, and the scalars repeat.
type batch struct {
	args      []driver.NamedValue
	hasSlices bool
	rows      int
}

func newBatch(statement string, args []driver.NamedValue) (*batch, error) {
	b := &batch{args: inMarkerOrder(statement, args), rows: 1}
	for _, arg := range b.args {
		if !input.IsColumn(arg.Value) {
			continue
		}
		length := reflect.ValueOf(arg.Value).Len()
		if b.hasSlices && length != b.rows {
			return nil, fmt.Errorf("argument %d has %d values and an earlier slice has %d", arg.Ordinal, length, b.rows)
		}
		b.hasSlices, b.rows = true, length
	}
	return b, nil
}

func (b *batch) row(row int) (args []driver.NamedValue, err error) {
	if !b.hasSlices {
		return b.args, nil
	}
	args = slices.Clone(b.args)
	for i, arg := range args {
		if !input.IsColumn(arg.Value) {
			continue
		}
		args[i].Value, err = scalar(reflect.ValueOf(arg.Value).Index(row).Interface())
		if err != nil {
			return nil, fmt.Errorf("argument %d: %w", arg.Ordinal, err)
		}
	}
	return args, nil
}

// scalar converts a value for go_ibm_db, which would store a nil []byte as an
// empty one, and wrap a year that does not fit 16 bits.
func scalar(value any) (driver.Value, error) {
	converted, err := driver.DefaultParameterConverter.ConvertValue(value)
	switch v := converted.(type) {
	case []byte:
		if v == nil {
			return nil, nil
		}
	case time.Time:
		if v.Year() < 1 || v.Year() > 9999 {
			return nil, fault.New(stateBadDate, "the year %d is outside Db2's range of 1 to 9999", v.Year())
		}
	}
	return converted, err
}

// inMarkerOrder sorts named arguments by the statement's :name markers, because
// go_ibm_db binds by position. Arguments that do not pair up with them stay as they are.
func inMarkerOrder(statement string, args []driver.NamedValue) []driver.NamedValue {
	if len(args) == 0 || args[0].Name == "" {
		return args
	}
	tokens := sqltext.Db2.Tokens(statement)
	var ordered []driver.NamedValue
	for i, t := range tokens {
		if i == 0 || tokens[i-1].Text != ":" || t.Kind != sqltext.Word || t.Lead != "" {
			continue
		}
		if named := slices.IndexFunc(args, func(arg driver.NamedValue) bool { return strings.EqualFold(arg.Name, t.Text) }); named >= 0 {
			ordered = append(ordered, args[named])
		}
	}
	if len(ordered) != len(args) {
		return args
	}
	return ordered
}
