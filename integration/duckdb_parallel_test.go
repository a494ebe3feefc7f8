package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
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
func (o *outcome) plans(degree int, word string) *outcome {
	o.t.Helper()
	if o.err != nil || o.PlannedDegree != degree || !containsFold(o.DegreeReason, word) {
		o.failf("planned degree %d (%s), %v; want %d (%s)", o.PlannedDegree, o.DegreeReason, o.err, degree, word)
	}
	return o
}

// explain plans a statement for so many rows.
func (c *connection) explain(statement string, rows int) *outcome {
	o := &outcome{t: c.f.t, statement: fmt.Sprintf("%s for %d rows", statement, rows)}
	report, err := dbsl.Explain(background, c.Conn, statement, rows)
	o.err = err
	if err == nil {
		o.Report = *report
	}
	return o
}

func TestDegreePrecedence(t *testing.T) {
	f := duckDB.open(t, dbsl.WithMaxDegree(8), dbsl.WithTableDegree("DECLARED", 3))
	f.setup(tableHeap, "CREATE TABLE declared (id INTEGER)")
	conn := f.connect(t)
	const declared = "INSERT INTO declared VALUES (?)"
	rows := ids(1, 10_001)
	run := func(statement string, degree int, word string) {
		t.Helper()
		conn.explain(statement, len(rows)).plans(degree, word)
		conn.exec(statement, rows).writes(len(rows)).plans(degree, word)
	}
	run(insertHeap, 1, "row")
	run(declared, 3, "table")

	conn.exec("ALTER SESSION FORCE PARALLEL DML PARALLEL 4").affects(0)
	run(declared, 4, "session")
	run(hinted("PARALLEL(5)", declared), 5, "hint")
	run(hinted("PARALLEL(1)", declared), 1, "hint")
	run(declared+" OPTION (MAXDOP 6)", 6, "hint")
	run(declared+accept+" option(maxdop 2)", 2, "hint")
	run(hinted("PARALLEL(64)", declared), 8, "max_degree")

	conn.exec("ALTER SESSION FORCE PARALLEL DML PARALLEL 9").affects(0)
	run(declared, 8, "max_degree")
	conn.exec("alter session disable parallel dml").affects(0)
	run(declared, 1, "session")
	run(hinted("PARALLEL(2)", declared), 2, "hint")
	conn.exec("ALTER SESSION ENABLE PARALLEL DML").affects(0)
	run(declared, 3, "table")

	conn.exec("ALTER SESSION FORCE PARALLEL DML PARALLEL 0").fails("PARALLEL")
	conn.exec(declared+" OPTION (MAXDOP many)", rows).fails("MAXDOP")
	conn.exec(declared+" OPTION (MAXDOP 2)", 1).affects(1)
}

func TestSessionDegreeDoesNotLeak(t *testing.T) {
	f := duckDB.open(t, dbsl.WithMaxDegree(8))
	f.db.SetMaxOpenConns(1)
	f.setup(tableHeap)
	const force = "ALTER SESSION FORCE PARALLEL DML PARALLEL 4"
	rows := ids(1, 10_001)

	conn := f.connect(t)
	conn.exec(force).affects(0)
	conn.exec(insertHeap, rows).plans(4, "session")
	must(t, conn.Close())
	f.exec(insertHeap, rows).plans(1, "")

	tx := f.begin(t)
	tx.exec(force).affects(0)
	tx.exec(insertHeap, rows).plans(4, "session")
	must(t, tx.Commit())
	f.exec(insertHeap, rows).plans(1, "")

	f.exec(force).affects(0)
	f.exec(insertHeap, rows).plans(1, "")
}

func TestDegreeFollowsTheSize(t *testing.T) {
	f := duckDB.open(t, dbsl.WithMaxDegree(4))
	f.setup(tableHeap)
	conn := f.connect(t)
	for rows, degree := range map[int]int{10_001: 1, 2*rowGroupRows - 1: 1, 2 * rowGroupRows: 2, 4*rowGroupRows - 1: 3, 4 * rowGroupRows: 4} {
		conn.explain(insertHeap, rows).plans(degree, "row")
	}
	conn.explain(insertHeap, 100*rowGroupRows).plans(4, "max_degree")
	f.with(t).connect(t).explain(insertHeap, 10_000*rowGroupRows).plans(runtime.NumCPU(), "max_degree")
	f.wantCount("heap", 0)
}

func TestDegreeSettingsFromFiles(t *testing.T) {
	f := duckDB.open(t)
	f.setup(tableHeap)
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "db2cli.ini"), []byte("[COMMON]\ndbsl/max_degree=6\n"), 0o600))
	must(t, os.WriteFile(filepath.Join(folder, "profile"), []byte("dbsl/max_degree = 2\ndbsl/table_degree/main.heap = 5\n"), 0o600))
	profile := dbsl.WithProfile(filepath.Join(folder, "profile"))
	f.with(t, profile).exec(insertHeap, ids(1, 10_001)).plans(2, "max_degree")
	t.Setenv("DB2CLIINIPATH", folder)
	f.with(t, profile).exec(insertHeap, ids(1, 10_001)).plans(5, "table")
}

func TestWhatMakesAnInsertSerial(t *testing.T) {
	f := duckDB.open(t, dbsl.WithMaxDegree(4))
	f.setup(tableHeap, "CREATE SEQUENCE s", "CREATE TABLE drawn (id BIGINT DEFAULT nextval('s'), place INTEGER)")
	serial := func(o *outcome, word string) {
		t.Helper()
		if o.plans(1, word).inBulk().ObservedDegree != 1 {
			o.failf("the observed degree is %d", o.ObservedDegree)
		}
	}
	serial(f.exec(hinted("PARALLEL(4)", insertHeap), ids(1, 10_000)), "parallel_threshold")
	f.exec(hinted("PARALLEL(4)", insertHeap), ids(1, 10_001)).plans(4, "hint")

	n := 2*rowGroupRows + 1000
	serial(f.exec(hinted("PARALLEL(4)", "INSERT INTO drawn (place) VALUES (?)"), ids(1, n)), "sequence")
	serial(f.exec(hinted("PARALLEL(4)", "INSERT INTO drawn VALUES (nextval('s'), ?)"), ids(n+1, 2*n)), "sequence")
	f.wantCount("drawn WHERE id = place", 2*n)
	// A sequence that is not drawn from is no obstacle.
	f.exec("INSERT INTO drawn VALUES (?, 0)", ids(1, n)).plans(2, "")
}

func TestObservedDegreeIsCounted(t *testing.T) {
	f := duckDB.open(t, dbsl.WithMaxDegree(4))
	f.setup(tableHeap, "SET threads = 1")
	rows := ids(1, 4*rowGroupRows)
	observe := func(hint int) int {
		return f.exec(hinted(fmt.Sprintf("PARALLEL(%d)", hint), insertHeap), rows).plans(hint, "hint").ObservedDegree
	}
	if observed := observe(4); observed != 1 {
		t.Errorf("an engine with one thread was observed at degree %d", observed)
	}
	f.setup("SET threads = 4")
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
	f := duckDB.open(t, dbsl.WithMaxDegree(8))
	f.setup("SET threads = 8")
	for _, n := range []int{100_000, 2 * rowGroupRows, 300_000, 5*rowGroupRows + 60_000} {
		f.setup("CREATE OR REPLACE TABLE heap (id INTEGER)")
		got := f.exec(insertHeap, ids(1, n)).writes(n)
		sizes := queryRows(t, f.plain, `SELECT SUM(count) FROM pragma_storage_info('heap')
			WHERE column_path = '[0]' GROUP BY row_group_id ORDER BY 1`)
		if fewest := (n + rowGroupRows - 1) / rowGroupRows; len(sizes) != fewest {
			t.Errorf("%d rows at degree %d made row groups of %v, where %d would do", n, got.PlannedDegree, sizes, fewest)
		}
	}
}

func TestUsersKeepTheirInsertionOrder(t *testing.T) {
	f := duckDB.open(t, dbsl.WithMaxDegree(2))
	f.setup(tableHeap, "CREATE TABLE checked (id INTEGER CHECK (id > 0))")
	const setting = "SELECT current_setting('preserve_insertion_order')"
	conn := f.connect(t)
	rows := ids(1, 2*rowGroupRows)

	// Another connection watches while the parallel insert runs.
	done := make(chan *outcome, 1)
	go func() { done <- conn.exec(insertHeap, rows) }()
	for len(done) == 0 {
		f.wantRows(setting, "true")
	}
	(<-done).plans(2, "")
	conn.wantRows(setting, "true")

	conn.exec("INSERT INTO checked VALUES (?)", append(rows, 0)).failsAt(len(rows)+1, "")
	conn.wantRows(setting, "true")
	conn.exec("BEGIN").affects(0)
	conn.exec("INSERT INTO checked VALUES (?)", append(rows, 0)).fails()
	conn.exec("ROLLBACK").affects(0)
	conn.wantRows(setting, "true")

	conn.exec("SET preserve_insertion_order = false").affects(0)
	conn.exec(insertHeap, rows).plans(2, "")
	conn.wantRows(setting, "false")

	// A serial insert keeps its order whatever the user has set.
	f.setup("CREATE TABLE ordered (id INTEGER)")
	conn.exec(hinted("PARALLEL(1)", "INSERT INTO ordered VALUES (?)"), rows).plans(1, "hint")
	f.wantCount("ordered WHERE id = rowid + 1", len(rows))
}
