package contract_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

// A reason for the route would say that some rows have gone one by one.
func wantOnlySets(o *Outcome) {
	o.T.Helper()
	if o.InBulk().RouteReason != "" {
		o.Failf("the reason is %q", o.RouteReason)
	}
}

func TestUsualStatementsFoldAHotKey(t *testing.T) {
	const rows = 60
	keys, numbers := slices.Repeat([]int{1, 1, 2}, rows/3), Mapped(IDs(1, rows), func(i int) int { return i + i%3*4 })
	times := Mapped(numbers, func(n int) time.Time { return time.Unix(int64(n), 0).UTC() })
	const upsert = "INSERT INTO @ (k, n) VALUES (?, ?) ON CONFLICT (k) DO "
	const merge = "MERGE INTO @ USING (VALUES (CAST(? AS INTEGER), CAST(? AS INTEGER))) AS s (k, n) ON @.k = s.k "
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		if f.Backend == cli_ini.Db2 {
			t.Skip("Db2 folds no rows")
		}
		NeedsSyntax(t, f, merge)
		tw := f.Twins("CREATE TABLE @ (k INTEGER PRIMARY KEY, n INTEGER, m BIGINT DEFAULT 0, d DECIMAL(9,2), seen TIMESTAMP)")
		statements := map[string][]any{
			upsert + "UPDATE SET n = excluded.n WHERE excluded.n > @.n":                              {keys, numbers},
			upsert + "UPDATE SET n = excluded.n, m = @.m + 1 WHERE @.n IS NULL OR @.n <= excluded.n": {keys, numbers},
			upsert + "UPDATE SET n = @.n + excluded.n, m = @.m - ?":                                  {keys, numbers, 2},
			upsert + "UPDATE SET n = COALESCE(excluded.n, @.n), m = excluded.m":                      {keys, numbers},
			"INSERT INTO @ (k, n) VALUES (?, 1) ON CONFLICT (k) DO UPDATE SET n = @.n + excluded.n":  {keys},
			"INSERT INTO @ (k, d) VALUES (?, ?) ON CONFLICT (k) DO UPDATE SET d = @.d + excluded.d":  {keys, numbers},
			"UPDATE @ SET n = n - ?, m = ? + m, seen = GREATEST(seen, ?) WHERE k = ?":                {numbers, 1, times, keys},
			"UPDATE @ SET n = ?, seen = ? WHERE k = ? AND seen < ?":                                  {numbers, times, keys, times},
			"DELETE FROM @ WHERE k = ?":                                                                      {keys},
			merge + "WHEN MATCHED AND s.n > @.n THEN UPDATE SET n = s.n":                                     {keys, numbers},
			merge + "WHEN MATCHED THEN UPDATE SET m = m + s.n WHEN NOT MATCHED THEN INSERT (k) VALUES (s.k)": {keys, numbers},
		}
		if f.Backend == cli_ini.DuckDB {
			statements[upsert+"NOTHING"] = []any{keys, numbers}
			statements["INSERT OR REPLACE INTO @ (k, n) VALUES (?, ?)"] = []any{keys, numbers}
			statements["MERGE INTO @ USING (SELECT ? AS k, ? AS n, ? AS t) AS s ON @.k = s.k WHEN MATCHED AND s.t > seen THEN UPDATE SET n = s.n, seen = t"] = []any{keys, numbers, times}
		}
		for statement, columns := range statements {
			tw.Both("DELETE FROM @", "INSERT INTO @ VALUES (1, 20, 5, 0.5, TIMESTAMP '1970-01-01 00:00:20')")
			tw.CompareValid(statement, columns...)
			wantOnlySets(tw.Array(statement, columns...))
		}

		f.Setup("CREATE TABLE p (id INTEGER PRIMARY KEY)", "INSERT INTO p VALUES (1)", "CREATE SEQUENCE s",
			"CREATE TABLE c (id BIGINT DEFAULT nextval('s'), k INTEGER PRIMARY KEY, n INTEGER CHECK (n > 0), p INTEGER DEFAULT 1 REFERENCES p (id))")
		wantOnlySets(f.Exec(On("c", upsert+"UPDATE SET n = @.n + excluded.n"), keys, 1).Writes(rows))
		f.WantRows("SELECT id, k, n FROM c ORDER BY k", "1|1|40", "3|2|20")
		wantOnlySets(f.Exec("MODIFY c (k, n) FROM TABLE ?", Transposed([]any{keys, numbers})).Writes(rows))
		f.WantRows("SELECT id, k, n FROM c ORDER BY k", "1|1|67", "3|2|60")
	})
}

func TestAWholeRowIsNotFolded(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		if f.Backend == cli_ini.Db2 {
			t.Skip("Db2 has no value for a whole row")
		}
		tw := f.Twins("CREATE TABLE @ (k INTEGER PRIMARY KEY, n INTEGER, was TEXT)", "INSERT INTO @ VALUES (1, 0, '')")
		tw.CompareValid("UPDATE @ SET n = ?, was = md5(CAST(@ AS TEXT)) WHERE k = ?", IDs(1, 6), 1)
	})
}

func TestAFoldedConstantHasItsColumnsType(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		if f.Backend == cli_ini.Db2 {
			t.Skip("Db2 folds no rows")
		}
		tw := f.Twins("CREATE TABLE @ (k INTEGER PRIMARY KEY, n BIGINT, s VARCHAR(3), c CHAR(3) DEFAULT 'a', m BIGINT, r TEXT)")
		const upsert = "INSERT INTO @ (k, n, s) VALUES (?, -1, 'ab    ') ON CONFLICT (k) DO UPDATE SET "
		keys := slices.Repeat([]int{1}, 40)
		for _, set := range []string{"m = 5-excluded.n", "m = abs(excluded.n) << 40", "r = excluded.s", "r = concat(excluded.c, '|')"} {
			tw.CompareValid(upsert+set, keys)
		}
		wantOnlySets(tw.Array(upsert+"n = @.n + excluded.n, s = excluded.s, c = excluded.c", keys))
	})
}

func TestSumsThatRoundAreNotFolded(t *testing.T) {
	const add = "UPDATE @ SET n = n + 4 WHERE k = ?"
	keys := slices.Repeat([]int{1}, 6)
	t.Run("UHUGEINT", func(t *testing.T) {
		tw := DuckDB.Open(t).Twins("CREATE TABLE @ (k INTEGER PRIMARY KEY, n UHUGEINT)", "INSERT INTO @ VALUES (1, 18446744073709551001)")
		tw.CompareValid(add, keys)
	})
	t.Run("negative scale", func(t *testing.T) {
		f := Postgres.Open(t)
		PGNeedsVersion(t, f, 15)
		f.Twins("CREATE TABLE @ (k INTEGER PRIMARY KEY, n NUMERIC(5,-1))", "INSERT INTO @ VALUES (1, 0)").CompareValid(add, keys)
	})
}

func TestAConditionWithoutAnActionStillFails(t *testing.T) {
	const merge = "MERGE INTO c USING (VALUES (CAST(? AS INTEGER), CAST(? AS INTEGER))) AS s (k, n) ON c.k = s.k WHEN MATCHED AND 1 / s.n > 0 THEN DO NOTHING"
	f := Postgres.Open(t)
	PGNeedsVersion(t, f, 15)
	f.Setup("CREATE TABLE c (k INTEGER PRIMARY KEY)", "INSERT INTO c VALUES (1)")
	f.Exec(merge, 1, []int{1, 1, 1, 0, 1}).FailsAt(4, "")
}

// Berlin's clocks show 02:30 twice that night, and DuckDB reads a stored one as the later.
func TestVersionsInARepeatedHourAreNotFolded(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup("SET GLOBAL TimeZone = 'Europe/Berlin'")
	tw := f.Twins("CREATE TABLE @ (k INTEGER PRIMARY KEY, seen TIMESTAMP)", "INSERT INTO @ VALUES (1, '2024-01-01')")
	times := Mapped(IDs(-6, 12), func(i int) time.Time { return time.Date(2024, 10, 27, 0, 10*i, 0, 0, time.UTC) })
	tw.CompareValid("MERGE INTO @ USING (SELECT ? AS k, ? AS t) AS s ON @.k = s.k WHEN MATCHED AND s.t > seen THEN UPDATE SET seen = s.t", 1, times)
}

func TestAFoldedRowStillFails(t *testing.T) {
	OnEveryRoute(t, func(_ *testing.T, f *Fixture) {
		f.Setup("CREATE TABLE c (k INTEGER NOT NULL PRIMARY KEY, n INTEGER NOT NULL)", "INSERT INTO c VALUES (1, 0)",
			"CREATE TABLE d (k INTEGER NOT NULL PRIMARY KEY, n INTEGER CHECK (n <> 3))", "INSERT INTO d VALUES (1, 0)")
		const adds = " SET n = n + CAST(? AS INTEGER) WHERE k = ?"
		f.Exec("UPDATE c"+adds, []int{1, 1, math.MaxInt32 - 2, 1, -9, 1}, 1).FailsAt(4, "")
		f.Exec("UPDATE c SET n = ? WHERE k = ?", []any{1, 2, nil, 4, 5}, 1).FailsAt(3, "").WithState("23502")
		f.Exec("UPDATE d"+adds, []int{1, 1, 1, 1, 1}, 1).FailsAt(3, "")
		f.WantRows("SELECT c.n, d.n FROM c, d", "0|0")
	})
}

func TestClashesOnASecondKeyAreSettledAtOnce(t *testing.T) {
	f := DuckDB.Open(t)
	f.Setup("CREATE TABLE c (k INTEGER PRIMARY KEY, u INTEGER UNIQUE)", "INSERT INTO c VALUES (1, 10), (2, 20), (3, 30)")
	// Row 1 comes too early for the value that row 2 gives up, and row 3 gets it.
	rows := [][]any{{4, 10}, {1, 11}, {5, 10}, {2, 30}, {6, 11}, {4, 40}}
	wantOnlySets(f.Exec("MODIFY c (k, u) FROM TABLE ?"+Accept, rows).Writes(3).Skips(1, 4, 5))
	f.WantRows("SELECT k, u FROM c ORDER BY k", "1|11", "2|20", "3|30", "4|40", "5|10")
}

func TestAStoredTreeIsModifiedAsASet(t *testing.T) {
	type node struct {
		ID     int
		Parent *int
		V      int
	}
	f := DuckDB.Open(t)
	f.Setup("CREATE TABLE tree (id INTEGER PRIMARY KEY, parent INTEGER REFERENCES tree (id), v INTEGER)")
	chain := Mapped(IDs(1, 30), func(id int) node { return node{id, new(id - 1), 1} })
	chain[0].Parent = nil
	f.Exec("INSERT INTO tree FROM TABLE ?", chain).Writes(30)
	for _, statement := range []string{"MODIFY tree FROM TABLE ?", "MODIFY tree FROM TABLE ? REJECT LIMIT 5", "UPDATE tree FROM TABLE ? REJECT LIMIT 5"} {
		wantOnlySets(f.Exec(statement, chain).Writes(30))
	}
	wantOnlySets(f.Exec("UPDATE tree SET v = v + 1 WHERE id = ?", IDs(1, 30)).Writes(30))

	leaves := Mapped(IDs(31, 50), func(id int) node { return node{id, new(2), 1} })
	wantOnlySets(f.Exec("MODIFY tree FROM TABLE ?", slices.Concat(chain, leaves)).Writes(50))
	leaves = Mapped(leaves, func(leaf node) node { return node{leaf.ID, new(3), 1} })
	wantOnlySets(f.Exec("MODIFY tree FROM TABLE ?", slices.Concat(leaves, chain)).Writes(50))

	// DuckDB cannot move a row that has children. Finding several such rows takes one restart.
	for _, i := range []int{5, 10, 15, 20, 29} {
		chain[i].Parent = new(1)
	}
	got := f.Exec("MODIFY tree FROM TABLE ? REJECT LIMIT 5", chain).Affects(26)
	if len(got.Rejected) != 4 || got.Attempts > 2 {
		got.Failf("rejected %v in %d attempts", got.Rejected, got.Attempts)
	}
	f.WantRows("SELECT id FROM tree WHERE parent = 1 ORDER BY id", "2", "30")
}

func TestAHotKeyEndsWithTheLastOfTwoEqualValues(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		if f.Backend == cli_ini.Db2 {
			t.Skip("Db2 folds no rows")
		}
		values := map[string][3]string{"INTERVAL": {"1 month", "2 days", "30 days"}, "NUMERIC": {"1.0", "2", "1.00"}}
		for sqlType, v := range values {
			given := slices.Concat(slices.Repeat(v[:1], 20), v[1:])
			for _, value := range []string{"excluded.v", "COALESCE(excluded.v, @.v)", "LEAST(excluded.v, @.v)", "GREATEST(excluded.v, @.v)"} {
				tw := f.Twins("CREATE TABLE @ (k INTEGER PRIMARY KEY, v " + sqlType + ")")
				tw.CompareValid("INSERT INTO @ VALUES (?, ?) ON CONFLICT (k) DO UPDATE SET v = "+value, 1, given)
			}
		}
	})
}
