package bench

import (
	"context"
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"testing"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/go-dbsl/go-dbsl/memtable"
	"github.com/go-dbsl/go-dbsl/memtable/db2blob"
)

const wideRows = 1_000_000

// appendCoupons feeds rows to one of duckdb-go's appenders.
func (d *database) appendCoupons(rows []coupon, create func(driver.Conn) (*duckdb.Appender, error)) {
	conn := must(d.inner.Conn(context.Background()))
	defer conn.Close()
	check(conn.Raw(func(inner any) error {
		appender := must(create(inner.(driver.Conn)))
		var row []driver.Value
		for i := range rows {
			row = rows[i].appendValues(row[:0])
			check(appender.AppendRow(row...))
		}
		return appender.Close()
	}))
}

func appenderTo(table string) func(driver.Conn) (*duckdb.Appender, error) {
	return func(conn driver.Conn) (*duckdb.Appender, error) { return duckdb.NewAppenderFromConn(conn, "", table) }
}

// withSource stores the rows in a table named source, and returns the check that coupon equals it.
func (d *database) withSource(rows []coupon) (verify func()) {
	d.exec(createCoupons("source"))
	d.appendCoupons(rows, appenderTo("source"))
	want := d.value(couponDigest("source"))
	return func() { d.expect(couponDigest("coupon"), want) }
}

// BenchmarkDb2Layout takes Go slices to each layout, without a server.
func BenchmarkDb2Layout(b *testing.B) {
	rows := makeCoupons(wideRows)
	shape, columns := must(memtable.FromRows(rows[:1], memtable.Options{})).Columns(), columnsOf(rows)
	var table *memtable.Table
	var columnarBytes, db2Bytes int64
	var buffer []byte
	encode := func() {
		table = must(memtable.New(shape, memtable.Options{Threshold: 1 << 30}))
		check(table.AppendColumns(columns...))
		columnarBytes, _ = table.Size()
	}
	encoder := db2blob.NewEncoder(shape, binary.BigEndian)
	transcode := func() {
		db2Bytes = 0
		for block, err := range table.View().Blocks() {
			check(err)
			buffer, _, err = encoder.Append(buffer[:0], block, 0, 1<<30)
			check(err)
			db2Bytes += int64(len(buffer))
		}
	}
	encode()
	t := race{contenders: []contender{{"columnar", encode}, {"db2", transcode}}}.medians(*rounds)
	if allocations := testing.AllocsPerRun(1, transcode); allocations > wideRows/1000 {
		panic(fmt.Sprint(allocations, " allocations"))
	}
	per100MB := func(d time.Duration, bytes int64) time.Duration {
		return time.Duration(float64(d) * 100e6 / float64(bytes))
	}
	compare(b, "Db2's layout: 100 MB of wide rows", "the columnar encoder", per100MB(t["db2"], db2Bytes), per100MB(t["columnar"], columnarBytes))
}
