package bench

import (
	"context"
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// order is an application's row: its key is random, and its time ascends.
type order struct {
	ID       uuid.UUID
	Customer int64
	PlacedAt time.Time
	Total    float64
	Note     *string
	Email    string
	Paid     bool
}

const (
	keyless, keyed = "", " PRIMARY KEY"
	insertOrders   = "INSERT INTO orders FROM TABLE ?"
	dropOrders     = "DROP TABLE IF EXISTS orders"
	ordersDigest   = "SELECT count(*) || ' ' || sum(customer) || ' ' || sum(total) || ' ' || count(note) || ' ' || max(placed_at) FROM orders"
)

func createOrders(table, key string) string {
	return "CREATE TABLE " + table + " (id UUID" + key + ", customer BIGINT, placed_at TIMESTAMPTZ, total DECIMAL(12,2), note VARCHAR, email VARCHAR, paid BOOLEAN)"
}

var firstOrder = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func makeOrders(n int, seed uint64) []order {
	random, orders := rand.New(rand.NewPCG(seed, 8)), make([]order, n)
	for i := range orders {
		o := &orders[i]
		binary.BigEndian.PutUint64(o.ID[:], random.Uint64())
		binary.BigEndian.PutUint64(o.ID[8:], random.Uint64())
		o.Customer, o.Total, o.Paid = random.Int64N(100_000), float64(random.IntN(100_000))/100, random.IntN(2) == 0
		o.PlacedAt = firstOrder.Add(time.Duration(i)*time.Second + time.Duration(random.IntN(1e6))*time.Microsecond)
		o.Email = fmt.Sprint("customer", o.Customer, "@example.com")
		if random.IntN(4) == 0 {
			o.Note = new(fmt.Sprint("leave at door ", random.IntN(100)))
		}
	}
	return orders
}

func everyTenth[T any](rows []T) (some []T) {
	for i := 0; i < len(rows); i += 10 {
		some = append(some, rows[i])
	}
	return some
}

// copyOrders gives pgx each value in the form that it encodes fastest.
func copyOrders(ctx context.Context, conn *pgx.Conn, table string, orders []order) {
	columns, row := []string{"id", "customer", "placed_at", "total", "note", "email", "paid"}, make([]any, 0, 7)
	must(conn.CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromSlice(len(orders), func(i int) ([]any, error) {
		o := &orders[i]
		return append(row, [16]byte(o.ID), o.Customer, o.PlacedAt, o.Total, o.Note, o.Email, o.Paid), nil
	})))
}

// sameAfterEach checks that every contender leaves what the first has left.
func (d *database) sameAfterEach(digest string) func() {
	var want string
	return func() {
		if want == "" {
			want = d.value(digest)
		}
		d.expect(digest, want)
	}
}

// copyAgain is the server alone: it reads the rows that a table has now from a file, where they lie encoded and in the order given.
func (d *database) copyAgain(b *testing.B, table, orderBy string) contender {
	path := b.TempDir() + "/rows"
	d.withPgx(func(ctx context.Context, conn *pgx.Conn) {
		file := must(os.Create(path))
		must(conn.PgConn().CopyTo(ctx, file, "COPY (TABLE "+table+orderBy+") TO STDOUT (FORMAT binary)"))
		check(file.Close())
	})
	return contender{"limit", func() {
		d.withPgx(func(ctx context.Context, conn *pgx.Conn) {
			file := must(os.Open(path))
			must(conn.PgConn().CopyFrom(ctx, file, "COPY "+table+" FROM STDIN (FORMAT binary)"))
			check(file.Close())
		})
	}}
}

func BenchmarkOrdersOnPostgres(b *testing.B) {
	d, orders := openPostgres(b), makeOrders(200_000, 1)
	ours := contender{"ours", func() { must(d.ours.Exec(insertOrders, orders)) }}
	unsorted := contender{"unsorted", func() { must(d.ours.Exec("/*+ NO_PARALLEL */ "+insertOrders, orders)) }}
	copied := contender{"peer", func() {
		d.withPgx(func(ctx context.Context, conn *pgx.Conn) { copyOrders(ctx, conn, "orders", orders) })
	}}
	d.exec(createOrders("orders", keyless))
	copied.run()
	limit, sortedLimit := d.copyAgain(b, "orders", ""), d.copyAgain(b, "orders", " ORDER BY id")
	create := func(key string) func() { return func() { d.reset(dropOrders, createOrders("orders", key)) } }

	b.Run("no key", func(b *testing.B) {
		t := race{create(keyless), d.sameAfterEach(ordersDigest), []contender{ours, copied, limit}}.medians(2 * *rounds)
		compareAll(b, "PostgreSQL: 200k orders, no key", "`CopyFrom`", t)
	})
	b.Run("key", func(b *testing.B) {
		t := race{create(keyed), d.sameAfterEach(ordersDigest), []contender{ours, unsorted, copied, sortedLimit}}.medians(*rounds)
		compareAll(b, "PostgreSQL: 200k orders, UUID key", "`CopyFrom`", t)
		compare(b, "PostgreSQL: the same, kept in input order", "`CopyFrom`", t["unsorted"], t["peer"])
	})
	b.Run("accepting", func(b *testing.B) {
		t := race{func() {
			create(keyed)()
			must(d.ours.Exec(insertOrders, everyTenth(orders)))
			d.reset("VACUUM ANALYZE orders")
		}, d.sameAfterEach(ordersDigest), []contender{
			{"ours", func() { must(d.ours.Exec(insertOrders+" ACCEPTING DUPLICATE KEYS", orders)) }},
			{"peer", func() { d.stageOrders(orders, "INSERT INTO orders SELECT * FROM stage ON CONFLICT DO NOTHING") }},
		}}.medians(*rounds)
		compareAll(b, "PostgreSQL: the same, 10% of the keys stored", "a staging table, `ON CONFLICT`", t)
	})
	b.Run("stored", func(b *testing.B) {
		// Each run starts from the same pages, since a deleted row would leave room in the index.
		d.exec(dropOrders, createOrders("stored", keyless),
			"INSERT INTO stored (id, customer, total, placed_at) SELECT md5(i::text)::uuid, 1, 1, '2020-01-01' FROM generate_series(1, 2000000) AS s (i) ORDER BY 1")
		t := race{func() {
			d.reset(dropOrders, "CREATE TABLE orders AS TABLE stored", "ALTER TABLE orders ADD PRIMARY KEY (id) WITH (fillfactor = 70)")
		}, d.sameAfterEach(ordersDigest), []contender{ours, copied, sortedLimit}}.medians(*rounds)
		compareAll(b, "PostgreSQL: 200k orders into 2M stored rows", "`CopyFrom`", t)
	})
}

func (d *database) appendOrders(table string, orders []order) {
	conn := must(d.inner.Conn(context.Background()))
	defer conn.Close()
	check(conn.Raw(func(inner any) error { return appendOrders(must(appenderTo(table)(inner.(driver.Conn))), orders) }))
}

func appendOrders(appender *duckdb.Appender, orders []order) error {
	cents := new(big.Int)
	for i := range orders {
		o := &orders[i]
		var note driver.Value
		if o.Note != nil {
			note = *o.Note
		}
		total := duckdb.Decimal{Width: 12, Scale: 2, Value: cents.SetInt64(int64(math.Round(o.Total * 100)))}
		check(appender.AppendRow(duckdb.UUID(o.ID), o.Customer, o.PlacedAt, total, note, o.Email, o.Paid))
	}
	return appender.Close()
}

// stageOrders is staged for orders.
func (d *database) stageOrders(orders []order, statements string) {
	d.withStage(strings.TrimPrefix(createOrders("", keyless), "CREATE TABLE "), statements,
		func(ctx context.Context, conn *pgx.Conn) { copyOrders(ctx, conn, "stage", orders) },
		func(appender *duckdb.Appender) error { return appendOrders(appender, orders) })
}

// BenchmarkKeyOrderCost sets a file that was written in key order beside one in input order.
func BenchmarkKeyOrderCost(b *testing.B) {
	orders, day := makeOrders(1_000_000, 1), 24*time.Hour
	var scans []contender
	sizes := map[string]int64{}
	for name, hint := range map[string]string{"sorted": "", "unsorted": "/*+ NO_PARALLEL */ "} {
		d := openDuckDB(b)
		d.exec(createOrders("orders", keyed))
		must(d.ours.Exec(hint+insertOrders, orders))
		d.reset()
		sizes[name] = must(os.Stat(d.dsn)).Size()
		scans = append(scans, contender{name, func() {
			for from := firstOrder; from.Before(firstOrder.Add(11 * day)); from = from.Add(day) {
				var count int
				var sum float64
				check(d.inner.QueryRow("SELECT count(*), sum(total)::DOUBLE FROM orders WHERE placed_at >= ? AND placed_at < ?", from, from.Add(day)).Scan(&count, &sum))
				if count != int(day.Seconds()) {
					panic(fmt.Sprint(count, " orders in a day"))
				}
			}
		}})
	}
	t := race{contenders: scans}.medians(20 * *rounds)
	ratio := func(sorted, unsorted float64) string { return fmt.Sprintf("%.2f", sorted/unsorted) }
	tabulate(b, "What key order costs on DuckDB, 1M orders", []string{"", "Key order", "Input order", "Ratio"},
		[]string{"file, MB", fmt.Sprint(sizes["sorted"] / 1e6), fmt.Sprint(sizes["unsorted"] / 1e6), ratio(float64(sizes["sorted"]), float64(sizes["unsorted"]))},
		[]string{"11 scans of one day each, ms", milliseconds(t["sorted"]), milliseconds(t["unsorted"]), ratio(float64(t["sorted"]), float64(t["unsorted"]))})
}
