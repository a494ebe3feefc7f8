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
