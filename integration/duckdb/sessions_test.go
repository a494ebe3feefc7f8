package duckdb_test

import (
	"errors"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestDuckDBAbortedTransactionDoesNotCommit(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup(TableT, "CREATE TABLE c (n INTEGER CHECK (n > 0))")
	f.DB.SetMaxOpenConns(1)
	for name, abort := range map[string]func(tx *Transaction) error{
		"exec": func(tx *Transaction) error { return tx.Exec(InsertT, 1, "again").Err },
		"array": func(tx *Transaction) error {
			return tx.Exec("INSERT INTO c VALUES (CAST(? AS INTEGER) + floor(random()))", []int{1, 0}).Err // which cannot be foreseen
		},
		"query": func(tx *Transaction) error {
			_, err := ReadRows(tx.Query("INSERT INTO c VALUES (0) RETURNING n"))
			return err
		},
		"prepared": func(tx *Transaction) error {
			stmt, err := tx.Prepare(InsertT)
			Must(t, err)
			defer func() { Must(t, stmt.Close()) }()
			_, err = stmt.Exec(1, "again")
			return err
		},
	} {
		tx := f.Begin(t)
		tx.Exec(InsertT, IDs(1, 2), "v").Writes(2)
		if abort(tx) == nil {
			t.Fatalf("%s did not fail", name)
		}
		tx.Exec(InsertT, IDs(3, 4), "v").Fails()
		if err := tx.Commit(); !errors.Is(err, dbsl.ErrTransactionLost) {
			t.Errorf("after a failed %s Commit gave %v", name, err)
		}
		f.WantT()
	}
}

func TestDuckDBSecondCommitOfAKeyFails(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup(TableT)
	first, second := f.Begin(t), f.Begin(t)
	first.Exec(InsertT+Accept, IDs(1, 2), "first").Writes(2)
	second.Exec(InsertT+Accept, IDs(2, 3), "second").Writes(2)
	Must(t, first.Commit())
	if second.Commit() == nil {
		t.Error("the second Commit succeeded")
	}
	f.WantT("1|first", "2|first")
}

func TestDuckDBTransactionBegunInSQL(t *testing.T) {
	onDuckDBRoutes(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		conn := f.Connect(t)
		for _, end := range []string{"ROLLBACK", "COMMIT"} {
			conn.Exec("BEGIN").Affects(0)
			conn.Exec(InsertT+Accept, []int{1, 1, 2}, end).Writes(2)
			f.WantT()
			conn.Exec(end).Affects(0)
		}
		f.WantT("1|COMMIT", "2|COMMIT")
	})
}

func TestDuckDBResolvesNamesAsTheSessionDoes(t *testing.T) {
	onDuckDBRoutes(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT, "CREATE SCHEMA other", "CREATE TABLE other.t (v VARCHAR, id INTEGER)",
			"ATTACH ':memory:' AS attached", "CREATE TABLE attached.t (id DOUBLE, v VARCHAR UNIQUE)")
		conn, neighbour := f.Connect(t), f.Connect(t)
		insert := func(on *Connection, table, v string, written int) {
			t.Helper()
			on.Exec("INSERT INTO "+table+" FROM TABLE ?"+Accept, []Item{{ID: 1, V: v}, {ID: 1, V: v}, {ID: 2, V: v}}).Writes(written)
		}
		insert(conn, "t", "main", 2)
		conn.Exec("USE other").Affects(0)
		insert(conn, "t", "other", 3)
		insert(neighbour, "t", "neighbour", 0)
		conn.Exec("USE attached").Affects(0)
		insert(conn, "t", "attached", 1)
		conn.Exec("CREATE TEMP TABLE t (v VARCHAR, id INTEGER, extra INTEGER DEFAULT 7)").Affects(0)
		insert(conn, "T", "temp", 3)
		insert(conn, `"test".main.t`, "qualified", 0)
		insert(neighbour, "attached.t", "qualified", 1)
		conn.WantRows("SELECT DISTINCT v, extra FROM t", "temp|7")
		conn.Exec("DROP TABLE t").Affects(0)
		insert(conn, "t", "dropped", 1)

		f.WantT("1|main", "2|main")
		f.WantCount("other.t WHERE v = 'other'", 3)
		f.WantRows("SELECT v FROM attached.t ORDER BY v", "attached", "dropped", "qualified")
	})
}

func TestDuckDBNoticesWhatHidesOrRefersToATable(t *testing.T) {
	t.Parallel()
	f := DuckDB.Open(t)
	f.Setup(`CREATE TABLE "A""b" (id INTEGER PRIMARY KEY, n INTEGER UNIQUE)`, "CREATE SCHEMA first")
	const modify = `MODIFY "A""b" FROM TABLE ?`
	conn, rows := f.Connect(t), []struct{ ID, N int }{{1, 1}, {2, 2}}
	conn.Exec("SET search_path = 'first,main'").Affects(0)
	conn.Exec(modify, rows).Affects(2)
	// The engine now refuses to assign n, so the driver has to leave it out.
	f.Setup(`CREATE TABLE child (id INTEGER REFERENCES "a""B")`, "INSERT INTO child VALUES (1)")
	conn.Exec(modify, rows).Affects(2)
	f.Setup(`CREATE VIEW first."A""b" AS SELECT 1 AS id, 1 AS n`)
	conn.Exec(modify, rows).Fails("is a view")
}

func TestDuckDBNoticesATableEarlierInASearchPathOfSeveralDatabases(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"t", "main.t"} {
		f := DuckDB.Open(t)
		f.Setup(TableT, "ATTACH ':memory:' AS front")
		conn, insert := f.Connect(t), "INSERT INTO "+name+" FROM TABLE ?"
		conn.Exec("SET search_path = 'front.main,test.main'").Affects(0)
		conn.Exec(insert, Items(1, 2, "old")).Writes(2)
		f.Setup("CREATE TABLE front.t (v VARCHAR, id INTEGER)")
		conn.Exec(insert, Items(3, 4, "new")).Writes(2)
		f.WantT("1|old", "2|old")
		f.WantRows("SELECT id, v FROM front.t ORDER BY id", "3|new", "4|new")
	}
}

func TestDuckDBAlterTable(t *testing.T) {
	f := DuckDB.Open(t)
	f.DB.SetMaxOpenConns(1)
	f.Setup("CREATE TABLE a (id INTEGER, x DECIMAL(4,1))")
	const insert = "INSERT INTO a VALUES (?, ?)" + Accept
	for _, c := range []struct {
		ddl  string
		want []string
	}{
		{"SELECT 1", []string{"1|0.1", "1|0.1"}},
		{"ALTER TABLE a ALTER x TYPE DECIMAL(9,3)", []string{"1|0.125", "1|0.125"}},
		{"ALTER TABLE a RENAME x TO y", []string{"1|0.125", "1|0.125"}},
		{"CREATE UNIQUE INDEX a_id ON a (id)", []string{"1|0.125"}},
		{"DROP INDEX a_id", []string{"1|0.125", "1|0.125"}},
		{"ALTER TABLE a ADD PRIMARY KEY (id)", []string{"1|0.125"}},
		{"CREATE OR REPLACE TABLE a (id VARCHAR, x DECIMAL(9,2))", []string{"1|0.13", "1|0.13"}},
	} {
		f.Setup("DELETE FROM a", c.ddl)
		f.Exec(insert, []int{1, 1}, []string{"0.125", "0.125"}).Writes(len(c.want))
		f.WantRows("SELECT CAST(COLUMNS(*) AS VARCHAR) FROM a", c.want...)
	}

	// A description made inside a transaction goes with its rollback.
	tx := f.Begin(t)
	tx.Exec("ALTER TABLE a ALTER x TYPE INTEGER").Affects(0)
	tx.Exec(insert, IDs(2, 3), 1).Writes(2)
	Must(t, tx.Rollback())
	f.Exec(insert, IDs(2, 3), []float64{0.25, 0.25}).Writes(2)
	f.WantCount("a WHERE x = 0.25", 2)
}

func TestDuckDBThrowawayDatabase(t *testing.T) {
	f := &Fixture{Target: DuckDB, T: t, DB: OpenPool(t, "duckdb:")}
	first, second := f.Connect(t), f.Connect(t)
	first.Exec(TableT).Affects(0)
	second.Exec(InsertT, IDs(1, 3), "v").Writes(3).InBulk()
	first.WantRows("SELECT COUNT(*) FROM t", "3")
	f.ExecOn(Background, OpenPool(t, "duckdb:"), InsertT, IDs(1, 3), "v").Fails("t")
}
