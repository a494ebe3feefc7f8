package bench

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"testing"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

const selectOrders = "SELECT * FROM source"

var orderColumns = []string{"id", "customer", "placed_at", "total", "note", "email", "paid"}

// appendFromPostgres reads through pgx's own interface, in binary, and hands each row to the Appender.
func appendFromPostgres(from, to *database) {
	conn := must(to.inner.Conn(context.Background()))
	defer conn.Close()
	check(conn.Raw(func(inner any) error {
		appender := must(appenderTo("orders")(inner.(driver.Conn)))
		from.withPgx(func(ctx context.Context, source *pgx.Conn) {
			var id pgtype.UUID
			var total pgtype.Numeric
			var note pgtype.Text
			var o order
			must(pgx.ForEachRow(must(source.Query(ctx, selectOrders)), []any{&id, &o.Customer, &o.PlacedAt, &total, &note, &o.Email, &o.Paid}, func() error {
				if total.Exp != -2 && total.Int.Sign() != 0 {
					panic("a total is not in cents")
				}
				cents := duckdb.Decimal{Width: 12, Scale: 2, Value: total.Int}
				return appender.AppendRow(duckdb.UUID(id.Bytes), o.Customer, o.PlacedAt, cents, must(note.Value()), o.Email, o.Paid)
			}))
		})
		return appender.Close()
	}))
}

// copyFromDuckDB streams, so that the server writes while the client reads.
func copyFromDuckDB(from, to *database) {
	rows := must(from.inner.Query(selectOrders))
	defer rows.Close()
	row, targets := make([]any, len(orderColumns)), make([]any, len(orderColumns))
	for i := range row {
		targets[i] = &row[i]
	}
	to.withPgx(func(ctx context.Context, conn *pgx.Conn) {
		must(conn.CopyFrom(ctx, pgx.Identifier{"orders"}, orderColumns, pgx.CopyFromFunc(func() ([]any, error) {
			if !rows.Next() {
				return nil, rows.Err()
			}
			check(rows.Scan(targets...))
			row[0] = [16]byte(row[0].([]byte))
			row[3] = pgtype.Numeric{Int: row[3].(duckdb.Decimal).Value, Exp: -2, Valid: true}
			return row, nil
		})))
	})
}

// raceOrders has two contenders fill the table of orders, with and without its key.
func raceOrders(b *testing.B, d *database, work, peerName string, ours, peer func()) {
	for _, table := range []struct{ name, key string }{{"no key", keyless}, {"UUID key", keyed}} {
		b.Run(table.name, func(b *testing.B) {
			create := func() { d.reset(dropOrders, createOrders("orders", table.key)) }
			t := race{create, d.sameAfterEach(ordersDigest), []contender{{"ours", ours}, {"peer", peer}}}.medians(*rounds)
			compareAll(b, work+", "+table.name, peerName, t)
		})
	}
}

func BenchmarkCopy(b *testing.B) {
	duck, pg := openDuckDB(b), openPostgres(b)
	for _, d := range []*database{duck, pg} {
		d.exec(createOrders("source", keyless))
		must(d.ours.Exec("INSERT INTO source FROM TABLE ?", makeOrders(200_000, 1)))
	}
	pg.exec("VACUUM source")
	copied := func(from, to *sql.DB) func() {
		return func() { must(to.Exec(insertOrders, must(from.Query(selectOrders)))) }
	}
	b.Run("to DuckDB", func(b *testing.B) {
		raceOrders(b, duck, "200k orders from PostgreSQL to DuckDB", "pgx's rows into the Appender", copied(pg.inner, duck.ours), func() { appendFromPostgres(pg, duck) })
	})
	b.Run("to PostgreSQL", func(b *testing.B) {
		raceOrders(b, pg, "200k orders from DuckDB to PostgreSQL", "`sql.Rows` into `CopyFrom`", copied(duck.inner, pg.ours), func() { copyFromDuckDB(duck, pg) })
	})
}

func BenchmarkBoxedRows(b *testing.B) {
	d := openPostgres(b)
	var rows [][]any
	for _, o := range makeOrders(200_000, 1) {
		rows = append(rows, []any{[16]byte(o.ID), o.Customer, o.PlacedAt, o.Total, o.Note, o.Email, o.Paid})
	}
	raceOrders(b, d, "PostgreSQL: 200k orders as `[][]any`", "`CopyFromRows`", func() {
		must(d.ours.Exec("INSERT INTO orders (id, customer, placed_at, total, note, email, paid) FROM TABLE ?", rows))
	}, func() {
		d.withPgx(func(ctx context.Context, conn *pgx.Conn) {
			must(conn.CopyFrom(ctx, pgx.Identifier{"orders"}, orderColumns, pgx.CopyFromRows(rows)))
		})
	})
}
