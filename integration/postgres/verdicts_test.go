package postgres_test

import (
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestPostgresRejectsNoRowByAnOldDescription(t *testing.T) {
	type row struct {
		ID int
		V  *int64
	}
	t.Parallel()
	for _, r := range TestedRoutes(t) {
		f := r.Open(t, Postgres)
		f.DB.SetMaxOpenConns(1)
		for _, statement := range []string{InsertTableT + " REJECT LIMIT 1", InsertTableT + " REJECT LIMIT 9", ModifyT + " REJECT LIMIT 9"} {
			for change, v := range map[string]*int64{"TYPE bigint": new(int64(1 << 40)), "DROP NOT NULL": nil} {
				f.Setup("DROP TABLE IF EXISTS t", "CREATE TABLE t (id integer PRIMARY KEY, v integer NOT NULL)")
				for id := range 3 { // by then the description is trusted
					f.Exec(statement, []row{{-id, new(int64(1))}}).Writes(1)
				}
				f.Setup("ALTER TABLE t ALTER v " + change)
				f.Exec(statement, []row{{1, v}, {2, v}}).Writes(2).Skips()
			}
		}
	}
}

func TestPostgresBatcherRefusesNoRowByAnOldDescription(t *testing.T) {
	t.Parallel()
	for _, clause := range []string{"", " REJECT LIMIT 9"} {
		f := Postgres.Open(t)
		f.DB.SetMaxOpenConns(1)
		f.Setup(TableT)
		batcher := dbsl.NewBatcher[Item](f.DB, InsertTableT+clause)
		for id, v := range []string{"a", "b", "c", strings.Repeat("d", 20)} {
			if len(v) > 1 {
				f.Setup("ALTER TABLE t ALTER v TYPE text")
			}
			if written, err := batcher.Add(Background, Item{ID: id, V: v}); !written || err != nil {
				t.Errorf("%q, row %d: %t, %v", clause, id, written, err)
			}
		}
		Must(t, batcher.Close())
		f.WantCount("t", 4)
	}
}

func TestPostgresOnlyChangedSeesWhatTextHides(t *testing.T) {
	type row struct {
		ID int
		V  string
	}
	t.Parallel()
	for _, c := range []struct{ sqlType, stored, changed string }{
		{"bpchar", "a", "a "},
		{"float8[]", "{0.3}", "{0.30000000000000004}"},
		{"point", "(0.3,1)", "(0.30000000000000004,1)"},
		{"pair", "(0.3,a)", "(0.30000000000000004,a)"},
		{"timestamptz[]", "{2014-10-25 21:30Z}", "{2014-10-25 22:30Z}"}, // 01:30 MSK twice
	} {
		for _, r := range TestedRoutes(t) {
			f := r.Open(t, Postgres)
			f.Setup("CREATE TYPE pair AS (x float8, s text)", "CREATE TABLE t (id integer PRIMARY KEY, v "+c.sqlType+")",
				"INSERT INTO t VALUES (1, '"+c.stored+"'), (2, '"+c.stored+"'), (3, NULL)")
			conn := f.Connect(t)
			for _, setting := range []string{"extra_float_digits = 0", "DateStyle = 'SQL'", "TimeZone = 'Europe/Moscow'"} {
				conn.Exec("SET " + setting).Affects(0)
			}
			o := conn.Exec(ModifyT+" ONLY CHANGED", []row{{1, c.stored}, {2, c.changed}, {3, c.stored}})
			if o.Err != nil || o.Updated != 2 || o.Unchanged != 1 {
				t.Errorf("%s, %s: %d updated, %d unchanged, %v", c.sqlType, r.Name, o.Updated, o.Unchanged, o.Err)
			}
		}
	}
}
