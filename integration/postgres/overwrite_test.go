package postgres_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

const pgModifyT = "MODIFY t FROM TABLE ?"

func isUpsert(o *Outcome) bool { return strings.Contains(o.SQL, "DO UPDATE") }

func wantUpsert(o *Outcome, inserted, updated int64) {
	if !isUpsert(o) || o.Inserted != inserted || o.Updated != updated {
		o.Failf("got %d new and %d stored rows, want an upsert of %d and %d", o.Inserted, o.Updated, inserted, updated)
	}
}

func TestPostgresUpsertsRandomRows(t *testing.T) {
	f := Postgres.Open(t)
	upserts := 0
	CheckProperty(t, 1, max(f.Scaled(300), 40), func(t *rapid.T) {
		e := DrawSmallCase(t, f, PlainTheme, f.ColumnTypes(), ModifyStep)
		if !ModifyStep.Run(e) {
			return
		}
		for _, o := range e.Outcomes {
			if isUpsert(o) {
				upserts++
			}
		}
	})
	if upserts == 0 {
		t.Error("no MODIFY was an upsert")
	}
}

func TestPostgresUpsertCountsAcrossPartitions(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT+" PARTITION BY RANGE (id)", "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (3)", "CREATE TABLE high PARTITION OF t DEFAULT")
	tx := f.Begin(t)
	wantUpsert(tx.Exec(pgModifyT, Items(2, 3, "a")), 2, 0)
	wantUpsert(tx.Exec(pgModifyT, Items(1, 5, "b")), 3, 2)
	wantUpsert(tx.Exec(pgModifyT, Items(5, 6, "c")), 1, 1)
	Must(t, tx.Commit())
	f.WantT("1|b", "2|b", "3|b", "4|b", "5|c", "6|c")
}

func TestPostgresSmallModifyReturnsItsRows(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT, "INSERT INTO t VALUES (2, 'a')")
	f.WantQuery(pgModifyT+" RETURNING v, id", []any{Items(1, 3, "b")}, "b|1", "b|2", "b|3")
	f.Setup("CREATE UNIQUE INDEX ON t (lower(v)) WHERE id > 3")
	f.WantQuery(pgModifyT+" RETURNING v, id", []any{Items(3, 4, "c")}, "c|3", "c|4")
}

func TestPostgresUpsertUnderPolicies(t *testing.T) {
	owner := Postgres.Open(t)
	owner.Setup(TableT, "INSERT INTO t VALUES (-2, 'locked'), (-1, 'a'), (1, 'a')", "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
		"CREATE POLICY reading ON t FOR SELECT USING (true)", "CREATE POLICY adding ON t FOR INSERT WITH CHECK (id > 0)",
		"CREATE POLICY changing ON t FOR UPDATE USING (v <> 'locked')")
	f := pgAsRole(t, owner, "GRANT ALL ON t TO @")
	wantUpsert(f.Exec(pgModifyT, Items(1, 2, "b")), 1, 1)
	f.Exec(pgModifyT, Items(-1, -1, "c")).Writes(1) // which could not be inserted
	f.Exec(pgModifyT, Items(-1, 0, "d")).FailsAt(2, "").WithState("42501")
	owner.WantT("-2|locked", "-1|c", "1|b", "2|b")
	owner.Setup("ALTER POLICY adding ON t WITH CHECK (true)")
	f.Exec(pgModifyT, Items(-3, -2, "e")).DuplicateAt(2)
}

func TestPostgresUpsertBlamesNoStoredRowForADefault(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup("CREATE TABLE t (id int PRIMARY KEY, v text, longest int DEFAULT 1, CHECK (length(v) <= longest))", "INSERT INTO t VALUES (1, 'a', 9)")
	f.Exec(pgModifyT, Items(1, 1, "long")).Writes(1)
	f.Exec(pgModifyT, Items(1, 2, "longer")).FailsAt(2, "").WithState("23514")
	f.WantT("1|long")
}

func TestPostgresUpsertMeetsAnIndexOnAnExpressionInOrder(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT, "CREATE UNIQUE INDEX ON t (lower(v))", "INSERT INTO t VALUES (2, 'a')")
	takes, frees := Items(1, 1, "A"), Items(2, 2, "b")
	f.Exec(pgModifyT, append(takes, frees...)).DuplicateAt(1)
	wantUpsert(f.Exec(pgModifyT, append(frees, takes...)), 1, 1)
	f.WantT("1|A", "2|b")
}

func TestPostgresModifyMeetsADuplicatePastItsSnapshot(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT)
	conn := pgWarm(t, f)
	conn.Exec("BEGIN ISOLATION LEVEL REPEATABLE READ")
	conn.WantRows("SELECT 1", "1")
	f.Setup("INSERT INTO t VALUES (2, 'late')")
	conn.Exec(pgModifyT, Items(1, 3, "a")).DuplicateAt(2)
	conn.Exec("ROLLBACK")
}

func TestPostgresLooksKeysUpInALargeTable(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT, "INSERT INTO t SELECT generate_series(1, 3000)", "ALTER TABLE t ADD CHECK (v IS NULL OR v = current_setting('enable_hashjoin'))", "ANALYZE t")
	f.Exec("UPDATE t FROM TABLE ?", Items(1, 200, "off")).Writes(200).InBulk()
}

func TestPostgresLooksKeysUpInLargePartitions(t *testing.T) {
	f := Postgres.Open(t)
	f.Setup(TableT+" PARTITION BY HASH (id)", "CREATE TABLE even PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0)",
		"CREATE TABLE odd PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1)", "INSERT INTO t SELECT generate_series(1, 3000)",
		"ALTER TABLE t ADD CHECK (v IS NULL OR v = current_setting('enable_hashjoin'))", "ANALYZE even, odd")
	f.Exec("UPDATE t FROM TABLE ?", Items(1, 200, "off")).Writes(200).InBulk()
}

func TestPostgresModifiesPartitionsByOneUpsert(t *testing.T) {
	t.Parallel()
	f := Postgres.Open(t)
	f.Setup(TableT+" PARTITION BY RANGE (id)", "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (1000)", "CREATE TABLE high PARTITION OF t DEFAULT")
	affected, err := RowsAffected(f.DB.Exec(pgModifyT, Items(1, 2000, "a")))
	if affected != 2000 || err != nil {
		t.Errorf("without a report: %d rows, %v", affected, err)
	}
	wantUpsert(f.Exec(pgModifyT, Items(501, 12_000, "b")), 10_000, 1500)
	f.WantRows("SELECT v, count(*) FROM t GROUP BY v ORDER BY v", "a|500", "b|11500")
}

// An upsert would first check each row with the default of room, which none fits.
func TestPostgresJoinsPartitionsWhoseCheckReadsAnOmittedColumn(t *testing.T) {
	t.Parallel()
	f := Postgres.Open(t)
	f.Setup(TableT+" PARTITION BY RANGE (id)", "CREATE TABLE whole PARTITION OF t DEFAULT", "ALTER TABLE t ADD room int DEFAULT 0",
		"ALTER TABLE whole ADD CHECK (length(v) <= room)", "INSERT INTO t SELECT g, '', 9 FROM generate_series(1, 3000) AS g")
	f.Exec(pgModifyT, Items(1, 3000, "a")).Writes(3000).InBulk()
}

func TestPostgresJoinsAfterARefusedUpsert(t *testing.T) {
	for _, column := range []string{
		"n int DEFAULT 0 CHECK (n > 0)",
		"n text DEFAULT current_setting('app.unset')",
		"n text NOT NULL DEFAULT current_setting('app.unset', true)",
	} {
		f := Postgres.Open(t)
		f.Setup("CREATE TABLE t (id int PRIMARY KEY, v text, "+column+")", "INSERT INTO t SELECT g, '', 9 FROM generate_series(1, 600) AS g")
		f.Exec(pgModifyT, Items(1, 600, "a")).Writes(600).InBulk()
		f.Exec(pgModifyT, Items(2, 601, "b")).FailsAt(600, "")
		f.WantCount("t WHERE v = 'a'", 600)
	}
}
