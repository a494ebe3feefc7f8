package bench

import (
	"database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

var cliffRows = flag.Int("cliff-rows", 100_000, "rows of the benchmarks for skewed keys, clashes and trees")

// BenchmarkSkewedKeys sets keys of a Zipf distribution beside keys that occur once each. Versions rise, so every row takes effect.
func BenchmarkSkewedKeys(b *testing.B) {
	n := *cliffRows
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.1, 1, uint64(n-1))
	even, skewed, versions := random.Perm(n), make([]int, n), make([]int, n)
	for i := range n {
		skewed[i], versions[i] = int(zipf.Uint64()), i+1
	}
	const merge = "MERGE INTO hot USING (VALUES (CAST(? AS BIGINT), CAST(? AS BIGINT))) AS s (version, id) ON hot.id = s.id "
	const inserts = " WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.version, 1)"
	onBothBackEnds(b, func(b *testing.B, d *database) {
		for _, c := range []struct{ name, statement, check string }{
			{"version", "INSERT INTO hot (version, id) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET version = excluded.version WHERE excluded.version > hot.version", ""},
			{"counter", "UPDATE hot SET n = n + ? WHERE id = ?", ""},
			{"checked counter", "UPDATE hot SET n = n + ? WHERE id = ?", " CHECK (n >= 0)"},
			{"merge", merge + "WHEN MATCHED AND s.version > hot.version THEN UPDATE SET version = s.version, n = hot.n + 1" + inserts, ""},
		} {
			b.Run(c.name, func(b *testing.B) {
				write := func(keys []int) func() {
					return func() {
						if affected := must(must(d.ours.Exec(c.statement, versions, keys)).RowsAffected()); affected != int64(n) {
							panic(fmt.Sprint(affected, " rows were affected"))
						}
					}
				}
				t := race{
					before: func() {
						d.reset("DROP TABLE IF EXISTS hot", "CREATE TABLE hot (id BIGINT PRIMARY KEY, version BIGINT, n BIGINT"+c.check+")",
							fmt.Sprintf("INSERT INTO hot SELECT i, 0, 0 FROM generate_series(0, %d) AS g (i)", n-1), "ANALYZE hot")
					},
					contenders: []contender{{"ours", write(skewed)}, {"peer", write(even)}},
				}.medians(*rounds)
				compareAll(b, fmt.Sprintf("%s: %d rows with skewed keys, %s", d.name, n, c.name), "the same with distinct keys", t)
			})
		}
	})
}

// BenchmarkClashes has one row in 500 want the email of another. Half the rows are stored.
func BenchmarkClashes(b *testing.B) {
	type user struct {
		ID    int
		Email string
		Score int
	}
	n := *cliffRows
	clean, clashing := make([]user, n), make([]user, n)
	for i := range n {
		clean[i] = user{i, fmt.Sprint(i, "@example.com"), 1}
		clashing[i] = clean[i]
		if i%500 == 499 {
			clashing[i].Email = clean[i-7].Email
		}
	}
	d := openDuckDB(b)
	write := func(users []user, skipped int) func() {
		return func() {
			result := must(d.ours.Exec("MODIFY member FROM TABLE ? ACCEPTING DUPLICATE KEYS", users))
			if affected := must(result.RowsAffected()); affected != int64(n-skipped) {
				panic(fmt.Sprint(affected, " rows were affected"))
			}
		}
	}
	t := race{
		before: func() {
			d.reset("DROP TABLE IF EXISTS member", "CREATE TABLE member (id BIGINT PRIMARY KEY, email VARCHAR UNIQUE, score INTEGER)",
				fmt.Sprintf("INSERT INTO member SELECT i, i || '@example.com', 0 FROM range(%d) AS g (i)", n/2))
		},
		contenders: []contender{{"ours", write(clashing, n/500)}, {"peer", write(clean, 0)}},
	}.medians(*rounds)
	compareAll(b, fmt.Sprintf("DuckDB: MODIFY of %d rows, of which one in 500 clashes on a second key", n), "the same without clashes", t)
}

// BenchmarkTree writes a stored tree again, with new names. In the changed one, some rows move and some are new.
func BenchmarkTree(b *testing.B) {
	type node struct {
		ID     int
		Parent *int
		Name   string
	}
	n := *cliffRows
	same := make([]node, n)
	for i := 1; i < n; i++ {
		same[i] = node{i, new((i - 1) / 4), "new"}
	}
	changed := append([]node{}, same...)
	for i := 999; i < n; i += 1000 {
		changed[i].Parent = new(0) // a row with children is rejected for that
		changed = append(changed, node{n + i, new(i), "leaf"})
	}
	d := openDuckDB(b)
	for _, c := range []struct {
		name     string
		rows     []node
		rejected int
	}{{"unchanged", same, 0}, {"changed", changed, n / 4000}} {
		b.Run(c.name, func(b *testing.B) {
			write := func(table string, rejected int) func() {
				return func() {
					var report dbsl.Report
					must(d.ours.ExecContext(dbsl.WithReport(b.Context(), &report), "MODIFY "+table+" FROM TABLE ? REJECT LIMIT UNLIMITED", c.rows))
					if len(report.Rejected) != rejected {
						panic(fmt.Sprint(len(report.Rejected), " rows were rejected"))
					}
				}
			}
			t := race{
				before: func() {
					d.exec("DROP TABLE IF EXISTS tree", "CREATE TABLE tree (id BIGINT PRIMARY KEY, parent BIGINT REFERENCES tree (id), name VARCHAR)")
					must(d.ours.Exec("INSERT INTO tree (id, parent) FROM TABLE ?", same))
					d.reset("DROP TABLE IF EXISTS flat", "CREATE TABLE flat (id BIGINT PRIMARY KEY, parent BIGINT, name VARCHAR)", "INSERT INTO flat FROM tree")
				},
				contenders: []contender{{"ours", write("tree", c.rejected)}, {"peer", write("flat", 0)}},
			}.medians(*rounds)
			compareAll(b, fmt.Sprintf("DuckDB: MODIFY … REJECT LIMIT of a tree of %d rows, %s", n, c.name), "the same without the foreign key", t)
		})
	}
}

// BenchmarkUpsertReturning asks for the id of each row, of which half are stored.
func BenchmarkUpsertReturning(b *testing.B) {
	const upsert = "INSERT INTO tag (code) VALUES (?) ON CONFLICT (code) DO UPDATE SET uses = tag.uses + 1"
	n := *cliffRows
	d, codes, ids := openDuckDB(b), rand.New(rand.NewPCG(1, 2)).Perm(n), make([]int64, n)
	t := race{func() {
		d.reset("DROP TABLE IF EXISTS tag", "CREATE OR REPLACE SEQUENCE ids",
			"CREATE TABLE tag (id BIGINT DEFAULT nextval('ids') PRIMARY KEY, code BIGINT UNIQUE, uses INTEGER DEFAULT 1)",
			fmt.Sprintf("INSERT INTO tag (code) FROM range(0, %d, 2)", n))
	}, d.sameAfterEach("SELECT sum(hash(id, code, uses))::VARCHAR FROM tag"), []contender{
		{"ours", func() { must(d.ours.Exec(upsert+" RETURNING id INTO ?", codes, sql.Out{Dest: &ids})) }},
		{"peer", func() { must(d.ours.Exec(upsert, codes)) }},
	}}.medians(*rounds)
	compareAll(b, fmt.Sprintf("DuckDB: an upsert of %d rows with `RETURNING … INTO ?`", n), "the same without", t)
}
