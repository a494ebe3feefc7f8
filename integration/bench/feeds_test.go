package bench

import (
	"fmt"
	"slices"
	"testing"
)

// BenchmarkOnlyChanged sends stored orders, of which one in twenty has changed. The larger feed takes many pieces on PostgreSQL.
func BenchmarkOnlyChanged(b *testing.B) {
	b.Run("200k", func(b *testing.B) { raceOnlyChanged(b, "200k", makeOrders(200_000, 1)) })
	b.Run("2M", func(b *testing.B) { raceOnlyChanged(b, "2M", makeOrders(2_000_000, 1)) })
}

func raceOnlyChanged(b *testing.B, size string, stored []order) {
	feed := slices.Clone(stored)
	for i := 0; i < len(feed); i += 20 {
		feed[i].Total++
	}
	const (
		columns = "customer, placed_at, total, note, email, paid"
		update  = `UPDATE orders AS o SET customer = s.customer, placed_at = s.placed_at, total = s.total, note = s.note, email = s.email, paid = s.paid
			FROM stage AS s WHERE o.id = s.id AND (o.customer, o.placed_at, o.total, o.note, o.email, o.paid)
			IS DISTINCT FROM (s.customer, s.placed_at, s.total, s.note, s.email, s.paid)`
		insert = "INSERT INTO orders SELECT id, " + columns + " FROM stage AS s WHERE NOT EXISTS (SELECT 1 FROM orders AS o WHERE o.id = s.id)"
	)
	onBothBackEnds(b, func(b *testing.B, d *database) {
		t := race{func() {
			d.exec(dropOrders, createOrders("orders", keyed))
			must(d.ours.Exec("/*+ NO_PARALLEL */ "+insertOrders, stored))
			d.reset("VACUUM ANALYZE orders")
		}, d.sameAfterEach(ordersDigest), []contender{
			{"ours", func() { must(d.ours.Exec("MODIFY orders FROM TABLE ? ONLY CHANGED", feed)) }},
			{"peer", func() { d.stageOrders(feed, update+"; "+insert) }},
		}}.medians(*rounds)
		compareAll(b, d.name+": "+size+" stored orders, 5% changed, `ONLY CHANGED`", "a staging table, an update and an insert", t)
	})
}

// BenchmarkRejectLimit has ten rows fail a CHECK and ten a foreign key.
func BenchmarkRejectLimit(b *testing.B) {
	const n, bad, insert = 100_000, 20, "INSERT INTO line FROM TABLE ?"
	clean := make([]orderLine, n)
	for i := range clean {
		clean[i] = orderLine{int64(i / 4), int32(i % 4), int64(i % 1000), 2, 9.5}
	}
	flawed := slices.Clone(clean)
	for i := range bad {
		if row := &flawed[i*n/bad+n/bad/3]; i%2 == 0 {
			row.Qty = 0
		} else {
			row.Product = -1
		}
	}
	onBothBackEnds(b, func(b *testing.B, d *database) {
		d.exec(lookupTable("product")...)
		var want int
		t := race{func() {
			d.reset("DROP TABLE IF EXISTS line", `CREATE TABLE line (order_id BIGINT, line INTEGER, product_id INTEGER NOT NULL REFERENCES product,
				qty INTEGER NOT NULL CHECK (qty > 0), price DOUBLE PRECISION NOT NULL, PRIMARY KEY (order_id, line))`)
		}, func() { d.expect("SELECT count(*) FROM line", want) }, []contender{
			{"ours", func() { want = n - bad; must(d.ours.Exec(insert+fmt.Sprint(" REJECT LIMIT ", bad), flawed)) }},
			{"peer", func() { want = n; must(d.ours.Exec(insert, clean)) }},
		}}.medians(*rounds)
		compareAll(b, d.name+": 100k rows, 20 of them rejected", "the clean load", t)
	})
}
