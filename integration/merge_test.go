package integration

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
)

// compareUpserts runs statements whose markers are an id and a number on batches with and without repeated ids.
func compareUpserts(t *testing.T, f *fixture, statements ...string) {
	tw := f.twins("CREATE TABLE @ (id INTEGER NOT NULL PRIMARY KEY, n INTEGER)")
	for _, statement := range statements {
		t.Run(statement, func(t *testing.T) {
			tw.fixture = f.in(t)
			succeeded := false
			for _, keys := range [][]int{{1, 2, 3, 4, 5}, {1, 2, 2, 1, 2}} {
				tw.both("DELETE FROM @", "INSERT INTO @ VALUES (1, 5), (9, 2)")
				succeeded = tw.compareColumns(statement, keys, []any{3, 9, nil, 8, 1}) || succeeded
			}
			if !succeeded {
				t.Error("the back end refuses both batches")
			}
		})
	}
}

const (
	mergeValues  = "MERGE INTO @ AS z USING (VALUES (CAST(? AS INTEGER), CAST(? AS INTEGER))) AS s (id, n) ON "
	mergeByID    = mergeValues + "z.id = s.id "
	orElseInsert = " WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.n)"
)

func TestMergeWithSlices(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		needsSyntax(t, f, mergeByID)
		compareUpserts(t, f,
			mergeByID+"WHEN MATCHED THEN UPDATE SET n = z.n + s.n"+orElseInsert,
			mergeByID+"WHEN MATCHED THEN DELETE"+orElseInsert,
			mergeByID+"WHEN MATCHED AND s.n > z.n THEN UPDATE SET n = s.n WHEN MATCHED THEN DELETE"+orElseInsert,
			mergeByID+"AND z.n > 0 WHEN MATCHED THEN UPDATE SET n = s.n",
			// In these a row changes what a row with another id matches.
			mergeByID+"WHEN MATCHED THEN UPDATE SET id = z.id + 1",
			mergeByID+"WHEN MATCHED THEN UPDATE SET n = s.n WHEN NOT MATCHED THEN INSERT VALUES (s.id + 1, 0)",
			mergeByID+"WHEN MATCHED THEN UPDATE SET n = s.n WHEN NOT MATCHED THEN INSERT (n, id) VALUES (s.id, COALESCE(s.n, 0) + 20)",
			mergeByID+"WHEN NOT MATCHED THEN INSERT VALUES (s.id, (SELECT COUNT(*) FROM @))",
			mergeValues+"z.n = s.id WHEN MATCHED THEN UPDATE SET n = s.id + 1",
			mergeValues+"z.id = s.id OR z.id = 9 WHEN MATCHED THEN UPDATE SET n = z.n + 1",
			mergeValues+"z.id >= s.id WHEN MATCHED THEN UPDATE SET n = z.n + 1",
			"MERGE INTO @ AS z USING (VALUES (CAST(? AS INTEGER))) AS s (id) ON z.id = s.id WHEN MATCHED THEN UPDATE SET n = CAST(? AS INTEGER)")
		if f.backend != cli_ini.Db2 {
			compareUpserts(t, f, "MERGE INTO @ z USING (SELECT CAST(? AS INTEGER) AS id, CAST(? AS INTEGER) AS n) s ON s.id = z.id "+
				"WHEN MATCHED THEN UPDATE SET n = z.n + s.n"+orElseInsert)
		}
	})
}

func TestDuckDBOwnMergeClauses(t *testing.T) {
	compareUpserts(t, duckDB.open(t),
		mergeByID+"WHEN NOT MATCHED BY SOURCE THEN DELETE"+orElseInsert,
		mergeByID+"WHEN NOT MATCHED BY SOURCE THEN UPDATE SET n = z.n + 1",
		mergeByID+"WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT",
		mergeByID+"WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT BY NAME",
		"MERGE INTO @ USING (VALUES (?, ?)) s (id, n) USING (id) WHEN MATCHED THEN UPDATE SET n = s.n"+orElseInsert,
		"MERGE INTO @ z USING (VALUES (?, ?)) s (id, n) ON z.id = s.id WHEN MATCHED THEN UPDATE SET n = s.n"+orElseInsert)
}

func TestSimpleMergeIsSetBased(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		needsSyntax(t, f, mergeByID)
		f.setup("CREATE TABLE m (id INTEGER NOT NULL PRIMARY KEY, n INTEGER)", "INSERT INTO m VALUES (1, 100)")
		n := f.scaled(20_000)
		merge := on("m", mergeByID+"WHEN MATCHED THEN UPDATE SET n = z.n + s.n"+orElseInsert)
		f.exec(merge, append(ids(1, n), 1, 2), 1).writes(n + 2).inBulk()
		f.wantRows("SELECT * FROM m WHERE n <> 1 ORDER BY id", "1|102", "2|2")
		f.wantCount("m", n)
	})
}

func TestConflictClausesWithSlices(t *testing.T) {
	const insert = "INSERT INTO @ AS z VALUES (?, ?) ON CONFLICT "
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		needs(t, f.onConflict, "ON CONFLICT")
		compareUpserts(t, f,
			insert+"DO NOTHING",
			insert+"(id) DO NOTHING",
			insert+"(id) DO UPDATE SET n = excluded.n",
			insert+"(id) DO UPDATE SET n = z.n + excluded.n",
			insert+"(id) DO UPDATE SET n = excluded.n WHERE excluded.n > z.n",
			insert+"(id) DO UPDATE SET id = z.id + 1",
			"INSERT INTO @ VALUES (?, 0) ON CONFLICT (id) DO UPDATE SET n = ?")
	})
}

func TestConflictClauseWithSeveralKeys(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, f *fixture) {
		needs(t, f.onConflict, "ON CONFLICT")
		for _, clause := range []string{"DO NOTHING", "(id) DO NOTHING", "(k) DO NOTHING"} {
			tw := f.twins("CREATE TABLE @ (id INTEGER PRIMARY KEY, k INTEGER UNIQUE)", "INSERT INTO @ VALUES (1, 10)")
			tw.compareColumns("INSERT INTO @ VALUES (?, ?) ON CONFLICT "+clause,
				[]int{5, 6, 1, 2, 3, 3, 4}, []any{nil, nil, 20, 20, 30, 40, 40})
		}
	})
}
