//go:build db2

package mend

import (
	"bytes"
	"database/sql/driver"
	"fmt"
	"reflect"
	"regexp"
	"time"

	"github.com/ibmdb/go_ibm_db"
	"github.com/ibmdb/go_ibm_db/api"
)

// wholeDecimal matches a decimal whose fraction is zero.
var wholeDecimal = regexp.MustCompile(`^(-?\d*)\.0*$`)

// assign hands the client's answer to the program.
func (o *output) assign() error {
	value, err := o.value()
	if err != nil {
		return err
	}
	err = store(o.dest, value)
	text, isText := value.([]byte)
	switch {
	case err != nil && value == nil:
		return fmt.Errorf("it is NULL, which a %T cannot hold; use a sql.Null type or a pointer to a pointer: %w", o.dest, err)
	case err != nil && isText && isDecimal(o.declared.SQLType) && wholeDecimal.Match(text):
		return store(o.dest, wholePart(text)) // an integer takes 12, but not 12.00
	}
	return err
}

func wholePart(decimal []byte) []byte {
	whole, _, _ := bytes.Cut(decimal, []byte("."))
	if len(bytes.TrimPrefix(whole, []byte("-"))) == 0 {
		return []byte("0")
	}
	return whole
}

func (o *output) value() (driver.Value, error) {
	length := go_ibm_db.BufferLen(*o.length)
	if isNull(length) {
		return nil, nil
	}
	column := &go_ibm_db.BaseColumn{CType: o.ctype, SType: o.sqltype}
	if o.ctype != api.SQL_C_BINARY && terminatorSize(o.ctype) == 0 {
		value, err := column.Value(o.buffer)
		return o.localise(value), err
	}
	if length == api.SQL_NTS {
		return column.Value(o.buffer) // the client left a text's length as it was sent
	}
	if !fits(length, o.ctype, o.buffer) {
		return nil, fmt.Errorf("its value is longer than the buffer of %d bytes; declare it with a larger type", len(o.buffer))
	}
	if isDecimal(o.sqltype) {
		column.SType = api.SQL_DECIMAL // turns a decimal comma into a point
	}
	return decode(column, o.buffer[:length])
}

// localise keeps the zone, and the day of a TIME, that go_ibm_db gives to parameters but not to columns.
func (o *output) localise(value driver.Value) driver.Value {
	t, isTime := value.(time.Time)
	if !isTime {
		return value
	}
	year, month, day := t.Date()
	if o.ctype == api.SQL_C_TYPE_TIME {
		year, month, day = 0, 0, 0
	}
	return time.Date(year, month, day, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.Local)
}

// store adds pointers to pointers, as in Rows.Scan, to go_ibm_db's conversions.
func store(dest any, value driver.Value) error {
	target := reflect.ValueOf(dest).Elem()
	if target.Kind() != reflect.Pointer {
		return go_ibm_db.ConvertAssign(dest, value)
	}
	if value == nil {
		target.SetZero()
		return nil
	}
	fresh := reflect.New(target.Type().Elem())
	if err := store(fresh.Interface(), value); err != nil {
		return err
	}
	target.Set(fresh)
	return nil
}
