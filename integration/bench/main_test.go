// Package bench measures go-dbsl beside its peers. CONTRIBUTING.md gives the commands.
package bench

import (
	"database/sql"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/go-dbsl/go-dbsl/dbsl/duckdb"
	_ "github.com/go-dbsl/go-dbsl/dbsl/postgres"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

var (
	rounds  = flag.Int("rounds", 9, "times that each contender runs; the median counts")
	publish = flag.String("publish", "", "measure and rewrite the rows of docs/performance.md whose benchmark matches this `regexp`")
)

// hasArrow says that the benchmarks beside an Arrow view are built.
var hasArrow bool

func TestMain(m *testing.M) {
	if job := os.Getenv(memoryJobVariable); job != "" {
		os.Exit(runMemoryJob(job))
	}
	if job := os.Getenv(peakJobVariable); job != "" {
		os.Exit(runPeakJob(job))
	}
	flag.Parse()
	if *publish == "" {
		os.Exit(pgtest.Main(m))
	}
	err := publishRows(m, regexp.MustCompile(*publish))
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// check panics, because a benchmark's helpers also run on other goroutines and in a child process.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

// contender is one way to do a piece of work.
type contender struct {
	name string
	run  func()
}

// race is some work with the ways to do it.
type race struct {
	// before and after run around each run, untimed; after checks the resulting table.
	before, after func()
	contenders    []contender
}

// times holds a time for each contender's name.
type times map[string]time.Duration

// medians runs the contenders in turn, round after round and starting with
// another each time, so that a noisy spell falls on all of them alike.
func (r race) medians(rounds int) times {
	runs := make([][]time.Duration, len(r.contenders))
	for round := range rounds {
		for turn := range r.contenders {
			i := (round + turn) % len(r.contenders)
			if r.before != nil {
				r.before()
			}
			start := time.Now()
			r.contenders[i].run()
			runs[i] = append(runs[i], time.Since(start))
			if r.after != nil {
				r.after()
			}
		}
	}
	medians := times{}
	for i, c := range r.contenders {
		slices.Sort(runs[i])
		medians[c.name] = runs[i][len(runs[i])/2]
	}
	return medians
}

// database is a live back end, through this driver and through the inner one.
type database struct {
	name        string
	ours, inner *sql.DB
	dsn         string // the inner driver's
}

func open(b *testing.B, name, ours, driver, inner string) *database {
	d := &database{name, must(sql.Open("dbsl", ours)), must(sql.Open(driver, inner)), inner}
	b.Cleanup(func() {
		check(d.ours.Close())
		check(d.inner.Close())
	})
	return d
}

func openDuckDB(b *testing.B) *database {
	path := filepath.Join(b.TempDir(), "bench.duckdb")
	return open(b, "DuckDB", "duckdb:"+path, "duckdb", path)
}

func openPostgres(b *testing.B, settings ...string) *database {
	dsn := pgtest.Start(b, settings...).DSN()
	return open(b, "PostgreSQL", dsn, "pgx", dsn)
}

func onBothBackEnds(b *testing.B, run func(*testing.B, *database)) {
	b.Run("DuckDB", func(b *testing.B) { run(b, openDuckDB(b)) })
	b.Run("PostgreSQL", func(b *testing.B) { run(b, openPostgres(b)) })
}

func (d *database) exec(statements ...string) {
	for _, statement := range statements {
		must(d.inner.Exec(statement))
	}
}

// reset prepares the tables, and leaves no work over for the next run to pay for.
func (d *database) reset(statements ...string) {
	d.exec(append(statements, "CHECKPOINT")...)
	runtime.GC()
}

func (d *database) value(query string) (value string) {
	check(d.inner.QueryRow(query).Scan(&value))
	return value
}

func (d *database) expect(query string, want any) {
	if got := d.value(query); got != fmt.Sprint(want) {
		panic(fmt.Sprintf("%s gave %s, want %v", query, got, want))
	}
}

// markers returns rows of $n markers for a VALUES list.
func markers(rows, columns int) string {
	tuples := make([]string, rows)
	for r := range tuples {
		row := make([]string, columns)
		for c := range row {
			row[c] = fmt.Sprint("$", r*columns+c+1)
		}
		tuples[r] = "(" + strings.Join(row, ", ") + ")"
	}
	return strings.Join(tuples, ", ")
}
