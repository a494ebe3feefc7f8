//go:build db2

package mend

import (
	"database/sql/driver"

	"github.com/ibmdb/go_ibm_db"
	"github.com/ibmdb/go_ibm_db/api"
)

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

// decode is go_ibm_db's conversion, except that an empty wide string is not NULL.
func decode(column *go_ibm_db.BaseColumn, data []byte) (driver.Value, error) {
	if len(data) == 0 {
		return []byte{}, nil
	}
	return column.Value(data)
}
