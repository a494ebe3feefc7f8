//go:build db2

package mend

import (
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"unicode/utf16"

	"github.com/ibmdb/go_ibm_db"
	"github.com/ibmdb/go_ibm_db/api"
)

// mendColumns replaces the readers of variable width. go_ibm_db's compare only
// 16 bits of a length with the mark for NULL, and cut what exceeds their buffer.
func mendColumns(odbc *go_ibm_db.ODBCStmt) {
	for i, column := range odbc.Cols {
		switch c := column.(type) {
		case *go_ibm_db.BindableColumn:
			odbc.Cols[i] = mendBindable(c)
		case *go_ibm_db.NonBindableColumn:
			odbc.Cols[i] = streamedColumn{c}
		}
	}
}

func mendBindable(c *go_ibm_db.BindableColumn) go_ibm_db.Column {
	if c.IsVariableWidth {
		return bufferedColumn{c}
	}
	if !c.IsBound {
		c.Buffer = make([]byte, c.Size) // its own lies among pointers, at which cgo panics in SQLGetData
	}
	if c.CType == api.SQL_C_TYPE_DATE {
		return dateColumn{c}
	}
	return c
}

// bufferedColumn has a declared width, and a buffer for it.
type bufferedColumn struct{ *go_ibm_db.BindableColumn }

func (c bufferedColumn) Value(handle api.SQLHSTMT, index int) (driver.Value, error) {
	if !c.IsBound {
		return readInPieces(c.BaseColumn, handle, index)
	}
	if isNull(c.Len) {
		return nil, nil
	}
	if !fits(c.Len, c.CType, c.Buffer) {
		return nil, fmt.Errorf("column %s has a value longer than go_ibm_db's buffer of %d bytes; cast it to a larger type", c.Name(), len(c.Buffer))
	}
	return decode(c.BaseColumn, c.Buffer[:c.Len])
}

// streamedColumn has no declared width.
type streamedColumn struct{ *go_ibm_db.NonBindableColumn }

func (c streamedColumn) Value(handle api.SQLHSTMT, index int) (driver.Value, error) {
	return readInPieces(c.BaseColumn, handle, index)
}

func readInPieces(column *go_ibm_db.BaseColumn, handle api.SQLHSTMT, index int) (driver.Value, error) {
	whole := []byte{}
	for {
		var length go_ibm_db.BufferLen
		piece := make([]byte, 1024+len(whole)&^1) // even, so that no UTF-16 unit is split
		code := length.GetData(handle, index, column.CType, piece)
		switch {
		case go_ibm_db.IsError(code):
			return nil, go_ibm_db.NewError("SQLGetData", handle)
		case isNull(length):
			return nil, nil
		case fits(length, column.CType, piece) && code != api.SQL_SUCCESS:
			return nil, go_ibm_db.NewError("SQLGetData", handle) // a warning other than "more to come"
		case fits(length, column.CType, piece):
			return decode(column, append(whole, piece[:length]...))
		}
		whole = append(whole, piece[:len(piece)-terminatorSize(column.CType)]...)
	}
}

// isNull looks at 32 bits: they hold every length in Db2, and some clients write no more.
func isNull(length go_ibm_db.BufferLen) bool { return int32(length) == api.SQL_NULL_DATA }

// fits reports whether the client had room for a whole value of variable width.
func fits(length go_ibm_db.BufferLen, ctype api.SQLSMALLINT, buffer []byte) bool {
	return length >= 0 && int(length) <= len(buffer)-terminatorSize(ctype)
}

func terminatorSize(ctype api.SQLSMALLINT) int {
	switch ctype {
	case api.SQL_C_CHAR:
		return 1
	case api.SQL_C_WCHAR, api.SQL_C_DBCHAR:
		return 2
	}
	return 0
}

// decode leaves all but wide strings to go_ibm_db, which reads an empty one as NULL and panics at a long one.
func decode(column *go_ibm_db.BaseColumn, data []byte) (driver.Value, error) {
	if len(data) == 0 {
		return []byte{}, nil
	}
	if column.CType != api.SQL_C_WCHAR {
		return column.Value(data)
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = binary.NativeEndian.Uint16(data[2*i:])
	}
	return []byte(string(utf16.Decode(units))), nil
}
