package integration

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/dbsl"
)

func TestReportDescribesTheStatement(t *testing.T) {
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		f.setup(tableT, "INSERT INTO t VALUES (2, 'old')")
		var report dbsl.Report
		ctx := dbsl.WithReport(background, &report)
		_, err := f.db.ExecContext(ctx, insertT+accept, ids(1, 300), "secret")
		must(t, err)
		if report.Rows != 300 || report.RowsWritten != 299 || report.Variant != dbsl.VariantSmall || report.Attempts != 1 ||
			report.BytesEncoded == 0 || report.BytesSpilled != 0 || report.PlannedDegree != 1 || report.DegreeReason == "" ||
			report.SQL == "" || strings.Contains(report.SQL, "secret") {
			t.Errorf("the report is %+v", report)
		}

		// A report that is used again keeps nothing of the statement before.
		_, err = f.db.ExecContext(ctx, insertT, ids(301, 302), "v")
		must(t, err)
		if report.Rows != 2 || report.RowsWritten != 2 || report.Subrc != 0 || len(report.Skipped) != 0 {
			t.Errorf("the second report is %+v", report)
		}
	})
}

func TestAStatementHasTwoSQLTextsAtMost(t *testing.T) {
	onEveryTarget(t, func(t *testing.T, tg *target) {
		needs(t, !tg.valuesRoute, "memory table")
		const threshold = 500
		f := tg.open(t, dbsl.WithParallelThreshold(threshold))
		f.setup(tableT)
		for _, statement := range []string{insertTableT, insertTableT + accept, updateT, modifyT, deleteT} {
			texts := map[string]bool{}
			for _, n := range []int{1, 2, 33, 100, threshold, threshold + 1, max(f.scaled(20_000), 600)} {
				f.setup("DELETE FROM t")
				if !strings.HasPrefix(statement, "INSERT") {
					f.exec(insertT, ids(1, n), "old").writes(n)
				}
				got := f.exec(statement, items(1, n, "v")).writes(n)
				if large := got.Variant == dbsl.VariantLarge; large != (n > threshold) {
					got.failf("%d rows took the variant %q", n, got.Variant)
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
	onEveryDatabase(t, func(t *testing.T, f *fixture) {
		f.tableG()
		conn := f.connect(t)
		next := 1
		for _, n := range []int{200, 10_001} {
			const insert = "INSERT INTO g (name) VALUES (?)"
			plan, err := dbsl.Explain(background, conn.Conn, insert, n)
			must(t, err)
			f.wantCount("g", next-1)
			got := conn.exec(insert, mapped(ids(next, next+n-1), spell)).writes(n)
			next += n
			if plan.Route != got.Route || plan.Variant != got.Variant || plan.PlannedDegree != got.PlannedDegree ||
				plan.SQL != got.SQL && !f.valuesRoute || plan.ObservedDegree != 0 || plan.RowsWritten != 0 {
				t.Errorf("explained %.500v\nbut ran %.500v", fmt.Sprintf("%+v", *plan), fmt.Sprintf("%+v", got.Report))
			}
		}
		f.wantCount("g WHERE id = CAST(name AS INTEGER)", next-1)
		if _, err := dbsl.Explain(background, conn.Conn, "MODIFY nowhere FROM TABLE ?", 1); err == nil {
			t.Error("a missing table was explained")
		}
	})
}

func TestLoggerGetsOneRecordPerArrayStatement(t *testing.T) {
	onEveryTarget(t, func(t *testing.T, tg *target) {
		var log strings.Builder
		f := tg.open(t, dbsl.WithLogger(slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))))
		f.setup(tableT)
		f.exec(insertT, 1, "single").affects(1)
		written := f.exec(insertT+accept, ids(1, 778), "secret").writes(777)
		f.exec(insertT, ids(1, 2), "v").duplicateAt(1)
		_, err := f.db.Exec(deleteT, items(1, 555, "secret")) // without a report
		must(t, err)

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
