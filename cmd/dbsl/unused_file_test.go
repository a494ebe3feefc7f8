package main

import (
	"database/sql"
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

func TestADatabaseFileStaysUnderAnotherName(t *testing.T) {
	path := useFile(t)
	call(t, exitOK, "", "sql", "ATTACH ':memory:' AS other; USE other; DETACH test; ATTACH ':memory:' AS test; "+
		"ATTACH '"+path+"' AS file; CREATE VIEW file.v AS SELECT 1 AS n")
	equal(t, call(t, exitOK, "", "sql", "FROM v"), "n\n1\n")
}

func TestAFileThatTakesTheDatabasesPlaceStays(t *testing.T) {
	path := useFile(t)
	err := new(app).withDatabase(t.Context(), func(*sql.DB) error {
		if err := os.Rename(path, path+".moved"); err != nil {
			t.Skip("this system keeps an open file in its place")
		}
		return os.WriteFile(path, []byte("another's"), 0o600)
	})
	if _, statErr := os.Stat(path); err != nil || statErr != nil {
		t.Fatal(err, statErr)
	}
}
