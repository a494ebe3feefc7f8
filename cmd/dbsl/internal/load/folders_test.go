package load_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

// partitions returns a function that has DuckDB write a query's rows to a path below one new folder.
func partitions(t *testing.T) func(path, query string) string {
	writer, root := open(t, "duckdb:"), t.TempDir()
	return func(path, query string) string {
		path = filepath.Join(root, path)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		writer.exec(t, "COPY ("+query+") TO '"+strings.ReplaceAll(path, "'", "''")+"'")
		return path
	}
}

var folderFormats = []string{"parquet", "csv", "jsonl"}

func TestFoldersFillColumns(t *testing.T) {
	t.Parallel()
	file := partitions(t)
	onBackEnds(t, func(t *testing.T, db database) {
		for _, format := range folderFormats {
			files := []string{
				file("t/day=2026-01-01/shop=a%2Fb+%C3%BC's 5%/x/n=1/a."+format, "SELECT 1 AS id"),
				file("t/day=__HIVE_DEFAULT_PARTITION__/shop=NULL/x/n=NULL/a."+format, "SELECT 2 AS id"),
				file("t/n=/shop=/day=2026-01-03/a."+format, "SELECT 3 AS id"),
				file("t/day=2026-01-04/shop=__HIVE_DEFAULT_PARTITION__/n=-4/a=b=c/a."+format, "SELECT 4 AS id"),
			}
			for _, options := range []load.Options{{Create: true, Key: []string{"id"}}, {}, {Modify: true}} {
				summary := db.mustLoad(t, options, files...)
				db.expect(t, "SELECT id::INTEGER, (day + 1)::TEXT, n + 1, shop FROM t ORDER BY id",
					"1|2026-01-02|2|a/b+ü's 5%", "2|∅|∅|NULL", "3|2026-01-04|∅|", "4|2026-01-05|-3|∅")
				mayBeEngine := format == "parquet" && strings.HasSuffix(t.Name(), "duckdb") && !options.Modify
				if (summary.Route == "read_parquet") != mayBeEngine {
					t.Errorf("%s took the route %s", format, summary.Route)
				}
				db.exec(t, "DELETE FROM t")
			}
			db.exec(t, "DROP TABLE t")
		}
	})
}

func TestFoldersBesideTheFileAndTheTable(t *testing.T) {
	t.Parallel()
	file := partitions(t)
	db := open(t, "duckdb:", "CREATE TABLE t (id INTEGER, month INTEGER)")
	for _, format := range folderFormats {
		const one = "SELECT 1 AS id"
		expectNote(t, db.mustLoad(t, load.Options{}, file("run=7/Month=01/a."+format, one)), "run=")
		db.mustLoad(t, load.Options{}, file("month=02/a."+format, "SELECT 2 AS id, 2 AS month FROM range(3000)"))
		db.mustLoad(t, load.Options{Ignore: []string{"month"}}, file("month=x/a."+format, "SELECT 3 AS id"))
		db.mustLoad(t, load.Options{Null: []string{"none"}}, file("month=none/a."+format, "SELECT 4 AS id"))
		_, err := db.load(t, load.Options{}, file("month=3/a."+format, "SELECT 1 AS id, 4 AS month"))
		expectFault(t, err, "column month", "month=3", "inside that folder")
		_, err = db.load(t, load.Options{}, file("month=1.5/a."+format, one))
		expectFault(t, err, "whole number")
		if format != "jsonl" {
			_, err = db.load(t, load.Options{}, file("month=1/a."+format, one), file("a."+format, one))
			expectFault(t, err, "another file has this column")
		}
		db.expect(t, "SELECT DISTINCT * FROM t ORDER BY id", "1|1", "2|2", "3|∅", "4|∅")
		db.exec(t, "DELETE FROM t")
	}
	path := file("month=5/late.jsonl", "SELECT 1")
	must(t, os.WriteFile(path, []byte(strings.Repeat(`{"id":5}`+"\n", 70_000)+`{"id":6,"v":1}`), 0o600))
	db.mustLoad(t, load.Options{Create: true, Table: "u"}, path)
	db.expect(t, "SELECT DISTINCT * FROM u ORDER BY id", "5|∅|5", "6|1|5")
}

func TestRejectsKeepTheirFolders(t *testing.T) {
	t.Parallel()
	file := partitions(t)
	db := open(t, "duckdb:")
	for _, format := range folderFormats {
		db.exec(t, "CREATE OR REPLACE TABLE t (id INTEGER CHECK (id % 2 = 0), n INTEGER, shop TEXT)")
		var rejects bytes.Buffer
		db.mustLoad(t, load.Options{RejectLimit: 2, Rejects: &rejects},
			file("n=1/shop=a,%22b/a."+format, "SELECT unnest([1, 2]) AS id"), file("n=NULL/shop=/a."+format, "SELECT unnest([4, 3]) AS id"))
		db.exec(t, "CREATE OR REPLACE TABLE t (id INTEGER, n INTEGER, shop TEXT)")
		db.mustLoad(t, load.Options{}, write(t, "bad."+format, rejects.String()))
		db.expect(t, "SELECT * FROM t ORDER BY id", `1|1|a,"b`, "3|∅|")
	}
}

func TestAFolderLeavesAGeneratedColumnToTheTable(t *testing.T) {
	t.Parallel()
	path := partitions(t)("t/twice=2/a.parquet", "SELECT 1 AS id")
	for dsn, kind := range map[string]string{"duckdb:": "VIRTUAL", pgtest.SchemaDSN(t): "STORED"} {
		db := open(t, dsn, "CREATE TABLE t (id INTEGER, twice INTEGER GENERATED ALWAYS AS (id * 2) "+kind+")")
		db.mustLoad(t, load.Options{}, path)
		db.expect(t, "SELECT id, twice FROM t", "1|2")
	}
}
