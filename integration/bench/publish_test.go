package bench

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

// The table on this page says what is published: each row ends in the name of its benchmark.
const pagePath = "../../docs/performance.md"

var (
	// pageRow finds a row's work and peer, and after three figures its benchmark.
	pageRow     = regexp.MustCompile("(?m)^(\\|[^|\n]+\\|[^|\n]+\\|)(?:[^|\n]*\\|){3} `(.+)` \\|$")
	machineLine = regexp.MustCompile(`(?m)^Measured on .*$`)
)

// publishRows runs the benchmarks of the chosen rows, and writes their figures into the page.
func publishRows(m *testing.M, chosen *regexp.Regexp) error {
	if !hasArrow {
		return errors.New("-publish needs -tags duckdb_arrow, for the strongest peer on DuckDB")
	}
	var benchmarks, patterns []string
	for _, row := range pageRow.FindAllStringSubmatch(string(must(os.ReadFile(pagePath))), -1) {
		if name := row[2]; chosen.MatchString(name) {
			benchmarks = append(benchmarks, name)
			patterns = append(patterns, "^Benchmark"+strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^")+"$")
		}
	}
	if len(benchmarks) == 0 {
		return fmt.Errorf("no row of %s matches %s", pagePath, chosen)
	}
	check(flag.Set("test.bench", strings.Join(patterns, "|")))
	check(flag.Set("test.benchtime", "1x"))
	if pgtest.Main(m) != 0 {
		return errors.New("a benchmark failed, so nothing is published")
	}
	// The page is read again, since it may have been edited during the run.
	page := withResults(string(must(os.ReadFile(pagePath))))
	check(os.WriteFile(pagePath, []byte(page), 0o644))
	missing := slices.DeleteFunc(benchmarks, func(name string) bool { return resultOf(name) != nil })
	if len(missing) > 0 {
		return fmt.Errorf("these rows name no comparison, and are left as they were: %q", missing)
	}
	return nil
}

// resultOf returns the first comparison that a benchmark has made, or nil.
func resultOf(benchmark string) *comparison {
	i := slices.IndexFunc(comparisons, func(c comparison) bool { return c.benchmark == benchmark })
	if i < 0 {
		return nil
	}
	return &comparisons[i]
}

func withResults(page string) string {
	page = machineLine.ReplaceAllLiteralString(page, fmt.Sprintf("Measured on %d cores of %s, %s/%s, %s, over at least %d rounds.",
		runtime.NumCPU(), processor(), runtime.GOOS, runtime.GOARCH, runtime.Version(), *rounds))
	return pageRow.ReplaceAllStringFunc(page, func(line string) string {
		row := pageRow.FindStringSubmatch(line)
		c := resultOf(row[2])
		if c == nil {
			return line
		}
		return fmt.Sprintf("%s %s | %s | %.2fx | `%s` |", row[1], milliseconds(c.ours), milliseconds(c.theirs), c.speed(), c.benchmark)
	})
}

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	for line := range strings.Lines(string(info)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == "model name" {
			return strings.TrimSpace(value)
		}
	}
	return "an unnamed processor"
}
