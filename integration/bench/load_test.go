package bench

import (
	"cmp"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Here every contender is a whole process. DuckDB's own statements run through
// `dbsl sql`, so that both sides pay for a start and a closing checkpoint.

// buildCommand builds the dbsl command into a folder.
func buildCommand(dir string) {
	build := exec.Command("go", "build", "-o", filepath.Join(dir, "dbsl"), "github.com/go-dbsl/go-dbsl/cmd/dbsl")
	build.Stderr = os.Stderr
	check(build.Run())
}

// command returns a run of the command in dir. No other process may have a DuckDB file open.
func command(dir, dsn string, args ...string) *exec.Cmd {
	return inFolder(dir, filepath.Join(dir, "dbsl"), append(args, "--db", dsn)...)
}

func inFolder(dir, program string, args ...string) *exec.Cmd {
	run := exec.Command(program, args...)
	run.Dir, run.Stderr = dir, os.Stderr
	return run
}

func loadCommand(dir, database string) *exec.Cmd {
	return command(dir, "duckdb:"+database, "load", "--table", "coupon", "coupons.csv")
}

// release prepares the tables and lets go of a DuckDB file, and reopen takes it back.
func (d *database) release(statements ...string) {
	d.reset(statements...)
	check(d.ours.Close())
	check(d.inner.Close())
}

func (d *database) reopen() { d.inner = must(sql.Open("duckdb", d.dsn)) }

func BenchmarkLoadWide(b *testing.B) {
	d, dir := openDuckDB(b), b.TempDir()
	buildCommand(dir)
	verify := d.withSource(makeCoupons(wideRows))
	d.exec("COPY source TO '" + filepath.Join(dir, "coupons.csv") + "'")
	const peer = "SET preserve_insertion_order = false; INSERT INTO coupon SELECT * FROM read_csv('coupons.csv', allow_quoted_nulls = false)"
	t := race{func() { d.release(createCoupons("coupon")) }, func() { d.reopen(); verify() }, []contender{
		{"ours", func() { check(loadCommand(dir, d.dsn).Run()) }},
		{"engine", func() { check(command(dir, "duckdb:"+d.dsn, "sql", peer).Run()) }},
	}}.medians(*rounds)
	compare(b, "DuckDB: `dbsl load` of a CSV with 1M wide rows", "`INSERT … SELECT FROM read_csv`", t["ours"], t["engine"])
}

const (
	exportedOrders = `SELECT md5(i::VARCHAR)::UUID AS id, (hash(i) % 1000000)::BIGINT AS customer,
		TIMESTAMPTZ '2026-01-01 00:00:00+00' + to_microseconds(i * 31000017) AS placed, (hash(-i) % 1000000 / 100)::DECIMAL(12,2) AS amount,
		CASE WHEN i % 4 = 0 THEN 'leave at the door, no. ' || i % 97 END AS note, 'user' || customer || '@example.com' AS email, i % 3 = 0 AS paid
		FROM range(1000000) AS r (i)`
	dropExported   = "DROP TABLE IF EXISTS orders"
	createExported = "CREATE TABLE orders (id UUID %s, customer BIGINT, placed TIMESTAMPTZ, amount DECIMAL(12,2), note TEXT, email TEXT, paid BOOLEAN)"
	// exportedDigest suits both back ends, and the types that either contender infers.
	exportedDigest = `SELECT concat_ws(' ', count(*), min(id::TEXT), sum(customer), sum(extract(microseconds FROM placed)::BIGINT),
		sum(round(amount * 100)::BIGINT), sum(length(note)), sum(length(email)), sum(paid::INTEGER)) FROM orders`
)

// exportOrders writes 1M orders in each format beside the command, and returns their digest.
func exportOrders(d *database, dir string, extensions ...string) (digest string) {
	buildCommand(dir)
	d.exec("SET TimeZone = 'UTC'", "CREATE TABLE orders AS "+exportedOrders)
	for _, extension := range extensions {
		d.exec("COPY orders TO '" + filepath.Join(dir, "orders."+extension) + "'")
	}
	return d.value(exportedDigest)
}

func BenchmarkLoadDuckDB(b *testing.B) {
	d, dir := openDuckDB(b), b.TempDir()
	digest, dsn := exportOrders(d, dir, "csv", "csv.gz", "parquet", "jsonl"), "duckdb:"+d.dsn
	for _, c := range []struct {
		format, file string
		create       bool
	}{
		{"CSV", "orders.csv", false},
		{"gzipped CSV", "orders.csv.gz", false},
		{"Parquet", "orders.parquet", false},
		{"JSON Lines", "orders.jsonl", false},
		{"CSV with `--create`", "orders.csv", true},
		{"JSON Lines with `--create`", "orders.jsonl", true},
	} {
		b.Run(strings.ReplaceAll(c.format, "`", ""), func(b *testing.B) {
			prepare, peer, peerName := []string{dropExported, fmt.Sprintf(createExported, "")}, "INSERT INTO orders", "`INSERT … FROM 'file'`"
			if c.create {
				prepare, peer, peerName = prepare[:1], "CREATE TABLE orders AS", "`CREATE TABLE … AS FROM 'file'`"
			}
			t := race{func() { d.release(prepare...) }, func() { d.reopen(); d.expect(exportedDigest, digest) }, []contender{
				{"ours", func() { check(command(dir, dsn, "load", fmt.Sprint("--create=", c.create), c.file).Run()) }},
				{"engine", func() { check(command(dir, dsn, "sql", peer+" FROM '"+c.file+"'").Run()) }},
			}}.medians(*rounds)
			compare(b, "DuckDB: `dbsl load` of 1M orders, "+c.format, peerName, t["ours"], t["engine"])
		})
	}
}

// BenchmarkLoadExports has the orders as other programs write them.
func BenchmarkLoadExports(b *testing.B) {
	d, dir := openDuckDB(b), b.TempDir()
	exportOrders(d, dir)
	const digest = "SELECT sum(hash(t))::TEXT FROM t"
	cases := []struct {
		name, file, exported, options, table, reader string
	}{
		{
			"CSV with quotes, decimal commas and German dates", "t.csv",
			"strftime(placed, '%d.%m.%Y %H:%M:%S') AS placed, replace(amount::TEXT, '.', ',') AS amount", "(DELIMITER ';', FORCE_QUOTE *)",
			"placed TIMESTAMP, amount DECIMAL(12,2)", "read_csv('t.csv', decimal_separator = ',', timestampformat = '%d.%m.%Y %H:%M:%S')",
		},
		{
			"Parquet with floats and nanoseconds", "t.parquet", "placed::TIMESTAMP::TIMESTAMP_NS AS placed, amount::DOUBLE AS amount", "",
			"placed TIMESTAMP, amount DECIMAL(12,2)", "'t.parquet'",
		},
		{
			"JSON Lines with a list and a struct", "t.jsonl", "[customer, 1, 2] AS list, {'paid': paid, 'amount': amount} AS bill", "",
			"list BIGINT[], bill STRUCT(paid BOOLEAN, amount DECIMAL(12,2))", "'t.jsonl'",
		},
	}
	for _, c := range cases {
		d.exec("COPY (SELECT id, customer, email, " + c.exported + " FROM orders) TO '" + filepath.Join(dir, c.file) + "' " + c.options)
		create, first := "CREATE OR REPLACE TABLE t (id UUID, customer BIGINT, email TEXT, "+c.table+")", ""
		verify := func() {
			d.reopen()
			first = cmp.Or(first, d.value(digest))
			d.expect(digest, first)
		}
		t := race{func() { d.release(create) }, verify, []contender{
			{"ours", func() { check(command(dir, "duckdb:"+d.dsn, "load", c.file).Run()) }},
			{"engine", func() { check(command(dir, "duckdb:"+d.dsn, "sql", "INSERT INTO t FROM "+c.reader).Run()) }},
		}}.medians(*rounds)
		compare(b, "DuckDB: `dbsl load` of 1M orders, "+c.name, "`INSERT … FROM 'file'`", t["ours"], t["engine"])
	}
}

func psql(dir, dsn string, args ...string) *exec.Cmd {
	return inFolder(dir, "psql", append(args, "--no-psqlrc", "--set=ON_ERROR_STOP=1", dsn)...)
}

const copyExported = `\copy orders FROM 'orders.csv' CSV HEADER`

func BenchmarkLoadPostgres(b *testing.B) {
	d, dir := openPostgres(b), b.TempDir()
	digest := exportOrders(openDuckDB(b), dir, "csv")
	for _, c := range []struct{ name, key string }{{"no key", ""}, {"UUID key", "PRIMARY KEY"}} {
		b.Run(c.name, func(b *testing.B) {
			t := race{func() { d.reset(dropExported, fmt.Sprintf(createExported, c.key)) }, func() { d.expect(exportedDigest, digest) }, []contender{
				{"ours", func() { check(command(dir, d.dsn, "load", "orders.csv").Run()) }},
				{"psql", func() { check(psql(dir, d.dsn, "--command", copyExported).Run()) }},
			}}.medians(*rounds)
			compare(b, "PostgreSQL: `dbsl load` of 1M orders, CSV, "+c.name, "`psql \\copy`", t["ours"], t["psql"])
		})
	}
}

// BenchmarkCopyCommand stays within one kind of database, where that has a way of its own.
func BenchmarkCopyCommand(b *testing.B) {
	source, duck, dir := openDuckDB(b), openDuckDB(b), b.TempDir()
	digest, create := exportOrders(source, dir, "csv"), fmt.Sprintf(createExported, "")
	source.release()
	b.Run("DuckDB", func(b *testing.B) {
		attach := "ATTACH '" + source.dsn + "' AS source (READ_ONLY); INSERT INTO orders FROM source.orders"
		t := race{func() { duck.release(dropExported, create) }, func() { duck.reopen(); duck.expect(exportedDigest, digest) }, []contender{
			{"ours", func() {
				check(command(dir, "duckdb:"+duck.dsn, "copy", "--from", "duckdb:"+source.dsn, "--table", "orders").Run())
			}},
			{"peer", func() { check(command(dir, "duckdb:"+duck.dsn, "sql", attach).Run()) }},
		}}.medians(*rounds)
		compare(b, "DuckDB: `dbsl copy` of 1M orders between files", "`ATTACH` and `INSERT`", t["ours"], t["peer"])
	})

	b.Run("PostgreSQL", func(b *testing.B) {
		d := openPostgres(b)
		d.exec(create)
		check(psql(dir, d.dsn, "--command", copyExported).Run())
		d.exec("ALTER TABLE orders RENAME TO source", "VACUUM source")
		piped := func() {
			from := psql(dir, d.dsn, "--command", `\copy source TO STDOUT BINARY`)
			to := psql(dir, d.dsn, "--command", `\copy orders FROM STDIN BINARY`)
			to.Stdin = must(from.StdoutPipe())
			check(from.Start())
			check(to.Run())
			check(from.Wait())
		}
		t := race{func() { d.reset(dropExported, create) }, func() { d.expect(exportedDigest, digest) }, []contender{
			{"ours", func() { check(command(dir, d.dsn, "copy", "--from", d.dsn, "--table", "orders", "source").Run()) }},
			{"peer", piped},
		}}.medians(*rounds)
		compare(b, "PostgreSQL: `dbsl copy` of 1M orders", "a binary `\\copy` piped into another", t["ours"], t["peer"])
	})
}

func BenchmarkSQL(b *testing.B) {
	const query = "SELECT * FROM orders"
	duck, dir := openDuckDB(b), b.TempDir()
	digest, out := exportOrders(duck, dir, "csv"), filepath.Join(dir, "out.csv")
	printTo := func(run *exec.Cmd) {
		file := must(os.Create(out))
		run.Stdout = file
		check(run.Run())
		check(file.Close())
	}
	reader := openDuckDB(b)
	verify := func() {
		reader.exec("CREATE OR REPLACE VIEW orders AS FROM '" + out + "'")
		reader.expect(exportedDigest, digest)
		check(os.Remove(out))
	}

	duck.release()
	t := race{nil, verify, []contender{
		{"ours", func() { printTo(command(dir, "duckdb:"+duck.dsn, "sql", query)) }},
		{"engine", func() { check(command(dir, "duckdb:"+duck.dsn, "sql", "COPY orders TO 'out.csv'").Run()) }},
	}}.medians(*rounds)
	compare(b, "DuckDB: `dbsl sql` of 1M orders to CSV", "`COPY … TO`", t["ours"], t["engine"])

	d := openPostgres(b)
	d.exec(fmt.Sprintf(createExported, ""))
	check(psql(dir, d.dsn, "--command", copyExported).Run())
	d.reset("VACUUM orders")
	t = race{nil, verify, []contender{
		{"ours", func() { printTo(command(dir, d.dsn, "sql", query)) }},
		{"psql", func() { printTo(psql(dir, d.dsn, "--csv", "--command", query)) }},
	}}.medians(*rounds)
	compare(b, "PostgreSQL: `dbsl sql` of 1M orders to CSV", "`psql --csv`", t["ours"], t["psql"])
}
