package bench

import (
	"context"
	"database/sql/driver"
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/jackc/pgx/v5"
)

const nestedRows = 100_000

type address struct {
	Street string  `db:"street"`
	Zip    int32   `db:"zip"`
	Lat    float64 `db:"lat"`
}

// appendNumbered feeds each value, after its number, to duckdb-go's Appender.
func appendNumbered[T any](d *database, table string, values []T) {
	conn := must(d.inner.Conn(context.Background()))
	defer conn.Close()
	check(conn.Raw(func(inner any) error {
		appender := must(appenderTo(table)(inner.(driver.Conn)))
		for i, value := range values {
			check(appender.AppendRow(int64(i), value))
		}
		return appender.Close()
	}))
}

func BenchmarkStructColumn(b *testing.B) {
	for _, rows := range []int{5000, nestedRows} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) { raceStructs(b, rows) })
	}
}

func raceStructs(b *testing.B, rows int) {
	d := openDuckDB(b)
	ids, structs, maps := make([]int64, rows), make([]address, rows), make([]map[string]any, rows)
	for i := range ids {
		a := address{fmt.Sprint(i%900, " Harbour Street"), int32(10_000 + i%80_000), float64(i) / 1000}
		ids[i], structs[i], maps[i] = int64(i), a, map[string]any{"street": a.Street, "zip": a.Zip, "lat": a.Lat}
	}
	const (
		create = "CREATE TABLE customer (id BIGINT, home STRUCT(street VARCHAR, zip INTEGER, lat DOUBLE))"
		insert = "INSERT INTO customer VALUES (?, ?)"
		digest = "SELECT sum(hash(id, home))::VARCHAR FROM customer"
	)
	d.exec(create)
	appendNumbered(d, "customer", maps)
	want := d.value(digest)
	t := race{func() { d.reset("TRUNCATE customer") }, func() { d.expect(digest, want) }, []contender{
		{"maps", func() { must(d.ours.Exec(insert, ids, maps)) }},
		{"structs", func() { must(d.ours.Exec(insert, ids, structs)) }},
		{"appended maps", func() { appendNumbered(d, "customer", maps) }},
		{"appended structs", func() { appendNumbered(d, "customer", structs) }},
	}}.medians(*rounds)
	compare(b, fmt.Sprintf("DuckDB: %d STRUCT values from maps", rows), "duckdb-go's Appender", t["maps"], t["appended maps"])
	compare(b, "DuckDB: the same from structs", "duckdb-go's Appender", t["structs"], t["appended structs"])
}

// BenchmarkNestedColumn times the other types that hold values.
func BenchmarkNestedColumn(b *testing.B) {
	for _, c := range []struct {
		name, column string
		value        func(i int) any
	}{
		{"texts", "VARCHAR[]", func(i int) any { return []string{"web", fmt.Sprint("campaign ", i%50), "returning visitor"} }},
		{"integers", "INTEGER[]", func(i int) any { return []int32{int32(i), 7, int32(i % 300), 1, 2} }},
		{"floats", "FLOAT[16]", func(i int) any { return slices.Repeat([]float32{float32(i) / 7, 1 / float32(i+3)}, 8) }},
		{"map", "MAP(VARCHAR, INTEGER)", func(i int) any { return duckdb.Map{"clicks": int32(i), "views": int32(7), "orders": int32(1)} }},
	} {
		for _, rows := range []int{5000, nestedRows} {
			b.Run(fmt.Sprint(c.name, "/", rows), func(b *testing.B) {
				d, ids, values := openDuckDB(b), make([]int64, rows), make([]any, rows)
				for i := range ids {
					ids[i], values[i] = int64(i), c.value(i)
				}
				d.exec("CREATE TABLE nest (id BIGINT, x " + c.column + ")")
				const digest = "SELECT sum(hash(id, list_sort(string_split_regex(x::VARCHAR, '[{}, ]'))))::VARCHAR FROM nest"
				t := race{func() { d.reset("TRUNCATE nest") }, d.sameAfterEach(digest + " WHERE id % 100 = 0"), []contender{
					{"ours", func() { must(d.ours.Exec("INSERT INTO nest VALUES (?, ?)", ids, values)) }},
					{"peer", func() { appendNumbered(d, "nest", values) }},
				}}.medians(*rounds)
				compareAll(b, fmt.Sprintf("DuckDB: %d values of %s", rows, c.column), "duckdb-go's Appender", t)
			})
		}
	}
}

type visit struct {
	ID     int64
	Tags   []string
	Pages  []int32
	Took   time.Duration
	Client netip.Addr
	Spent  float64
	Home   address
}

func makeVisits() []visit {
	visits := make([]visit, nestedRows)
	for i := range visits {
		visits[i] = visit{
			ID: int64(i), Tags: []string{"web", fmt.Sprint("campaign ", i%50)}, Pages: []int32{int32(i), 7, int32(i % 300)},
			Took: time.Duration(i) * time.Millisecond, Client: netip.AddrFrom4([4]byte{192, 0, 2, byte(i)}),
			Spent: float64(i) / 100, Home: address{"Harbour Street", int32(i), 54.5},
		}
	}
	return visits
}

func copyVisits(ctx context.Context, conn *pgx.Conn, visits []visit) {
	columns := []string{"id", "tags", "pages", "took", "client", "spent", "home"}
	must(conn.CopyFrom(ctx, pgx.Identifier{"visit"}, columns, pgx.CopyFromSlice(len(visits), func(i int) ([]any, error) {
		v := &visits[i]
		return []any{v.ID, v.Tags, v.Pages, v.Took, v.Client, v.Spent, v.Home}, nil
	})))
}

func BenchmarkEverydayTypes(b *testing.B) {
	d, visits := openPostgres(b), makeVisits()
	const digest = "SELECT sum(hashtext(visit::text)) FROM visit"
	byPgx := func() { d.withPgx(func(ctx context.Context, conn *pgx.Conn) { copyVisits(ctx, conn, visits) }) }
	d.exec("CREATE TABLE visit (id bigint, tags text[], pages int[], took interval, client inet, spent numeric, home jsonb)")
	byPgx()
	want := d.value(digest)
	t := race{func() { d.reset("TRUNCATE visit") }, func() { d.expect(digest, want) }, []contender{
		{"ours", func() { must(d.ours.Exec("INSERT INTO visit FROM TABLE ?", visits)) }},
		{"copy", byPgx},
	}}.medians(*rounds)
	compare(b, "PostgreSQL: 100k rows with arrays, interval, inet, numeric and jsonb", "pgx's `CopyFrom`", t["ours"], t["copy"])
}
