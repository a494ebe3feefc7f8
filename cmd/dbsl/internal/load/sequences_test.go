package load_test

import (
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/load"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

func TestKeepIDsMovesTheSequenceOfADefault(t *testing.T) {
	t.Parallel()
	const table = "CREATE TABLE t (id INTEGER DEFAULT nextval('s'), v TEXT)"
	type sequenceCase struct{ schema, next string }
	everywhere := map[string]sequenceCase{
		"not owned":  {"CREATE SEQUENCE s;" + table, "8"},
		"ahead":      {"CREATE SEQUENCE s; SELECT setval('s', 50);" + table, "51"},
		"restarted":  {"CREATE SEQUENCE s; SELECT setval('s', 50, false);" + table, "50"},
		"at the top": {"CREATE SEQUENCE s START 7;" + table, "8"},
		"descending": {"CREATE SEQUENCE s INCREMENT BY -1 MINVALUE -9 MAXVALUE 9 START 9;" + table, "2"},
		"narrow":     {"CREATE SEQUENCE s MAXVALUE 5;" + table, "4"},
		"cast":       {`CREATE SEQUENCE "S q"; CREATE TABLE t (id DECIMAL(9,0) DEFAULT nextval('"S q"')::DECIMAL(9,0), v TEXT)`, "8"},
	}
	onPostgres := map[string]sequenceCase{
		"late-bound": {"CREATE SEQUENCE s; CREATE TABLE t (id NUMERIC DEFAULT nextval('s'::text), v TEXT)", "8"},
		"domain":     {"CREATE SEQUENCE s; CREATE DOMAIN d AS INTEGER DEFAULT nextval('s'); CREATE DOMAIN e AS d; CREATE TABLE t (id e, v TEXT)", "8"},
		"partitions": {"CREATE SEQUENCE s;" + table + " PARTITION BY LIST (v); CREATE TABLE p PARTITION OF t DEFAULT", "8"},
	}
	file := partitions(t)
	files := []string{write(t, "t.csv", "id\n7\n3\n"), file("t.parquet", "SELECT unnest([7, 3]) AS id")}
	run := func(t *testing.T, cases map[string]sequenceCase, dsn func(*testing.T) string) {
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				db := open(t, dsn(t), strings.Split(c.schema, ";")...)
				db.mustLoad(t, load.Options{KeepIDs: true}, files[len(name)%2])
				db.expect(t, "INSERT INTO t (v) VALUES ('new') RETURNING id::INTEGER", c.next)
			})
		}
	}
	postgres := func(t *testing.T) string { return pgtest.SchemaDSN(t) }
	run(t, everywhere, func(*testing.T) string { return "duckdb:" })
	run(t, everywhere, postgres)
	run(t, onPostgres, postgres)
}

func TestKeepIDsFindsASequenceElsewhere(t *testing.T) {
	t.Parallel()
	keep, ids := load.Options{KeepIDs: true}, write(t, "t.csv", "id\n7\n")
	db := open(t, pgtest.SchemaDSN(t), "CREATE TABLE whole (id INTEGER GENERATED ALWAYS AS IDENTITY) PARTITION BY RANGE (id)",
		"CREATE TABLE t PARTITION OF whole DEFAULT")
	db.mustLoad(t, keep, ids)
	db.expect(t, "INSERT INTO whole DEFAULT VALUES RETURNING id", "8")

	db = open(t, "duckdb:", "CREATE SCHEMA x", "CREATE SEQUENCE s", "CREATE SEQUENCE x.s",
		"CREATE TABLE x.t (id INTEGER DEFAULT nextval('s'))", "CREATE TABLE t (id INTEGER DEFAULT nextval('s') * 10)")
	expectNote(t, db.mustLoad(t, keep, ids), "setval")
	keep.Table = "x.t"
	db.mustLoad(t, keep, ids)
	db.expect(t, "SELECT nextval('s'), nextval('x.s')", "1|8")
}
