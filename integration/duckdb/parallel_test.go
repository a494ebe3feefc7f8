package duckdb_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

const (
	rowGroupRows = 122_880
	tableHeap    = "CREATE TABLE heap (id INTEGER)"
	insertHeap   = "INSERT INTO heap VALUES (?)"
)

func hinted(hint, insert string) string {
	return strings.Replace(insert, "INSERT", "INSERT /*+ "+hint+" */", 1)
}

// plans checks the planned degree, and that its reason has a word.
func plans(o *Outcome, degree int, word string) *Outcome {
	o.T.Helper()
	if o.Err != nil || o.PlannedDegree != degree || !ContainsFold(o.DegreeReason, word) {
		o.Failf("planned degree %d (%s), %v; want %d (%s)", o.PlannedDegree, o.DegreeReason, o.Err, degree, word)
	}
	return o
}

// explain plans a statement for so many rows.
func explain(c *Connection, statement string, rows int) *Outcome {
	o := &Outcome{T: c.F.T, Statement: fmt.Sprintf("%s for %d rows", statement, rows)}
	report, err := dbsl.Explain(Background, c.Conn, statement, rows)
	o.Err = err
	if err == nil {
		o.Report = *report
	}
	return o
}

func TestDegreePrecedence(t *testing.T) {
	f := DuckDB.Open(t, dbsl.WithMaxDegree(8), dbsl.WithTableDegree("DECLARED", 3))
	f.Setup(tableHeap, "CREATE TABLE declared (id INTEGER)")
	conn := f.Connect(t)
	const declared = "INSERT INTO declared VALUES (?)"
	rows := IDs(1, 10_001)
	run := func(statement string, degree int, word string) {
		t.Helper()
		plans(explain(conn, statement, len(rows)), degree, word)
		plans(conn.Exec(statement, rows).Writes(len(rows)), degree, word)
	}
	run(insertHeap, 1, "row")
	run(declared, 3, "table")

	conn.Exec("ALTER SESSION FORCE PARALLEL DML PARALLEL 4").Affects(0)
	run(declared, 4, "session")
	run(hinted("PARALLEL(5)", declared), 5, "hint")
	run(hinted("PARALLEL(1)", declared), 1, "hint")
	run(declared+" OPTION (MAXDOP 6)", 6, "hint")
	run(declared+Accept+" option(maxdop 2)", 2, "hint")
	run(hinted("PARALLEL(64)", declared), 8, "max_degree")

	conn.Exec("ALTER SESSION FORCE PARALLEL DML PARALLEL 9").Affects(0)
	run(declared, 8, "max_degree")
	conn.Exec("alter session disable parallel dml").Affects(0)
	run(declared, 1, "session")
	run(hinted("PARALLEL(2)", declared), 2, "hint")
	conn.Exec("ALTER SESSION ENABLE PARALLEL DML").Affects(0)
	run(declared, 3, "table")

	conn.Exec("ALTER SESSION FORCE PARALLEL DML PARALLEL 0").Fails("PARALLEL")
	conn.Exec(declared+" OPTION (MAXDOP many)", rows).Fails("MAXDOP")
	conn.Exec(declared+" OPTION (MAXDOP 2)", 1).Affects(1)
}

func TestSessionDegreeDoesNotLeak(t *testing.T) {
	f := DuckDB.Open(t, dbsl.WithMaxDegree(8))
	f.DB.SetMaxOpenConns(1)
	f.Setup(tableHeap)
	const force = "ALTER SESSION FORCE PARALLEL DML PARALLEL 4"
	rows := IDs(1, 10_001)

	conn := f.Connect(t)
	conn.Exec(force).Affects(0)
	plans(conn.Exec(insertHeap, rows), 4, "session")
	Must(t, conn.Close())
	plans(f.Exec(insertHeap, rows), 1, "")

	tx := f.Begin(t)
	tx.Exec(force).Affects(0)
	plans(tx.Exec(insertHeap, rows), 4, "session")
	Must(t, tx.Commit())
	plans(f.Exec(insertHeap, rows), 1, "")

	f.Exec(force).Affects(0)
	plans(f.Exec(insertHeap, rows), 1, "")
}

func TestDegreeFollowsTheSize(t *testing.T) {
	f := DuckDB.Open(t, dbsl.WithMaxDegree(4))
	f.Setup(tableHeap)
	conn := f.Connect(t)
	for rows, degree := range map[int]int{10_001: 1, 2*rowGroupRows - 1: 1, 2 * rowGroupRows: 2, 4*rowGroupRows - 1: 3, 4 * rowGroupRows: 4} {
		plans(explain(conn, insertHeap, rows), degree, "row")
	}
	plans(explain(conn, insertHeap, 100*rowGroupRows), 4, "max_degree")
	plans(explain(f.With(t).Connect(t), insertHeap, 10_000*rowGroupRows), runtime.NumCPU(), "max_degree")
	f.WantCount("heap", 0)
}

func TestDegreeSettingsFromFiles(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup(tableHeap)
	folder := t.TempDir()
	Must(t, os.WriteFile(filepath.Join(folder, "db2cli.ini"), []byte("[COMMON]\ndbsl/max_degree=6\n"), 0o600))
	Must(t, os.WriteFile(filepath.Join(folder, "profile"), []byte("dbsl/max_degree = 2\ndbsl/table_degree/main.heap = 5\n"), 0o600))
	profile := dbsl.WithProfile(filepath.Join(folder, "profile"))
	plans(f.With(t, profile).Exec(insertHeap, IDs(1, 10_001)), 2, "max_degree")
	t.Setenv("DB2CLIINIPATH", folder)
	plans(f.With(t, profile).Exec(insertHeap, IDs(1, 10_001)), 5, "table")
}

func TestWhatMakesAnInsertSerial(t *testing.T) {
	f := DuckDB.Open(t, dbsl.WithMaxDegree(4))
	f.Setup(tableHeap, "CREATE SEQUENCE s", "CREATE TABLE drawn (id BIGINT DEFAULT nextval('s'), place INTEGER)")
	serial := func(o *Outcome, word string) {
		t.Helper()
		if plans(o, 1, word).InBulk().ObservedDegree != 1 {
			o.Failf("the observed degree is %d", o.ObservedDegree)
		}
	}
	serial(f.Exec(hinted("PARALLEL(4)", insertHeap), IDs(1, 10_000)), "parallel_threshold")
	plans(f.Exec(hinted("PARALLEL(4)", insertHeap), IDs(1, 10_001)), 4, "hint")

	n := 2*rowGroupRows + 1000
	serial(f.Exec(hinted("PARALLEL(4)", "INSERT INTO drawn (place) VALUES (?)"), IDs(1, n)), "sequence")
	serial(f.Exec(hinted("PARALLEL(4)", "INSERT INTO drawn VALUES (nextval('s'), ?)"), IDs(n+1, 2*n)), "sequence")
	f.WantCount("drawn WHERE id = place", 2*n)
	// A sequence that is not drawn from is no obstacle.
	plans(f.Exec("INSERT INTO drawn VALUES (?, 0)", IDs(1, n)), 2, "")
}

func TestObservedDegreeIsCounted(t *testing.T) {
	f := DuckDB.Open(t, dbsl.WithMaxDegree(4))
	f.Setup(tableHeap, "SET threads = 1")
	rows := IDs(1, 4*rowGroupRows)
	observe := func(hint int) int {
		return plans(f.Exec(hinted(fmt.Sprintf("PARALLEL(%d)", hint), insertHeap), rows), hint, "hint").ObservedDegree
	}
	if observed := observe(4); observed != 1 {
		t.Errorf("an engine with one thread was observed at degree %d", observed)
	}
	f.Setup("SET threads = 4")
	if observed := observe(1); observed != 1 {
		t.Errorf("degree 1 was observed as %d", observed)
	}
	// On a busy machine one thread may do it all, so several statements get their chance.
	observed := 0
	for attempt := 0; attempt < 30 && observed < 2; attempt++ {
		observed = observe(2)
	}
	if observed != 2 {
		t.Errorf("degree 2 was observed as %d", observed)
	}
}

func TestRowGroupsComeOutFull(t *testing.T) {
	f := DuckDB.Open(t, dbsl.WithMaxDegree(8))
	f.Setup("SET threads = 8")
	for _, n := range []int{100_000, 2 * rowGroupRows, 300_000, 5*rowGroupRows + 60_000} {
		f.Setup("CREATE OR REPLACE TABLE heap (id INTEGER)")
		got := f.Exec(insertHeap, IDs(1, n)).Writes(n)
		sizes := QueryRows(t, f.Plain, `SELECT SUM(count) FROM pragma_storage_info('heap')
			WHERE column_path = '[0]' GROUP BY row_group_id ORDER BY 1`)
		if fewest := (n + rowGroupRows - 1) / rowGroupRows; len(sizes) != fewest {
			t.Errorf("%d rows at degree %d made row groups of %v, where %d would do", n, got.PlannedDegree, sizes, fewest)
		}
	}
}

func TestUsersKeepTheirInsertionOrder(t *testing.T) {
	f := DuckDB.Open(t, dbsl.WithMaxDegree(2))
	f.Setup(tableHeap, "CREATE TABLE checked (id INTEGER CHECK (id > 0))")
	const setting = "SELECT current_setting('preserve_insertion_order')"
	conn := f.Connect(t)
	rows := IDs(1, 2*rowGroupRows)

	// Another connection watches while the parallel insert runs.
	done := make(chan *Outcome, 1)
	go func() { done <- conn.Exec(insertHeap, rows) }()
	for len(done) == 0 {
		f.WantRows(setting, "true")
	}
	plans((<-done), 2, "")
	conn.WantRows(setting, "true")

	conn.Exec("INSERT INTO checked VALUES (?)", append(rows, 0)).FailsAt(len(rows)+1, "")
	conn.WantRows(setting, "true")
	conn.Exec("BEGIN").Affects(0)
	conn.Exec("INSERT INTO checked VALUES (?)", append(rows, 0)).Fails()
	conn.Exec("ROLLBACK").Affects(0)
	conn.WantRows(setting, "true")

	conn.Exec("SET preserve_insertion_order = false").Affects(0)
	plans(conn.Exec(insertHeap, rows), 2, "")
	conn.WantRows(setting, "false")

	// A serial insert keeps its order whatever the user has set.
	f.Setup("CREATE TABLE ordered (id INTEGER)")
	plans(conn.Exec(hinted("PARALLEL(1)", "INSERT INTO ordered VALUES (?)"), rows), 1, "hint")
	f.WantCount("ordered WHERE id = rowid + 1", len(rows))
}
