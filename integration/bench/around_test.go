package bench

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/jackc/pgx/v5"
)

// This file times the ways of use around the plain insert.

// BenchmarkLookUp sums a column of a table of 2M rows over some random keys.
func BenchmarkLookUp(b *testing.B) {
	const stored = 2_000_000
	onBothBackEnds(b, func(b *testing.B, d *database) {
		d.reset(createNarrow, fillNarrow(stored, 1), "VACUUM ANALYZE item")
		for _, n := range []int{10, 1000, 100_000, 1_000_000} {
			b.Run(fmt.Sprint(n), func(b *testing.B) {
				keys := rand.New(rand.NewPCG(1, 2)).Perm(stored)[:n]
				sum := func(db *sql.DB, query string) func() {
					return func() {
						var total int
						check(db.QueryRow("SELECT CAST(sum(qty) AS BIGINT) FROM item "+query, keys).Scan(&total))
						if total != n {
							panic(fmt.Sprint(total, " rows were found"))
						}
					}
				}
				t := race{contenders: []contender{
					{"ours", sum(d.ours, "JOIN TABLE(?) AS k ON k.value = item.id")}, {"peer", sum(d.inner, "WHERE id = ANY ($1)")},
				}}.medians(*rounds * max(1, min(50, 50_000/n)))
				compareAll(b, fmt.Sprintf("%s: `TABLE(?)` of %d keys", d.name, n), "`= ANY`", t)
			})
		}
	})
}

// bulkOrders is the inner driver's own bulk API.
func (d *database) bulkOrders(orders []order) {
	if d.name == "DuckDB" {
		d.appendOrders("orders", orders)
		return
	}
	d.withPgx(func(ctx context.Context, conn *pgx.Conn) { copyOrders(ctx, conn, "orders", orders) })
}

func (d *database) bulkName() string {
	if d.name == "DuckDB" {
		return "the Appender"
	}
	return "`CopyFrom`"
}

func BenchmarkInTransaction(b *testing.B) {
	orders := makeOrders(200_000, 1)
	onBothBackEnds(b, func(b *testing.B, d *database) {
		t := race{func() { d.reset(dropOrders, createOrders("orders", keyed)) }, d.sameAfterEach(ordersDigest), []contender{
			{"ours", func() {
				tx := must(d.ours.Begin())
				must(tx.Exec(insertOrders, orders))
				check(tx.Commit())
			}},
			{"peer", func() { d.bulkOrders(orders) }},
		}}.medians(*rounds)
		compareAll(b, d.name+": 200k orders, UUID key, in a transaction", d.bulkName(), t)
	})
}

func BenchmarkManyWriters(b *testing.B) {
	const writers, size = 32, 1000
	orders := makeOrders(8*writers*size, 1)
	onBothBackEnds(b, func(b *testing.B, d *database) {
		d.ours.SetMaxIdleConns(writers)
		d.inner.SetMaxIdleConns(writers)
		together := func(write func([]order)) func() {
			return func() {
				var running sync.WaitGroup
				for share := range slices.Chunk(orders, len(orders)/writers) {
					running.Go(func() {
						for rows := range slices.Chunk(share, size) {
							write(rows)
						}
					})
				}
				running.Wait()
			}
		}
		d.exec(createOrders("orders", keyed))
		ours := together(func(rows []order) { must(d.ours.Exec(insertOrders, rows)) })
		ours() // each connection describes the table once
		t := race{func() { d.reset("TRUNCATE orders") }, d.sameAfterEach(ordersDigest), []contender{{"ours", ours}, {"peer", together(d.bulkOrders)}}}.medians(*rounds)
		compareAll(b, d.name+": 32 writers, each with 8 batches of 1,000 orders", d.bulkName(), t)
	})
}

func BenchmarkReturning(b *testing.B) {
	const n, insert, returning = 100_000, "INSERT INTO product (sku, qty) ", " RETURNING id"
	skus, quantities := make([]string, n), slices.Repeat([]int32{2}, n)
	for i := range skus {
		skus[i] = fmt.Sprint("sku ", i)
	}
	readAll := func(db *sql.DB, statement string) func() {
		return func() {
			rows, want := must(db.Query(statement, skus, quantities)), 1
			for id := 0; rows.Next(); want++ {
				check(rows.Scan(&id))
			}
			if rows.Err() != nil || want != n+1 {
				panic(fmt.Sprint(want-1, " rows, ", rows.Err()))
			}
		}
	}
	onBothBackEnds(b, func(b *testing.B, d *database) {
		t := race{before: func() {
			d.recreate([]string{"CREATE SEQUENCE ids", "CREATE TABLE product (id BIGINT DEFAULT nextval('ids') PRIMARY KEY, sku VARCHAR, qty INTEGER)"})
		}, contenders: []contender{
			{"ours", readAll(d.ours, insert+"VALUES (?, ?)"+returning)},
			{"peer", readAll(d.inner, insert+"SELECT unnest($1::VARCHAR[]), unnest($2::INTEGER[])"+returning)},
		}}.medians(*rounds)
		compareAll(b, d.name+": 100k rows with `RETURNING`", "`unnest` of two lists", t)
	})
}

// longTexts returns n different texts that do not compress.
func longTexts(n, length int) []string {
	random, texts := rand.New(rand.NewPCG(1, 2)), make([]string, n)
	for i := range texts {
		var text strings.Builder
		text.Grow(length)
		for range length {
			text.WriteByte('0' + byte(random.Uint32()%64))
		}
		texts[i] = text.String()
	}
	return texts
}

const createDocuments = "CREATE TABLE document (id BIGINT PRIMARY KEY, body VARCHAR)"

func (d *database) insertTexts(texts []string) {
	ids := make([]int64, len(texts))
	for i := range ids {
		ids[i] = int64(i)
	}
	must(d.ours.Exec("INSERT INTO document VALUES (?, ?)", ids, texts))
}

func (d *database) bulkTexts(texts []string) {
	rows := make([][]any, len(texts))
	for i := range rows {
		rows[i] = []any{int64(i), texts[i]}
	}
	if d.name == "DuckDB" {
		d.appendAll(rows, func(conn driver.Conn) (*duckdb.Appender, error) { return appenderTo("document")(conn) })
		return
	}
	copyFrom.run(d, "document", []string{"id", "body"}, rows)
}

// settle has DuckDB compress what it has only logged. Its commit does that for some ways in, and puts it off for others.
func (d *database) settle() {
	if d.name == "DuckDB" {
		d.exec("CHECKPOINT")
	}
}

func BenchmarkLongTexts(b *testing.B) {
	texts := longTexts(5000, 10_000)
	onBothBackEnds(b, func(b *testing.B, d *database) {
		t := race{
			func() { d.reset("DROP TABLE IF EXISTS document", createDocuments) },
			d.sameAfterEach("SELECT CAST(sum(length(body) * id) AS BIGINT) FROM document"),
			[]contender{
				{"ours", func() { d.insertTexts(texts); d.settle() }}, {"peer", func() { d.bulkTexts(texts); d.settle() }},
			},
		}.medians(*rounds)
		compareAll(b, d.name+": 5,000 texts of 10 KB", d.bulkName(), t)
	})
}
