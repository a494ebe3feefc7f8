package db2

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-dbsl/go-dbsl/internal/fault"
	"github.com/go-dbsl/go-dbsl/internal/sqldriver"
)

// record is a row as text by column name, without trailing blanks. NULL is empty.
type record map[string]string

func (r record) number(column string) int {
	n, _ := strconv.Atoi(r[column]) // NULL counts as 0
	return n
}

// hexSuffix marks a column that repeats another in hexadecimal. The client converts
// text to the code page of its locale, but the digits are those of the stored bytes.
const hexSuffix = "_HEX"

func (c *conn) records(ctx context.Context, query string, args ...any) (records []record, err error) {
	result, err := c.query(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	columns := result.Columns()
	err = sqldriver.EachRow(result, func(values []driver.Value) error {
		r := make(record, len(columns))
		for i, value := range values {
			switch value := value.(type) {
			case nil:
			case []byte:
				r[columns[i]] = strings.TrimRight(string(value), " ")
			default:
				r[columns[i]] = fmt.Sprint(value)
			}
		}
		records = append(records, r)
		return r.restoreNames(columns)
	})
	return records, err
}

// substitute is what the client gives for a character that its code page lacks.
const substitute = "\x1a"

// restoreNames replaces each column that is repeated in hexadecimal by the stored bytes, if those are UTF-8.
func (r record) restoreNames(columns []string) error {
	for _, digits := range columns {
		column, repeats := strings.CutSuffix(digits, hexSuffix)
		if !repeats {
			continue
		}
		stored, err := hex.DecodeString(r[digits])
		switch converted := r[column]; {
		case err == nil && utf8.Valid(stored):
			r[column] = strings.TrimRight(string(stored), " ")
		case !utf8.ValidString(converted) || strings.Contains(converted, substitute):
			return fault.New(fault.BadEncoding, "the catalog holds %q, and neither the database nor the client uses UTF-8; set DB2CODEPAGE=1208 in the program's environment", converted)
		}
	}
	return nil
}
