package sqltext_test

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

func TestIsPlain(t *testing.T) {
	for _, c := range []struct {
		dialect sqltext.Dialect
		sql     string
		plain   bool
	}{
		{sqltext.Postgres, `INSERT INTO "table" (a,"option") VALUES ($1,$2),($3,DEFAULT) RETURNING "id"`, true},
		{sqltext.Postgres, `INSERT INTO timetable (rejected) VALUES ('TABLE(?)', $a$ TABLE ? $a$) -- MODIFY`, true},
		{sqltext.Postgres, `INSERT INTO t VALUES ($1, ?)`, false},
		{sqltext.Postgres, `SELECT 1,$a$'$a$ FROM TABLE($1) AS k WHERE $a$'$a$ = ''`, false},
		{sqltext.DuckDB, `INSERT INTO t VALUES (?, ?), (?1, 2.5)`, true},
		{sqltext.DuckDB, `INSERT INTO t VALUES (?, 1)accepting duplicate keys`, false},
		{sqltext.DuckDB, `INSERT INTO t VALUES (?) /* ' */ REJECT LIMIT 1 /* ' */`, false},
		{sqltext.DuckDB, `INSERT INTO t VALUES (?) OPTION (MAXDOP x)`, false},
		{sqltext.DuckDB, `INSERT INTO t VALUES ('unended`, false},
		{sqltext.Db2, "\uFEFFMODIFY t FROM ?", false},
		{sqltext.Postgres, `INSERT INTO t VALUES ($1) RETURNING id INTO /**/ $2`, false},
		{sqltext.Db2, `ALTER SESSION ENABLE PARALLEL DML`, false},
	} {
		if got := c.dialect.IsPlain(c.sql); got != c.plain {
			t.Errorf("%s: IsPlain(%q) = %t", c.dialect, c.sql, got)
		}
	}
}
