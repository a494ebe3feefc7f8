package postgres_test

import (
	"database/sql"
	"fmt"
	"sync"
	"testing"

	. "github.com/go-dbsl/go-dbsl/integration/harness"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/depth"
	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

const pgOrphans = "line WHERE parent NOT IN (SELECT id FROM parent)"

func TestDirectPathSettlesForTheLocksThatItGets(t *testing.T) {
	t.Parallel()
	f := pgOpenLines(t, SkippingChecks)
	reader, _ := pgHold(t, f, "SELECT FROM line")
	f.Exec(pgInsertLines, pgLines(1, 2)).Writes(2).SetsAside("line_parent_fkey").Leaves("line_parent_idx", "lock timeout")
	Must(t, reader.Rollback())

	f = pgDirect(t, f, DroppingForeignKeys)
	pgHold(t, f, "SELECT FROM parent")
	f.Exec(pgInsertLines, pgLines(3, 4)).Writes(2).SetsAside().Leaves("line_parent_fkey", "lock timeout")
	f.WantRows("SELECT max(id) FROM line", "4")
}

func TestDirectPathGivesUpATableLockThatGainsNothing(t *testing.T) {
	t.Parallel()
	f := pgOpenLines(t, SkippingChecks, "DROP INDEX line_parent_idx", "ALTER TABLE line DROP CONSTRAINT line_code_key", "INSERT INTO line (id) VALUES (99)")
	tx := f.Begin(t)
	tx.Exec(pgInsertLines, pgLines(1, 2)).Writes(2).SetsAside("line_parent_fkey").Leaves("line_pkey", "sequence")
	tx.WantRows("SELECT count(*) FROM pg_locks WHERE relation = 'line'::regclass AND mode = 'AccessExclusiveLock'", "0")
}

func TestDirectPathBesideAnAnalyzeLeavesNoGap(t *testing.T) {
	t.Parallel()
	f := pgOpenLines(t, SkippingChecks, "CREATE INDEX ON line (lower(code))", "INSERT INTO line (code) VALUES ('a')")
	holder, _ := pgHold(t, f, "SELECT FROM line", "ALTER SEQUENCE line_id_seq INCREMENT 1") // no table lock, and no id yet
	wait := pgStart(func() *Outcome { return f.Exec(pgInsertLines, pgLines(1, 2)) })
	pgAwait(f, "SELECT 1 FROM pg_locks WHERE relation = 'line_id_seq'::regclass AND NOT granted")
	f.Setup("ANALYZE line")
	Must(t, holder.Rollback())
	wait().Writes(2).SetsAside("line_parent_fkey")
	f.WantRows("SELECT max(id) FROM line", "3")
}

func TestDirectPathWaitsForAParentAsSingleRowsDo(t *testing.T) {
	t.Parallel()
	for _, way := range pgWays {
		for _, change := range []string{"DELETE FROM parent WHERE id = 3", "UPDATE parent SET id = 300 WHERE id = 3"} {
			f := pgOpenLines(t, way)
			other, blocked := pgHold(t, f, change)
			wait := pgStart(func() *Outcome { return f.Exec(pgInsertLines, pgLines(1, 2)) })
			blocked(1)
			Must(t, other.Commit())
			wait().FailsAt(2, "parent").WithState("23503")
		}
	}
}

func TestDirectPathKeepsItsParentsUntilTheCommit(t *testing.T) {
	t.Parallel()
	f := pgOpenLines(t, SkippingChecks)
	pgHold(t, f, "SELECT FROM line") // so that no table lock protects them
	tx := f.Begin(t)
	tx.Exec(pgInsertLines, pgLines(1, 2)).Writes(2).SetsAside("line_parent_fkey")
	f.WantRows("SELECT count(*) FROM (SELECT FROM parent FOR UPDATE SKIP LOCKED) AS free", "98")
}

func TestDirectPathUnderAFixedSnapshot(t *testing.T) {
	t.Parallel()
	server := pgOpen(t, pgtest.Start(t, "fsync=off", "autovacuum=off").DSN()) // where nobody else commits
	for _, way := range pgWays {
		f := pgDirect(t, server, way)
		f.Setup("DROP TABLE IF EXISTS line, parent")
		f.Setup(pgLineTables...)
		insertAfter := func(first int, others ...string) *Outcome {
			tx, err := f.DB.BeginTx(Background, &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
			Must(t, err)
			defer func() { Must(t, tx.Commit()) }()
			QueryRows(t, tx, "SELECT 1")
			f.Setup(others...)
			return f.ExecOn(Background, tx, pgInsertLines, pgLines(first, first+1))
		}
		insertAfter(1).Writes(2).SetsAside(pgLineParts...)
		insertAfter(11, "DELETE FROM parent WHERE id = 12").Fails().WithState("40001")
		insertAfter(21, "COMMENT ON INDEX line_parent_idx IS 'new'").Writes(2).SetsAside().Leaves("everything", "snapshot")
		insertAfter(201, "ALTER TABLE line ADD FOREIGN KEY (qty) REFERENCES parent").FailsAt(1, "").WithState("23503")
		f.WantRows("SELECT obj_description('line_parent_idx'::regclass)", "new")
	}
}

func TestDirectPathsOnRelatedTablesAllSucceed(t *testing.T) {
	t.Parallel()
	for _, way := range pgWays {
		f := pgOpenLines(t, way, "CREATE TABLE sibling (id int PRIMARY KEY, parent int REFERENCES parent)", "CREATE INDEX ON parent ((-id))")
		rounds, outcomes := depth.Size(3, 20), make(chan *Outcome, 80)
		var writers sync.WaitGroup
		for _, write := range []func(first int) *Outcome{
			func(first int) *Outcome { return f.Exec(pgInsertLines, pgLines(first, first+4)) },
			func(first int) *Outcome { return f.Exec(pgInsertLines, pgLines(first+5, first+9)) },
			func(first int) *Outcome { return f.Exec("INSERT INTO sibling VALUES (?, ?)", IDs(first, first+4), 7) },
			func(first int) *Outcome { return f.Exec("INSERT INTO parent VALUES (?)", IDs(first, first+4)) },
		} {
			writers.Go(func() {
				for round := range rounds {
					outcomes <- write(1000 + 10*round)
				}
			})
		}
		writers.Wait()
		close(outcomes)
		for o := range outcomes {
			o.Writes(5)
		}
		f.WantCount("line", 10*rounds)
	}
}

func TestDirectPathLeavesNoOrphanWhileParentsVanish(t *testing.T) {
	t.Parallel()
	for _, way := range pgWays {
		f := pgOpenLines(t, way)
		rounds := depth.Size(10, 90)
		var deleter sync.WaitGroup
		for round := range rounds {
			deleter.Go(func() {
				_, _ = f.Plain.Exec(fmt.Sprintf("SELECT pg_sleep(random() / 50); DELETE FROM parent WHERE id = %d", round+1))
			}) // either may win
			got := f.Exec(pgInsertLines, []pgLine{{Code: Spell(round), Parent: new(round + 1)}})
			deleter.Wait()
			if got.Err != nil {
				got.WithState("23503")
			}
		}
		f.WantCount(pgOrphans, 0)
	}
}

func TestDirectPathBehindAPooler(t *testing.T) {
	t.Parallel()
	pooled := pgPooled(t, "exec")
	pooled.Setup(pgLineTables...)
	for i, way := range pgWays {
		f := pgDirect(t, pooled, way)
		f.Exec(pgInsertLines, pgLines(10*i, 10*i+9)).Writes(10).SetsAside(pgLineParts...)
		f.Exec(pgInsertLines, []pgLine{{Code: "a", Parent: new(999)}}).FailsAt(1, "parent")
	}
	for _, tx := range []*Transaction{pooled.Begin(t), pooled.Begin(t)} {
		tx.WantRows("SELECT current_setting('session_replication_role'), current_setting('lock_timeout')", "origin|0")
	}
}
