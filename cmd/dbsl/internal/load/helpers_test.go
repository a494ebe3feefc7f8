package load_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	_ "github.com/go-dbsl/go-dbsl/dbsl/duckdb"
	_ "github.com/go-dbsl/go-dbsl/dbsl/postgres"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type database struct{ *sql.DB }

func open(t *testing.T, dsn string, statements ...string) database {
	t.Helper()
	db, err := sql.Open("dbsl", dsn)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	database{db}.exec(t, statements...)
	return database{db}
}

func onBackEnds(t *testing.T, test func(t *testing.T, db database)) {
	t.Run("duckdb", func(t *testing.T) { test(t, open(t, "duckdb:")) })
	t.Run("postgres", func(t *testing.T) { test(t, open(t, pgtest.SchemaDSN(t))) })
}

func (db database) exec(t *testing.T, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := db.Exec(statement)
		must(t, err)
	}
}

// lines returns a result as text that has | between values and ∅ for NULL.
func (db database) lines(t *testing.T, query string) (got []string) {
	t.Helper()
	rows, err := db.Query(query)
	must(t, err)
	defer rows.Close()
	names, err := rows.Columns()
	must(t, err)
	for rows.Next() {
		values, targets, cells := make([]sql.NullString, len(names)), make([]any, len(names)), make([]string, len(names))
		for i := range values {
			targets[i] = &values[i]
		}
		must(t, rows.Scan(targets...))
		for i, v := range values {
			cells[i] = v.String
			if !v.Valid {
				cells[i] = "∅"
			}
		}
		got = append(got, strings.Join(cells, "|"))
	}
	must(t, rows.Err())
	return got
}

func (db database) expect(t *testing.T, query string, want ...string) {
	t.Helper()
	if got := db.lines(t, query); strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("%s\n got %q\nwant %q", query, got, want)
	}
}

// load loads into table t, unless the options name another.
func (db database) load(t *testing.T, options load.Options, files ...string) (*load.Summary, error) {
	options.Files = files
	if options.Table == "" {
		options.Table = "t"
	}
	return load.Load(t.Context(), db.DB, options)
}

func (db database) mustLoad(t *testing.T, options load.Options, files ...string) *load.Summary {
	t.Helper()
	summary, err := db.load(t, options, files...)
	must(t, err)
	return summary
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func zipped(t *testing.T, content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write([]byte(content))
	must(t, errors.Join(err, w.Close()))
	return out.String()
}

// expectFault checks that err is an infile.Error whose text holds every part.
func expectFault(t *testing.T, err error, parts ...string) {
	t.Helper()
	if _, ok := errors.AsType[*infile.Error](err); !ok {
		t.Fatalf("got %v, want an infile.Error with %q", err, parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%.300q lacks %q", err, part)
		}
	}
}
