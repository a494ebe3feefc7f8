package bench

import (
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// buildCommand builds the dbsl command into a folder.
func buildCommand(dir string) {
	build := exec.Command("go", "build", "-o", filepath.Join(dir, "dbsl"), "github.com/go-dbsl/go-dbsl/cmd/dbsl")
	build.Stderr = os.Stderr
	check(build.Run())
}

// command returns a run of the command in dir on a DuckDB file, which no other process may have open.
func command(dir, database string, args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(dir, "dbsl"), append(args, "--db", "duckdb:"+database)...)
}

func loadCommand(dir, database string) *exec.Cmd {
	return command(dir, database, "load", "--table", "coupon", filepath.Join(dir, "coupons.csv"))
}

// BenchmarkLoad runs the peer through the command too, so both pay for a start and a closing checkpoint.
func BenchmarkLoad(b *testing.B) {
	d, dir := openDuckDB(b), b.TempDir()
	path := filepath.Join(dir, "coupons.csv")
	buildCommand(dir)
	verify := d.withSource(makeCoupons(wideRows))
	d.exec("COPY source TO '" + path + "'")
	release := func() {
		d.reset(createCoupons("coupon"))
		check(d.ours.Close())
		check(d.inner.Close())
	}
	reopen := func() {
		d.inner = must(sql.Open("duckdb", d.dsn))
		verify()
	}
	peer := "SET preserve_insertion_order = false; INSERT INTO coupon SELECT * FROM read_csv('" + path + "', allow_quoted_nulls = false)"
	t := race{release, reopen, []contender{
		{"ours", func() { must(loadCommand(dir, d.dsn).Output()) }},
		{"engine", func() { must(command(dir, d.dsn, "sql", peer).Output()) }},
	}}.medians(*rounds)
	compare(b, "DuckDB: `dbsl load` of a CSV with 1M wide rows", "`INSERT … SELECT FROM read_csv`", t["ours"], t["engine"], within(2))
}
