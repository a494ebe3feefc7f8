package contract_test

import (
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestFullRowsSyncATableWithChildren(t *testing.T) {
	type person struct {
		ID          int
		Email, Name string
		Team, Level int
	}
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE team (id INTEGER NOT NULL PRIMARY KEY)", "INSERT INTO team VALUES (1), (2)",
			"CREATE TABLE p (id INTEGER NOT NULL PRIMARY KEY, email VARCHAR(9) NOT NULL UNIQUE, name VARCHAR(9), team INTEGER REFERENCES team (id), level INTEGER)",
			"CREATE INDEX by_level ON p (level)", "CREATE TABLE c (p INTEGER REFERENCES p (id))",
			"INSERT INTO p VALUES (1, 'a@', 'a', 1, 1), (2, 'b@', 'b', 1, 1)", "INSERT INTO c VALUES (1)")
		rows := []person{{1, "a@", "A", 1, 1}, {2, "B@", "B", 2, 2}, {3, "c@", "C", 1, 1}}
		wantCounts(f.Exec("MODIFY p FROM TABLE ? DELETING MISSING", rows), 1, 2, 0, 0)
		f.WantRows("SELECT * FROM p ORDER BY id", "1|a@|A|1|1", "2|B@|B|2|2", "3|c@|C|1|1")
		for i, clauses := range []string{"", "ONLY CHANGED", "ACCEPTING DUPLICATE KEYS", "REJECT LIMIT 1", "KEY (email)"} {
			rows[0].Name = Spell(i)
			tx := f.Begin(t)
			tx.Exec("MODIFY p FROM TABLE ? "+clauses, rows[:1]).Writes(1).Skips()
			tx.Exec("UPDATE p (id, email) FROM TABLE ?", slices.Concat(rows, rows)).Writes(6)
			Must(t, tx.Commit())
			f.WantRows("SELECT name FROM p WHERE id = 1", Spell(i))
		}
	})
}

func TestDuckDBSyncsAListBesideChildren(t *testing.T) {
	type row struct {
		ID   int
		Tags []string
		V    string
	}
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		if f.Backend != cli_ini.DuckDB {
			t.Skip("only DuckDB deletes a row to update its list")
		}
		f.Setup("CREATE TABLE p (id INTEGER PRIMARY KEY, tags VARCHAR[], v VARCHAR)", "CREATE TABLE c (p INTEGER REFERENCES p (id))",
			"INSERT INTO p VALUES (1, ['x'], 'a'), (2, ['x'], 'a')", "INSERT INTO c VALUES (1)")
		f.Exec("MODIFY p FROM TABLE ?", []row{{1, []string{"x"}, "b"}, {2, []string{"y"}, "b"}}).Writes(2)
		f.Exec("MODIFY p FROM TABLE ?", []row{{1, []string{"y"}, "c"}}).FailsAt(1, "").WithState("23503")
		f.WantRows("SELECT id, tags::VARCHAR, v FROM p ORDER BY id", "1|[x]|b", "2|[y]|b")
	})
}

func TestOverlappingFeedsLeaveOneFeedsRows(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT)
		for range 3 {
			f.Setup("DELETE FROM t")
			var feeds errgroup.Group
			for i := range 4 {
				feeds.Go(func() error { return f.Exec(ModifyT+" DELETING MISSING", Items(100*i+1, 100*i+100, Spell(i))).Err })
			}
			Must(t, feeds.Wait())
			f.WantRows("SELECT COUNT(*), COUNT(DISTINCT v) FROM t", "100|1")
		}
	})
}
