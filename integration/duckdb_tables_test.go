package integration

import (
	"errors"
	"math"
	"math/big"
	"testing"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

// onDuckDBRoutes runs a test of few rows on a fresh DuckDB database for each route.
func onDuckDBRoutes(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Helper()
	for _, r := range routes {
		t.Run(r.name, func(t *testing.T) { test(t, duckDB.open(t, r.options...)) })
	}
}

func TestDuckDBKeys(t *testing.T) {
	const heap = "CREATE TABLE @ (place INTEGER, k "
	texts := []any{"a", "A", "ä", "b", nil, "a", nil, "B ", "b "}
	onDuckDBRoutes(t, func(t *testing.T, f *fixture) {
		f.setup("CREATE TYPE mood AS ENUM ('low', 'high')")
		for _, c := range []struct {
			name string
			ddl  []string
			keys any
		}{
			{"expression", []string{heap + "VARCHAR)", "CREATE UNIQUE INDEX @_k ON @ (lower(k))"}, texts},
			{"expression and column", []string{heap + "VARCHAR)", "CREATE UNIQUE INDEX @_k ON @ ((place % 2), trim(k))"}, texts},
			{"expression that gives NULL", []string{heap + "VARCHAR)", "CREATE UNIQUE INDEX @_k ON @ (nullif(k, 'a'))"}, texts},
			{"expression that takes NULL", []string{heap + "VARCHAR)", "CREATE UNIQUE INDEX @_k ON @ (coalesce(k, 'a'))"}, texts},
			{"expression with a comma and a quote", []string{heap + "VARCHAR)", `CREATE UNIQUE INDEX @_k ON @ (replace("k", 'A', ', '']'))`}, texts},
			{"collated column", []string{heap + "VARCHAR COLLATE NOCASE UNIQUE)"}, texts},
			{"collated column with an index", []string{heap + "VARCHAR COLLATE NOACCENT)", "CREATE UNIQUE INDEX @_k ON @ (k)"}, texts},
			{"generated column", []string{heap + "VARCHAR UNIQUE, twice INTEGER AS (place * 2))"}, texts},
			{"not a number", []string{heap + "DOUBLE UNIQUE)"}, []float64{math.NaN(), -math.NaN(), math.Inf(1), math.Inf(1), math.Inf(-1)}},
			{"blob", []string{heap + "BLOB UNIQUE)"}, [][]byte{{}, {0}, {0, 0}, {1}, {0}, nil, nil}},
			{"text with NUL", []string{heap + "VARCHAR UNIQUE)"}, []string{"a", "a\x00", "a\x00b", "a\x01", "a\x00"}},
			{"enum", []string{heap + "mood UNIQUE)"}, []any{"low", "high", "low", nil}},
			{"huge integer", []string{heap + "HUGEINT UNIQUE)"}, []any{"1", 1, "01", big.NewInt(2), uint64(2)}},
			{"whole seconds", []string{heap + "TIMESTAMP_S UNIQUE)"}, []time.Time{epoch, epoch.Add(400 * time.Millisecond), epoch.Add(600 * time.Millisecond), epoch.Add(time.Second)}},
			{"nanoseconds", []string{heap + "TIMESTAMP_NS UNIQUE)"}, []time.Time{epoch, epoch.Add(1), epoch.Add(1), epoch.Add(1000)}},
		} {
			t.Run(c.name, func(t *testing.T) {
				tw := f.in(t).twins(c.ddl...)
				places := ids(1, len(transposed([]any{c.keys})))
				tw.compareColumns("INSERT INTO @ VALUES (?, ?)", places, c.keys)
				tw.both("DELETE FROM @")
				for range 2 {
					tw.compareValid("INSERT INTO @ VALUES (?, ?)"+accept, places, c.keys)
				}
			})
		}
	})
}

func TestDuckDBDefaultCollation(t *testing.T) {
	f := duckDB.open(t)
	f.setup("CREATE TABLE c (id VARCHAR PRIMARY KEY, v VARCHAR)", "INSERT INTO c VALUES ('a', 'old')")
	conn := f.connect(t)
	conn.exec("SET default_collation = 'nocase'").affects(0)
	conn.exec("INSERT INTO c VALUES (?, ?)"+accept, []string{"A", "a", "b", "B"}, "new").writes(3).skips(2)
	f.wantCount("c", 4)
}

func TestDuckDBCollatedPrimaryKey(t *testing.T) {
	type row struct{ ID, V string }
	onDuckDBRoutes(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE c (id VARCHAR COLLATE NOCASE PRIMARY KEY, v VARCHAR)", "INSERT INTO c VALUES ('a', 'old'), ('A', 'old')")
		// The key tells the two rows apart, although = does not.
		f.exec("MODIFY c FROM TABLE ?", []row{{"a", "new"}, {"b", "new"}, {"B", "newer"}}).writes(3)
		f.exec("DELETE FROM c FROM TABLE ?", []row{{ID: "b"}}).writes(1)
		f.wantRows("SELECT * FROM c ORDER BY ascii(id)", "A|old", "B|newer", "a|new")

		tw := f.twins("CREATE TABLE @ (id VARCHAR COLLATE NOCASE PRIMARY KEY, n INTEGER)", "INSERT INTO @ VALUES ('a', 0), ('A', 0), ('b', 0)")
		tw.compareColumns("UPDATE @ SET n = n + ? WHERE id = ?", ids(1, 3), []string{"a", "B", "b"})
	})
}

func TestDuckDBSequencesAndDefaultsInKeys(t *testing.T) {
	onDuckDBRoutes(t, func(t *testing.T, f *fixture) {
		for _, c := range []struct{ columns, insert string }{
			{"id INTEGER PRIMARY KEY DEFAULT nextval('@_s'), k INTEGER UNIQUE", "(k) VALUES (?)"},
			{"id INTEGER DEFAULT nextval('@_s'), k INTEGER UNIQUE", "(k) VALUES (?)"},
			{"id INTEGER DEFAULT nextval('@_s') % 3 UNIQUE, k INTEGER UNIQUE", "(k) VALUES (?)"},
			{"id INTEGER PRIMARY KEY, k INTEGER UNIQUE", "VALUES (nextval('@_s'), ?)"},
			{"id INTEGER DEFAULT nextval('@_s'), also INTEGER DEFAULT nextval('@_s'), k INTEGER", "(k) VALUES (?)"},
			{"id INTEGER, also INTEGER, k INTEGER", "VALUES (nextval('@_s'), currval('@_s'), ?)"},
			{"id INTEGER DEFAULT 7 UNIQUE, k INTEGER", "(k) VALUES (?)"},
			{"id INTEGER UNIQUE, k INTEGER", "(k) VALUES (?)"},
			{"id DATE DEFAULT DATE '2024-01-01' + 1, k INTEGER, UNIQUE (id, k)", "(k) VALUES (?)"},
		} {
			t.Run(c.columns, func(t *testing.T) {
				tw := f.in(t).twins("CREATE SEQUENCE @_s", "CREATE TABLE @ ("+c.columns+")")
				for _, keys := range [][]int{{1, 1, 2, 3}, {3, 4, 4, 5, 6}} {
					tw.compareValid("INSERT INTO @ "+c.insert+accept, keys)
				}
			})
		}
		f.setup("CREATE TABLE r (id UUID PRIMARY KEY DEFAULT uuid(), k INTEGER UNIQUE)")
		f.exec("INSERT INTO r (k) VALUES (?)"+accept, []int{1, 2, 2, 3}).writes(3).skips(3)
		f.exec("INSERT INTO r VALUES (uuid(), ?)"+accept, []int{3, 4, 5}).writes(2).skips(1)
		f.wantCount("r", 5)
	})
}

func TestDuckDBTriggersFireForEachRow(t *testing.T) {
	onDuckDBRoutes(t, func(_ *testing.T, f *fixture) {
		for _, event := range []string{"INSERT", "UPDATE", "DELETE"} {
			tw := f.twins("CREATE TABLE @ (id INTEGER PRIMARY KEY, k INTEGER)", "CREATE TABLE @_log (fired INTEGER)",
				"CREATE TRIGGER @_trigger AFTER "+event+" ON @ FOR EACH STATEMENT INSERT INTO @_log VALUES (1)")
			tw.compareColumns("INSERT INTO @ VALUES (?, ?)", ids(1, 3), 0)
			tw.compareColumns("INSERT INTO @ VALUES (?, ?)"+accept, []int{3, 4, 4, 5}, 0)
			tw.compareColumns("UPDATE @ SET k = ? WHERE id = ?", 1, ids(1, 3))
			tw.compareColumns("DELETE FROM @ WHERE id = ?", ids(1, 2))
			wantSameRows(f.t, event+" triggers", tw.contents(tw.actual+"_log"), tw.contents(tw.model+"_log"))
		}
	})
}

func TestDuckDBColumnTypes(t *testing.T) {
	largest := new(big.Int).Sub(new(big.Int).Lsh(big.NewInt(1), 127), big.NewInt(1))
	moment := time.Date(2024, 2, 29, 12, 30, 45, 987654321, zones[2])
	onDuckDBRoutes(t, func(t *testing.T, f *fixture) {
		f.setup("CREATE TYPE mood AS ENUM ('low', 'it''s')", "CREATE TYPE amount AS DECIMAL(6,2)")
		for _, c := range []struct {
			sqlType   string
			good, bad any
		}{
			{"TINYINT", []int{-128, 127}, []int{1, 128}},
			{"UTINYINT", []int{0, 255}, []int{1, -1}},
			{"USMALLINT", []uint16{0, 65535}, []int{1, 65536}},
			{"UINTEGER", []uint32{0, math.MaxUint32}, []int{1, 1 << 32}},
			{"UBIGINT", []any{uint64(1 << 62), "18446744073709551615"}, []int{1, -1}},
			{"HUGEINT", []*big.Int{largest, new(big.Int).Neg(largest)}, []string{"1", largest.String() + "0"}},
			{"UHUGEINT", []any{7, "340282366920938463463374607431768211455"}, []int{1, -1}},
			{"BIGNUM", []string{"-1", largest.String() + "000"}, []string{"1", "x"}},
			{"DOUBLE", []float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1)}, []string{"1", "x"}},
			{"amount", []any{1.005, "2.675", 3}, []int{1, 10_000}},
			{"mood", []namedString{"low", "it's"}, []string{"low", "LOW"}},
			{"JSON", []string{`{"a": 1}`, "[]"}, []string{"1", "{"}},
			{"VARCHAR", []any{1, 1.5, true, float32(0.1), 1e21}, nil},
			{"BOOLEAN", []any{0, 2, "true", "f"}, []string{"t", "perhaps"}},
			{"BLOB", []string{"text", `\xFF`}, nil},
			{"DATE", []string{"infinity", "2024-2-9", "2024-02-09 23:00:00"}, []string{"epoch", "soon"}},
			{"TIMESTAMP_S", []time.Time{moment, epoch}, nil},
			{"TIMESTAMP_MS", []time.Time{moment, epoch}, nil},
			{"TIMESTAMP_NS", []time.Time{moment, epoch}, []time.Time{epoch, epoch.AddDate(400, 0, 0)}},
			{"TIME", []any{moment, "24:00:00", "12:00:00.1234567"}, nil},
			{"TIMETZ", []any{moment, "12:00:00+05:30"}, []string{"12:00:00", "noon"}},
			{"INTERVAL", []any{"1 day", duckdb.Interval{Months: 1, Micros: 2}}, []string{"1 day", "long"}},
			{"UUID", []string{"{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}", "a0eebc999c0b4ef8bb6d6bb9bd380a11"}, nil},
			{"BIT", []string{"0101", "1"}, []string{"1", "2"}},
			{"INTEGER[]", [][]int32{{1, 2}, {}, nil}, nil},
			{"INTEGER[2]", [][]int32{{1, 2}, {3, 4}}, [][]int32{{1, 2}, {3}}},
			{"VARCHAR[]", [][]string{{"a,b", "'", "NULL", "[", ""}, {" x "}}, nil},
			{"INTEGER[][]", [][][]int32{{{1}, {2, 3}}, {{}}}, nil},
			{"STRUCT(a INTEGER, b VARCHAR)", []map[string]any{{"a": int32(1), "b": "x"}, {"a": int32(2), "b": "'"}}, nil},
			{"MAP(VARCHAR, INTEGER)", []string{"{a=1}", "{}"}, []string{"{}", "{"}},
		} {
			t.Run(c.sqlType, func(t *testing.T) {
				tw := f.in(t).twins("CREATE TABLE @ (id INTEGER, x " + c.sqlType + ")")
				tw.compareValid("INSERT INTO @ VALUES (?, ?)", ids(1, len(transposed([]any{c.good}))), c.good)
				if c.bad != nil {
					tw.array("INSERT INTO @ VALUES (?, ?)", ids(1, 2), c.bad).failsAt(2, "")
				}
			})
		}
	})
}

func TestDuckDBLargestUnsignedInteger(t *testing.T) {
	onDuckDBRoutes(t, func(_ *testing.T, f *fixture) {
		f.setup("CREATE TABLE n (u UBIGINT PRIMARY KEY, h HUGEINT)")
		values := []uint64{math.MaxUint64, 1 << 63, math.MaxUint64}
		f.exec("INSERT INTO n VALUES (?, ?)"+accept, values, values).writes(2).skips(3)
		f.wantRows("SELECT u FROM n WHERE u = h ORDER BY u", "9223372036854775808", "18446744073709551615")
	})
}

func TestDuckDBOwnInsertClauses(t *testing.T) {
	onDuckDBRoutes(t, func(_ *testing.T, f *fixture) {
		for _, or := range []string{"OR IGNORE", "OR REPLACE"} {
			tw := f.twins("CREATE TABLE @ (id INTEGER PRIMARY KEY, k INTEGER)", "INSERT INTO @ VALUES (1, 0)")
			tw.compareColumns("INSERT "+or+" INTO @ VALUES (?, ?)", []int{1, 2, 2, 1, 3}, ids(1, 5))
		}
	})
}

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
