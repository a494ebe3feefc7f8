//go:build duckdb_arrow

package bench

import (
	"context"
	"database/sql/driver"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/duckdb/duckdb-go/v2"
	"golang.org/x/sync/errgroup"

	"github.com/go-dbsl/go-dbsl/internal/engine"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

// These benchmarks need duckdb-go's Arrow view, which is its fastest way in.

func init() { hasArrow = true }

var uuidType = &arrow.FixedSizeBinaryType{ByteWidth: 16}

// viaArrow builds a batch for each row group, on every core, and runs a statement over them as the view source.
func (d *database) viaArrow(rows int, build func(from, to int) []arrow.Array, statement string) {
	batches := make([]arrow.RecordBatch, (rows+engine.RowGroup-1)/engine.RowGroup)
	var builders errgroup.Group
	builders.SetLimit(runtime.NumCPU())
	for i := range batches {
		builders.Go(func() error {
			from, to := i*engine.RowGroup, min((i+1)*engine.RowGroup, rows)
			columns := build(from, to)
			fields := make([]arrow.Field, len(columns))
			for c, column := range columns {
				fields[c] = arrow.Field{Name: "c" + strconv.Itoa(c), Type: column.DataType(), Nullable: true}
				if column.DataType() == uuidType {
					fields[c].Metadata = arrow.MetadataFrom(map[string]string{"ARROW:extension:name": "arrow.uuid"})
				}
			}
			batches[i] = array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(to-from))
			return nil
		})
	}
	check(builders.Wait())

	ctx := context.Background()
	conn := must(d.inner.Conn(ctx))
	defer conn.Close()
	// The view holds pointers, which a database file cannot store.
	must(conn.ExecContext(ctx, "ATTACH IF NOT EXISTS ':memory:' AS views; USE views; SET SESSION preserve_insertion_order = false"))
	check(conn.Raw(func(inner any) error {
		reader := must(array.NewRecordReader(batches[0].Schema(), batches))
		_, err := must(duckdb.NewArrowFromConn(inner.(driver.Conn))).RegisterView(reader, "source") // the scan releases the stream
		return err
	}))
	must(conn.ExecContext(ctx, "USE bench; "+statement+" FROM views.source; RESET SESSION preserve_insertion_order"))
}

// inPlace is a slice of numbers as an array, without a copy.
func inPlace[T arrow.FixedWidthType](t arrow.DataType, values []T) arrow.Array {
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(values))}
	return array.MakeFromData(array.NewData(t, len(values), buffers, nil, 0, 0))
}

// texts builds an array in buffers of just the right size. A nil text is NULL.
func texts(n int, text func(i int) *string) arrow.Array {
	size := 0
	for i := range n {
		if value := text(i); value != nil {
			size += len(*value)
		}
	}
	offsets, data, valid, nulls := make([]int32, n+1), make([]byte, 0, size), make([]byte, (n+7)/8), n
	for i := range n {
		if value := text(i); value != nil {
			data = append(data, *value...)
			valid[i/8] |= 1 << (i % 8)
			nulls--
		}
		offsets[i+1] = int32(len(data))
	}
	buffers := []*memory.Buffer{memory.NewBufferBytes(valid), memory.NewBufferBytes(arrow.GetBytes(offsets)), memory.NewBufferBytes(data)}
	return array.MakeFromData(array.NewData(arrow.BinaryTypes.String, n, buffers, nil, nulls, 0))
}

func flags(values []bool) arrow.Array {
	builder := array.NewBooleanBuilder(memory.DefaultAllocator)
	builder.AppendValues(values, nil)
	return builder.NewArray()
}

func arraysOfColumns(columns []any) func(from, to int) []arrow.Array {
	return func(from, to int) []arrow.Array {
		arrays := make([]arrow.Array, len(columns))
		for c, column := range columns {
			switch values := reflect.ValueOf(column).Slice(from, to).Interface().(type) {
			case []int16:
				arrays[c] = inPlace(arrow.PrimitiveTypes.Int16, values)
			case []int32:
				arrays[c] = inPlace(arrow.PrimitiveTypes.Int32, values)
			case []int64:
				arrays[c] = inPlace(arrow.PrimitiveTypes.Int64, values)
			case []float32:
				arrays[c] = inPlace(arrow.PrimitiveTypes.Float32, values)
			case []bool:
				arrays[c] = flags(values)
			case []string:
				arrays[c] = texts(len(values), func(i int) *string { return &values[i] })
			}
		}
		return arrays
	}
}

func arraysOfOrders(all []order) func(from, to int) []arrow.Array {
	return func(from, to int) []arrow.Array {
		orders, n := all[from:to], to-from
		ids, customers, times, totals, paid := make([]byte, 0, 16*n), make([]int64, n), make([]arrow.Timestamp, n), make([]decimal128.Num, n), make([]bool, n)
		for i := range orders {
			o := &orders[i]
			ids, customers[i], paid[i] = append(ids, o.ID[:]...), o.Customer, o.Paid
			times[i], totals[i] = arrow.Timestamp(o.PlacedAt.UnixMicro()), decimal128.FromI64(int64(math.Round(o.Total*100)))
		}
		return []arrow.Array{
			array.MakeFromData(array.NewData(uuidType, n, []*memory.Buffer{nil, memory.NewBufferBytes(ids)}, nil, 0, 0)),
			inPlace(arrow.PrimitiveTypes.Int64, customers), inPlace(arrow.FixedWidthTypes.Timestamp_us, times),
			inPlace(&arrow.Decimal128Type{Precision: 12, Scale: 2}, totals),
			texts(n, func(i int) *string { return orders[i].Note }), texts(n, func(i int) *string { return &orders[i].Email }), flags(paid),
		}
	}
}

// fromSource is the engine alone: it reads rows that it holds, uncompressed and in the order given.
func (d *database) fromSource(table, query string) contender {
	d.exec("ATTACH IF NOT EXISTS ':memory:' AS scratch", "CREATE OR REPLACE TABLE scratch."+table+" AS "+query)
	return contender{"limit", func() {
		d.exec("SET SESSION preserve_insertion_order = false; INSERT INTO " + table + " FROM scratch." + table + "; RESET SESSION preserve_insertion_order")
	}}
}

const arrowView = "an Arrow view"

var insertCoupons = "INTO coupon VALUES " + markers(1, 36)

func BenchmarkWide(b *testing.B) {
	d, rows := openDuckDB(b), makeCoupons(wideRows)
	columns, verify := columnsOf(rows), d.withSource(rows)
	b.Run("no key", func(b *testing.B) {
		t := race{func() { d.reset(createCoupons("coupon")) }, verify, []contender{
			{"ours", func() { must(d.ours.Exec("INSERT "+insertCoupons, columns...)) }},
			{"structs", func() { must(d.ours.Exec("INSERT INTO coupon FROM TABLE ?", rows)) }},
			{"peer", func() { d.viaArrow(wideRows, arraysOfColumns(columns), "INSERT INTO coupon") }},
			d.fromSource("coupon", "FROM source"),
		}}.medians(2 * *rounds)
		compareAll(b, "DuckDB: 1M wide rows, no key", arrowView, t)
		t["ours"] = t["structs"]
		compareAll(b, "DuckDB: the same from structs", arrowView+" of the column slices", t)
	})
	b.Run("accepting", func(b *testing.B) {
		const stored = " FROM source WHERE hash(ItinID, SeqNum) % 10 "
		t := race{func() {
			d.reset(createCoupons("coupon", "PRIMARY KEY (ItinID, SeqNum)"), "INSERT INTO coupon"+stored+"= 0")
		}, verify, []contender{
			{"ours", func() { must(d.ours.Exec("INSERT "+insertCoupons+" ACCEPTING DUPLICATE KEYS", columns...)) }},
			{"peer", func() { d.viaArrow(wideRows, arraysOfColumns(columns), "INSERT OR IGNORE INTO coupon") }},
			d.fromSource("coupon", stored+"<> 0"),
		}}.medians(*rounds)
		compareAll(b, "DuckDB: 1M wide rows, 10% of the keys stored", arrowView+", `INSERT OR IGNORE`", t)
	})
}

func BenchmarkOrdersOnDuckDB(b *testing.B) {
	d, orders := openDuckDB(b), makeOrders(500_000, 1)
	d.exec(createOrders("source", keyless))
	d.appendOrders("source", orders)
	contenders := []contender{
		{"ours", func() { must(d.ours.Exec(insertOrders, orders)) }},
		{"peer", func() { d.appendOrders("orders", orders) }},
		{"arrow", func() { d.viaArrow(len(orders), arraysOfOrders(orders), "INSERT INTO orders") }},
	}
	run := func(b *testing.B, work, key string, others ...contender) times {
		create := func() { d.reset(dropOrders, createOrders("orders", key)) }
		t := race{create, d.sameAfterEach(ordersDigest), slices.Concat(contenders, others)}.medians(2 * *rounds)
		b.Run("Appender", func(b *testing.B) { compareAll(b, work, "the Appender", t) })
		b.Run("Arrow", func(b *testing.B) { compareAll(b, work, arrowView, t.beside("arrow")) })
		return t
	}
	b.Run("no key", func(b *testing.B) {
		streamed := contender{"iterator", func() { must(d.ours.Exec(insertOrders, slices.Values(orders))) }}
		typed := contender{"Seq", func() { must(d.ours.Exec(insertOrders, dbsl.Seq(slices.Values(orders)))) }}
		t := run(b, "DuckDB: 500k orders, no key", keyless, streamed, typed, d.fromSource("orders", "FROM source"))
		t["ours"] = t["iterator"]
		b.Run("iterator", func(b *testing.B) { compareAll(b, "DuckDB: the same from an iterator", "the Appender", t) })
		t["ours"] = t["Seq"]
		b.Run("Seq", func(b *testing.B) { compareAll(b, "DuckDB: the same through `dbsl.Seq`", "the Appender", t) })
	})
	b.Run("key", func(b *testing.B) {
		run(b, "DuckDB: 500k orders, UUID key", keyed, d.fromSource("orders", "FROM source ORDER BY rowid // 122880, id"))
	})
}

// beside returns the times with another contender as the peer.
func (t times) beside(peer string) times {
	return times{"ours": t["ours"], "peer": t[peer], "limit": t["limit"]}
}
