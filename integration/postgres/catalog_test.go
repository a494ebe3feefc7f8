package postgres_test

import (
	"fmt"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestPostgresPreparesItsCatalogQueryOnce(t *testing.T) {
	t.Parallel()
	f := Postgres.Open(t)
	f.Setup(TableT)
	conn := pgWarm(t, f)
	describeNew := func(n int) {
		conn.Exec(fmt.Sprintf("CREATE TABLE t%d (LIKE t)", n))
		conn.Exec(fmt.Sprintf("INSERT INTO t%d FROM TABLE ?", n), Items(1, 2, "a")).Writes(2)
	}
	const prepared = "SELECT count(*) FROM pg_prepared_statements WHERE name LIKE 'dbsl%' AND statement LIKE '%The tableFacts%'"
	describeNew(1)
	conn.WantRows(prepared, "1")

	conn.Exec("BEGIN")
	conn.Exec("DEALLOCATE ALL")
	describeNew(2)
	conn.Exec("COMMIT")
	conn.Exec("DEALLOCATE ALL")
	describeNew(3)
	conn.WantRows(prepared+" AND NOT from_sql", "1") // pgx has lost the first query too
}

// Only the query for a table's facts reads pg_foreign_table, and the server counts a transaction's scans.
func TestPostgresReadsItsCatalogOnceInATransaction(t *testing.T) {
	t.Parallel()
	f := Postgres.Open(t)
	f.Setup(TableT)
	tx := f.Begin(t)
	const scans = "SELECT pg_stat_get_xact_numscans('pg_foreign_table'::regclass) + pg_stat_get_xact_numscans('pg_foreign_table_relid_index'::regclass)"
	tx.Exec(pgInsertT, Items(1, 2, "a")).Writes(2)
	tx.WantRows(scans, "1")
	tx.Exec(pgInsertT, Items(3, 4, "a")).Writes(2)
	tx.WantRows(scans, "1")

	tx.Exec("CREATE UNIQUE INDEX ON t (v) WHERE id > 4")
	tx.Exec("MODIFY t FROM TABLE ?"+Accept, Items(5, 6, "b")).Writes(1).Skips(2)
}

// None of these changes touches the table's own rows in the catalog.
func TestPostgresFollowsWhatATableRefersTo(t *testing.T) {
	t.Parallel()
	type row struct {
		ID int `db:"id,default"`
		V  int
	}
	const (
		insert   = "INSERT INTO t FROM TABLE ?"
		function = "CREATE OR REPLACE FUNCTION f() RETURNS int LANGUAGE plpgsql "
		one      = function + "IMMUTABLE AS 'BEGIN RETURN 1; END'"
	)
	for name, c := range map[string]struct{ object, value, change, want string }{
		"a renamed sequence": {"CREATE SEQUENCE s", "nextval('s')", "ALTER SEQUENCE s RENAME TO old; CREATE SEQUENCE s START 70", "1 8 2"},
		"a renamed function": {one, "f()", "ALTER FUNCTION f RENAME TO old; " + function + "AS 'BEGIN RETURN 70; END'", "1 8 1"},
		"a replaced function": {
			one, "f()", function + "STABLE AS 'BEGIN RETURN (SELECT count(*) FROM t WHERE v > 0); END'", "0 8 2",
		},
		"a renamed schema": {one, "1", "ALTER SCHEMA @ RENAME TO @_new; CREATE SCHEMA @; CREATE TABLE @.t (id int, v int)", "1 8 1"},
	} {
		for _, before := range []string{"explained", "written", "committed"} {
			t.Run(name+" after it is "+before, func(t *testing.T) {
				f := Postgres.Open(t)
				f.Setup(c.object, "CREATE TABLE t (id int DEFAULT "+c.value+", v int)")
				schema := QueryRows(t, f.Plain, "SELECT current_schema")[0]
				f.DB.SetMaxOpenConns(1)
				f.Exec(On(schema, "SET search_path = @_new, @"))
				_, err := dbsl.Explain(Background, f.DB, insert, 3)
				Must(t, err)
				if before == "committed" {
					f.Exec(insert, []row{{9, 0}}).Writes(1)
				}
				tx := f.Begin(t)
				if before == "written" {
					tx.Exec(insert, []row{{9, 0}}).Writes(1)
				}
				tx.Exec(On(schema, c.change))
				tx.Exec(insert, []row{{0, 1}, {8, 2}, {0, 3}}).Writes(3)
				tx.WantRows("SELECT string_agg(id::text, ' ' ORDER BY v) FROM t WHERE v > 0", c.want)
			})
		}
	}
}
