//go:build go1.27

package sqldriver

import (
	"database/sql"
	"database/sql/driver"
	"reflect"
)

// ScanColumn implements database/sql/driver's interface.
func (r *Returned) ScanColumn(scan driver.ScanContext, column int, dest any) error {
	to := reflect.ValueOf(dest)
	if reflect.Indirect(to).IsValid() { // ConvertAssign has the errors for nil
		if decode := r.DecoderFor(column, to.Type()); decode != nil {
			return decode(r.current[column], dest)
		}
	}
	return sql.ConvertAssign(scan, dest, r.current[column])
}
