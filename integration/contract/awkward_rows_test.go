package contract_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestOnlyAHotKeyGoesRowByRow(t *testing.T) {
	OnEveryDatabase(t, func(_ *testing.T, f *Fixture) {
		const keys, repeats = 600, 300
		f.Setup("CREATE TABLE c (id INTEGER NOT NULL PRIMARY KEY, n INTEGER)")
		f.Exec("INSERT INTO c VALUES (?, 0)", IDs(1, keys)).Writes(keys)
		var ids []int
		for i := range repeats {
			ids = append(ids, 1, 2*i+1, 2*i+2)
		}
		// The remainder makes the result depend on the order.
		got := f.Exec("UPDATE c SET n = MOD(n * 3 + CAST(? AS INTEGER), 1009) WHERE id = ?", IDs(1, len(ids)), ids).Writes(len(ids)).InBulk()
		if !strings.Contains(got.RouteReason, "repeats too often") {
			got.Failf("the reason is %q", got.RouteReason)
		}
		want := make([]int, keys)
		for i, id := range ids {
			want[id-1] = (want[id-1]*3 + i + 1) % 1009
		}
		f.WantRows("SELECT n FROM c ORDER BY id", Mapped(want, Spell)...)
	})
}

// Each statement here joins its rows, which a server may do in any order and on several threads.
func TestLargeSetsDrawInInputOrder(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		if f.Backend == cli_ini.Db2 {
			t.Skip("the contract does not say what Db2 draws")
		}
		n := f.Scaled(30_000)
		if f.Backend == cli_ini.DuckDB {
			n *= 10 // several row groups
		}
		keys := IDs(1, n)
		slices.Reverse(keys)
		f.Setup("CREATE SEQUENCE s", "CREATE TABLE o (k INTEGER PRIMARY KEY, v INTEGER)",
			"CREATE TABLE d (id BIGINT DEFAULT nextval('s') PRIMARY KEY, k INTEGER UNIQUE, v INTEGER)")
		f.Exec("INSERT INTO o VALUES (?, 1)", keys).Writes(n)
		for _, statement := range []string{
			"INSERT INTO d (k, v) VALUES (?, (SELECT v FROM o WHERE k = ?))",
			"INSERT INTO d (k, v) VALUES (?, (SELECT max(v) FROM o WHERE k = ?))",
			"INSERT INTO d (k, v) VALUES (?, (SELECT v FROM o WHERE k = ? ORDER BY v LIMIT 1))",
			"INSERT INTO d (k, v) VALUES (?, ?) ON CONFLICT (k) DO UPDATE SET v = excluded.v",
			"MERGE INTO d USING (VALUES (CAST(? AS INTEGER), CAST(? AS INTEGER))) AS s (k, v) ON d.k = s.k WHEN NOT MATCHED THEN INSERT (k, v) VALUES (s.k, s.v)",
		} {
			NeedsSyntax(t, f, statement)
			for _, rows := range [][]int{keys[:50], keys} {
				f.Setup("DELETE FROM d")
				f.Exec(statement, rows, rows).Writes(len(rows)).InBulk()
				f.WantRows("SELECT count(DISTINCT id + k) FROM d", "1")
			}
		}
	})
}

func TestStatementsThatOnlyLookLikeSets(t *testing.T) {
	const tree = "CREATE TABLE @ (a INTEGER, b INTEGER, pa INTEGER, pb INTEGER, PRIMARY KEY (a, b), FOREIGN KEY (pa, pb) REFERENCES @ (a, b))"
	const source = "MERGE INTO @ USING (VALUES (CAST(? AS INTEGER))) AS x (k) ON @.k = x.k "
	counted := []string{"CREATE SEQUENCE @_s", "CREATE TABLE @ (k INTEGER PRIMARY KEY, n BIGINT DEFAULT nextval('@_s'))", "INSERT INTO @ VALUES (1, 0), (2, 0), (3, 0)"}
	keys := []any{[]int{3, 7, 3, 1, 8, 2, 1}}
	for name, c := range map[string]struct {
		on        cli_ini.Backend
		ddl       []string
		statement string
		columns   []any
	}{
		"DEFAULT in a conflict clause": {"", counted, "INSERT INTO @ (k) VALUES (?) ON CONFLICT (k) DO UPDATE SET n = DEFAULT", keys},
		"DEFAULT in a MERGE":           {"", counted, source + "WHEN NOT MATCHED THEN INSERT VALUES (x.k, DEFAULT)", keys},
		"a macro twice": {cli_ini.DuckDB, []string{
			"CREATE SEQUENCE @_s", "CREATE MACRO @_m() AS nextval('@_s')", "CREATE TABLE @ (k INTEGER, b INTEGER DEFAULT @_m(), c INTEGER DEFAULT @_m())",
		}, "INSERT INTO @ (k) VALUES (?)", keys},
		"half of a reference": {
			cli_ini.Postgres,
			[]string{tree, "INSERT INTO @ VALUES (1, 1, 1, 1)"},
			"INSERT INTO @ VALUES (?, 1, ?, ?) ON CONFLICT (a, b) DO UPDATE SET pa = excluded.pa",
			[]any{IDs(1, 2), []int{2, 1}, []int{9, 1}},
		},
		"a default that reads": {cli_ini.Postgres, []string{
			"CREATE TABLE @ (k int PRIMARY KEY, n int)", "CREATE FUNCTION @_f() RETURNS bigint LANGUAGE sql AS 'SELECT sum(n) FROM @'",
			"INSERT INTO @ VALUES (3, 1)", "ALTER TABLE @ ADD total bigint DEFAULT @_f()",
		}, source + "WHEN MATCHED THEN UPDATE SET n = n + 1 WHEN NOT MATCHED THEN INSERT (k, n) VALUES (x.k, 1)", keys},
		"a function in a skipped row": {cli_ini.Postgres, []string{
			"CREATE TABLE @ (k int UNIQUE, n int)", "CREATE FUNCTION @_f() RETURNS int LANGUAGE sql AS 'INSERT INTO @ VALUES (NULL, 1) RETURNING n'",
		}, "INSERT INTO @ VALUES (?, @_f())" + Accept, keys},
		"a counter without gaps": {cli_ini.Postgres, []string{
			"CREATE TABLE @_c AS SELECT 0 AS n", "CREATE FUNCTION @_f() RETURNS int LANGUAGE sql AS 'UPDATE @_c SET n = n + 1 RETURNING n'",
			"CREATE TABLE @ (k int UNIQUE, n int DEFAULT @_f())",
		}, "INSERT INTO @ (k) VALUES (?)" + Accept, keys},
		"a row that changes its partition": {cli_ini.Postgres, []string{
			"CREATE TABLE @ (k int, p int, n int) PARTITION BY LIST (p)", "CREATE TABLE @_1 PARTITION OF @ FOR VALUES IN (1)", "CREATE TABLE @_2 PARTITION OF @ DEFAULT",
			"CREATE FUNCTION @_f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.k := NEW.k + 1; RETURN NEW; END'",
			"CREATE TRIGGER g BEFORE INSERT ON @_2 FOR EACH ROW EXECUTE FUNCTION @_f()", "INSERT INTO @ VALUES (1, 1, 0)",
		}, "UPDATE @ SET p = 2, n = n + 1 WHERE k = ?", []any{IDs(1, 2)}},
		"a trigger beside a deferrable key": {cli_ini.Postgres, []string{
			"CREATE TABLE @ (k int, n int UNIQUE DEFERRABLE)",
			"CREATE FUNCTION @_f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN DELETE FROM @ WHERE k <= NEW.k - 2; RETURN NEW; END'",
			"CREATE TRIGGER g BEFORE INSERT ON @ FOR EACH ROW EXECUTE FUNCTION @_f()",
		}, "INSERT INTO @ VALUES (?, ?)", []any{IDs(1, 3), []int{7, 7, 8}}},
	} {
		t.Run(name, func(t *testing.T) {
			OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
				if f.Backend == cli_ini.Db2 || c.on != "" && c.on != f.Backend {
					t.Skip("the case is for another back end")
				}
				NeedsSyntax(t, f, c.statement)
				f.Twins(c.ddl...).CompareColumns(c.statement, c.columns...)
			})
		})
	}
}
