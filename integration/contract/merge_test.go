package contract_test

import (
	"testing"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestMergeWithSlices(t *testing.T) {
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		NeedsSyntax(t, f, MergeByID)
		CompareUpserts(t, f,
			MergeByID+"WHEN MATCHED THEN UPDATE SET n = z.n + s.n"+OrElseInsert,
			MergeByID+"WHEN MATCHED THEN DELETE"+OrElseInsert,
			MergeByID+"WHEN MATCHED AND s.n > z.n THEN UPDATE SET n = s.n WHEN MATCHED THEN DELETE"+OrElseInsert,
			MergeByID+"AND z.n > 0 WHEN MATCHED THEN UPDATE SET n = s.n",
			// In these a row changes what a row with another id matches.
			MergeByID+"WHEN MATCHED THEN UPDATE SET id = z.id + 1",
			MergeByID+"WHEN MATCHED THEN UPDATE SET n = s.n WHEN NOT MATCHED THEN INSERT VALUES (s.id + 1, 0)",
			MergeByID+"WHEN MATCHED THEN UPDATE SET n = s.n WHEN NOT MATCHED THEN INSERT (n, id) VALUES (s.id, COALESCE(s.n, 0) + 20)",
			MergeByID+"WHEN NOT MATCHED THEN INSERT VALUES (s.id, (SELECT COUNT(*) FROM @))",
			MergeValues+"z.n = s.id WHEN MATCHED THEN UPDATE SET n = s.id + 1",
			MergeValues+"z.id = s.id OR z.id = 9 WHEN MATCHED THEN UPDATE SET n = z.n + 1",
			MergeValues+"z.id >= s.id WHEN MATCHED THEN UPDATE SET n = z.n + 1",
			"MERGE INTO @ AS z USING (VALUES (CAST(? AS INTEGER))) AS s (id) ON z.id = s.id WHEN MATCHED THEN UPDATE SET n = CAST(? AS INTEGER)")
		if f.Backend != cli_ini.Db2 {
			CompareUpserts(t, f, "MERGE INTO @ z USING (SELECT CAST(? AS INTEGER) AS id, CAST(? AS INTEGER) AS n) s ON s.id = z.id "+
				"WHEN MATCHED THEN UPDATE SET n = z.n + s.n"+OrElseInsert)
		}
	})
}

func TestSimpleMergeIsSetBased(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		NeedsSyntax(t, f, MergeByID)
		f.Setup("CREATE TABLE m (id INTEGER NOT NULL PRIMARY KEY, n INTEGER)", "INSERT INTO m VALUES (1, 100)")
		n := f.Scaled(20_000)
		merge := On("m", MergeByID+"WHEN MATCHED THEN UPDATE SET n = z.n + s.n"+OrElseInsert)
		f.Exec(merge, append(IDs(1, n), 1, 2), 1).Writes(n + 2).InBulk()
		f.WantRows("SELECT * FROM m WHERE n <> 1 ORDER BY id", "1|102", "2|2")
		f.WantCount("m", n)
	})
}

func TestConflictClausesWithSlices(t *testing.T) {
	const insert = "INSERT INTO @ AS z VALUES (?, ?) ON CONFLICT "
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		if !f.OnConflict {
			t.Skip("the back end has no ON CONFLICT")
		}
		CompareUpserts(t, f,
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
	OnEveryRoute(t, func(t *testing.T, f *Fixture) {
		if !f.OnConflict {
			t.Skip("the back end has no ON CONFLICT")
		}
		for _, clause := range []string{"DO NOTHING", "(id) DO NOTHING", "(k) DO NOTHING"} {
			tw := f.Twins("CREATE TABLE @ (id INTEGER PRIMARY KEY, k INTEGER UNIQUE)", "INSERT INTO @ VALUES (1, 10)")
			tw.CompareColumns("INSERT INTO @ VALUES (?, ?) ON CONFLICT "+clause,
				[]int{5, 6, 1, 2, 3, 3, 4}, []any{nil, nil, 20, 20, 30, 40, 40})
		}
	})
}
