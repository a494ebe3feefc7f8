package main

import "testing"

func TestSummaryNamesTheAddedColumns(t *testing.T) {
	useFile(t)
	query(t, "CREATE TABLE t (id INTEGER)")
	args := []string{"load", "--table", "t", "--add-columns"}
	expect(t, call(t, exitInput, "id,size\n1,2\n", "load", "--table", "t"), "--add-columns adds it")
	expect(t, call(t, exitOK, "id,size\n1,2\n", args...), `^added column +size BIGINT$`)
	expect(t, call(t, exitOK, "id,sold\n2,2026-03-04\n", append(args, "--json")...), `"added_columns":\[\{"name":"sold","type":"DATE",`)
	expect(t, call(t, exitOK, "id\n3\n", append(args, "--json")...), `"added_columns":\[\]`)
}
