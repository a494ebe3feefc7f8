package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAWriteLeavesADatabaseFile(t *testing.T) {
	folder := filepath.Dir(useFile(t))
	for _, c := range []struct {
		code int
		args []string
	}{
		{exitFailure, []string{"explain", "INSERT INTO items FROM TABLE ?"}},
		{exitOK, []string{"sql", "SELECT 1; ATTACH ':memory:' AS other; USE other; CREATE TABLE t (id INTEGER)"}},
		{exitFailure, []string{"sql", "SELECT * FROM items"}},
		{exitFailure, []string{"load", example}},
		{exitInput, []string{"load", "--create", "missing.csv"}},
		{exitInput, []string{"load", "--create", "--key", "id", example}},
		{exitOK, []string{"load", "--create", "--dry-run", example}},
		{exitFailure, []string{"copy", "--from", "duckdb:", "--table", "items", "--create"}},
	} {
		call(t, c.code, "", c.args...)
		if left, err := os.ReadDir(folder); len(left) > 0 || err != nil {
			t.Fatalf("%q has left %v, %v", c.args, left, err)
		}
	}
	for _, script := range []string{"CREATE MACRO one() AS 1; SELECT nothing", "CREATE MACRO one() AS 1; CHECKPOINT; SELECT nothing"} {
		useFile(t)
		call(t, exitFailure, "", "sql", script)
		equal(t, call(t, exitOK, "", "sql", "SELECT one() AS n"), "n\n1\n")
	}
}
