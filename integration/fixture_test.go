package integration

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

// tester is what *testing.T and *rapid.T have in common.
type tester interface {
	Helper()
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// tableT is the table that most cases write.
const tableT = "CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, v VARCHAR(10))"

// item is a row of tableT.
type item struct {
	ID int
	V  string
}

// fixture is a fresh database, open through the driver and through the inner driver.
type fixture struct {
	*target
	mode
	t     tester
	dsn   string
	db    *sql.DB
	plain *sql.DB
}

// open returns a fixture that lasts as long as the test.
func (tg *target) open(t *testing.T, options ...dbsl.Option) *fixture {
	t.Helper()
	return tg.openUnder(t, mode{}, options...)
}

func (tg *target) openUnder(t *testing.T, m mode, options ...dbsl.Option) *fixture {
	t.Helper()
	f := &fixture{target: tg, mode: m, t: t, dsn: tg.newDatabase(t)}
	f.db = f.openPool(t, f.dsn, options...)
	var err error
	f.plain, err = tg.openPlain(f.dsn)
	must(t, err)
	t.Cleanup(func() { must(t, f.plain.Close()) })
	return f
}

// with returns the same database behind another pool of the driver.
func (f *fixture) with(t *testing.T, options ...dbsl.Option) *fixture {
	t.Helper()
	other := f.in(t)
	other.db = f.openPool(t, f.dsn, options...)
	return other
}

// in returns the same pools, reporting to another test.
func (f *fixture) in(t tester) *fixture {
	other := *f
	other.t = t
	return &other
}

func openPool(t *testing.T, dsn string, options ...dbsl.Option) *sql.DB {
	t.Helper()
	return mode{}.openPool(t, dsn, options...)
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

// setup runs statements on the inner driver.
func (f *fixture) setup(statements ...string) {
	f.t.Helper()
	for _, statement := range statements {
		if _, err := f.plain.Exec(statement); err != nil {
			f.t.Fatalf("%s: %v", statement, err)
		}
	}
}

// wantRows checks a query on the inner driver. A row is its cells joined by |.
func (f *fixture) wantRows(query string, want ...string) {
	f.t.Helper()
	wantSameRows(f.t, query, queryRows(f.t, f.plain, query), want)
}

// wantT checks all of tableT.
func (f *fixture) wantT(want ...string) {
	f.t.Helper()
	f.wantRows("SELECT id, v FROM t ORDER BY id", want...)
}

// wantCount checks the number of rows in what follows FROM.
func (f *fixture) wantCount(from string, want int) {
	f.t.Helper()
	f.wantRows("SELECT COUNT(*) FROM "+from, fmt.Sprint(want))
}

func wantSameRows(t tester, what string, got, want []string) {
	t.Helper()
	if slices.Equal(got, want) {
		return
	}
	first := 0
	for first < min(len(got), len(want)) && got[first] == want[first] {
		first++
	}
	t.Fatalf("%s: %d rows, want %d; from row %d\n got %.300q\nwant %.300q", what, len(got), len(want), first+1,
		got[first:min(first+5, len(got))], want[first:min(first+5, len(want))])
}

// queryRows returns a query's rows, each as its cells joined by |.
func queryRows(t tester, on runner, query string, args ...any) []string {
	t.Helper()
	lines, err := readRows(on.QueryContext(background, query, args...))
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return lines
}

func readRows(rows *sql.Rows, err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	values, cells := make([]any, len(names)), make([]string, len(names))
	pointers := mapped(ids(0, len(names)-1), func(i int) any { return &values[i] })
	var lines []string
	for rows.Next() {
		if err := rows.Scan(pointers...); err != nil {
			return nil, err
		}
		for i, value := range values {
			cells[i] = cell(value)
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return lines, rows.Err()
}

// cell spells a value in the same way whichever driver read it.
func cell(value any) string {
	switch v := value.(type) {
	case nil:
		return "NULL"
	case []byte:
		return string(v)
	case time.Time:
		return v.Format("2006-01-02 15:04:05.999999999")
	}
	return fmt.Sprint(value)
}

// ids returns the numbers from first to last.
func ids(first, last int) []int {
	numbers := make([]int, last-first+1)
	for i := range numbers {
		numbers[i] = first + i
	}
	return numbers
}

// items returns rows of tableT with the ids from first to last.
func items(first, last int, v string) []item {
	return mapped(ids(first, last), func(id int) item { return item{id, v} })
}

func mapped[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, value := range from {
		to[i] = convert(value)
	}
	return to
}
