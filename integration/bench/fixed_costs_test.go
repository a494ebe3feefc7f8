package bench

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// This file times what a statement costs beside its rows: reading its text, and describing its table.

// BenchmarkLongStatement passes a VALUES list of 2,000 rows through, as GORM's CreateInBatches does.
func BenchmarkLongStatement(b *testing.B) {
	const n = 2000
	var args []any
	for i := range n {
		r := newNarrow(int64(i))
		args = append(args, r.ID, r.Qty, r.Name, r.Price)
	}
	insert := "INSERT INTO item VALUES " + markers(n, 4)
	ways := []struct {
		name string
		run  func(db *sql.DB, round int)
	}{
		{"Exec", func(db *sql.DB, _ int) { must(db.Exec(insert, args...)) }},
		{"NewText", func(db *sql.DB, round int) { must(db.Exec(fmt.Sprint(insert, " -- ", round), args...)) }},
		{"Query", func(db *sql.DB, _ int) {
			rows := must(db.Query(insert+" RETURNING id", args...))
			for id := 0; rows.Next(); {
				check(rows.Scan(&id))
			}
			check(rows.Err())
		}},
		{"Prepare", func(db *sql.DB, _ int) {
			prepared := must(db.Prepare(insert))
			must(prepared.Exec(args...))
			check(prepared.Close())
		}},
	}
	onBothBackEnds(b, func(b *testing.B, d *database) {
		d.reset("CREATE TABLE item" + narrowColumns)
		for _, way := range ways {
			b.Run(way.name, func(b *testing.B) {
				d.reset("TRUNCATE item")
				runs := 0
				t := race{before: func() { runs++ }, contenders: []contender{
					{"ours", func() { way.run(d.ours, runs) }}, {"peer", func() { way.run(d.inner, runs) }},
				}}.medians(*rounds)
				d.expect("SELECT count(*) FROM item", runs*n)
				compareAll(b, d.name+": a passed-through insert of 2,000 rows, "+way.name, "the inner driver", t)
			})
		}
	})
}

// BenchmarkSubqueryOfKeys counts the rows of a table of 2M that have, or lack, one of some random keys.
func BenchmarkSubqueryOfKeys(b *testing.B) {
	const stored = 2_000_000
	d := openPostgres(b)
	d.reset(createNarrow, fillNarrow(stored, 1), "VACUUM ANALYZE item")
	for _, c := range []struct {
		operator, peer string
		keys, want     int
	}{
		{"IN", "= ANY", 100_000, 100_000}, {"NOT IN", "<> ALL", 100_000, stored - 100_000}, {"NOT IN", "<> ALL", 1_000_000, stored - 1_000_000},
	} {
		b.Run(fmt.Sprint(strings.ReplaceAll(c.operator, " ", ""), c.keys), func(b *testing.B) {
			keys := rand.New(rand.NewPCG(1, 2)).Perm(stored)[:c.keys]
			count := func(db *sql.DB, condition string) func() {
				return func() {
					var found int
					check(db.QueryRow("SELECT sum(qty) FROM item WHERE id "+condition, keys).Scan(&found))
					if found != c.want {
						panic(fmt.Sprint(found, " rows were found"))
					}
				}
			}
			t := race{contenders: []contender{
				{"ours", count(d.ours, c.operator+" (SELECT value FROM TABLE(?) AS k)")}, {"peer", count(d.inner, c.peer+" ($1)")},
			}}.medians(*rounds)
			compareAll(b, fmt.Sprintf("PostgreSQL: `%s` over `TABLE(?)` of %d keys", c.operator, c.keys), "`"+c.peer+"`", t)
		})
	}
}

// BenchmarkFirstStatement writes to a table that has just been made anew.
func BenchmarkFirstStatement(b *testing.B) {
	first := func(b *testing.B, d *database, work string, c cell, n int, ours func(batch)) {
		rows := newBatch(c.rows(0, n))
		t := race{
			func() { d.reset(c.ddl...) },
			func() { d.expect("SELECT count(*) FROM "+c.table, n) },
			[]contender{{"ours", func() { ours(rows) }}, {"peer", func() { c.peer.run(d, c.table, rows.names, rows.boxed) }}},
		}.medians(3 * *rounds)
		compareAll(b, d.name+": the first statement after DDL, "+work, c.peer.name, t)
	}
	b.Run("DuckDB", func(b *testing.B) {
		const insert, onSKU = "INSERT INTO product (sku, parent, qty) ", " ON CONFLICT (sku) DO UPDATE SET qty = product.qty + excluded.qty"
		d, c := openDuckDB(b), numberedCell(cell{peer: fromStage(insert + "SELECT * FROM stage" + onSKU)})
		c.ddl = append([]string{"DROP TABLE IF EXISTS product", "DROP SEQUENCE IF EXISTS ids"}, c.ddl...)
		first(b, d, "an upsert of 5,000 rows", c, 5000, func(rows batch) { must(d.ours.Exec(insert+"VALUES (?, ?, ?)"+onSKU, rows.columns...)) })
	})
	b.Run("PostgreSQL", func(b *testing.B) {
		d := openPostgres(b)
		d.exec(append(lookupTable("product"), lookupTable("orders")...)...)
		c := cell{
			table: "line", peer: copyFrom,
			rows: rowsOf(func(key int64) orderLine { return orderLine{key / 4, int32(key % 4), key % 1000, 2, 9.5} }),
			ddl: []string{"DROP TABLE IF EXISTS line", `CREATE TABLE line (order_id INTEGER REFERENCES orders, line INTEGER,
				product_id INTEGER REFERENCES product, qty INTEGER, price DOUBLE PRECISION, PRIMARY KEY (order_id, line))`},
		}
		first(b, d, "1,000 rows with foreign keys", c, 1000, func(rows batch) { must(d.ours.Exec("INSERT INTO line FROM TABLE ?", rows.structs)) })
	})
}
