package bench

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

type narrow struct {
	ID    int64
	Qty   int32
	Name  string
	Price float32
}

const (
	narrowColumns = " (id BIGINT, qty INTEGER, name VARCHAR, price REAL)"
	createNarrow  = "CREATE TABLE item (id BIGINT PRIMARY KEY, qty INTEGER, name VARCHAR, price REAL)"
	dropNarrow    = "DROP TABLE IF EXISTS item"
	narrowDigest  = "SELECT count(*) || ' ' || sum(id) || ' ' || sum(qty) FROM item"
)

func newNarrow(id int64) narrow { return narrow{id, 2, fmt.Sprint("item ", id%1000), 0.5} }

// fillNarrow stores n rows with the ids 0, step, 2*step and so on, and qty 1.
func fillNarrow(n, step int) string {
	return fmt.Sprintf("INSERT INTO item SELECT i::BIGINT * %d, 1, 'stored', 1 FROM generate_series(0, %d) AS s(i)", step, n-1)
}

// withPgx lends pgx's own connection.
func (d *database) withPgx(use func(context.Context, *pgx.Conn)) {
	ctx := context.Background()
	conn := must(d.inner.Conn(ctx))
	defer conn.Close()
	check(conn.Raw(func(inner any) error {
		use(ctx, inner.(*stdlib.Conn).Conn())
		return nil
	}))
}

func copyNarrow(ctx context.Context, conn *pgx.Conn, table string, rows []narrow) {
	row := make([]any, 4)
	must(conn.CopyFrom(ctx, pgx.Identifier{table}, []string{"id", "qty", "name", "price"}, pgx.CopyFromSlice(len(rows), func(i int) ([]any, error) {
		row[0], row[1], row[2], row[3] = rows[i].ID, rows[i].Qty, rows[i].Name, rows[i].Price
		return row, nil
	})))
}

// withStage is the hand-written way: the driver's bulk API into a temporary table, then some statements.
func (d *database) withStage(columns, statements string, copyTo func(context.Context, *pgx.Conn), appendTo func(*duckdb.Appender) error) {
	ctx := context.Background()
	conn := must(d.inner.Conn(ctx))
	defer conn.Close()
	must(conn.ExecContext(ctx, "BEGIN; CREATE TEMP TABLE stage"+columns))
	check(conn.Raw(func(inner any) error {
		if postgres, ok := inner.(*stdlib.Conn); ok {
			copyTo(ctx, postgres.Conn())
			return nil
		}
		return appendTo(must(duckdb.NewAppender(inner.(driver.Conn), "temp", "main", "stage")))
	}))
	must(conn.ExecContext(ctx, statements+"; DROP TABLE stage; COMMIT"))
}

func (d *database) staged(rows []narrow, statement string) {
	d.withStage(narrowColumns, statement, func(ctx context.Context, conn *pgx.Conn) { copyNarrow(ctx, conn, "stage", rows) },
		func(appender *duckdb.Appender) error {
			for _, r := range rows {
				check(appender.AppendRow(r.ID, r.Qty, r.Name, r.Price))
			}
			return appender.Close()
		})
}

func BenchmarkNarrow(b *testing.B) {
	const n = 500_000
	d, rows := openPostgres(b), make([]narrow, n)
	for i := range rows {
		rows[i] = newNarrow(int64(i))
	}
	columns := columnsOf(rows)
	copied := func() { d.withPgx(func(ctx context.Context, conn *pgx.Conn) { copyNarrow(ctx, conn, "item", rows) }) }
	d.exec(createNarrow)
	copied()
	t := race{func() { d.reset(dropNarrow, createNarrow) }, func() { d.expect(narrowDigest, fmt.Sprint(n, n*(n-1)/2, 2*n)) }, []contender{
		{"ours", func() { must(d.ours.Exec("INSERT INTO item VALUES (?, ?, ?, ?)", columns...)) }}, {"peer", copied}, d.copyAgain(b, "item", ""),
	}}.medians(3 * *rounds)
	compareAll(b, "PostgreSQL: 500k narrow rows, ascending keys", "`CopyFrom`", t)
}

// BenchmarkSmallBatches sends random keys, a tenth of them stored already, to a table of 10M rows.
func BenchmarkSmallBatches(b *testing.B) {
	const stored, step = 10_000_000, 1000
	onBothBackEnds(b, func(b *testing.B, d *database) {
		d.reset(createNarrow, fillNarrow(stored, step), "VACUUM ANALYZE item")
		random, added := rand.New(rand.NewPCG(3, 4)), map[int64]bool{}
		for _, size := range []int{1, 10, 100, 1000} {
			b.Run(fmt.Sprint(size), func(b *testing.B) {
				var columns, flat []any
				var result sql.Result
				var fresh int64
				peer := must(d.inner.Prepare("INSERT INTO item VALUES " + markers(size, 4) + " ON CONFLICT DO NOTHING"))
				t := race{func() {
					rows := make([]narrow, size)
					flat, fresh = nil, 0
					for i := range rows {
						id := random.Int64N(stored) * step
						if random.IntN(10) > 0 {
							id += 1 + random.Int64N(step-1)
							if !added[id] {
								fresh++
							}
							added[id] = true
						}
						rows[i] = newNarrow(id)
						flat = append(flat, id, rows[i].Qty, rows[i].Name, rows[i].Price)
					}
					columns = columnsOf(rows)
				}, func() {
					if got := must(result.RowsAffected()); got != fresh {
						panic(fmt.Sprintf("%d rows written, want %d", got, fresh))
					}
				}, []contender{
					{"ours", func() {
						result = must(d.ours.Exec("INSERT INTO item VALUES (?, ?, ?, ?) ACCEPTING DUPLICATE KEYS", columns...))
					}},
					{"values", func() { result = must(peer.Exec(flat...)) }},
				}}.medians(*rounds * min(100, max(20, 4000/size)))
				compare(b, fmt.Sprintf("%s: batch of %d into 10M rows", d.name, size), "prepared `VALUES … ON CONFLICT DO NOTHING`", t["ours"], t["values"])
				check(peer.Close())
			})
		}
		d.expect("SELECT count(*) FROM item", stored+len(added))
	})
}

// BenchmarkChanges sends 100k random rows to a table of 1M; for MODIFY half of them are new.
func BenchmarkChanges(b *testing.B) {
	const stored, n = 1_000_000, 100_000
	onBothBackEnds(b, func(b *testing.B, d *database) {
		const set = "qty = excluded.qty, name = excluded.name, price = excluded.price"
		for _, c := range []struct{ verb, ours, staged string }{
			{
				"MODIFY", "MODIFY item FROM TABLE ?",
				"INSERT INTO item SELECT * FROM stage ON CONFLICT (id) DO UPDATE SET " + set,
			},
			{
				"UPDATE", "UPDATE item FROM TABLE ?",
				"UPDATE item SET " + set + " FROM stage AS excluded WHERE item.id = excluded.id",
			},
			{"DELETE", "DELETE FROM item FROM TABLE ?", "DELETE FROM item USING stage WHERE item.id = stage.id"},
		} {
			b.Run(c.verb, func(b *testing.B) {
				rows := make([]narrow, n)
				for i, at := range rand.New(rand.NewPCG(5, 6)).Perm(stored)[:n] {
					rows[i] = newNarrow(2 * int64(at))
					if c.verb == "MODIFY" {
						rows[i].ID += int64(i % 2)
					}
				}
				t := race{
					func() { d.reset(dropNarrow, createNarrow, fillNarrow(stored, 2), "VACUUM ANALYZE item") },
					func() { d.expect(narrowDigest, digestAfter(c.verb, stored, rows)) },
					[]contender{
						{"ours", func() { must(d.ours.Exec(c.ours, rows)) }},
						{"staged", func() { d.staged(rows, c.staged) }},
					},
				}.medians(*rounds)
				work := fmt.Sprintf("%s: %s of 100k rows in 1M", d.name, c.verb)
				compare(b, work, "a staging table and one statement", t["ours"], t["staged"])
			})
		}
	})
}

// digestAfter works out narrowDigest for a table of even ids after a change.
func digestAfter(verb string, stored int64, rows []narrow) string {
	count, ids, qty := stored, stored*(stored-1), stored
	for _, r := range rows {
		switch {
		case verb == "DELETE":
			count, ids, qty = count-1, ids-r.ID, qty-1
		case r.ID%2 == 1:
			count, ids, qty = count+1, ids+r.ID, qty+2
		default:
			qty++
		}
	}
	return fmt.Sprint(count, ids, qty)
}

func BenchmarkPassThrough(b *testing.B) {
	onBothBackEnds(b, func(b *testing.B, d *database) {
		d.reset(createNarrow, fillNarrow(1000, 1))
		lookUp := func(db *sql.DB) func() {
			return func() {
				var qty int
				check(db.QueryRow("SELECT qty FROM item WHERE id = $1", 500).Scan(&qty))
				if qty != 1 {
					panic("the wrong row")
				}
			}
		}
		t := race{contenders: []contender{{"ours", lookUp(d.ours)}, {"inner", lookUp(d.inner)}}}.medians(1000 * *rounds)
		extra := testing.AllocsPerRun(200, lookUp(d.ours)) - testing.AllocsPerRun(200, lookUp(d.inner))
		compare(b, fmt.Sprintf("%s: a passed-through query (%+.0f allocations)", d.name, extra), "the inner driver", t["ours"], t["inner"])
	})
}

func BenchmarkPassThroughWithSlice(b *testing.B) {
	d := openPostgres(b)
	d.reset("CREATE TABLE post (tags text[], n int)", "INSERT INTO post VALUES ('{go}', 0)")
	update := func(db *sql.DB) func() {
		return func() { must(db.Exec("UPDATE post SET n = n + 1 WHERE tags && $1", []string{"go", "sql"})) }
	}
	t := race{contenders: []contender{{"ours", update(d.ours)}, {"inner", update(d.inner)}}}.medians(200 * *rounds)
	d.expect("SELECT n FROM post", 400**rounds)
	compare(b, "PostgreSQL: a passed-through `UPDATE … WHERE tags && $1`", "the inner driver", t["ours"], t["inner"])
}
