package sqltext

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// outline prints the parts of a statement that are set.
func outline(s *Statement) string {
	show := func(e Expr) string { return e.Render(func(i int) string { return fmt.Sprint("<", i, ">") }) }
	parts := []string{[...]string{"other", "insert", "modify", "update", "delete", "write", "session"}[s.Verb]}
	add := func(set bool, text string) {
		if set {
			parts = append(parts, text)
		}
	}
	add(s.Table != nil, s.Table.String())
	add(s.Alias.Text != "", "as "+s.Alias.Text)
	for _, c := range s.Columns {
		add(true, "col "+c.Text)
	}
	for _, value := range slices.Concat(s.Values...) {
		add(true, "val "+show(value))
	}
	for _, a := range s.Set {
		add(true, "set "+a.Column.Text+"="+show(a.Value))
	}
	for _, a := range s.Match {
		add(true, "match "+a.Column.Text+"="+show(a.Value))
	}
	for _, f := range s.Filter {
		add(true, "filter "+show(f))
	}
	add(s.FromTable, "from table")
	add(s.AcceptDuplicates, "accept")
	add(len(s.Or)+len(s.Conflict) > 0, show(s.Or)+show(s.Conflict))
	add(len(s.Returning) > 0, "returning "+show(s.Returning))
	var tables []int
	for _, table := range s.TableArguments {
		tables = append(tables, table.Argument)
	}
	add(tables != nil, fmt.Sprint("tables ", tables))
	add(s.Direct, "direct")
	add(s.Degree != 0, fmt.Sprint("degree ", s.Degree))
	return strings.Join(parts, "; ")
}

var recognised = map[string]string{
	"INSERT INTO t (a, b) VALUES (?, ?)":                                                                 "insert; t; col a; col b; val <0>; val <1>",
	"insert\ninto/* ? */s.\"T \"\"x\"\"\"values(?,'?,',default,f(?,1))-- ?":                              `insert; s."T ""x"""; val <0>; val '?,'; val default; val f(<1>,1)`,
	"INSERT t FROM TABLE ? accepting /* a /* nested */ one */ Duplicate\tKEYS;":                          "insert; t; from table; accept",
	"\uFEFFINSERT INTO t (a) FROM TABLE($1) RETURNING a, b":                                              "insert; t; col a; from table; returning a, b",
	"INSERT INTO t VALUES ($2, $1) ACCEPTING DUPLICATE KEYS RETURNING *":                                 "insert; t; val <1>; val <0>; accept; returning *",
	"INSERT INTO t VALUES (?, 'ACCEPTING DUPLICATE KEYS', $x$?$x$, E'\\'?')":                             `insert; t; val <0>; val 'ACCEPTING DUPLICATE KEYS'; val $x$?$x$; val E'\'?'`,
	"INSERT INTO t VALUES (1), (2) ACCEPTING DUPLICATE KEYS":                                             "insert; t; val 1; val 2; accept",
	"INSERT OR REPLACE INTO t VALUES ([?, 1], {'a': 1, 'b': 2})":                                         "insert; t; val [<0>, 1]; val {'a': 1, 'b': 2}; OR REPLACE",
	"INSERT INTO t AS x VALUES (?) ON CONFLICT (a) DO UPDATE SET b = 1":                                  "insert; t; as x; val <0>; set b=1; ON CONFLICT (a) DO UPDATE SET b = 1",
	"INSERT INTO t SELECT * FROM TABLE(?) AS k":                                                          "insert; tables [0]",
	"INSERT INTO t VALUES (?); SELECT 1":                                                                 "other",
	"MODIFY t FROM TABLE ? ACCEPTING DUPLICATE KEYS":                                                     "modify; t; from table; accept",
	"MERGE INTO t USING (VALUES (?, ?::int)) s (a, b) ON t.k = s.b WHEN MATCHED THEN UPDATE SET v = s.a": "write; t; set v=s.a; match k=<1>",
	"MERGE INTO t x USING (SELECT ? AS a) AS s ON (s.a = x.k) WHEN NOT MATCHED THEN INSERT VALUES (s.a)": "write; t; as x; match k=<0>",
	"MERGE INTO t USING (SELECT ? AS a) AS s ON s.a = t.k WHEN NOT MATCHED BY SOURCE THEN DELETE":        "write",
	"UPDATE t FROM TABLE ?":      "update; t; from table",
	"DELETE t FROM TABLE ?":      "delete; t; from table",
	"DELETE FROM t FROM TABLE ?": "delete; t; from table",
	"UPDATE t x SET n = n + ?, v = ? WHERE x.id = ? AND ? = k AND n > 0": "update; t; as x; set n=n + <0>; set v=<1>; match id=<2>; match k=<3>; filter n > 0",
	"DELETE FROM t WHERE a >= ? AND b <> ? AND c = ? + 1":                "delete; t; filter a >= <0>; filter b <> <1>; filter c = <2> + 1",
	"DELETE FROM t WHERE CASE WHEN a AND b = ? AND c THEN d END":         "delete; t; filter CASE WHEN a AND b = <0> AND c THEN d END",
	"DELETE FROM t WHERE a = ? OR b = ?":                                 "delete",
	"DELETE FROM t WHERE a BETWEEN 1 AND b = ?":                          "delete",
	"UPDATE t SET a = u.a FROM u WHERE t.id = ?":                         "update",
	"WITH d AS (DELETE FROM t WHERE a = ? RETURNING a) SELECT * FROM d":  "write",
	"SELECT * FROM t WHERE (a = ?) FOR UPDATE":                           "other",
	"SELECT * FROM TABLE(?) a, table ( ? ) b WHERE x = ?":                "other; tables [0 1]",
	"INSERT /*+ APPEND PARALLEL(t, 3) */ INTO t FROM TABLE ?":            "insert; t; from table; direct; degree 3",
	"INSERT /*+ parallel(12) */ INTO t FROM TABLE ?":                     "insert; t; from table; degree 12",
	"INSERT /*+ NO_PARALLEL */ INTO t FROM TABLE ?":                      "insert; t; from table; degree 1",
	"INSERT /* PARALLEL(3) */ INTO t FROM TABLE ?":                       "insert; t; from table",
	"INSERT t FROM TABLE ? ACCEPTING DUPLICATE KEYS OPTION (MAXDOP 4)":   "insert; t; from table; accept; degree 4",
	"INSERT /*+ append parallel(2) */ INTO t FROM TABLE ?":               "insert; t; from table; direct; degree 2",
	"INSERT /*+ APPEND_VALUES */ INTO t VALUES (?)":                      "insert; t; val <0>; direct",
	"INSERT /*+ NOAPPEND */ /* APPEND */ INTO t FROM TABLE ?":            "insert; t; from table",
	"INSERT s.t with(tablock) (a) VALUES (?) OPTION (MAXDOP 8)":          "insert; s.t; col a; val <0>; direct; degree 8",
	"INSERT INTO t (a) WITH (TABLOCK) FROM TABLE ?":                      "insert; t; col a; from table; direct",
	"MODIFY /*+ APPEND */ t FROM TABLE ?":                                "modify; t; from table; direct",
	"MODIFY t WITH (TABLOCK) FROM TABLE ?":                               "modify; t; from table; direct",
	"INSERT t FROM TABLE ? OPTION (MAXDOP 4) ACCEPTING DUPLICATE KEYS":   "insert; t; from table; accept; degree 4",
	"alter session force parallel dml parallel 3":                        "session; degree 3",
	"ALTER SESSION DISABLE PARALLEL DML":                                 "session; degree 1",
	"ALTER SESSION ENABLE PARALLEL DML;":                                 "session",
	"INSERT INTO t VALUES (?, 'unended":                                  "other",
}

func TestParse(t *testing.T) {
	for sql, want := range recognised {
		for _, d := range []Dialect{DuckDB, Postgres} {
			s, err := d.Parse(sql)
			if err != nil {
				t.Errorf("%s: %q: %v", d, sql, err)
			} else if got := outline(s); got != want {
				t.Errorf("%s: %q\n got %s\nwant %s", d, sql, got, want)
			}
		}
	}
}

var misused = map[string]string{
	"MODIFY t VALUES (?)":                                                      "expected MODIFY",
	"INSERT INTO t SELECT 1 ACCEPTING DUPLICATE KEYS":                          "needs INSERT INTO",
	"INSERT INTO t VALUES (?) ON CONFLICT DO NOTHING ACCEPTING DUPLICATE KEYS": "another conflict clause",
	"INSERT INTO t VALUES (?) ACCEPTING DUPLICATE KEYS please":                 "can follow",
	"INSERT INTO t VALUES (1) ACCEPTING DUPLICATE KEYS; SELECT 1":              "of its own",
	"INSERT t FROM TABLE ? RETURNING ?":                                        "no other marker",
	"INSERT t WITH (TABLOCK, HOLDLOCK) FROM TABLE ?":                           "no other table hint",
	"INSERT t FROM TABLE ? OPTION (MAXDOP many)":                               "whole number",
	"INSERT t FROM TABLE ? -- \x00":                                            "NUL",
	"ALTER SESSION FORCE PARALLEL DML PARALLEL 0":                              "n from 1",
}

func TestMisuseIsNamed(t *testing.T) {
	for sql, want := range misused {
		if _, err := DuckDB.Parse(sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", sql, err, want)
		}
	}
}

func TestPostgresMarkersAndOperators(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT ? || '?' FROM t WHERE a=? LIMIT?":                        "SELECT $1 || '?' FROM t WHERE a=$2 LIMIT $3",
		"SELECT doc ? 'a', doc ?| array['a'], doc @? '$.a' FROM t":       "SELECT doc ? 'a', doc ?| array['a'], doc @? '$.a' FROM t",
		"SELECT 1 FROM t WHERE doc ? ? AND (a->'b') ?& ? AND id = ?":     "SELECT 1 FROM t WHERE doc ? $1 AND (a->'b') ?& $2 AND id = $3",
		"SELECT 1 FROM t WHERE doc ? $1":                                 "SELECT 1 FROM t WHERE doc ? $1",
		"SELECT value ? 'k', t.first ? k FROM t FETCH FIRST ? ROWS ONLY": "SELECT value ? 'k', t.first ? k FROM t FETCH FIRST $1 ROWS ONLY",
		"/* app */ SELECT ?::jsonb ? 'k', x AT TIME ZONE ?":              "/* app */ SELECT $1::jsonb ? 'k', x AT TIME ZONE $2",
		"SELECT $2, $1 OPTION (MAXDOP 2)":                                "SELECT $2, $1",
		"INSERT INTO t WITH (TABLOCK) VALUES (1)":                        "INSERT INTO t VALUES (1)",
		"CREATE VIEW v WITH (tablock) AS SELECT 1":                       "CREATE VIEW v WITH (tablock) AS SELECT 1",
		"SELECT $2, $1;":                                "SELECT $2, $1;",
		"SELECT E'a'\n'\\' ?', ?":                       "SELECT E'a'\n'\\' ?', $1",
		"SELECT e'a' -- it's\n -- ?\n '\\'?'\r'\\'', ?": "SELECT e'a' -- it's\n -- ?\n '\\'?'\r'\\'', $1",
		"SELECT E'a' -- 'b\n, 'c'\n'\\', ?":             "SELECT E'a' -- 'b\n, 'c'\n'\\', $1",
		"SELECT?AS a":                                   "SELECT $1 AS a",
		"DO $$ BEGIN PERFORM ?; END $$":                 "DO $$ BEGIN PERFORM ?; END $$",
	} {
		if s, err := Postgres.Parse(sql); err != nil || s.Plain != want {
			t.Errorf("%q\n got %+v, %v\nwant %q", sql, s.Plain, err, want)
		}
	}
}

func TestNames(t *testing.T) {
	for _, c := range []struct {
		d      Dialect
		id     Ident
		stored string
		same   bool
	}{
		{DuckDB, Ident{"Ab", true}, "aB", true},
		{DuckDB, Ident{"É", false}, "é", false},
		{Postgres, Ident{"Ab", false}, "ab", true},
		{Postgres, Ident{"Ab", true}, "ab", false},
		{Db2, Ident{"Ab", false}, "AB", true},
		{Db2, Ident{"Ab", true}, "AB", false},
	} {
		if c.d.Same(c.id, c.stored) != c.same {
			t.Errorf("%s: Same(%v, %q) is not %v", c.d, c.id, c.stored, c.same)
		}
	}
	if got := Quote(`a"b`, "c"); got != `"a""b"."c"` {
		t.Errorf("Quote gave %s", got)
	}
}
