package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

func TestSummaryNamesTheAddedColumns(t *testing.T) {
	useFile(t)
	query(t, "CREATE TABLE t (id INTEGER)")
	args := []string{"load", "--table", "t", "--add-columns"}
	expect(t, call(t, exitInput, "id,size\n1,2\n", "load", "--table", "t"), "--add-columns adds it")
	expect(t, call(t, exitOK, "id,size\n1,2\n", args...), `^added column +size BIGINT$`)
	expect(t, call(t, exitOK, "id,sold\n2,2026-03-04\n", append(args, "--json")...), `"added_columns":\[\{"name":"sold","type":"DATE",`)
	expect(t, call(t, exitOK, "id\n3\n", append(args, "--json")...), `"added_columns":\[\]`)
}

func TestSummaryNamesTheLockOfANewColumn(t *testing.T) {
	t.Setenv(envDatabase, pgtest.SchemaDSN(t))
	query(t, "CREATE TABLE t (id INTEGER)")
	args := []string{"load", "--table", "t", "--add-columns"}
	expect(t, call(t, exitOK, "id,size\n1,2\n", args...), `^lock +ACCESS EXCLUSIVE on \w+\.t$`)
	expect(t, call(t, exitOK, "id,size\n1,2\n", append(args, "--json")...), `"locks":\[\]`)
}

func TestRejectedRowsOfFilesThatDifferLoadAgain(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("shop=7", 0o700))
	for name, content := range map[string]string{
		"a.csv": "id,qty\n1,-1\n", "b.csv": "shop;id;price\n5;2;-1,5\n", "c.csv": "id,qty\n8,8\n3,-3\n",
		"fine.tsv": "id\tqty\n9\t9\n", "fine.jsonl": `{"id": 10}` + "\n",
	} {
		must(t, os.WriteFile(name, []byte(content), 0o600))
	}
	call(t, exitOK, "", "sql", "--db", "duckdb:", `COPY (FROM (VALUES (11, 1), (4, -4)) v(id, qty)) TO 'shop=7/d.parquet';
		COPY (SELECT 12 AS id, 1 AS qty) TO 'fine.parquet'`)
	inputs := []string{"a.csv", "b.csv", "fine.tsv", "fine.jsonl", "fine.parquet", "shop=7/d.parquet", "c.csv"}
	rejects := []string{"bad.csv", "bad.2.csv", "bad.3.tsv", "bad.4.jsonl", "bad.5.parquet", "bad.6.parquet"}
	const table = "CREATE TABLE %s (id INTEGER PRIMARY KEY, qty INTEGER DEFAULT 7, price DECIMAL(4,1) DEFAULT 7, CHECK (%s))"
	onBackEnds(t, func(t *testing.T) {
		query(t, fmt.Sprintf(table, "strict", "qty > 0 AND price > 0")+";"+fmt.Sprintf(table, "lenient", "true"))
		args := []string{"load", "--table", "strict", "--add-columns", "--reject-limit", "4", "--rejects", "bad.csv"}
		query(t, "ALTER TABLE strict ADD shop INTEGER")
		expect(t, call(t, exitOK, "", slices.Concat(args, inputs, []string{"--json"})...), `"rows_rejected":4`, `b.csv [^"]*\(1\) are in bad.2.csv`)
		call(t, exitOK, "", append([]string{"load", "--table", "lenient", "--add-columns"}, rejects...)...)
		equal(t, query(t, "SELECT * FROM lenient ORDER BY id"), "id,qty,price,shop\n1,-1,7.0,\n2,7,-1.5,5\n3,-3,7.0,\n4,-4,7.0,7\n")

		expect(t, call(t, exitUsage, "", append(args, "a.csv", "bad.2.csv")...), "bad.2.csv is an input")
		call(t, exitOK, "", append(args, "--modify", "fine.jsonl", "fine.parquet", "fine.tsv")...)
		equal(t, contentOf(t, "bad.csv")+contentOf(t, "bad.3.tsv"), "")
	})
}

// In one stream, the second file's rows would stand under the first one's header.
func TestRejectedRowsOfFilesThatDifferDoNotShareAStream(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("a.csv", []byte("id,qty\n1,-1\n"), 0o600))
	must(t, os.WriteFile("b.csv", []byte("qty,id\n-2,2\n"), 0o600))
	reader, writer, err := os.Pipe()
	must(t, err)
	defer func() { must(t, errors.Join(reader.Close(), writer.Close())) }()
	stream := fmt.Sprint("/dev/fd/", writer.Fd())
	call(t, exitOK, "", "sql", "--db", "duckdb:t.duckdb", "CREATE TABLE t (id INTEGER, qty INTEGER CHECK (qty > 0))")
	args := []string{"load", "--db", "duckdb:t.duckdb", "--table", "t", "--reject-limit", "2", "--rejects"}
	expect(t, call(t, exitUsage, "", append(args, stream, "a.csv", "b.csv")...), "can take only one")
	call(t, exitOK, "", append(args, stream, "a.csv")...)
	call(t, exitOK, "", append(args, os.DevNull, "a.csv", "b.csv")...)
}

// The shell may have opened a stream on a file, as for >> log.
func TestRejectedRowsOverwriteNothingInAStream(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("a.csv", []byte("id,qty\n1,-1\n"), 0o600))
	must(t, os.WriteFile("log", []byte("earlier\n"), 0o600))
	log, err := os.OpenFile("log", os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer func() { must(t, log.Close()) }()
	stream := fmt.Sprint("/dev/fd/", log.Fd())
	call(t, exitOK, "", "sql", "--db", "duckdb:t.duckdb", "CREATE TABLE t (id INTEGER, qty INTEGER CHECK (qty > 0))")
	args := []string{"load", "--db", "duckdb:t.duckdb", "--table", "t", "--reject-limit", "1", "a.csv", "--rejects"}
	expect(t, call(t, exitOK, "", append(args, "/dev/stdout")...), `\Aid,qty\n1,-1\ntable`)
	call(t, exitOK, "", append(args, stream)...)
	call(t, exitOK, "", append(args, os.DevNull, "--skipped", stream)...)
	equal(t, contentOf(t, "log"), "earlier\nid,qty\n1,-1\n")
}
