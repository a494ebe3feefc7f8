//go:build db2

package mend

import (
	"database/sql/driver"
	"encoding/binary"
	"time"

	"github.com/ibmdb/go_ibm_db"
	"github.com/ibmdb/go_ibm_db/api"
)

// dateColumn keeps a DATE's day. go_ibm_db takes its local midnight, which daylight saving skips in some zones.
type dateColumn struct{ *go_ibm_db.BindableColumn }

func (c dateColumn) Value(handle api.SQLHSTMT, index int) (driver.Value, error) {
	value, err := c.BindableColumn.Value(handle, index)
	if value == nil {
		return nil, err
	}
	return inLocalZone(dateIn(c.Buffer)), err
}

// dateIn reads a SQL_DATE_STRUCT, as midnight in UTC.
func dateIn(buffer []byte) time.Time {
	field := func(i int) int { return int(binary.NativeEndian.Uint16(buffer[2*i:])) }
	return time.Date(field(0), time.Month(field(1)), field(2), 0, 0, 0, 0, time.UTC)
}

// inLocalZone returns the same date and clock in the local zone. A time that daylight saving skips stays in UTC.
func inLocalZone(reading time.Time) time.Time {
	year, month, day := reading.Date()
	local := time.Date(year, month, day, reading.Hour(), reading.Minute(), reading.Second(), reading.Nanosecond(), time.Local)
	if local.Day() != day || local.Hour() != reading.Hour() || local.Minute() != reading.Minute() {
		return reading
	}
	return local
}
