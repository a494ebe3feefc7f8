package harness

import (
	"database/sql"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/dbsl"
)

// Tester is what *testing.T and *rapid.T have in common.
type Tester interface {
	Helper()
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// TableT is the table that most cases write.
const TableT = "CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, v VARCHAR(10))"

// Item is a row of TableT.
type Item struct {
	ID int
	V  string
}

// Fixture is a fresh database, open through the driver and through the inner driver.
type Fixture struct {
	*Target
	Mode
	T     Tester
	DSN   string
	DB    *sql.DB
	Plain *sql.DB
}

// Open returns a fixture that lasts as long as the test.
func (tg *Target) Open(t *testing.T, options ...dbsl.Option) *Fixture {
	t.Helper()
	return tg.OpenUnder(t, Mode{}, options...)
}

// OpenUnder is Open in a mode.
func (tg *Target) OpenUnder(t *testing.T, m Mode, options ...dbsl.Option) *Fixture {
	t.Helper()
	f := &Fixture{Target: tg, Mode: m, T: t, DSN: tg.NewDatabase(t)}
	f.DB = f.OpenPool(t, f.DSN, options...)
	var err error
	f.Plain, err = tg.OpenPlain(f.DSN)
	Must(t, err)
	t.Cleanup(func() { Must(t, f.Plain.Close()) })
	return f
}

// With returns the same database behind another pool of the driver.
func (f *Fixture) With(t *testing.T, options ...dbsl.Option) *Fixture {
	t.Helper()
	other := f.In(t)
	other.DB = f.OpenPool(t, f.DSN, options...)
	return other
}

// In returns the same pools, reporting to another test.
func (f *Fixture) In(t Tester) *Fixture {
	other := *f
	other.T = t
	return &other
}

// OpenPool opens the driver on a connection string, for as long as the test lasts.
func OpenPool(t *testing.T, dsn string, options ...dbsl.Option) *sql.DB {
	t.Helper()
	return Mode{}.OpenPool(t, dsn, options...)
}

// Must ends the test on an error.
func Must(t Tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

// Setup runs statements on the inner driver.
func (f *Fixture) Setup(statements ...string) {
	f.T.Helper()
	for _, statement := range statements {
		if _, err := f.Plain.Exec(statement); err != nil {
			f.T.Fatalf("%s: %v", statement, err)
		}
	}
}

// WantRows checks a query on the inner driver. A row is its cells joined by |.
func (f *Fixture) WantRows(query string, want ...string) {
	f.T.Helper()
	WantSameRows(f.T, query, QueryRows(f.T, f.Plain, query), want)
}

// WantT checks all of TableT.
func (f *Fixture) WantT(want ...string) {
	f.T.Helper()
	f.WantRows("SELECT id, v FROM t ORDER BY id", want...)
}

// WantCount checks the number of rows in what follows FROM.
func (f *Fixture) WantCount(from string, want int) {
	f.T.Helper()
	f.WantRows("SELECT COUNT(*) FROM "+from, fmt.Sprint(want))
}

// WantSameRows ends the test at the first row that differs.
func WantSameRows(t Tester, what string, got, want []string) {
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

// QueryRows returns a query's rows, each as its cells joined by |.
func QueryRows(t Tester, on Runner, query string, args ...any) []string {
	t.Helper()
	lines, err := ReadRows(on.QueryContext(Background, query, args...))
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return lines
}

// ReadRows is QueryRows for the results of a Query call.
func ReadRows(rows *sql.Rows, err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	values, cells := make([]any, len(names)), make([]string, len(names))
	pointers := Mapped(IDs(0, len(names)-1), func(i int) any { return &values[i] })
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

// IDs returns the numbers from first to last.
func IDs(first, last int) []int {
	numbers := make([]int, last-first+1)
	for i := range numbers {
		numbers[i] = first + i
	}
	return numbers
}

// Items returns rows of TableT with the ids from first to last.
func Items(first, last int, v string) []Item {
	return Mapped(IDs(first, last), func(id int) Item { return Item{id, v} })
}

// Mapped converts each element of a slice.
func Mapped[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, value := range from {
		to[i] = convert(value)
	}
	return to
}

// DsnWith returns the fixture's connection string with a setting added.
func (f *Fixture) DsnWith(name, value string) string {
	switch {
	case f.Backend == cli_ini.Db2:
		return strings.TrimSuffix(f.DSN, ";") + ";" + name + "=" + value
	case strings.Contains(f.DSN, "?"):
		return f.DSN + "&" + name + "=" + url.QueryEscape(value)
	}
	return f.DSN + "?" + name + "=" + url.QueryEscape(value)
}
