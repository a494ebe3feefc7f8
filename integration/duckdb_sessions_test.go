package integration

import (
	"errors"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

func TestDuckDBAbortedTransactionDoesNotCommit(t *testing.T) {
	f := duckDB.open(t)
	f.setup(tableT, "CREATE TABLE c (n INTEGER CHECK (n > 0))")
	f.db.SetMaxOpenConns(1)
	for name, abort := range map[string]func(tx *transaction) error{
		"exec":  func(tx *transaction) error { return tx.exec(insertT, 1, "again").err },
		"array": func(tx *transaction) error { return tx.exec("INSERT INTO c VALUES (?)", []int{1, 0}).err },
		"query": func(tx *transaction) error {
			_, err := readRows(tx.Query("INSERT INTO c VALUES (0) RETURNING n"))
			return err
		},
		"prepared": func(tx *transaction) error {
			stmt, err := tx.Prepare(insertT)
			must(t, err)
			defer func() { must(t, stmt.Close()) }()
			_, err = stmt.Exec(1, "again")
			return err
		},
	} {
		tx := f.begin(t)
		tx.exec(insertT, ids(1, 2), "v").writes(2)
		if abort(tx) == nil {
			t.Fatalf("%s did not fail", name)
		}
		tx.exec(insertT, ids(3, 4), "v").fails()
		if err := tx.Commit(); !errors.Is(err, dbsl.ErrTransactionLost) {
			t.Errorf("after a failed %s Commit gave %v", name, err)
		}
		f.wantT()
	}
}

func TestDuckDBSecondCommitOfAKeyFails(t *testing.T) {
	f := duckDB.open(t)
	f.setup(tableT)
	first, second := f.begin(t), f.begin(t)
	first.exec(insertT+accept, ids(1, 2), "first").writes(2)
	second.exec(insertT+accept, ids(2, 3), "second").writes(2)
	must(t, first.Commit())
	if second.Commit() == nil {
		t.Error("the second Commit succeeded")
	}
	f.wantT("1|first", "2|first")
}

func TestDuckDBTransactionBegunInSQL(t *testing.T) {
	onDuckDBRoutes(t, func(t *testing.T, f *fixture) {
		f.setup(tableT)
		conn := f.connect(t)
		for _, end := range []string{"ROLLBACK", "COMMIT"} {
			conn.exec("BEGIN").affects(0)
			conn.exec(insertT+accept, []int{1, 1, 2}, end).writes(2)
			f.wantT()
			conn.exec(end).affects(0)
		}
		f.wantT("1|COMMIT", "2|COMMIT")
	})
}

func TestDuckDBResolvesNamesAsTheSessionDoes(t *testing.T) {
	onDuckDBRoutes(t, func(t *testing.T, f *fixture) {
		f.setup(tableT, "CREATE SCHEMA other", "CREATE TABLE other.t (v VARCHAR, id INTEGER)",
			"ATTACH ':memory:' AS attached", "CREATE TABLE attached.t (id DOUBLE, v VARCHAR UNIQUE)")
		conn, neighbour := f.connect(t), f.connect(t)
		insert := func(on *connection, table, v string, written int) {
			t.Helper()
			on.exec("INSERT INTO "+table+" FROM TABLE ?"+accept, []item{{1, v}, {1, v}, {2, v}}).writes(written)
		}
		insert(conn, "t", "main", 2)
		conn.exec("USE other").affects(0)
		insert(conn, "t", "other", 3)
		insert(neighbour, "t", "neighbour", 0)
		conn.exec("USE attached").affects(0)
		insert(conn, "t", "attached", 1)
		conn.exec("CREATE TEMP TABLE t (v VARCHAR, id INTEGER, extra INTEGER DEFAULT 7)").affects(0)
		insert(conn, "T", "temp", 3)
		insert(conn, `"test".main.t`, "qualified", 0)
		insert(neighbour, "attached.t", "qualified", 1)
		conn.wantRows("SELECT DISTINCT v, extra FROM t", "temp|7")
		conn.exec("DROP TABLE t").affects(0)
		insert(conn, "t", "dropped", 1)

		f.wantT("1|main", "2|main")
		f.wantCount("other.t WHERE v = 'other'", 3)
		f.wantRows("SELECT v FROM attached.t ORDER BY v", "attached", "dropped", "qualified")
	})
}

func TestDuckDBAlterTable(t *testing.T) {
	f := duckDB.open(t)
	f.db.SetMaxOpenConns(1)
	f.setup("CREATE TABLE a (id INTEGER, x DECIMAL(4,1))")
	const insert = "INSERT INTO a VALUES (?, ?)" + accept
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
		f.setup("DELETE FROM a", c.ddl)
		f.exec(insert, []int{1, 1}, []string{"0.125", "0.125"}).writes(len(c.want))
		f.wantRows("SELECT CAST(COLUMNS(*) AS VARCHAR) FROM a", c.want...)
	}

	// A description made inside a transaction goes with its rollback.
	tx := f.begin(t)
	tx.exec("ALTER TABLE a ALTER x TYPE INTEGER").affects(0)
	tx.exec(insert, ids(2, 3), 1).writes(2)
	must(t, tx.Rollback())
	f.exec(insert, ids(2, 3), []float64{0.25, 0.25}).writes(2)
	f.wantCount("a WHERE x = 0.25", 2)
}

func TestDuckDBThrowawayDatabase(t *testing.T) {
	f := &fixture{target: duckDB, t: t, db: openPool(t, "duckdb:")}
	first, second := f.connect(t), f.connect(t)
	first.exec(tableT).affects(0)
	second.exec(insertT, ids(1, 3), "v").writes(3).inBulk()
	first.wantRows("SELECT COUNT(*) FROM t", "3")
	f.execOn(background, openPool(t, "duckdb:"), insertT, ids(1, 3), "v").fails("t")
}
