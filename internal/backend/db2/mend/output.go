//go:build db2

package mend

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/ibmdb/go_ibm_db"
	"github.com/ibmdb/go_ibm_db/api"

	"github.com/go-dbsl/go-dbsl/internal/value"
)

// slack is room for a number's sign, point and exponent, and for any value of fixed width.
const slack = 16

// output is the binding of an OUT or INOUT parameter. Unlike go_ibm_db's, it carries
// decimals as text, and always has a length indicator, which is how NULL is told.
type output struct {
	dest      any
	number    int
	declared  *go_ibm_db.Parameter
	direction api.SQLSMALLINT
	ctype     api.SQLSMALLINT
	sqltype   api.SQLSMALLINT
	size      api.SQLULEN
	scale     api.SQLSMALLINT
	buffer    []byte
	length    *api.SQLLEN
}

func newOutput(out sql.Out, number int, declared *go_ibm_db.Parameter) (*output, error) {
	dest := reflect.ValueOf(out.Dest)
	if dest.Kind() != reflect.Pointer || dest.IsNil() {
		return nil, errors.New("its Dest must be a pointer that is not nil")
	}
	o := &output{dest: out.Dest, number: number, declared: declared, direction: api.SQL_PARAM_OUTPUT}
	if !out.In {
		return o, o.takeNull()
	}
	o.direction = api.SQL_PARAM_INPUT_OUTPUT
	input, err := driver.DefaultParameterConverter.ConvertValue(out.Dest)
	if err != nil {
		return nil, err
	}
	return o, o.take(input)
}

// takeNull binds by the marker's declared type, since there is no value to take a type from.
func (o *output) takeNull() error {
	ctype, known := ctypes[o.declared.SQLType]
	if !known {
		return fmt.Errorf("the SQL type %d is not supported; declare it as VARCHAR", o.declared.SQLType)
	}
	o.scale = o.declared.Decimal
	o.fill(ctype, o.declared.SQLType, o.declared.Size, nil)
	*o.length = api.SQL_NULL_DATA
	return nil
}

func (o *output) take(input driver.Value) error {
	switch v := input.(type) {
	case nil:
		return o.takeNull()
	case string:
		o.takeText(v)
	case []byte:
		if v == nil {
			return o.takeNull()
		}
		o.fill(api.SQL_C_BINARY, api.SQL_BINARY, max(o.declared.Size, api.SQLULEN(len(v))), v)
	case int64:
		o.takeInteger(v)
	case float64:
		o.fill(api.SQL_C_DOUBLE, api.SQL_DOUBLE, 8, bytesOf(v))
	case bool:
		o.fill(api.SQL_C_BIT, api.SQL_BIT, 1, bytesOf(v))
	case time.Time:
		return o.takeTime(v)
	default:
		return fmt.Errorf("a %T cannot be sent", input)
	}
	return nil
}

func (o *output) takeText(text string) {
	size := o.declared.Size
	if isDecimal(o.declared.SQLType) {
		size += slack
	}
	units := api.StringToUTF16(text)
	o.fill(api.SQL_C_WCHAR, api.SQL_WCHAR, size, api.ExtractUTF16Str(units))
	*o.length = api.SQL_NTS
}

func (o *output) takeInteger(n int64) {
	if isDecimal(o.declared.SQLType) {
		o.takeText(strconv.FormatInt(n, 10)) // a BIGINT would drop the answer's fraction
		return
	}
	o.fill(api.SQL_C_SBIGINT, api.SQL_BIGINT, 8, bytesOf(n))
}

func (o *output) takeTime(t time.Time) error {
	if t.Year() < 1 || t.Year() > 9999 {
		return fmt.Errorf("the year %d is outside Db2's range of 1 to 9999", t.Year())
	}
	o.scale = 3
	if o.declared.SQLType == api.SQL_TYPE_TIMESTAMP {
		o.scale = max(o.scale, o.declared.Decimal)
	}
	o.fill(api.SQL_C_TYPE_TIMESTAMP, api.SQL_TYPE_TIMESTAMP, 20+api.SQLULEN(o.scale), bytesOf(api.SQL_TIMESTAMP_STRUCT{
		Year: api.SQLSMALLINT(t.Year()), Month: api.SQLUSMALLINT(t.Month()), Day: api.SQLUSMALLINT(t.Day()),
		Hour: api.SQLUSMALLINT(t.Hour()), Minute: api.SQLUSMALLINT(t.Minute()), Second: api.SQLUSMALLINT(t.Second()),
		Fraction: api.SQLUINTEGER(t.Nanosecond()),
	}))
	return nil
}

// fill makes a buffer that holds the input and has room for the answer.
func (o *output) fill(ctype, sqltype api.SQLSMALLINT, size api.SQLULEN, input []byte) {
	o.ctype, o.sqltype, o.size = ctype, sqltype, size
	room := int64(size)
	switch ctype {
	case api.SQL_C_WCHAR, api.SQL_C_DBCHAR:
		room *= 2
	case api.SQL_C_CHAR:
		room += min(3*room, 1<<17) // text can grow in the client's code page; a LOB is large already
	}
	room = max(room, int64(len(input)))
	o.buffer = make([]byte, min(room+slack, math.MaxInt32))
	copy(o.buffer, input)
	o.length = new(api.SQLLEN(len(input)))
}

func (o *output) bind(handle api.SQLHSTMT) error {
	code := api.SQLBindParameter(handle, api.SQLUSMALLINT(o.number), o.direction, o.ctype, o.sqltype,
		o.size, o.scale, addressOf(o.buffer), api.SQLLEN(len(o.buffer)), o.length)
	if go_ibm_db.IsError(code) {
		return go_ibm_db.NewError("SQLBindParameter", handle)
	}
	return nil
}

func isDecimal(sqltype api.SQLSMALLINT) bool {
	return sqltype == api.SQL_DECIMAL || sqltype == api.SQL_NUMERIC || sqltype == api.SQL_DECFLOAT
}

// ctypes gives the form in which each SQL type is fetched.
var ctypes = map[api.SQLSMALLINT]api.SQLSMALLINT{
	api.SQL_BIT: api.SQL_C_BIT, api.SQL_BOOLEAN: api.SQL_C_BIT,
	api.SQL_TINYINT: api.SQL_C_LONG, api.SQL_SMALLINT: api.SQL_C_LONG, api.SQL_INTEGER: api.SQL_C_LONG,
	api.SQL_BIGINT: api.SQL_C_SBIGINT,
	api.SQL_FLOAT:  api.SQL_C_DOUBLE, api.SQL_REAL: api.SQL_C_DOUBLE, api.SQL_DOUBLE: api.SQL_C_DOUBLE,
	api.SQL_DECIMAL: api.SQL_C_CHAR, api.SQL_NUMERIC: api.SQL_C_CHAR, api.SQL_DECFLOAT: api.SQL_C_CHAR,
	api.SQL_TYPE_TIMESTAMP: api.SQL_C_TYPE_TIMESTAMP, api.SQL_TYPE_DATE: api.SQL_C_TYPE_DATE, api.SQL_TYPE_TIME: api.SQL_C_TYPE_TIME,
	api.SQL_CHAR: api.SQL_C_CHAR, api.SQL_VARCHAR: api.SQL_C_CHAR, api.SQL_LONGVARCHAR: api.SQL_C_CHAR, api.SQL_CLOB: api.SQL_C_CHAR,
	api.SQL_WCHAR: api.SQL_C_WCHAR, api.SQL_WVARCHAR: api.SQL_C_WCHAR, api.SQL_WLONGVARCHAR: api.SQL_C_WCHAR, api.SQL_SS_XML: api.SQL_C_WCHAR,
	api.SQL_BINARY: api.SQL_C_BINARY, api.SQL_VARBINARY: api.SQL_C_BINARY, api.SQL_LONGVARBINARY: api.SQL_C_BINARY, api.SQL_BLOB: api.SQL_C_BINARY,
	api.SQL_DBCLOB: api.SQL_C_DBCHAR,
}

// assign hands the client's answer to the program.
func (o *output) assign() error {
	answer, err := o.value()
	if err != nil {
		return err
	}
	err = store(o.dest, answer)
	if err != nil && answer == nil {
		return fmt.Errorf("it is NULL, which a %T cannot hold; use a sql.Null type or a pointer to a pointer: %w", o.dest, err)
	}
	if text, isText := answer.([]byte); err != nil && isText && isDecimal(o.declared.SQLType) {
		number, isNumber := value.ParseNumeral(string(text))
		if whole := number.Shortest(); isNumber && whole.Fraction == "" {
			return store(o.dest, []byte(whole.String())) // an integer takes 12, but not 12.00
		}
	}
	return err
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

// localise makes a time look as go_ibm_db returns it in an OUT parameter: local and, for a TIME, on day 0.
func (o *output) localise(value driver.Value) driver.Value {
	t, isTime := value.(time.Time)
	switch {
	case !isTime:
		return value
	case o.ctype == api.SQL_C_TYPE_DATE:
		t = dateIn(o.buffer)
	case o.ctype == api.SQL_C_TYPE_TIME:
		t = time.Date(0, 0, 0, t.Hour(), t.Minute(), t.Second(), 0, time.UTC)
	}
	return inLocalZone(t)
}

// store converts as go_ibm_db does, and also takes a pointer to a pointer, as Rows.Scan does.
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
