package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const sparseRows, sparseKeys = 200_000, 12

// sparseTable has, in turn, an integer, a text and an integer with a default for the keys that a line may omit.
func sparseTable(constraint string) (create, digest string) {
	var columns, sums []string
	for key := range sparseKeys {
		columns = append(columns, fmt.Sprintf("k%d %s", key, []string{"INTEGER", "TEXT", "INTEGER DEFAULT 7"}[key%3]))
		sums = append(sums, fmt.Sprintf("coalesce(sum(k%d::INTEGER), 0)", key))
	}
	create = "CREATE TABLE t (id INTEGER PRIMARY KEY" + constraint + ", " + strings.Join(columns, ", ") + ")"
	return create, "SELECT (" + strings.Join(sums, " + ") + ")::BIGINT FROM t"
}

// writeSparse writes JSON Lines with so many patterns of omitted keys.
// It returns the sum of the table's values after an insert, and after an update of rows that hold 1 everywhere.
func writeSparse(path string, patterns int) (inserted, updated int) {
	random := rand.New(rand.NewPCG(1, 2))
	given := random.Perm(1 << sparseKeys)[:patterns]
	var lines bytes.Buffer
	for id := range sparseRows {
		fmt.Fprintf(&lines, `{"id":%d`, id)
		pattern := given[random.IntN(patterns)]
		for key := range sparseKeys {
			if pattern&(1<<key) == 0 {
				inserted, updated = inserted+[]int{0, 0, 7}[key%3], updated+1
				continue
			}
			value := random.IntN(1000)
			fmt.Fprintf(&lines, `,"k%d":%d`, key, value)
			inserted, updated = inserted+value, updated+value
		}
		lines.WriteString("}\n")
	}
	check(os.WriteFile(path, lines.Bytes(), 0o600))
	return inserted, updated
}

// BenchmarkLoadSparse has no peer, since no other loader tells an omitted key from a null.
func BenchmarkLoadSparse(b *testing.B) {
	dir := b.TempDir()
	buildCommand(dir)
	onBothBackEnds(b, func(b *testing.B, d *database) {
		results := [][]string{{"Patterns of keys", "Insert", "`--modify`, new rows", "`--modify`, stored rows", "The same with a CHECK"}}
		for _, patterns := range []int{4, 1000} {
			inserted, updated := writeSparse(filepath.Join(dir, "t.jsonl"), patterns)
			results = append(results, []string{
				fmt.Sprint(patterns),
				sparseLoad{want: inserted}.time(d, dir),
				sparseLoad{want: inserted, modifies: true}.time(d, dir),
				sparseLoad{want: updated, modifies: true, stored: sparseRows}.time(d, dir),
				sparseLoad{want: updated, modifies: true, stored: sparseRows, constraint: " CHECK (id >= 0)"}.time(d, dir),
			})
		}
		tabulate(b, d.name+": `dbsl load` of 200,000 JSON lines that omit different keys, in ms", results...)
	})
}

// sparseLoad is a load of t.jsonl into a table with so many stored rows.
type sparseLoad struct {
	modifies     bool
	constraint   string
	stored, want int
}

func (l sparseLoad) time(d *database, dir string) string {
	create, digest := sparseTable(l.constraint)
	fill := fmt.Sprintf("INSERT INTO t SELECT i%s FROM generate_series(0, %d) AS r (i)", strings.Repeat(", 1", sparseKeys), l.stored-1)
	dsn, prepare, reopen := d.dsn, d.reset, func() {}
	if d.name == "DuckDB" {
		dsn, prepare, reopen = "duckdb:"+d.dsn, d.release, d.reopen
	}
	t := race{
		func() { prepare("DROP TABLE IF EXISTS t", create, fill, "ANALYZE t") },
		func() { reopen(); d.expect(digest, l.want) },
		[]contender{{"ours", func() { check(command(dir, dsn, "load", fmt.Sprint("--modify=", l.modifies), "t.jsonl").Run()) }}},
	}.medians(*rounds)
	return milliseconds(t["ours"])
}
