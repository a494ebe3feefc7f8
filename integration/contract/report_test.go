package contract_test

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
	. "github.com/go-dbsl/go-dbsl/integration/harness"
)

func TestReportDescribesTheStatement(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.Setup(TableT, "INSERT INTO t VALUES (2, 'old')")
		var report dbsl.Report
		ctx := dbsl.WithReport(Background, &report)
		_, err := f.DB.ExecContext(ctx, InsertT+Accept, IDs(1, 300), "secret")
		Must(t, err)
		if report.Rows != 300 || report.RowsWritten != 299 || report.Variant != dbsl.VariantSmall || report.Attempts != 1 ||
			report.BytesEncoded == 0 || report.BytesSpilled != 0 || report.PlannedDegree != 1 || report.DegreeReason == "" ||
			report.SQL == "" || strings.Contains(report.SQL, "secret") {
			t.Errorf("the report is %+v", report)
		}

		// A report that is used again keeps nothing of the statement before.
		_, err = f.DB.ExecContext(ctx, InsertT, IDs(301, 302), "v")
		Must(t, err)
		if report.Rows != 2 || report.RowsWritten != 2 || report.Subrc != 0 || len(report.Skipped) != 0 {
			t.Errorf("the second report is %+v", report)
		}
	})
}

func TestAStatementHasTwoSQLTextsAtMost(t *testing.T) {
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		if tg.ValuesRoute {
			t.Skip("the back end has no memory table")
		}
		const threshold = 500
		f := tg.Open(t, dbsl.WithParallelThreshold(threshold))
		f.Setup(TableT)
		for _, statement := range []string{InsertTableT, InsertTableT + Accept, UpdateT, ModifyT, DeleteT} {
			texts := map[string]bool{}
			for _, n := range []int{1, 2, 33, 100, threshold, threshold + 1, max(f.Scaled(20_000), 2100)} {
				f.Setup("DELETE FROM t")
				if !strings.HasPrefix(statement, "INSERT") {
					f.Exec(InsertT, IDs(1, n), "old").Writes(n)
				}
				got := f.Exec(statement, Items(1, n, "v")).Writes(n)
				if large := got.Variant == dbsl.VariantLarge; large != (n > threshold) {
					got.Failf("%d rows took the variant %q", n, got.Variant)
				}
				texts[got.SQL] = true
			}
			if len(texts) > 2 {
				t.Errorf("%s has %d texts:\n%s", statement, len(texts), strings.Join(slices.Sorted(maps.Keys(texts)), "\n"))
			}
		}
	})
}

func TestExplainForetellsWithoutWriting(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		f.TableG()
		conn := f.Connect(t)
		next := 1
		for _, n := range []int{200, 10_001} {
			const insert = "INSERT INTO g (name) VALUES (?)"
			plan, err := dbsl.Explain(Background, conn.Conn, insert, n)
			Must(t, err)
			f.WantCount("g", next-1)
			got := conn.Exec(insert, Mapped(IDs(next, next+n-1), Spell)).Writes(n)
			next += n
			if plan.Route != got.Route || plan.Variant != got.Variant || plan.PlannedDegree != got.PlannedDegree ||
				plan.SQL != got.SQL && !f.ValuesRoute || plan.ObservedDegree != 0 || plan.RowsWritten != 0 {
				t.Errorf("explained %.500v\nbut ran %.500v", fmt.Sprintf("%+v", *plan), fmt.Sprintf("%+v", got.Report))
			}
		}
		f.WantCount("g WHERE id = CAST(name AS INTEGER)", next-1)
		if _, err := dbsl.Explain(Background, conn.Conn, "MODIFY nowhere FROM TABLE ?", 1); err == nil {
			t.Error("a missing table was explained")
		}
	})
}

func TestExplainShowsTheDeletionOfMissingRows(t *testing.T) {
	OnEveryDatabase(t, func(t *testing.T, f *Fixture) {
		const feed = ModifyT + " DELETING MISSING"
		f.Setup(TableT)
		plan, err := dbsl.Explain(Background, f.Connect(t).Conn, feed, 1)
		Must(t, err)
		explained, _, _ := strings.Cut(plan.SQL, "\n")
		ran, _, _ := strings.Cut(f.Exec(feed, []Item{{ID: 1, V: "v"}}).Writes(1).SQL, "\n")
		if explained != ran {
			t.Errorf("explained %s\nbut ran %s", explained, ran)
		}
	})
}

func TestLoggerGetsOneRecordPerArrayStatement(t *testing.T) {
	OnEveryTarget(t, func(t *testing.T, tg *Target) {
		var log strings.Builder
		f := tg.Open(t, dbsl.WithLogger(slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))))
		f.Setup(TableT)
		f.Exec(InsertT, 1, "single").Affects(1)
		written := f.Exec(InsertT+Accept, IDs(1, 778), "secret").Writes(777)
		f.Exec(InsertT, IDs(1, 2), "v").DuplicateAt(1)
		_, err := f.DB.Exec(DeleteT, Items(1, 555, "secret")) // without a report
		Must(t, err)

		records := slices.Collect(strings.Lines(log.String()))
		if len(records) != 3 {
			t.Fatalf("%d records, want 3:\n%s", len(records), &log)
		}
		for i, parts := range [][]string{{":777", written.Route}, {"row 1"}, {":555"}} {
			for _, part := range parts {
				if !strings.Contains(records[i], part) || strings.Contains(records[i], "secret") {
					t.Errorf("want %q and no value in %s", part, records[i])
				}
			}
		}
	})
}
