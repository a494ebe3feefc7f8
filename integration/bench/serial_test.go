package bench

import (
	"database/sql"
	"fmt"
	"slices"
	"testing"
)

// This file times PostgreSQL's tables with a serial id.

type member struct {
	Email string `db:"email"`
	Name  string `db:"name"`
	Seen  int64  `db:"seen"`
}

// BenchmarkUpsertOnIndex upserts by a unique index that leaves deleted rows out. Half the rows are stored.
func BenchmarkUpsertOnIndex(b *testing.B) {
	raceCells(b, func(backEnd string) (cells []cell) {
		if backEnd != "PostgreSQL" {
			return nil
		}
		for _, index := range []struct{ name, parts string }{{"partial", "(email)"}, {"expression", "(lower(email))"}} {
			const into, living = "INSERT INTO account (email, name, seen) ", " WHERE deleted_at IS NULL"
			conflict := " ON CONFLICT " + index.parts + living + " DO UPDATE SET name = excluded.name, seen = excluded.seen"
			cells = append(cells, cell{
				name: index.name, table: "account", every: 2,
				statement: into + "VALUES ($1, $2, $3)" + conflict, peer: fromStage(into + "SELECT * FROM stage" + conflict),
				digest: "SELECT count(*) FROM account WHERE seen >= $1",
				rows:   rowsOf(func(key int64) member { return member{fmt.Sprint(key, "@example.com"), "a name", key} }),
				ddl: []string{
					"CREATE TABLE account (id bigserial PRIMARY KEY, email text NOT NULL, name text, seen bigint, deleted_at timestamptz)",
					"CREATE UNIQUE INDEX ON account " + index.parts + living,
				},
			})
		}
		return cells
	})
}

// BenchmarkReturningColumns inserts as an ORM does: in a transaction, on a connection that knows the table.
func BenchmarkReturningColumns(b *testing.B) {
	const n, insert = 100_000, "INSERT INTO product (sku, kind) "
	const table = `CREATE TABLE product (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
		sku text, kind integer, created_at timestamptz DEFAULT now())`
	skus, kinds := make([]string, n), slices.Repeat([]int32{2}, n)
	for i := range skus {
		skus[i] = fmt.Sprint("sku ", i)
	}
	readAll := func(db *sql.DB, statement string) func() {
		return func() {
			tx := must(db.Begin())
			rows, count := must(tx.Query(statement, skus, kinds)), 0
			cells := make([]any, len(must(rows.Columns())))
			for i := range cells {
				cells[i] = new(any)
			}
			for ; rows.Next(); count++ {
				check(rows.Scan(cells...))
			}
			check(tx.Commit())
			if count != n {
				panic(fmt.Sprint(count, " rows, ", rows.Err()))
			}
		}
	}
	d := openPostgres(b)
	related := append(lookupTable("kind"), table, "ALTER TABLE product ADD FOREIGN KEY (kind) REFERENCES kind, ADD UNIQUE (sku)")
	for _, c := range []struct {
		name, list string
		ddl        []string
	}{
		{"the id", "id", []string{table}},
		{"three columns", "id, sku, created_at", []string{table}},
		{"a foreign key and an index", "id", related},
	} {
		b.Run(c.name, func(b *testing.B) {
			before := func() {
				d.recreate(c.ddl)
				must(d.ours.Exec(insert+"VALUES (?, ?)", skus[:0], kinds[:0]))
			}
			t := race{before: before, contenders: []contender{
				{"ours", readAll(d.ours, insert+"VALUES (?, ?) RETURNING "+c.list)},
				{"peer", readAll(d.inner, insert+"SELECT unnest($1::text[]), unnest($2::integer[]) RETURNING "+c.list)},
			}}.medians(*rounds)
			compareAll(b, "PostgreSQL: 100k rows with `RETURNING`, "+c.name, "`unnest` of two lists", t)
		})
	}
}
